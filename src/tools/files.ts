import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';

// These functions are synchronous, so that no other agent can act between checking a file and writing it.

export const MAX_FILE_BYTES = 5_000_000;

/** Reads the file at a path whose links are already resolved. Returns undefined if it does not exist. */
export function readBytes(path: string): Buffer | undefined {
  if (!fs.existsSync(path)) return undefined;
  return withOpenFolder(dirname(path), (folder) => {
    // Without O_NONBLOCK, opening a named pipe would wait for ever.
    const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
    const descriptor = fs.openSync(join(folder, basename(path)), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      const stats = fs.fstatSync(descriptor);
      if (!stats.isFile()) throw new Error(`${path} is not a regular file.`);
      checkSize(path, stats.size);
      return fs.readFileSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  });
}

/** Replaces the file atomically and keeps its mode. If `bytes` is undefined, the file is removed. */
export function writeBytes(path: string, bytes: Buffer | undefined): void {
  checkSize(path, bytes?.length ?? 0);
  fs.mkdirSync(dirname(path), { recursive: true });
  withOpenFolder(dirname(path), (folder) => {
    const file = join(folder, basename(path));
    if (bytes) replaceAtomically(file, bytes);
    else fs.rmSync(file);
  });
}

function replaceAtomically(file: string, bytes: Buffer): void {
  const old = fs.lstatSync(file, { throwIfNoEntry: false });
  if (old) fs.accessSync(file, fs.constants.W_OK);
  const draft = join(dirname(file), `.${randomUUID()}.tmp`);
  const descriptor = fs.openSync(draft, 'wx');
  try {
    try {
      fs.writeFileSync(descriptor, bytes);
      if (old && process.getuid?.() === 0) fs.fchownSync(descriptor, old.uid, old.gid);
      if (old) fs.fchmodSync(descriptor, old.mode & 0o777);
    } finally {
      fs.closeSync(descriptor);
    }
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Lists a folder's visible entries, with a trailing slash on each subfolder. Links are not followed. */
export function listFolder(path: string): string[] {
  return withOpenFolder(path, (folder) => fs.readdirSync(folder, { withFileTypes: true }))
    .filter(({ name }) => !name.startsWith('.'))
    .map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name))
    .sort();
}

/** Holds the folder open, so that a sandboxed shell cannot swap it for a link after its path was checked. */
function withOpenFolder<T>(path: string, use: (folder: string) => T): T {
  if (process.platform !== 'linux') return use(path);
  const descriptor = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_DIRECTORY);
  const held = `/proc/self/fd/${descriptor}`;
  try {
    if (fs.readlinkSync(held) !== path) throw new Error(`${path} has just been moved. Try again.`);
    return use(held);
  } catch (error) {
    if (error instanceof Error) error.message = error.message.replaceAll(held, () => path);
    throw error;
  } finally {
    fs.closeSync(descriptor);
  }
}

function checkSize(path: string, bytes: number): void {
  if (bytes <= MAX_FILE_BYTES) return;
  throw new Error(`${path}: ${bytes} bytes is over the editor's limit of ${MAX_FILE_BYTES}. Use the terminal.`);
}
