import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../../src/index.ts';
import { diffRuns } from '../../src/report/diff/diff.ts';
import { formatDiff, renderDiffMarkdown } from '../../src/report/diff/diff-text.ts';
import { passagesOf, quoting } from '../support/diligent.ts';
import { write } from '../support/folder.ts';
import { findingsJob, pageOf } from '../support/jobs.ts';
import { refusing, site, weeks } from '../support/weeks.ts';

const PAGE = pageOf('A', 0);

/** The diff of two runs over the items A and B, with A's page as given for each. */
async function diffOf({ pages: [before = PAGE, after = before] = [], first = {}, second = {}, ...more }) {
  const job = findingsJob({ scope: ['A', 'B'], ...more });
  const { next, lastTwo } = weeks(job);
  write(job.baseDir, { 'A.txt': before });
  await next(first);
  write(job.baseDir, { 'A.txt': after });
  await next(second);
  return lastTwo(diffRuns);
}

const gist = ({ changes }) => changes.map(({ item, question, kind, cause }) => [item, question, kind, cause].join(' '));
const asA = (turn) => ({ turns: { 'root>a': turn } });
const priced = (pattern, rest) =>
  asA((call) => {
    const claims = [quoting(call, 'revenue', /revenue/), quoting(call, 'price', pattern, rest)];
    return { returns: { claims, unresolved: [], summary: 'Read.' } };
  });

describe('diff', () => {
  it('gives a changed fact with both sources, as plain JSON', async () => {
    const diff = await diffOf({ pages: [PAGE, PAGE.replace('$21', '$25')] });
    const source = { name: 'A.txt', hash: expect.stringMatching(/^[0-9a-f]{64}$/) };
    expect(diff.changes).toMatchObject([
      {
        ...{ item: 'A', question: 'price', kind: 'changed', cause: 'source', reason: 'A.txt changed' },
        before: [{ value: '$21', passage: expect.stringContaining('$21'), source }],
        after: [{ value: '$25', passage: expect.stringContaining('$25'), source }],
      },
    ]);
    expect(diff.changes[0].before[0].source.hash).not.toBe(diff.changes[0].after[0].source.hash);
    expect(JSON.parse(JSON.stringify(diff))).toEqual(diff);
  });

  it.each([
    ['gone', [PAGE, PAGE.split('\n')[0]], 'A price gone source'],
    ['new', [PAGE.split('\n')[0], PAGE], 'A price new source'],
    ['changed within rounding', [PAGE, PAGE.replace('$101.5', '$102')], 'A revenue changed source'],
    ['changed only in its period', [PAGE, PAGE.replace('a month', 'a year')], 'A price changed source'],
  ])('names a fact that is %s', async (_, pages, expected) => {
    expect(gist(await diffOf({ pages }))).toEqual([expected]);
  });

  it('is silent about an edit that changes no fact, and about new wording', async () => {
    expect(gist(await diffOf({ pages: [PAGE, `${PAGE}\nWe are hiring.`] }))).toEqual([]);
    const second = priced(/price/, { statement: 'The Team plan costs $21 a month.', value: 21, unit: 'USD' });
    expect(gist(await diffOf({ second }))).toEqual([]);
  });

  it('tells a new reading from a new source, even when the file changed elsewhere', async () => {
    const page = `# Prices\n\n${PAGE}\nThe Team plan is $30 a month without a contract.\n\n# News\n\n${'All is well. '.repeat(150)}`;
    const diff = await diffOf({
      pages: [page, `${page}\n\n${'We are hiring. '.repeat(100)}`],
      second: { ...priced(/contract/), modelName: 'other' },
    });
    expect(gist(diff)).toEqual(['A price changed reading']);
    expect(diff.changes[0].reason).toBe('another model, scripted/other, read the same source differently');
  });

  it('does not report a failed worker as news, in either direction', async () => {
    const failed = await diffOf({ pages: [PAGE, pageOf('A', 5)], second: asA(refusing) });
    expect(gist(failed)).toEqual(['A revenue gone failed', 'A price gone failed']);
    expect(failed.changes[0].reason).toContain('no repair left');
    expect(gist(await diffOf({ first: asA(refusing) }))).toEqual(['A revenue new failed', 'A price new failed']);
  });

  it('does not take a site that was down for a source that changed', async () => {
    const [revenue, price] = PAGE.split('\n\n');
    const web = await site({ '/filing': revenue, '/prices': price });
    const { next, lastTwo } = weeks(findingsJob({ scope: ['A'], sources: [`${web.url}/filing`, `${web.url}/prices`] }));
    await next();
    delete web.pages['/prices'];
    await next();
    expect(gist(await lastTwo(diffRuns))).toEqual(['A price gone failed']);
  });

  it('says so when an item failed in both runs', async () => {
    const diff = await diffOf({ first: asA(refusing), second: asA(refusing) });
    expect(formatDiff(diff)).toMatch(/partial\): no fact changed\.\n\nAnswered in neither run: A\./);
  });

  it('keeps the facts of a failed supervisor, whose workers were accepted', async () => {
    expect(gist(await diffOf({ scope: { g: ['A', 'B'] }, second: { turns: { 'root>g': refusing } } }))).toEqual([]);
  });

  it('puts down to the job an item, a question or a rule that it changed', async () => {
    const questions = { price: 'What is the price of the Team plan?' };
    expect(gist(await diffOf({ second: { scope: ['A'], questions } }))).toEqual([
      'A revenue gone job',
      'B revenue gone job',
      'B price gone job',
    ]);
    const constraints = [{ text: 'Not from A.', check: { questions: 'price', notSources: 'A.txt' } }];
    expect((await diffOf({ second: { constraints } })).changes).toMatchObject([
      { item: 'A', kind: 'gone', cause: 'job', reason: 'the source is the same; the constraints changed' },
    ]);
  });

  it('matches items across shapes and spellings', async () => {
    const job = findingsJob({ scope: ['Éa', 'B'] });
    const { next, lastTwo } = weeks(job);
    await next();
    renameSync(join(job.baseDir, 'Éa.txt'), join(job.baseDir, 'ÉA.txt'));
    await next({ scope: { g: ['B'], h: ['ÉA'] } });
    expect(gist(await lastTwo(diffRuns))).toEqual([]);
  });

  it('writes Markdown in which names stay text', async () => {
    const sources = { B: 'B.txt', 'x|<b>y': { path: 'A.txt', url: 'https://example.com/b' } };
    const diff = await diffOf({ scope: ['B'], second: { scope: ['B', 'x|<b>y'], sources } });
    const markdown = renderDiffMarkdown(diff);
    expect(markdown).toMatch(/^## What changed\n\nFrom run .*: 2 facts new\.\n\n### The job changed\n/);
    expect(markdown).toContain('| x\\|\\<b>y | price | *none* | $21, from <https://example.com/b> (A.txt) | new: ');
  });
});

