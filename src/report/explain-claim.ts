import type { CellDecision, Claim, DerivationInput, Pointer } from '../boundary/claim.ts';
import { BrieftreeError } from '../boundary/errors.ts';
import type { Result } from '../boundary/outcome.ts';
import type { Location } from '../boundary/passage.ts';
import { type Cell, findCell, getCellKey } from '../cells/cell.ts';
import { checkClaim } from '../claims/check-claim.ts';
import type { Blobs } from '../journal/blobs.ts';
import type { ResultTree } from '../journal/results.ts';
import { listFollowUps } from '../journal/runs.ts';
import type { Store } from '../journal/store.ts';
import { restorePassages } from '../sources/format-1.ts';
import { once } from '../text/once.ts';
import type { Span } from '../text/spans.ts';
import { getTable } from './answers.ts';
import { findCellsChangedSince } from './follow-up.ts';
import { loadRun, type StoredRun } from './stored-run.ts';
import type { FoundClaim } from './summary.ts';

/** A claim with its evidence and its path up the tree. `brieftree why --json` prints this object. */
export interface ClaimExplanation extends FoundClaim {
  runId: string;
  /** The positions of the claim's figures in the passage's text. The position of its value comes first. */
  found: Span[];
  /** When the claim's source was read, in ISO 8601. */
  readAt?: string;
  /** The cell that the claim answers, as it stands now. A follow-up gives it only if it has changed since. */
  cell?: Cell;
  /** Where each input of its calculation came from, in the order of `derivation.inputs`. */
  origins?: InputOrigin[];
  /** The boundaries from the agent that made the claim up to the root. */
  boundaries: Crossing[];
}

/** The place of one input. It has a `decision` if the input is a cell that the user has settled. */
export interface InputOrigin extends Pointer {
  source?: string;
  location?: Location;
  decision?: CellDecision;
}

export interface Crossing {
  id: string;
  /**
   * `carried` means that the agent was not accepted, so code passed the claim up. `dropped` means that the agent did
   * not pass it up, though it is still in the run's results.
   */
  action: 'made' | 'kept' | 'carried' | 'dropped';
}

const kept = new WeakMap<Result, Set<string>>();
const pathsByTree = new WeakMap<ResultTree, Map<string, Result[]>>();

/** Explains a claim of the named run. With no name, it is the latest run's or else that of a follow-up question. */
export async function explainClaim(store: Store, claim: string, runName?: string): Promise<ClaimExplanation> {
  const named = await loadRun(store, runName);
  let run = named;
  for (const id of runName === undefined && listMatches(named, claim).length === 0 ? await listFollowUps(store) : []) {
    const followUp = await loadRun(store, id);
    if (listMatches(followUp, claim).length === 0) continue;
    run = followUp;
    break;
  }
  return createClaimExplainer(run)(findClaim(run, claim));
}

function listMatches(run: StoredRun, name: string): Claim[] {
  const { claims, doubted, overruled } = getTable(run);
  const exact = claims.get(name) ?? doubted.get(name) ?? overruled.get(name);
  if (exact) return [exact];
  const start = name.toLowerCase().replace(/[[\]`\s]/g, '');
  return [...new Map([...claims, ...doubted, ...overruled]).values()].filter(
    ({ id }) => start !== '' && id.startsWith(start),
  );
}

/** Finds the claim whose id is `name` or starts with `name`. */
export function findClaim(run: StoredRun, name: string): Claim {
  const matches = listMatches(run, name);
  if (matches[0] && matches.length === 1) return matches[0];
  const problem = matches.length === 0 ? `no claim "${name}"` : `${matches.length} claims that start with "${name}"`;
  throw new BrieftreeError('not-found', `Run ${run.record.id} has ${problem}. Its report's footnotes give their ids.`);
}

/** Returns a function that explains any claim of this run. */
export function createClaimExplainer(run: StoredRun): (claim: Claim) => Promise<ClaimExplanation> {
  const { record, setup, blobs, tree } = run;
  const table = getTable(run);
  const findChangedCells = once(() => findCellsChangedSince(run));
  const specs = [...setup.sources.all, ...setup.sources.byItem.flatMap(([, own]) => own)];
  const readEarlier = new Map(specs.flatMap(({ stored }) => (stored ? [[stored.ref, stored.readAt] as const] : [])));
  const findOrigin = ({ item, inputs, id }: Claim, { name, evidence, claim }: DerivationInput): InputOrigin => {
    const from = table.claims.get(claim ?? '') ?? table.doubted.get(claim ?? '');
    const { quote, row, column } = from ?? inputs?.find((input) => input.name === name) ?? {};
    // A calculation that a correction has overruled was made without that decision.
    const cell = evidence || table.overruled.has(id) ? undefined : findCell(table, { item, question: name });
    const decision = from?.decision ?? (cell?.decision?.was === undefined ? undefined : cell.decision);
    const place =
      evidence ?? (from && !from.derivation ? { source: from.source.name, location: from.location } : undefined);
    return { source: place?.source, location: place?.location, quote, row, column, decision };
  };

  const paths = pathsByTree.get(tree) ?? indexPaths(tree);
  pathsByTree.set(tree, paths);
  const crossing = (result: Result, id: string, level: number): Crossing => {
    kept.set(result, kept.get(result) ?? new Set(result.kept));
    const handedUp = result.status === 'accepted' ? 'kept' : 'carried';
    return { id: result.boundaryId, action: level === 0 ? 'made' : kept.get(result)?.has(id) ? handedUp : 'dropped' };
  };

  return async (claim) => {
    const { ref, ...source } = claim.source;
    const readAt = record.readAt.get(ref) ?? readEarlier.get(ref);
    return {
      runId: record.id,
      ...claim,
      source,
      found: claim.found ?? (await locateFigures(claim, blobs)),
      readAt: readAt === undefined ? undefined : new Date(readAt).toISOString(),
      cell: claim.fromRun ? (await findChangedCells()).get(getCellKey(claim)) : findCell(table, claim),
      origins: claim.derivation?.inputs.map((input) => findOrigin(claim, input)),
      // A doubted claim stays with its author. One that a follow-up cites crossed the boundaries of another run.
      boundaries: ((!claim.fromRun && paths.get(claim.id)) || [])
        .slice(0, claim.doubt ? 1 : undefined)
        .map((result, level) => crossing(result, claim.id, level)),
    };
  };
}

/** Maps each claim's id to the results from its author's up to the root's. */
function indexPaths(tree: ResultTree): Map<string, Result[]> {
  const paths = new Map<string, Result[]>();
  const walk = ({ result, previous, below }: ResultTree, above: Result[]): void => {
    const path = [result, ...above];
    if (previous) walk(previous, above);
    for (const { id } of [...result.claims, ...(result.doubted ?? [])]) paths.set(id, path);
    for (const child of below) walk(child, path);
  };
  walk(tree, []);
  return paths;
}

/** A claim of format 1 does not say where its figures are, so they are looked for again. */
async function locateFigures(claim: Claim, blobs: Blobs): Promise<Span[]> {
  const source = restorePassages(await blobs.get(claim.source.ref));
  const passage = source.passages.find(({ id }) => id === claim.passage.id) ?? claim.passage;
  const check = checkClaim(claim, { cited: [{ source, passage }], item: claim.item ?? undefined });
  return check.verdict === 'refused' ? [] : check.found;
}
