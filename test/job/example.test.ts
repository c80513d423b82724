import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { buildEditorSchema } from '../../src/job/editor-schema.ts';
import { loadJob } from '../../src/job/load.ts';
import { prepareJob } from '../../src/job/prepare.ts';
import { folder } from '../support/folder.ts';
import { outline } from './jobs.ts';

const EXAMPLE = 'examples/weekly-brief/job.yaml';

test('the example has two sectors, and three sources with a URL for each company', async () => {
  const { setup, warnings } = await prepareJob(await loadJob(EXAMPLE), { env: {} });
  expect(warnings).toEqual([expect.stringContaining('The reviewer is left out')]);
  expect(outline(setup.tree)).toEqual([
    ['infra', ['Northbeam', 'Corveil', 'Palisade']],
    ['apps', ['Tessera', 'Marlowe', 'Aventine']],
  ]);
  expect(setup.sources.byItem.map(([, sources]) => sources.filter(({ url }) => url).length)).toEqual([
    3, 3, 3, 3, 3, 3,
  ]);
});

test("the example's editor schema is current (`vitest -u` writes it again)", async () => {
  const text = `${JSON.stringify(buildEditorSchema(), null, 2)}\n`;
  await expect(text).toMatchFileSnapshot('../../examples/weekly-brief/job.schema.json');
});

test('an editor accepts the example and marks what a run would refuse', async () => {
  const validate = new Ajv({ strict: false }).compile(buildEditorSchema());
  const job = await loadJob(EXAMPLE);
  expect(validate(job)).toBe(true);
  for (const change of [
    { scop: [] },
    { model: 3 },
    { worker: { tools: [7] } },
    { questions: { a: { aks: 'Why?' } } },
  ]) {
    expect(validate({ ...job, ...change })).toBe(false);
  }
});

test('the manual names every key, and its example is a good job', async () => {
  const manual = readFileSync('docs/job-file.md', 'utf8');
  const keys = [];
  JSON.stringify(buildEditorSchema(), (key, value) => {
    if (key === 'properties') keys.push(...Object.keys(value));
    return value;
  });
  expect(keys).toContain('stallSeconds');
  expect(keys.filter((key) => !manual.includes(`\`${key}\``))).toEqual([]);

  const items = ['Northbeam', 'Corveil', 'Tessera', 'Marlowe'];
  const sources = Object.fromEntries(items.map((item) => [`sources/${item}/a.md`, 'Text']));
  const dir = folder({ 'job.yaml': /```yaml\n(.*?)```/s.exec(manual)[1], ...sources });
  const { setup, warnings } = await prepareJob(await loadJob(`${dir}/job.yaml`), { env: {} });
  expect([setup.tree.scope, warnings]).toEqual([items, []]);
});
