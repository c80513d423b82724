import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { folder } from './folder.ts';

/** Opens a file in LibreOffice, with a profile of its own, and returns what it saves in another format. */
export async function convert(name, content, format) {
  const cwd = folder({ [name]: content });
  const profile = `-env:UserInstallation=${pathToFileURL(join(cwd, 'profile'))}`;
  const env = { ...process.env, LC_ALL: 'en_US.UTF-8' };
  await promisify(execFile)('soffice', [profile, '--convert-to', format, '--outdir', 'saved', name], { cwd, env });
  return readFileSync(join(cwd, 'saved', `${parse(name).name}.${format.split(':')[0]}`));
}
