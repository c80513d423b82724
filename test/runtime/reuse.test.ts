import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { defineTool, exportRun, resume, run } from '../../src/index.ts';
import { withStore } from '../../src/journal/open-store.ts';
import { diffRuns } from '../../src/report/diff/diff.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent, seenBy } from '../support/diligent.ts';
import { folder, write } from '../support/folder.ts';
import { customJob, findingsJob, isolated, pageOf, RULES, SIX } from '../support/jobs.ts';
import { refusing, site, weeks } from '../support/weeks.ts';

const BRANCH = ['infra>corveil', 'root>infra', 'root'];
const calling = (tool, input) => (call) => (call.turn === 1 ? { calls: [{ tool, input }] } : diligent(call));

describe('reuse', () => {
  it('makes 3 calls instead of 9 when one source changed, and diff names just that fact', async () => {
    const job = findingsJob();
    const { next, reusing, lastTwo } = weeks(job);
    expect((await next()).usage.calls).toBe(9);
    write(job.baseDir, { 'Corveil.txt': pageOf('Corveil', 1).replace('$22', '$25') });
    const second = await reusing();
    expect(second).toMatchObject({ status: 'complete', usage: { calls: 3 }, called: BRANCH });
    expect((await lastTwo(diffRuns)).changes).toMatchObject([
      { item: 'Corveil', question: 'price', cause: 'source', before: [{ value: '$22' }], after: [{ value: '$25' }] },
    ]);
    const fresh = await next();
    expect([second.output, second.items, second.claims]).toEqual([fresh.output, fresh.items, fresh.claims]);
  });

  it('is opt-in, and takes the whole tree when nothing changed', async () => {
    const { next, reusing } = weeks(findingsJob());
    expect((await reusing()).usage.calls).toBe(9);
    const second = await next();
    expect(second.usage.calls).toBe(9);
    const third = await reusing();
    expect(third).toMatchObject({ status: 'complete', called: [], usage: { calls: 0, usd: 0 }, output: second.output });
  });

  it('marks what was reused with the run that made it, also after that run is pruned', async () => {
    const { next, reusing, where } = weeks(findingsJob());
    const first = await next();
    await reusing();
    await withStore({ ...where, create: true }, (store) => store.remove([first.runId]));
    const third = await reusing();
    expect(third.called).toEqual([]);
    expect(new Set(third.boundaries.map(({ reusedFrom }) => reusedFrom))).toEqual(new Set([first.runId]));
    const report = await exportRun(third.runId, where);
    expect(report).toMatch(new RegExp(`Reused from run ${first.runId} of \\d{4}-\\d\\d-\\d\\d: root, `));
    expect(report).toContain('$102.5 million');
    const replay = join(folder({ 'r.json': await exportRun(third.runId, { ...where, format: 'json' }) }), 'r.json');
    expect(await run(findingsJob(), isolated({ replay }))).toMatchObject({ status: 'complete', claims: first.claims });
  });

  it('goes on when the run is resumed', async () => {
    const [job, where] = [findingsJob({ model: scriptedModel(diligent) }), isolated()];
    await run(job, where);
    const { runId } = await run(job, { ...where, reuse: true, signal: AbortSignal.abort() });
    expect(await resume(runId, { ...where, job })).toMatchObject({ status: 'complete', usage: { calls: 0 } });
  });

  it('goes by content, so a checkout in another folder or a higher limit costs nothing', async () => {
    const job = findingsJob();
    const { next, reusing } = weeks(job);
    await next();
    const baseDir = folder();
    cpSync(job.baseDir, baseDir, { recursive: true });
    expect((await reusing({ baseDir, limits: { calls: 50 } })).called).toEqual([]);
  });

  it.each([
    ['a constraint is added', { constraints: [...RULES, 'Be brief.'] }, 9],
    ['a constraint is reworded', { constraints: [RULES[0], `${RULES[1]} `] }, 9],
    ['a check is added', { constraints: [RULES[0], { text: RULES[1], check: { notSources: 'x' } }] }, 9],
    ['the task', { task: 'Write another brief.' }, 9],
    ['the model', { modelName: 'other' }, 9],
    ['a question is reworded', { questions: { revenue: 'What was its revenue?' } }, 9],
    ['a question is removed', { questions: { revenue: 'What was revenue?' } }, 3],
    ["the root's instructions", { root: { instructions: 'Be blunt.' } }, 1],
    ["the root's contract", { root: { returns: z.object({ brief: z.string() }) } }, 1],
    // The workers and supervisors below come to the same results, so their parents need not run.
    ["the workers' tools", { worker: { tools: ['search'] } }, 6],
    ["the supervisors' window", { supervisor: { contextTokens: 50_000 } }, 2],
  ])('runs again whatever is reached by a change: %s', async (_, change, calls) => {
    const { next, reusing } = weeks(findingsJob({ constraints: RULES }));
    await next();
    expect(await reusing(change)).toMatchObject({ status: 'complete', usage: { calls } });
  });

  it('runs a worker again when its schema changed', async () => {
    const job = customJob();
    const { next, reusing } = weeks(job);
    await next();
    const returns = { ...job.worker.returns, properties: { ...job.worker.returns.properties, n: { type: 'number' } } };
    expect((await reusing({ worker: { ...job.worker, returns } })).usage.calls).toBe(9);
  });

  it('runs only a new item and the agents above it', async () => {
    const job = findingsJob();
    const { next, reusing } = weeks(job);
    await next();
    write(job.baseDir, { 'Quill.txt': pageOf('Quill', 9) });
    const { called } = await reusing({ scope: { ...SIX, apps: ['Quill', ...SIX.apps] } });
    expect(called).toEqual(['apps>quill', 'root>apps', 'root']);
  });

  it('notices a source that was added to a glob, or removed', async () => {
    const job = findingsJob({ sources: ['{item}*.txt'] });
    const { next, reusing } = weeks(job);
    write(job.baseDir, { 'Corveil-2.txt': 'Corveil opened an office.' });
    await next();
    rmSync(join(job.baseDir, 'Corveil-2.txt'));
    write(job.baseDir, { 'Tessera-2.txt': 'Tessera opened an office.' });
    expect((await reusing()).called.toSorted()).toEqual([...BRANCH, 'apps>tessera', 'root>apps'].sort());
  });

  it('never takes a failure, and tries that branch again', async () => {
    const { next, reusing } = weeks(findingsJob());
    expect((await next({ turns: { 'infra>corveil': refusing } })).status).toBe('partial');
    expect(await reusing()).toMatchObject({ status: 'complete', unresolved: [], called: BRANCH });
  });

  it('never takes the result of a replay, whose replies were not made from these inputs', async () => {
    const job = findingsJob();
    const recorded = weeks(job);
    await recorded.next();
    const replay = join(
      folder({ 'r.json': await exportRun('latest', { ...recorded.where, format: 'json' }) }),
      'r.json',
    );
    const { next, reusing } = weeks(job);
    expect((await next({ options: { replay } })).status).toBe('complete');
    expect((await reusing()).usage.calls).toBe(9);
  });
});

