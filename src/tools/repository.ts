import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

/** Finds the top folder of the git checkout that holds `folder`. */
export function findCheckout(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : findCheckout(dirname(folder));
}

/** Lists `folder` and the folders above it, up to the top of its checkout. Outside a checkout, there is only `folder`. */
export function listProjectFolders(folder: string): string[] {
  const top = findCheckout(resolve(folder));
  const folders = [folder];
  while (top && resolve(folders.at(-1) ?? top) !== top) folders.push(dirname(resolve(folders.at(-1) ?? top)));
  return folders;
}
