import { describe, expect, it } from 'vitest';
import { compareRuns } from '../../src/report/compare/compare.ts';
import { formatComparisonRows, formatMeasuredLevelCost } from '../../src/report/compare/compare-text.ts';
import { claimsOf, diligent } from '../support/diligent.ts';
import { findingsJob } from '../support/jobs.ts';
import { refusing, weeks } from '../support/weeks.ts';

const flat = { options: { flat: true } };

describe('compare', () => {
  it('measures the table of a plan from two journals', async () => {
    const ids = ['root>infra', 'root>apps', 'root'];
    const billed = (call) => ({ ...diligent(call), usage: { input: 1000 * claimsOf(call).length, output: 100 } });
    const job = findingsJob({ prices: { 'scripted/model': { input: 1, output: 10 } } });
    const { next, lastTwo } = weeks(job, Object.fromEntries(ids.map((id) => [id, billed])));
    const runs = [await next(flat), await next()];
    const { designs, differences } = await lastTwo(compareRuns);
    expect(designs).toMatchObject([
      { shape: 'flat', boundaries: 6, depth: 1, modelCalls: 7, agentsHoldingAll: 1, supervisorUsd: 0 },
      { shape: 'tree', boundaries: 8, depth: 2, modelCalls: 9, agentsHoldingAll: 0, supervisorUsd: 0.014 },
    ]);
    expect(designs[0].largestContext).toEqual({ boundaryId: 'root', tokens: 12_000, window: 128_000 });
    expect(designs.map(({ runId, usd }) => [runId, usd])).toEqual(runs.map(({ runId, usage }) => [runId, usage.usd]));
    expect(designs[0].seconds).toBeGreaterThan(0);
    expect(differences).toEqual([]);
  });

  it('names repairs and failures by boundary, the claims left out by level, and the answers that differ', async () => {
    const { next, lastTwo } = weeks(findingsJob());
    await next(flat);
    const turns = {
      'infra>corveil': refusing,
      'apps>marlowe': (call) => (call.turn === 1 ? refusing() : undefined),
      'root>apps': (call) => ({ returns: { keep: [claimsOf(call)[0].id], summary: [], unresolved: [] } }),
    };
    await next({ turns });
    const { designs, differences } = await lastTwo(compareRuns);
    expect(designs[0]).toMatchObject({ repairs: [], failures: [], levels: [{ depth: 0, offered: 12, dropped: 6 }] });
    expect(designs[1]).toMatchObject({
      repairs: [
        { boundaryId: 'infra>corveil', refused: 3 },
        { boundaryId: 'apps>marlowe', refused: 1 },
      ],
      failures: [{ boundaryId: 'infra>corveil', cause: { code: 'contract' } }],
      levels: [
        { depth: 0, offered: 5, dropped: 0 },
        { depth: 1, offered: 10, dropped: 5 },
      ],
    });
    expect(differences.map(({ item, cause }) => `${item} ${cause}`)).toEqual(['Corveil failed', 'Corveil failed']);
  });

  it.each([
    ['the same job', {}, 1],
    ['another job', { name: 'other' }, 0],
    ['one item of it', { options: { only: 'Corveil' } }, 0],
    ['a partial run of it', { turns: { 'infra>corveil': refusing } }, 0],
  ])('prices the level only between whole runs of one job: a flat run against %s', async (_, changes, sentences) => {
    const { next, lastTwo } = weeks(findingsJob());
    await next(flat);
    await next(changes);
    expect(formatMeasuredLevelCost((await lastTwo(compareRuns)).designs)).toHaveLength(sentences);
  });

  it("does not pass off a lost call's worst case as measured", async () => {
    const { next, interrupted, lastTwo } = weeks(findingsJob());
    await next(flat);
    await interrupted();
    const { designs } = await lastTwo(compareRuns);
    expect(formatComparisonRows(designs)).toContainEqual([
      'tokens and dollars are',
      'as reported',
      'in part an estimate',
    ]);
    expect(formatMeasuredLevelCost(designs)).toEqual([expect.stringContaining('in part on an estimate')]);
  });

  it('counts a root as holding everything when its supervisors failed', async () => {
    const { next, lastTwo } = weeks(findingsJob());
    await next();
    await next({ turns: { 'root>infra': refusing, 'root>apps': refusing } });
    expect((await lastTwo(compareRuns)).designs.map(({ agentsHoldingAll }) => agentsHoldingAll)).toEqual([0, 1]);
  });

  it('reads a run that was cancelled, or that was all reused', async () => {
    const { next, reusing, lastTwo } = weeks(findingsJob());
    await next();
    await reusing();
    await next({ options: { signal: AbortSignal.abort() } });
    const { designs, differences } = await lastTwo(compareRuns);
    expect(designs).toMatchObject([
      { reused: 9, modelCalls: 0, boundaries: 8 },
      { status: 'cancelled', modelCalls: 0 },
    ]);
    expect(new Set(differences.map(({ cause }) => cause))).toEqual(new Set(['failed']));
  });
});