describe('reuse of what was checked in code', () => {
  it('asks a validator again', async () => {
    let isAllowed = true;
    const returns = z.object({ brief: z.string() }).refine(({ brief }) => isAllowed || brief !== 'text');
    const { next, reusing } = weeks(findingsJob({ root: { returns } }));
    await next();
    isAllowed = false;
    const second = await reusing({ turns: { root: () => ({ returns: { brief: 'Other.', unresolved: [] } }) } });
    expect(second).toMatchObject({ called: ['root'], output: { brief: 'Other.' } });
  });

  it.each([
    ['refuses a claim that it passed', [undefined, 'Corveil'], 10],
    ['passes a claim that it refused', ['Corveil', undefined], 12],
  ])('runs a worker again when the same predicate now %s', async (_, [first, second], claims) => {
    let embargoed = first;
    const { next, reusing } = weeks(
      findingsJob({ constraints: [{ text: 'Keep embargoes.', check: ({ item }) => item !== embargoed || 'not yet' }] }),
    );
    await next();
    embargoed = second;
    const result = await reusing();
    expect([result.called, result.claims.length]).toEqual([BRANCH, claims]);
  });
});

describe('reuse of an agent with tools', () => {
  async function fetching(input = {}) {
    const web = await site({ '/news': 'Corveil opened an office.' });
    const job = findingsJob({ allowHosts: [web.host], worker: { tools: ['fetch'] } });
    return { web, ...weeks(job, { 'infra>corveil': calling('fetch', { url: `${web.url}/news`, ...input }) }) };
  }

  it('fetches a page again, and runs its reader only if it changed or has gone', async () => {
    const { web, next, reusing } = await fetching();
    await next();
    expect((await reusing()).called).toEqual([]);
    web.pages['/news'] = 'Corveil closed an office.';
    expect((await reusing()).called).toEqual(BRANCH);
    delete web.pages['/news'];
    expect((await reusing()).called).toEqual(BRANCH);
  });

  it('counts a page as read even if none of it was shown', async () => {
    const { web, next, reusing } = await fetching({ skip: 50 });
    await next();
    web.pages['/news'] = 'Corveil closed an office.';
    expect((await reusing()).called).toContain('infra>corveil');
  });

  it('runs again an agent whose fetch failed', async () => {
    const { web, next, reusing } = await fetching();
    delete web.pages['/news'];
    await next();
    expect((await reusing()).called).toEqual(BRANCH);
  });

  it("notices a change at a source's URL", async () => {
    const web = await site({ '/A': pageOf('A', 0), '/B': pageOf('B', 1) });
    const { next, reusing } = weeks(findingsJob({ scope: ['A', 'B'], sources: [`${web.url}/{item}`] }));
    await next();
    web.pages['/B'] = pageOf('B', 2);
    expect((await reusing()).called).toEqual(['root>b', 'root']);
  });

  it.each([
    ['answered', () => 'The same as ever.'],
    ['failed', () => Promise.reject(new Error('down'))],
  ])('never takes a branch in which a tool that cannot be checked again %s', async (_, run) => {
    const lookup = defineTool({ name: 'lookup', description: 'Looks.', input: z.object({}), readOnly: true, run });
    const job = findingsJob({ worker: { tools: [lookup] } });
    const { next, reusing } = weeks(job, { 'infra>corveil': calling('lookup', {}) });
    await next();
    expect((await reusing()).called).toEqual(BRANCH);
  });

  it('runs again a parent that searched, when a source changed that no worker was shown', async () => {
    const filler = Array.from({ length: 30 }, (_, n) => [`${n}.txt`, `Revenue and the price of the Team plan, ${n}.`]);
    const job = findingsJob({ scope: ['A'], sources: ['*.txt'], root: { tools: ['search'] }, readingTokens: 0 });
    write(job.baseDir, { ...Object.fromEntries(filler), 'other.txt': 'Nothing here.' });
    const { next, reusing } = weeks(job, { root: calling('search', { query: 'lawsuit' }) });
    expect(seenBy((await next()).calls[0])).not.toContain('Nothing here.');
    expect((await reusing()).called).toEqual([]);
    write(job.baseDir, { 'other.txt': 'Lawsuit filed.' });
    expect((await reusing()).called).toEqual(['root>a', 'root']);
  });
});

