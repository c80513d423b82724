import { type Stats, statSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';

const MAX_MEGABYTES = 32;

/** Returns undefined if the path does not exist or cannot be accessed. */
export function tryStat(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Reads a job file or another file of text that it names. `name` is what messages call it. */
export async function readText(file: string, name: string): Promise<string> {
  return decodeText(await readBytes(file, name), name);
}

export async function readBytes(file: string, name: string): Promise<Buffer> {
  const fail = (problem: string): never => {
    throw new BrieftreeError('bad-job', `${name} ${problem}`);
  };
  const explain = (error: NodeJS.ErrnoException): never =>
    fail(
      error.code === 'ENOENT'
        ? `does not exist (looked for ${file}). Check the path.`
        : `cannot be read: ${getErrorMessage(error)}`,
    );

  const info = await stat(file).catch(explain);
  if (info.isDirectory()) fail('is a folder. Name a file in it.');
  if (info.size > MAX_MEGABYTES * 2 ** 20) fail(`is over ${MAX_MEGABYTES} MB. Split the job.`);
  return readFile(file).catch(explain);
}

export function decodeText(bytes: Buffer, name: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new BrieftreeError(
      'bad-job',
      `${name} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, as "CSV UTF-8").`,
    );
  }
}
