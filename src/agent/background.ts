import type { Ref } from '../boundary/json.ts';
import type { Transcript } from '../boundary/transcript.ts';
import type { Addressee, Assignment, LoopContext, Stopped, TaskResult } from './context.ts';
import { type Crossing, crossBoundary, findInterruption } from './cross-boundary.ts';

/** Where in its parent's work a result arrives: at the step `key`, to be read in the turn `readIn`. */
export interface ArrivalPoint {
  key: string;
  transcript: Ref<Transcript>;
  readIn: string;
}

export interface EndedTask {
  assignment: Assignment;
  ended: TaskResult;
}

interface BackgroundTask {
  assignment: Assignment;
  crossing: Crossing;
  promise: Promise<TaskResult>;
  /** Timing decides when this is set, so it may reach the model only through the `arrive` step. */
  ended?: TaskResult;
  isCancelled?: boolean;
}

/**
 * The tasks that an agent has started in the background, until their results arrive. A task that was interrupted, as by
 * a wait for approval, never arrives: it stops its parent once the parent waits for it.
 */
export class BackgroundTasks {
  readonly #context: LoopContext;
  #tasks: BackgroundTask[] = [];

  constructor(context: LoopContext) {
    this.#context = context;
  }

  list(): Assignment[] {
    return this.#tasks.map(({ assignment }) => assignment);
  }

  start(crossing: Crossing): { faults: string[] } | undefined {
    const crossed = crossBoundary(this.#context, crossing);
    if ('faults' in crossed) return crossed;
    for (const [i, promise] of crossed.ended.entries()) {
      this.#tasks.push(watch({ assignment: crossing.children[i] as Assignment, crossing, promise }));
    }
    return undefined;
  }

  /** Waits until all of these tasks have ended or, with `any`, until one has a result. */
  async wait(assignments: Assignment[], { any = false } = {}): Promise<Stopped | undefined> {
    const tasks = this.#find(assignments);
    const all = Promise.all(tasks.map(({ promise }) => promise));
    const untilResult = (task: BackgroundTask): Promise<unknown> =>
      task.promise.then(() => (hasResult(task) ? [] : all));
    await (any && tasks.length > 0 ? Promise.race(tasks.map(untilResult)) : all);
    return any && tasks.some(hasResult) ? undefined : findStop(tasks);
  }

  /** Cancels these tasks for good, and waits until they have stopped. */
  async cancel(assignments: Assignment[], key: string): Promise<Stopped | undefined> {
    const tasks = this.#find(assignments);
    for (const task of tasks) task.isCancelled = true;
    await this.#context.step(key, 'cancelTasks', { tasks: assignments.map(toAddressee), final: true });
    for (const task of tasks) {
      if ((await task.promise).outcome.status !== 'waiting') continue;
      const children = [{ ...task.assignment, isRestarted: true } as const];
      const crossed = crossBoundary(this.#context, { ...task.crossing, children });
      if ('ended' in crossed) watch(Object.assign(task, { promise: crossed.ended[0], ended: undefined }));
    }
    return this.wait(assignments);
  }

  /** Removes and returns those of these tasks that have ended, or that had ended when this point was first reached. */
  async collect(assignments: Assignment[], { key, ...at }: ArrivalPoint): Promise<EndedTask[] | Stopped> {
    const tasks = this.#find(assignments);
    if (tasks.length === 0) return [];
    const toIds = (some: BackgroundTask[]): string[] => some.map(({ assignment }) => assignment.boundaryId);
    const args = { ...at, running: toIds(tasks), ended: toIds(tasks.filter(hasResult)) };
    const { ended } = await this.#context.step(key, 'arrive', args);
    const arrived = tasks.filter(({ assignment }) => ended.includes(assignment.boundaryId));
    await Promise.all(arrived.map(({ promise }) => promise));
    return findStop(arrived) ?? this.#remove(arrived);
  }

  /** Removes and returns every task, once it has ended. With `stop`, those that are still at work are stopped. */
  async drain({ stop }: { stop: boolean }): Promise<EndedTask[]> {
    if (stop && this.#tasks.length > 0)
      await this.#context.step('close cancel', 'cancelTasks', { tasks: this.list().map(toAddressee), final: false });
    return this.#remove(this.#tasks);
  }

  #find(assignments: Assignment[]): BackgroundTask[] {
    return this.#tasks.filter(({ assignment }) => assignments.includes(assignment));
  }

  #remove(tasks: BackgroundTask[]): Promise<EndedTask[]> {
    this.#tasks = this.#tasks.filter((task) => !tasks.includes(task));
    return Promise.all(tasks.map(async ({ assignment, promise }) => ({ assignment, ended: await promise })));
  }
}

export function toAddressee({ boundaryId, mailbox }: Assignment): Addressee {
  return { boundaryId, mailbox: mailbox as string };
}

function watch(task: BackgroundTask): BackgroundTask {
  // A rejection is left to whoever awaits the task. The engine fails the parent's next step in any case.
  task.promise.then(
    (ended) => Object.assign(task, { ended }),
    () => {},
  );
  return task;
}

function hasResult({ ended, isCancelled }: BackgroundTask): boolean {
  const cause = ended && findInterruption([ended]);
  return ended !== undefined && (!cause || (isCancelled === true && cause.byParent === true));
}

function findStop(tasks: BackgroundTask[]): Stopped | undefined {
  const stopped = findInterruption(tasks.flatMap((task) => (task.ended && !hasResult(task) ? task.ended : [])));
  return stopped && { stopped };
}
