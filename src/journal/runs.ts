import { BrieftreeError } from '../boundary/errors.ts';
import type { Usage } from '../boundary/usage.ts';
import type { RunEvent } from './events.ts';
import { applyEvent, createRunRecord, markInterruptedUnlessOnCluster, type RunRecord } from './record.ts';
import { parseRow, readRows } from './rows.ts';
import type { Store } from './store.ts';

/** The key of `run.started` and `run.ended`, by which runs are listed without reading them. */
export const RUN_KEY = 'run';

export interface RunListing {
  runId: string;
  name: string;
  model: string;
  status: RunRecord['status'];
  /** ISO 8601. */
  startedAt: string;
  seconds: number;
  usage: Usage;
  replay?: true;
  /** The id of the run that this one answers a question about. */
  followUpOf?: string;
}

/** Builds a run's record from all its events. A caller that holds the run's lock itself passes `hasDriver`. */
export async function readRecord(store: Store, runId: string, hasDriver?: boolean): Promise<RunRecord> {
  // The lock is checked first, so that a run which ends while its rows are being read does not look interrupted.
  const driven = hasDriver ?? (await store.isLocked(runId));
  const record = createRunRecord(runId);
  await catchUp(store, record);
  if (!driven) markInterruptedUnlessOnCluster(record);
  return record;
}

/** Brings a record up to date with the rows that have been added since it was read. */
export async function catchUp(store: Store, record: RunRecord, onEvent?: (event: RunEvent) => unknown): Promise<void> {
  for await (const { seq, event } of readRows(store, record.id, record.seq)) {
    record.seq = seq;
    applyEvent(record, event);
    if (onEvent) await onEvent(event);
  }
}

/** Lists the stored runs, newest first. */
export async function listRuns(store: Store): Promise<RunListing[]> {
  const listings: RunListing[] = [];
  for (const [runId, events] of await loadStartAndEndEvents(store)) {
    const start = events.findLast((event) => event.type === 'run.started');
    const last = events.at(-1);
    if (!start) continue;
    const { status, seconds, usage } = last?.type === 'run.ended' ? last : await readRecord(store, runId);
    const startedAt = new Date(events[0]?.at ?? start.at).toISOString();
    listings.push({
      runId,
      name: start.name,
      model: start.model,
      status,
      startedAt,
      seconds,
      usage,
      replay: start.replay,
      followUpOf: start.followUpOf,
    });
  }
  return listings.reverse();
}

/**
 * Resolves `name` to a run id. It may be a whole id, a unique prefix of one, `previous` or `latest`. Those two never
 * mean a follow-up question, so that asking one changes nothing for the commands that come after it.
 */
export async function findRun(store: Store, name = 'latest'): Promise<string> {
  const runs = await loadStartAndEndEvents(store);
  const ids = [...runs.keys()];
  if (ids.includes(name)) return name;
  if (ids.length === 0)
    throw new BrieftreeError('not-found', 'There are no runs here yet. Start one with `brieftree run JOB`.');

  const position = ['latest', 'previous'].indexOf(name);
  const matches =
    position >= 0
      ? ids
          .filter((id) => !isFollowUp(runs.get(id)))
          .reverse()
          .slice(position, position + 1)
      : ids.filter((id) => id.startsWith(name));
  const [match] = matches;
  if (match !== undefined && matches.length === 1) return match;
  const problem = match === undefined ? `There is no run "${name}".` : `${matches.length} runs start with "${name}".`;
  throw new BrieftreeError('not-found', `${problem} \`brieftree runs\` lists them.`);
}

/** Finds the run that a `resume` with no name means: the latest, unless a follow-up question was cut short since. */
export async function findRunToResume(store: Store): Promise<string> {
  const [id, events] = [...(await loadStartAndEndEvents(store))].at(-1) ?? [];
  const last = events?.at(-1);
  const isComplete = last?.type === 'run.ended' && last.status === 'complete';
  return id && isFollowUp(events) && !isComplete ? id : findRun(store);
}

/** Lists the ids of the follow-up questions, newest first. */
export async function listFollowUps(store: Store): Promise<string[]> {
  return [...(await loadStartAndEndEvents(store))].flatMap(([id, events]) => (isFollowUp(events) ? id : [])).reverse();
}

function isFollowUp([first]: RunEvent[] = []): boolean {
  return first?.type === 'run.started' && first.followUpOf !== undefined;
}

async function loadStartAndEndEvents(store: Store): Promise<Map<string, RunEvent[]>> {
  const byRun = new Map<string, RunEvent[]>();
  for (const { event } of (await store.find(RUN_KEY)).map(parseRow)) {
    byRun.set(event.runId, [...(byRun.get(event.runId) ?? []), event]);
  }
  return byRun;
}
