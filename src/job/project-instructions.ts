import { realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { getErrorMessage } from '../boundary/errors.ts';
import type { InstructionFile } from '../boundary/spec.ts';
import { listProjectFolders } from '../tools/repository.ts';
import { isWithin } from '../tools/workspace.ts';
import { readText, tryStat } from './files.ts';

const NAMES = ['AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md', 'CLAUDE.local.md'];
const MAX_BYTES = 100_000;

/** Claude Code's way to include another file, as in `See @docs/style.md`. It does not count inside code. */
const IMPORT = /(?<=^|\s)@(\S*[^\s.,;:!?)])/g;
const CODE = /```[\s\S]*?```|`[^`\n]*`/g;

/**
 * Loads the instructions of the workspace and of the folders above it in its git checkout, outermost first, with the
 * files that they import. A checkout may come from anyone, so no link or import may lead out of it.
 */
export async function loadProjectInstructions(
  workspace: string,
  warn: (message: string) => void,
): Promise<InstructionFile[]> {
  const start = realpathSync(workspace);
  const folders = listProjectFolders(start).reverse();
  const seen = new Set<string>();
  const files: InstructionFile[] = [];
  let room = MAX_BYTES;

  async function add(file: string): Promise<void> {
    const stats = tryStat(file);
    const real = stats?.isFile() ? realpathSync(file) : undefined;
    if (!stats || !real || seen.has(real)) return;
    seen.add(real);
    if (!isWithin(folders[0] ?? start, real)) return warn(`${file} is left out, because it lies outside the project.`);
    if (stats.size > room) return warn(`${file} is left out, because the instructions would pass ${MAX_BYTES} bytes.`);
    const read = await readText(real, file).catch((error) => warn(`${getErrorMessage(error)} It is left out.`));
    const text = read?.replace(/\r\n?/g, '\n').trim();
    if (!text || files.some((other) => other.text === text)) return;
    room -= stats.size;
    files.push({ path: relative(start, file), text });
    for (const [, path = ''] of text.replace(CODE, '').matchAll(IMPORT)) await add(resolve(dirname(file), path));
  }

  for (const folder of folders) for (const name of NAMES) await add(join(folder, name));
  return files;
}
