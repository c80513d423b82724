import type { Claim } from '../boundary/claim.ts';
import { BrieftreeError } from '../boundary/errors.ts';
import type { Result } from '../boundary/outcome.ts';
import { checkAssertion } from '../claims/check-assertion.ts';
import { indexClaims, type ResultTree } from '../journal/results.ts';
import { restorePassages } from '../sources/format-1.ts';
import type { Span } from '../text/spans.ts';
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
export function findClaim({ record, tree }: StoredRun, name: string): Claim {
  const start = name.toLowerCase().replace(/[[\]`\s]/g, '');
  const matches = [...indexClaims([tree]).values()].filter(({ id }) => start !== '' && id.startsWith(start));
  if (matches[0] && matches.length === 1) return matches[0];
  const problem = matches.length === 0 ? `no claim "${name}"` : `${matches.length} claims that start with "${name}"`;
  throw new BrieftreeError('not-found', `Run ${record.id} has ${problem}. Its report's footnotes give their ids.`);
}

/** Returns a function that explains any claim of this run. */
export function createClaimExplainer({ record, blobs, tree }: StoredRun): (claim: Claim) => Promise<ClaimExplanation> {
  const paths = new Map<string, Result[]>();
  const walk = ({ result, previous, below }: ResultTree, above: Result[]): void => {
    if (previous) walk(previous, above);
    for (const { id } of result.claims) paths.set(id, [result, ...above]);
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
    const stored = restorePassages(await blobs.get(ref));
    const passage = stored.passages.find(({ id }) => id === claim.passage.id) ?? claim.passage;
    const verdict = checkAssertion(claim, { passage, source: stored, item: claim.item ?? undefined });
    const readAt = record.readAt.get(ref);
    return {
      runId: record.id,
      ...claim,
      source,
      found: verdict.supported ? verdict.found : [],
      readAt: readAt === undefined ? undefined : new Date(readAt).toISOString(),
      boundaries: (paths.get(claim.id) ?? []).map((result, level) => crossing(result, claim.id, level)),
    };
  };
}