describe('diff under a custom contract', () => {
  it('pairs claims by their words, in any order', async () => {
    const returns = z.object({ claims: z.array(z.object({ statement: z.string(), source_url: z.string() })) });
    const copying = (order) =>
      asA((call) => {
        const claims = passagesOf(call).flatMap(({ text, source }) =>
          text.split(/\n+/).map((statement) => ({ statement, source_url: source })),
        );
        return { returns: { claims: order(claims), unresolved: [] } };
      });
    const diff = await diffOf({
      worker: { returns, claims: 'claims[]' },
      pages: [PAGE, `${PAGE.replace('$21', '$25')}\nIt has 40 staff.`],
      first: copying((claims) => claims),
      second: copying((claims) => claims.reverse()),
    });
    expect(diff.changes).toMatchObject([
      { kind: 'new', cause: 'source', after: [{ statement: 'It has 40 staff.' }] },
      { kind: 'changed', before: [{ statement: expect.stringContaining('$21') }] },
    ]);
  });

  const returns = z.object({
    plans: z.array(z.object({ name: z.string(), usd: z.number() })),
    tags: z.array(z.string()),
  });
  const giving = (plans, tags) => () => ({
    returns: { plans: Object.entries(plans).map(([name, usd]) => ({ name, usd })), tags, unresolved: [] },
  });

  it('compares the fields of a return that has no claims', async () => {
    const first = asA(giving({ team: 21, pro: 50 }, ['x', 'y']));
    const second = asA(giving({ pro: 50, team: 25 }, ['y', 'x']));
    expect(gist(await diffOf({ worker: { returns }, first, second }))).toEqual(['A plans[team].usd changed reading']);
    const pages = [PAGE, pageOf('A', 4)];
    expect(gist(await diffOf({ worker: { returns }, first, second, pages }))).toEqual([
      'A plans[team].usd changed source',
    ]);
  });

  it('does not guess the cause of a field that came from a tool', async () => {
    const lookup = defineTool({ name: 'lookup', description: 'Looks.', input: z.object({}), run: () => 'ok' });
    const looking = (usd) =>
      asA((call) => (call.turn === 1 ? { calls: [{ tool: 'lookup', input: {} }] } : giving({ team: usd }, [])()));
    const diff = await diffOf({ worker: { returns, tools: [lookup] }, first: looking(1), second: looking(2) });
    expect(gist(diff)).toEqual(['A plans[team].usd changed unknown']);
  });
});
