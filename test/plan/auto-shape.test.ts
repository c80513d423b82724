import { describe, expect, it } from 'vitest';
import { plan, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent, seenBy } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { customJob, findingsJob, isolated, pageOf } from '../support/jobs.ts';

const itemsUpTo = (n) => Array.from({ length: n }, (_, i) => `Item ${i + 1}`);
const sizeOf = (call) => (call.system + seenBy(call) + JSON.stringify(call.schema)).length / 4;
const windows = (contextTokens) => ({ root: { contextTokens }, supervisor: { contextTokens } });

/** Every item reads the one page, so that a large job needs no large folder. */
function largeJob(more) {
  const { questions } = findingsJob({ scope: [] });
  const baseDir = folder({ 'page.txt': pageOf('It', 0) });
  return { name: 'large', task: 'Write the brief.', shape: 'auto', questions, sources: ['page.txt'], baseDir, ...more };
}

const shapeOf = async (job) =>
  (await plan({ model: 'ollama/mine', ...job }, isolated())).designs.find(({ current }) => current);

describe('shape: auto', () => {
  it('runs 5,000 items that nobody grouped, and no context overflows', { timeout: 300_000 }, async () => {
    const model = scriptedModel(diligent);
    const result = await run(largeJob({ scope: itemsUpTo(5000), model, ...windows(32_000) }), isolated());
    expect(result).toMatchObject({ status: 'complete', unresolved: [] });
    expect([result.items.length, result.claims.length]).toEqual([5000, 10_000]);
    expect(result.usage.calls).toBe(result.boundaries.length + 1);
    expect(model.calls.filter((call) => sizeOf(call) > 24_000)).toEqual([]);
  });

  it('stays flat while that fits, whatever groups are written', async () => {
    const { boundaries } = await run(findingsJob({ shape: 'auto', model: scriptedModel(diligent) }), isolated());
    expect(boundaries.map(({ parentId }) => parentId)).toEqual(Array(6).fill(null));
  });

  it('adds a level only when the one below no longer fits', async () => {
    const depths = [];
    for (const items of [10, 60, 300]) depths.push((await shapeOf(largeJob({ scope: itemsUpTo(items) }))).depth);
    expect(depths).toEqual([1, 2, 3]);
  });

  it('keeps the written groups if they fit, and replaces them if they do not', async () => {
    const items = itemsUpTo(40);
    const firstLevel = async (split) => {
      const scope = { north: items.slice(0, split), south: items.slice(split) };
      const supervisor = { contextTokens: 16_000, task: 'Sum up {group}.' };
      const model = scriptedModel(diligent);
      await run(largeJob({ scope, model, ...windows(16_000), supervisor }), isolated());
      const briefs = model.calls.map(({ brief }) => brief).filter(({ boundaryId }) => boundaryId.startsWith('root>'));
      return briefs.map(({ task, scope }) => `${task} ${scope.length}`).sort();
    };
    expect(await firstLevel(21)).toEqual(['Sum up north. 21', 'Sum up south. 19']);
    expect(await firstLevel(39)).toEqual(['Sum up part 1. 20', 'Sum up part 2. 20']);
  });

  it('builds the tree that plan advises', async () => {
    const job = largeJob({
      scope: itemsUpTo(60),
      shape: undefined,
      model: scriptedModel(diligent),
      ...windows(16_000),
    });
    const { designs, advice } = await plan(job, isolated());
    expect(advice.reason).toMatch(
      /The shallowest tree that fits has \d supervisors, depth 2.*`shape: auto` gives that/,
    );
    const { boundaries } = await run({ ...job, shape: 'auto' }, isolated());
    expect(designs.find(({ advised }) => advised).boundaries).toBe(boundaries.length);
  });

  it('gives a supervisor no more items than its reply can name', async () => {
    const job = customJob({ scope: itemsUpTo(300), shape: 'auto', model: 'ollama/mine' });
    const { designs, warnings } = await plan(
      { ...job, supervisor: { ...job.supervisor, maxOutputTokens: 500 } },
      isolated(),
    );
    expect(designs.find(({ current }) => current).boundaries).toBeGreaterThan(320);
    expect(warnings.join()).not.toContain('may not fit in a reply');
  });

  it('says so when no tree fits, and still ends', async () => {
    const job = largeJob({ scope: itemsUpTo(4), worker: { estimate: { output: 4000 } }, model: 'ollama/mine' });
    const { advice, warnings } = await plan(job, isolated());
    expect(advice).toMatchObject({
      shape: 'flat',
      reason: expect.stringContaining('Supervisors would not bring that down'),
    });
    expect(warnings[0]).toContain('found no tree in which all results fit');
  });

  it('is bound by limits.depth as built, not as written', async () => {
    expect(await shapeOf(findingsJob({ shape: 'auto', limits: { depth: 1 } }))).toMatchObject({ depth: 1 });
    await expect(shapeOf(largeJob({ scope: itemsUpTo(60), limits: { depth: 1 } }))).rejects.toThrow('has depth 2');
  });
});
