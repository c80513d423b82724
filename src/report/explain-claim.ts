import type { Claim } from '../boundary/claim.ts';
import { BrieftreeError } from '../boundary/errors.ts';
import type { Result } from '../boundary/outcome.ts';
import { checkClaim } from '../claims/check-claim.ts';
import type { Blobs } from '../journal/blobs.ts';
import type { ResultTree } from '../journal/results.ts';
import { restorePassages } from '../sources/format-1.ts';
import type { Span } from '../text/spans.ts';
import { getTable } from './answers.ts';
import type { StoredRun } from './stored-run.ts';
import type { FoundClaim } from './summary.ts';

/** A claim with its evidence and its path up the tree. `brieftree why --json` prints this object. */
export interface ClaimExplanation extends FoundClaim {
  runId: string;
  /** The positions of the claim's figures in the passage's text. The position of its value comes first. */
  found: Span[];
  /** When the claim's source was read, in ISO 8601. */
  readAt?: string;
  /** The boundaries from the agent that made the claim up to the root. */
  boundaries: Crossing[];
}

export interface Crossing {
  id: string;
  /**
   * `carried` means that the agent was not accepted, so code passed the claim up. `dropped` means that the agent did
   * not pass it up, though it is still in the run's results.
   */
  action: 'made' | 'kept' | 'carried' | 'dropped';
}

/** Finds the claim whose id is `name` or starts with `name`. */
export function findClaim(run: StoredRun, name: string): Claim {
  const { claims, doubted, overruled } = getTable(run);
  const start = name.toLowerCase().replace(/[[\]`\s]/g, '');
  const matches = [...new Map([...claims, ...doubted, ...overruled]).values()].filter(
    ({ id }) => start !== '' && id.startsWith(start),
  );
  if (matches[0] && matches.length === 1) return matches[0];
  const problem = matches.length === 0 ? `no claim "${name}"` : `${matches.length} claims that start with "${name}"`;
  throw new BrieftreeError('not-found', `Run ${run.record.id} has ${problem}. Its report's footnotes give their ids.`);
}

/** Returns a function that explains any claim of this run. */
export function createClaimExplainer({ record, blobs, tree }: StoredRun): (claim: Claim) => Promise<ClaimExplanation> {
  const paths = new Map<string, Result[]>();
  const walk = ({ result, previous, below }: ResultTree, above: Result[]): void => {
    if (previous) walk(previous, above);
    for (const { id } of [...result.claims, ...(result.doubted ?? [])]) paths.set(id, [result, ...above]);
    for (const child of below) walk(child, [result, ...above]);
  };
  walk(tree, []);
  const kept = new Map<Result, Set<string>>();
  const crossing = (result: Result, id: string, level: number): Crossing => {
    kept.set(result, kept.get(result) ?? new Set(result.kept));
    const handedUp = result.status === 'accepted' ? 'kept' : 'carried';
    return { id: result.boundaryId, action: level === 0 ? 'made' : kept.get(result)?.has(id) ? handedUp : 'dropped' };
  };

  return async (claim) => {
    const { ref, ...source } = claim.source;
    const readAt = record.readAt.get(ref);
    return {
      runId: record.id,
      ...claim,
      source,
      found: claim.found ?? (await locateFigures(claim, blobs)),
      readAt: readAt === undefined ? undefined : new Date(readAt).toISOString(),
      // A doubted claim stays with its author.
      boundaries: (paths.get(claim.id) ?? [])
        .slice(0, claim.doubt ? 1 : undefined)
        .map((result, level) => crossing(result, claim.id, level)),
    };
  };
}

/** A claim of format 1 does not say where its figures are, so they are looked for again. */
async function locateFigures(claim: Claim, blobs: Blobs): Promise<Span[]> {
  const source = restorePassages(await blobs.get(claim.source.ref));
  const passage = source.passages.find(({ id }) => id === claim.passage.id) ?? claim.passage;
  const check = checkClaim(claim, { cited: [{ source, passage }], item: claim.item ?? undefined });
  return check.verdict === 'refused' ? [] : check.found;
}
