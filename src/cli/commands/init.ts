import { existsSync } from 'node:fs';
import { cp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import { draftJob } from '../../job/draft.ts';
import { listFolderItems } from '../../job/folder-items.ts';
import { print, printToStderr } from '../output.ts';

const EXAMPLE = fileURLToPath(new URL('../../../examples/weekly-brief', import.meta.url));
const [JOB, SCHEMA] = ['job.yaml', 'job.schema.json'];
const SAMPLE_QUESTION = 'What is the main subject of the documents?';

export async function init(dir = '.', { from, ask = [] }: { from?: string; ask?: string[] }): Promise<undefined> {
  const job = join(dir, JOB);
  const next = `brieftree plan ${job}, then brieftree run ${job}`;
  if (from === undefined) {
    if (ask.length > 0) throw new BrieftreeError('bad-usage', '--ask needs documents. Add --from FOLDER.');
    await writeFiles(dir, [JOB, SCHEMA, 'sources']);
    return void print(`Wrote ${job}, with its sources and the editor schema.\nNext: ${next}`);
  }

  const asked = [...new Set(ask.map((question) => question.trim()))];
  if (asked.includes('')) throw new BrieftreeError('bad-usage', '--ask is blank. Give it a question.');
  const { items, empty } = listFolderItems(from);
  const questions = asked.length > 0 ? asked : [SAMPLE_QUESTION];
  await writeFiles(dir, [JOB, SCHEMA], draftJob({ folder: from, baseDir: dir, items, questions }));
  if (empty.length > 0) printToStderr(`Left out, with nothing to read: ${empty.join(', ')}`);
  const count = `${items.length.toLocaleString('en')} ${items.length === 1 ? 'item' : 'items'}`;
  const edit = asked.length > 0 ? '' : 'write your own questions in it, then ';
  print(`Wrote ${job}, with ${count} from ${from}, and the editor schema.\nNext: ${edit}${next}`);
}

/** Copies entries of the example, with `jobText` in place of its job. Nothing is written if one of them exists. */
async function writeFiles(dir: string, entries: string[], jobText?: string): Promise<void> {
  const taken = entries.map((entry) => join(dir, entry)).find((path) => existsSync(path));
  if (taken)
    throw new BrieftreeError('bad-usage', `${taken} exists already, so nothing was written. Name another folder.`);
  try {
    for (const entry of entries) await cp(join(EXAMPLE, entry), join(dir, entry), { recursive: true });
    if (jobText !== undefined) await writeFile(join(dir, JOB), jobText);
  } catch (error) {
    throw new BrieftreeError('bad-usage', `Cannot write in ${dir}: ${getErrorMessage(error)}`);
  }
}
