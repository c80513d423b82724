import type { Claim } from '../boundary/claim.ts';
import { BrieftreeError } from '../boundary/errors.ts';
import type { Result } from '../boundary/outcome.ts';
import { checkAssertion } from '../claims/check-assertion.ts';
import { indexClaims, type ResultTree } from '../journal/results.ts';
import type { Span } from '../text/spans.ts';
import type { StoredRun } from './stored-run.ts';
import type { FoundClaim } from './summary.ts';

/** A claim's evidence and its way up the tree. */
export interface ClaimExplanation extends FoundClaim {
  runId: string;
  /** Where its figures are in the passage's text, the value first. */
  found: Span[];
  /** When its source was read, in ISO 8601. */
  readAt?: string;
  /** From the agent that made it up to the root. */
  boundaries: Crossing[];
}

export interface Crossing {
  id: string;
  /** `carried`: the agent was not accepted, so code handed it up. `dropped`: not handed up, and still within reach. */
  action: 'made' | 'kept' | 'carried' | 'dropped';
}

/** The claim whose id is `name`, or starts with it. */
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
    const stored = await blobs.get(ref);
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
