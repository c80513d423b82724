import { condition, workflowInfo } from '@temporalio/workflow';
import pLimit from 'p-limit';

/** Starts an activity or a child, unless an earlier execution of this workflow has its result. */
export type RunOnce = <T>(key: string, start: () => Promise<T>) => Promise<T>;

/** Results by key, as JSON, since the loop may change what it is given. */
export type SavedResults = Record<string, string>;

/** Temporal allows 2,000 pending activities or children, and 51,200 events. A short history replays sooner. */
const MAX_PENDING = 100;
const MAX_HISTORY_EVENTS = 1000;

const waitForever = (): Promise<never> => new Promise(() => {});

/**
 * Runs deterministic `work` within Temporal's limits. Once the history is long, nothing more starts, and when all that
 * was pending has ended, what is `done` is handed back. A new execution runs `work` again from that, with no events.
 */
export async function runWithinHistoryLimits<T>(
  done: SavedResults,
  work: (once: RunOnce) => Promise<T>,
): Promise<{ value: T } | { done: SavedResults }> {
  const inTurn = pLimit(MAX_PENDING);
  const isFull = (): boolean =>
    workflowInfo().historyLength > MAX_HISTORY_EVENTS || workflowInfo().continueAsNewSuggested;
  let pending = 0;
  let held = false;
  let ended: { value: T } | { error: unknown } | undefined;

  // A failure ends the workflow here, and never reaches the loop, which may not be awaiting it yet.
  const fail = (error: unknown): Promise<never> => {
    ended ??= { error };
    return waitForever();
  };
  const launch = async (key: string, start: () => Promise<unknown>): Promise<string> => {
    held ||= isFull();
    if (held) return waitForever();
    pending++;
    done[key] = JSON.stringify(await start().catch(fail));
    pending--;
    return done[key];
  };

  work(async (key, start) => JSON.parse(done[key] ?? (await inTurn(launch, key, start)))).then((value) => {
    ended ??= { value };
  }, fail);
  await condition(() => ended !== undefined || (held && pending === 0));
  if (ended && 'error' in ended) throw ended.error;
  return ended ?? { done };
}
