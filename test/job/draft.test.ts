import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { run } from '../../src/index.ts';
import { draftJob } from '../../src/job/draft.ts';
import { listFolderItems } from '../../src/job/folder-items.ts';
import { loadJob } from '../../src/job/load.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent, passagesOf } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';

/** Drafts a job for files whose text is their own path, runs it, and lists what each item's worker was shown. */
async function draft(paths, { from = 'docs', questions = ['What was revenue?'] } = {}) {
  const baseDir = folder(Object.fromEntries(paths.map((path, i) => [join(from, path), `File ${i}.`])));
  const documents = join(baseDir, from);
  const { items } = listFolderItems(documents);
  writeFileSync(join(baseDir, 'job.yaml'), draftJob({ folder: documents, baseDir, items, questions }));
  const [job, model] = [await loadJob(join(baseDir, 'job.yaml')), scriptedModel(diligent)];
  await run({ ...job, model, reviewer: false }, isolated());
  const workers = model.calls.filter(({ brief }) => brief.boundaryId !== 'root');
  const listShown = (call) => passagesOf(call).map(({ text }) => paths[Number(/\d+/.exec(text))]);
  return { job, shown: Object.fromEntries(workers.map((call) => [call.brief.scope[0], listShown(call).sort()])) };
}

it('makes an item of each subfolder, under one pattern', async () => {
  const { job, shown } = await draft(['Acme/a.txt', 'Acme/2025/b.txt', 'Bolt [UK]/c.txt']);
  expect(job.sources).toEqual(['docs/{item}']);
  expect(shown).toEqual({ Acme: ['Acme/2025/b.txt', 'Acme/a.txt'], 'Bolt [UK]': ['Bolt [UK]/c.txt'] });
});

it('makes an item of each file, in the order of their numbers', async () => {
  const { job } = await draft(['lease 10.txt', 'lease 9.txt', '007.txt', 'NO.txt']);
  expect(job).toMatchObject({
    name: 'docs',
    reviewer: true,
    scope: ['007', 'lease 9', 'lease 10', 'NO'],
    sources: ['docs/{item}.txt'],
  });
});

it('joins what differs only in extension or letter case, and skips what is no document', async () => {
  const { shown } = await draft(['Acme/a.txt', 'acme.md', 'Bolt.txt', '.DS_Store', '~$olt.docx', 'Thumbs.db']);
  expect(shown).toEqual({ Acme: ['Acme/a.txt', 'acme.md'], Bolt: ['Bolt.txt'] });
});

it.each(['docs', '.', 'my {old} docs*'])(
  'keeps names with special characters as text, in the folder %s',
  async (from) => {
    const paths = ['{item}.txt', 'a*.md', 'ab.md', ' spaced /a.txt', '__proto__.txt', '#1: B&Q.txt', '契約.txt'];
    const { shown } = await draft(paths, { from });
    expect(Object.values(shown).sort()).toEqual(paths.map((path) => [path]).sort());
  },
);

it('names each question by its words, and keeps its text', async () => {
  const questions = [
    'What is the notice period?',
    'Notice period: in {days}?',
    'Notice period?',
    'Who?',
    '契約期間は？',
  ];
  const { job } = await draft(['a.txt'], { questions });
  expect(Object.keys(job.questions)).toEqual([
    'notice-period',
    'notice-period-days',
    'notice-period-2',
    'who',
    '契約期間は',
  ]);
  expect(Object.values(job.questions)).toEqual(questions);
});

it('reports empty subfolders, and refuses what holds no documents', () => {
  const root = folder({ 'a.txt': 'Text.' });
  mkdirSync(join(root, 'new'));
  expect(listFolderItems(root)).toEqual({ items: [{ name: 'a', entries: ['a.txt'] }], empty: ['new'] });
  expect(() => listFolderItems(join(root, 'new'))).toThrow('holds no documents');
  expect(() => listFolderItems(join(root, 'a.txt'))).toThrow('is a file');
  expect(() => listFolderItems(join(root, 'absent'))).toThrow('does not exist');
});
