import { readdirSync } from 'node:fs';
import { join, parse, resolve } from 'node:path';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { foldName } from '../boundary/scope.ts';
import { tryStat } from './files.ts';
import { globSync } from './tinyglobby.cjs';

/** An item of a new job, with the files and subfolders that it is named after. */
export interface FolderItem {
  name: string;
  entries: string[];
}

/** Hidden files, what Office and Windows keep beside documents, and the files of a project. */
const NOT_DOCUMENTS = /^(?:\.|~\$|(?:thumbs\.db|desktop\.ini|__macosx|node_modules|job\.yaml|job\.schema\.json)$)/i;

/**
 * Lists an item for each subfolder and each file. Entries that differ only in extension or letter case are one item.
 * `empty` names the entries with nothing to read.
 */
export function listFolderItems(folder: string): { items: FolderItem[]; empty: string[] } {
  const items = new Map<string, FolderItem>();
  const empty: string[] = [];
  for (const entry of listEntries(folder).filter((name) => !NOT_DOCUMENTS.test(name))) {
    const stats = tryStat(join(folder, entry));
    const isFolder = stats?.isDirectory() === true;
    if (isFolder ? globSync('**/*', { cwd: resolve(folder, entry) }).length === 0 : !stats?.isFile()) {
      empty.push(entry);
      continue;
    }
    const name = (isFolder ? entry : parse(entry).name).replace(/\p{Cc}/gu, ' ').trim() || JSON.stringify(entry);
    const item = items.get(foldName(name)) ?? { name, entries: [] };
    item.entries.push(entry);
    items.set(foldName(name), item);
  }
  if (items.size === 0) throw new BrieftreeError('bad-usage', `${folder} holds no documents. Name another folder.`);
  return { items: [...items.values()], empty };
}

function listEntries(folder: string): string[] {
  try {
    return readdirSync(folder).sort(new Intl.Collator('en', { numeric: true }).compare);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const causes: Record<string, string> = {
      ENOENT: 'does not exist. Check the path.',
      ENOTDIR: 'is a file. Name the folder that holds your documents.',
    };
    throw new BrieftreeError(
      'bad-usage',
      `${folder} ${causes[code ?? ''] ?? `cannot be read: ${getErrorMessage(error)}`}`,
    );
  }
}
