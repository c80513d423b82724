import { condition, workflowInfo } from '@temporalio/workflow';
import pLimit from 'p-limit';

/** Starts an activity or a child, unless an earlier execution of this workflow has its result. */
export type RunOnce = <T>(key: string, start: () => Promise<T>, options?: { inBackground: boolean }) => Promise<T>;

/** The results of activities and children, by key. They are kept as JSON because the loop may mutate a result. */
export type SavedResults = Record<string, string>;

/**
 * Temporal allows 2,000 pending activities or children, and 51,200 events. These limits are much lower because a short
 * history is quicker to replay.
 */
const MAX_PENDING = 100;
const MAX_HISTORY_EVENTS = 1000;
/**
 * Background tasks have places of their own, so that their parent can still take steps. A new execution must wait for
 * them, so their parent goes on with a much longer history.
 */
const MAX_IN_BACKGROUND = 1000;
const MAX_HISTORY_EVENTS_WITH_BACKGROUND = 20_000;

const waitForever = (): Promise<never> => new Promise(() => {});

/**
 * Runs deterministic `work` within Temporal's limits. Once the history is long, nothing more is started, and the saved
 * results are returned as `done` when all pending work has ended. The caller then continues as a new execution, which
 * runs `work` again and takes those results without adding events to its history.
 */
export async function runWithinHistoryLimits<T>(
  done: SavedResults,
  work: (once: RunOnce) => Promise<T>,
): Promise<{ value: T } | { done: SavedResults }> {
  const limitPending = pLimit(MAX_PENDING);
  const limitBackground = pLimit(MAX_IN_BACKGROUND);
  const isFull = (): boolean =>
    limitBackground.activeCount > 0
      ? workflowInfo().historyLength > MAX_HISTORY_EVENTS_WITH_BACKGROUND
      : workflowInfo().historyLength > MAX_HISTORY_EVENTS || workflowInfo().continueAsNewSuggested;
  let pending = 0;
  let isPaused = false;
  let ended: { value: T } | { error: unknown } | undefined;

  // A failure ends the workflow from here. It is not passed to the loop, which may not be awaiting the promise yet.
  const fail = (error: unknown): Promise<never> => {
    ended ??= { error };
    return waitForever();
  };
  const launch = async (key: string, start: () => Promise<unknown>): Promise<string> => {
    isPaused ||= isFull();
    if (isPaused) return waitForever();
    pending++;
    done[key] = JSON.stringify(await start().catch(fail));
    pending--;
    return done[key];
  };

  const once: RunOnce = async (key, start, options) =>
    JSON.parse(done[key] ?? (await (options?.inBackground ? limitBackground : limitPending)(launch, key, start)));
  work(once).then((value) => {
    ended ??= { value };
  }, fail);
  await condition(() => ended !== undefined || (isPaused && pending === 0));
  if (ended && 'error' in ended) throw ended.error;
  return ended ?? { done };
}
