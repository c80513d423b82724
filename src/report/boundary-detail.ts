import type { Brief } from '../boundary/brief.ts';
import type { Claim } from '../boundary/claim.ts';
import { BrieftreeError } from '../boundary/errors.ts';
import type { Json } from '../boundary/json.ts';
import { joinTextParts } from '../boundary/message.ts';
import type { Cause, Refusal } from '../boundary/outcome.ts';
import { foldName } from '../boundary/scope.ts';
import type { RecordedOpinion, RunEvent } from '../journal/events.ts';
import { type BoundaryRecord, findParentBoundary, type RunRecord } from '../journal/record.ts';
import { readRows } from '../journal/rows.ts';
import { filterToolCalls, loadLastReply } from '../journal/transcripts.ts';
import { suggest } from '../text/suggestions.ts';
import type { StoredRun } from './stored-run.ts';
import { type BoundarySummary, summariseBoundary } from './summary.ts';

/** One boundary in full: its brief, every attempt and its result. */
export interface BoundaryDetail extends BoundarySummary {
  model: string;
  brief: Brief;
  /** The boundary ids from this one up to the root. */
  path: string[];
  attempts: Attempt[];
  /** The result is null while the boundary is running. */
  result: {
    value: Json;
    unresolved: string[];
    claims: Claim[];
    doubted: Claim[];
    kept: string[];
    dropped: string[];
    refused: Refusal[];
  } | null;
}

export interface Attempt {
  attempt: number;
  /** Each return as the model wrote it, with the checks that ran. A return passes when no check has a fault. */
  returns: { text: string; checks: { name: string; faults: string[] }[]; reviews?: Review[] }[];
  /** The error messages of model calls that failed, whether or not they were retried. */
  errors: string[];
  cause?: Cause;
}

/** One call to the reviewer. `failure` says why it gave no opinion on some of what it was shown. */
export interface Review {
  opinions: RecordedOpinion[];
  failure?: string;
}

/** Finds the boundary with this id, or else the worker that owns the item with this name. */
export function findBoundary(record: RunRecord, name: string): BoundaryRecord {
  const wanted = foldName(name).replace(/^root>/, '');
  const all = [...record.boundaries.values()];
  const found =
    all.find(({ id }) => foldName(id).replace(/^root>/, '') === wanted) ??
    all.findLast(({ scope }) => scope.length === 1 && foldName(scope[0] ?? '') === wanted);
  if (found) return found;
  const fix = `${suggest(name, [...record.boundaries.keys()])} In a shell, put an id that has a > in quotes.`;
  throw new BrieftreeError('not-found', `Run ${record.id} has no boundary "${name}". ${fix}`);
}

/** A caller that already has the boundary's `events` can pass them, to avoid reading the run's whole journal. */
export async function loadBoundaryDetail(
  run: StoredRun,
  boundary: BoundaryRecord,
  events?: RunEvent[],
): Promise<BoundaryDetail> {
  const { record, blobs } = run;
  const { id, parentId, task, scope, model, outcome } = boundary;
  const path: string[] = [];
  for (let at: BoundaryRecord | undefined = boundary; at; at = findParentBoundary(record, at)) path.push(at.id);
  const brief = { runId: record.id, boundaryId: id, parentId, task, scope, ...(await blobs.get(boundary.terms)) };
  const detail = { ...summariseBoundary(boundary), model, brief, path, attempts: await loadAttempts(run, id, events) };
  if (!outcome) return { ...detail, result: null };
  const { value = null, unresolved, claims, doubted = [], kept, dropped, refused } = await blobs.get(outcome.result);
  return { ...detail, result: { value, unresolved, claims, doubted, kept, dropped, refused } };
}

async function loadAttempts({ store, blobs, record }: StoredRun, id: string, events?: RunEvent[]): Promise<Attempt[]> {
  const attempts: Attempt[] = [];
  // A return is reviewed before its checks are recorded.
  const reviews: Review[] = [];
  for await (const { event } of events?.map((event) => ({ event })) ?? readRows(store, record.id)) {
    if (!('boundaryId' in event) || event.boundaryId !== id) continue;
    const current = attempts.at(-1);
    if (event.type === 'boundary.started' && event.attempt !== current?.attempt) {
      attempts.push({ attempt: event.attempt, returns: [], errors: [] });
      reviews.length = 0;
    } else if (event.type === 'call.failed') current?.errors.push(event.message);
    else if (event.type === 'return.reviewed')
      reviews.push({ opinions: event.opinions ? await blobs.get(event.opinions) : [], failure: event.failure });
    else if (event.type === 'return.checked') {
      const parts = await loadLastReply(blobs, event.transcript);
      current?.returns.push({
        text: filterToolCalls(parts)[0]?.input ?? joinTextParts(parts),
        checks: event.checks,
        ...(reviews.length > 0 && { reviews: reviews.splice(0) }),
      });
    } else if (event.type === 'boundary.ended' && current) {
      current.cause = event.outcome.status === 'accepted' ? undefined : event.outcome.cause;
    }
  }
  return attempts;
}