describe('notes', () => {
  const notes = { ' corveil': 'Its Team plan was renamed.' };

  it('reach only the agents that own the item', async () => {
    const { calls } = await weeks(findingsJob({ notes })).next();
    const told = calls.filter((call) => seenBy(call).includes('Corveil: Its Team plan was renamed.'));
    expect(told.map(({ brief }) => brief.boundaryId)).toEqual(BRANCH);
    expect(calls.filter(({ system }) => system.includes('renamed'))).toEqual([]);
  });

  it('cost only that branch when added or reworded, and nothing when taken out again', async () => {
    const { next, reusing } = weeks(findingsJob());
    await next();
    expect((await reusing({ notes })).called).toEqual(BRANCH);
    expect((await reusing({ notes })).called).toEqual([]);
    expect((await reusing({ notes: { Corveil: 'It was not.' } })).called).toEqual(BRANCH);
    expect((await reusing()).called).toEqual([]);
  });

  it("cannot overflow a parent's window, however many there are", async () => {
    const scope = Array.from({ length: 40 }, (_, n) => `Item ${n}`);
    const many = Object.fromEntries(scope.map((item) => [item, 'Mind the restated figures. '.repeat(40)]));
    const job = customJob();
    const { calls } = await weeks({ ...job, scope, notes: many, root: { ...job.root, contextTokens: 8000 } }).next();
    expect(seenBy(calls.at(-1)).length / 4).toBeLessThan(6000);
    expect(seenBy(calls.at(-1))).toMatch(/\[cut: \d+ of 40 notes/);
    expect(seenBy(calls[0])).toContain(many['Item 0'].trim());
  });
});
