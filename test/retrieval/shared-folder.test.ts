import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { plan, run } from '../../src/index.ts';
import * as wordIndex from '../../src/retrieval/word-index.ts';
import * as reader from '../../src/sources/read.ts';
import { scriptedModel } from '../../src/testing.ts';
import { callsOf, diligent, except, passagesOf, seenBy } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';

const FILLER = 'Revenue is reviewed by the board, as is all revenue, each year. '.repeat(20);
/** Every passage matches the question, and only one answers it. */
const report = (millions) =>
  `${`${FILLER}\n\n`.repeat(3)}Revenue was $${millions} million.\n\n${`${FILLER}\n\n`.repeat(5)}`;
const DAMAGED = '%PDF-1.7 and nothing else';

/** Nothing is shown whole unless a test asks for it. */
function sharedJob(files, { scope = ['Acme', 'Brix', 'Corveil'], ...more } = {}) {
  const baseDir = folder(Object.fromEntries(Object.entries(files).map(([name, text]) => [`docs/${name}`, text])));
  const questions = { revenue: 'What was revenue?' };
  return { name: 'firms', task: 'Compare.', scope, questions, sources: 'docs', baseDir, readingTokens: 0, ...more };
}

async function runShared(files, { turns = {}, only, ...more } = {}) {
  const model = scriptedModel(except(turns));
  const result = await run(sharedJob(files, more), isolated({ model, only }));
  const first = (item) => callsOf(model, `root>${item}`)[0];
  const listShown = (item) => [...new Set(passagesOf(first(item)).map(({ source }) => source.replace(/.*docs\//, '')))];
  const values = Object.fromEntries(result.claims.map(({ item, value }) => [item, value]));
  return { result, model, first, listShown, values };
}

function spyOn(object, method) {
  const spy = vi.spyOn(object, method);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

const RIVALS = { 'brix.md': report(22), 'corveil.md': report(33) };

describe("a worker is shown its item's document", () => {
  it.each([
    ['file name', 'AcmeAnnual2026.md', report(11)],
    ['folder name', 'acme/report.md', report(11)],
    ['title', '1.md', `---\ntitle: Acme in 2026\n---\n${report(11)}`],
    ['name field', '1.md', `Rivals are Brix, Brix and Brix.\n\nCompany name: Acme\n\n${report(11)}`],
    ['opening', '1.md', `This report is made for Acme.\n\n${report(11)}`],
    [
      'mentions',
      '1.md',
      `${report(11)}Acme grew. Acme bought from Brix. Acme will grow.\n\n${FILLER}\n\nSigned for Acme.`,
    ],
  ])('by its %s', async (_, name, text) => {
    const { listShown, values } = await runShared({ ...RIVALS, [name]: text });
    expect(listShown('acme')).toEqual([name]);
    expect(values).toMatchObject({ Acme: '$11 million', Brix: '$22 million', Corveil: '$33 million' });
  });

  it('by an alias, which it is told', async () => {
    const { listShown, first } = await runShared({ ...RIVALS, 'acm-10k.md': report(11) }, { aliases: { acme: 'ACM' } });
    expect([listShown('acme'), listShown('brix')]).toEqual([['acm-10k.md'], ['brix.md']]);
    expect(seenBy(first('acme'))).toContain('- Acme: ACM');
    expect(seenBy(first('brix'))).not.toContain('Acme: ACM');
  });

  it('whole, if it is small and the folder is not', async () => {
    const { first } = await runShared({ ...RIVALS, 'acme.md': `${report(11)}The end.` }, { readingTokens: 4000 });
    expect(passagesOf(first('acme')).filter(({ source }) => !source.endsWith('acme.md'))).toEqual([]);
    expect(seenBy(first('acme'))).toContain('The end.');
  });

  it('and no document of an item that --only leaves out', async () => {
    const files = { 'acme.md': report(11), 'brix.md': `Brix is not Acme.\n\n${report(22)}` };
    expect((await runShared(files, { only: 'Acme' })).listShown('acme')).toEqual(['acme.md']);
  });

  it('even if the folder is named after an item', async () => {
    const files = { 'acme-rivals/acme.md': report(11), 'acme-rivals/brix.md': report(22) };
    expect((await runShared(files)).listShown('acme')).toEqual(['acme-rivals/acme.md']);
  });
});

it("finds an item's heading or row in a survey of many", async () => {
  const scope = Array.from({ length: 80 }, (_, i) => `Firm${i}`);
  const sections = scope.slice(0, 30).map((item, i) => `# ${item}\n\nRevenue was $${i + 1} million. ${FILLER}`);
  const rows = scope.slice(30).map((item, i) => `${item},$${i + 31} million,${'a long remark '.repeat(40)}`);
  const files = { 'survey.md': sections.join('\n\n'), 'table.csv': ['Firm,Revenue,Remark', ...rows].join('\n') };
  const { first } = await runShared(files, { scope });
  const missed = scope.filter(
    (item, i) => !passagesOf(first(item.toLowerCase()))[0].text.includes(`$${i + 1} million`),
  );
  expect(missed).toEqual([]);
});

it('also shows what a general document says, and what a survey says of the item', async () => {
  const { listShown } = await runShared({
    ...RIVALS,
    'acme.md': report(11),
    'rules.md': 'Revenue is counted net of returns.',
    'news.md': 'Acme may restate its revenue, and so may Corveil.',
  });
  expect(listShown('acme')).toEqual(['acme.md', 'news.md', 'rules.md']);
});

it("searches the worker's own document first, and another item's when the query names it", async () => {
  const search = (query) => ({ calls: [{ tool: 'search', input: { query } }] });
  const acme = (call) => [search('revenue'), search('revenue of Brix')][call.turn - 1] ?? diligent(call);
  const { model } = await runShared({ ...RIVALS, 'acme.md': report(11) }, { turns: { 'root>acme': acme } });
  const [plain, named] = callsOf(model, 'root>acme')[2].messages.filter(({ role }) => role === 'tool');
  expect(plain.text).toContain('$11 million');
  expect(plain.text).not.toMatch(/brix|corveil/);
  expect(named.text).toContain('$22 million');
});

it('keeps to the constraints on sources', async () => {
  const constraints = [{ text: 'No drafts.', check: { notSources: '*draft*' } }];
  const { first } = await runShared({ ...RIVALS, 'acme.md': report(11), 'acme-draft.md': report(12) }, { constraints });
  const sources = passagesOf(first('acme')).map(({ source }) => source.replace(/.*docs\//, ''));
  expect(sources).toEqual([...Array(5).fill('acme.md'), 'acme-draft.md']);
});

it.each([
  ['its name field', { '1.md': `Company name: Brix\n\n${report(22)}` }, {}],
  ['an alias', { 'brx.md': report(22) }, { aliases: { Brix: 'BRX' } }],
  ['an item that --only leaves out', { '1.md': `Company name: Brix\n\n${report(22)}` }, { only: 'Acme' }],
])("holds a figure from another item's document for review, with no further call: %s", async (_, files, more) => {
  const { result, model } = await runShared(files, { scope: ['Acme', 'Brix'], ...more });
  expect(result.claims.filter(({ item }) => item === 'Acme')).toEqual([]);
  expect(result.cells[0]).toMatchObject({
    item: 'Acme',
    status: 'review',
    reason: expect.stringMatching(/is about Brix/),
  });
  expect(callsOf(model, 'root>acme')).toHaveLength(1);
});

describe('a file that cannot be read', () => {
  const files = { ...RIVALS, 'acme.md': report(11), 'stray.pdf': DAMAGED };

  it('is tried once and reported once, and the others are read and indexed once', async () => {
    const [read, index] = [spyOn(reader, 'readSource'), spyOn(wordIndex, 'loadWordIndexes')];
    const { result, model } = await runShared(files, { limits: { concurrency: 1 } });
    expect(result.claims).toHaveLength(3);
    expect(result.unresolved).toEqual([expect.stringMatching(/^Cannot read docs\/stray\.pdf/)]);
    expect(seenBy(callsOf(model, 'root')[0]).match(/stray\.pdf/g)).toHaveLength(1);
    const indexes = await Promise.all(index.mock.results.map(({ value }) => value));
    expect([read.mock.calls.length, new Set(indexes.flat()).size]).toEqual([4, 3]);
  });

  it('is one warning of plan', async () => {
    const { warnings } = await plan(sharedJob(files, { model: scriptedModel(diligent) }), isolated());
    expect(warnings.filter((warning) => warning.includes('stray.pdf'))).toHaveLength(1);
  });

  it('is the gap of the item that it is named after, and of no other', async () => {
    const { result, first } = await runShared({ ...RIVALS, 'acme.md': report(11), 'acme-2025.pdf': DAMAGED });
    expect(result.unresolved).toEqual([expect.stringMatching(/^Acme: Cannot read docs\/acme-2025\.pdf/)]);
    expect(seenBy(first('brix'))).not.toContain('acme-2025');
  });

  it('fails every item if there is no other', async () => {
    const { result } = await runShared({ 'acme.pdf': DAMAGED });
    expect(result.unresolved.filter((entry) => entry.includes('acme.pdf'))).toHaveLength(3);
  });
});

it.each([
  ['shared', 'docs', [/^Acme: Cannot read all of docs\/acme.md: Page 2/, /^Cannot read all of docs\/rules.md: Page 2/]],
  ['given to one item', 'docs/{item}.md', [/^acme: Cannot read all of docs\/acme.md: Page 2/]],
])('reports once what could not be read of a file that is %s', async (_, sources, entries) => {
  const { readSource } = reader;
  spyOn(reader, 'readSource').mockImplementation(async (spec, options) => ({
    ...(await readSource(spec, options)),
    ...(/acme|rules/.test(spec.path) && { warnings: ['Page 2 is a scan.'] }),
  }));
  const scope = sources === 'docs' ? ['Acme', 'Brix'] : ['acme', 'brix'];
  const job = sharedJob({ ...RIVALS, 'acme.md': report(11), 'rules.md': 'None.' }, { scope, sources });
  const events = [];
  const result = await run(job, isolated({ model: scriptedModel(diligent), onEvent: (event) => events.push(event) }));
  expect(result.unresolved).toEqual(entries.map((entry) => expect.stringMatching(entry)));
  expect(events.filter(({ type }) => type === 'warning')).toHaveLength(entries.length);
});

describe('aliases', () => {
  it('come from a column of the scope', async () => {
    const files = { 'acm.md': report(11), 'anvils.md': report(11), 'brix.md': report(22) };
    const job = sharedJob(files, { aliases: '{ticker}' });
    const from = `${folder({ 'firms.csv': 'firm,ticker\nAcme,ACM; Anvils\nBrix,\n' })}/firms.csv`;
    const model = scriptedModel(diligent);
    await run({ ...job, scope: { from, item: 'firm' } }, isolated({ model }));
    expect(seenBy(callsOf(model, 'root>acme')[0])).toContain('- Acme: ACM; Anvils');
    expect(seenBy(callsOf(model, 'root>brix')[0])).not.toContain('Other names');
  });

  it.each([
    [{ Acne: 'ACM' }, /"Acne" is not an item of the scope.*Acme/],
    [{ Acme: 'brix' }, /"brix" would name both "Brix" and "Acme"/],
    [{ Acme: 'X1', Brix: ['X1'] }, /"X1" would name both "Acme" and "Brix"/],
    [['ACM'], /"ACM" does not say whose name it is/],
    ['{ticker}', /\{ticker\} is not a placeholder/],
  ])('are refused as %j', async (aliases, message) => {
    await expect(runShared(RIVALS, { aliases })).rejects.toThrow(message);
  });
});
