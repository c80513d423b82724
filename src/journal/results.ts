import { carryUp } from '../boundary/carry-up.ts';
import type { Claim } from '../boundary/claim.ts';
import { ROOT } from '../boundary/ids.ts';
import type { Ref } from '../boundary/json.ts';
import type { Result } from '../boundary/outcome.ts';
import type { Blobs } from './blobs.ts';
import type { RunRecord } from './record.ts';

/** A loaded result, with the results of its children. */
export interface ResultTree {
  result: Result;
  /** The result of the agent's previous task. */
  previous?: ResultTree;
  below: ResultTree[];
}

export async function loadTree(blobs: Blobs, ref: Ref<Result>): Promise<ResultTree> {
  const result = await blobs.get(ref);
  const previous = result.previous && (await loadTree(blobs, result.previous));
  return { result, previous, below: await loadTrees(blobs, result.below) };
}

export function loadTrees(blobs: Blobs, refs: Ref<Result>[]): Promise<ResultTree[]> {
  return Promise.all(refs.map((ref) => loadTree(blobs, ref)));
}

/** Lists every result in these trees, each parent before its children. */
export function flattenResults(trees: ResultTree[]): Result[] {
  return trees.flatMap(({ result, previous, below }) => [
    ...flattenResults(previous ? [previous] : []),
    result,
    ...flattenResults(below),
  ]);
}

/** Indexes by id every claim that was checked in these trees, whether or not a parent kept it. */
export function indexClaims(trees: ResultTree[]): Map<string, Claim> {
  return new Map(flattenResults(trees).flatMap(({ claims }) => claims.map((claim) => [claim.id, claim] as const)));
}

/** Lists the results that a parent reads: each child's and, for a child that was not accepted, its children's too. */
export function listResultsForParent(trees: ResultTree[]): Result[] {
  return trees.flatMap(({ result, below }) =>
    result.status === 'accepted' ? [result] : [result, ...listResultsForParent(below)],
  );
}

/** Loads the results of a whole run. An agent that has not ended gets a stand-in built from its children's results. */
export async function loadRunTree(blobs: Blobs, record: RunRecord, id = ROOT): Promise<ResultTree> {
  const boundary = record.boundaries.get(id);
  if (boundary?.outcome) return loadTree(blobs, boundary.outcome.result);

  const below = await Promise.all((boundary?.children ?? []).map((child) => loadRunTree(blobs, record, child)));
  const message = record.status === 'running' ? 'it is still running' : 'it was interrupted';
  const ending = { status: 'cancelled', cause: { code: 'cancelled', message } } as const;
  const own = { boundaryId: id, scope: boundary?.scope ?? [] };
  const contract = boundary ? (await blobs.get(boundary.terms)).contract.kind : 'plain';
  const children = below.map(({ result }) => result);
  const nothing = { claims: [], refused: [], shown: [], below: [], reusable: false };
  const result = { ...own, ...ending, ...nothing, ...carryUp({ ...own, ending }, children) };
  return { result: { ...result, type: boundary?.agentType, contract }, below };
}
