import type { Ref } from '../boundary/json.ts';
import type { Cause, Result } from '../boundary/outcome.ts';
import { checkScopes, foldName, type ScopeOwner } from '../boundary/scope.ts';
import type { Entry } from '../boundary/transcript.ts';
import { addUsage, NO_USAGE, type Usage } from '../boundary/usage.ts';
import { type ArrivalPoint, BackgroundTasks, type EndedTask } from './background.ts';
import {
  ARRIVALS,
  type Assignment,
  type Delivery,
  type LoopContext,
  type Stopped,
  type SubAgent,
  type Task,
  type TaskResult,
  type WriteUpHold,
} from './context.ts';
import { crossBoundary, findInterruption } from './cross-boundary.ts';

type Started = { faults: string[] } | { ended: Promise<TaskResult[]> };

/** One agent's children: those that the job declares, and the sub-agents that it makes itself. */
export class Children {
  subAgents: SubAgent[] = [];
  readonly background: BackgroundTasks;
  readonly #context: LoopContext;
  readonly #task: Task;
  readonly #ended: EndedTask[] = [];
  #declared: (Assignment & { accepted: boolean })[] = [];
  /** The tasks of this turn that the agent waits for. */
  #running: { assignments: Assignment[]; ended: Promise<TaskResult[]> }[] = [];

  constructor(context: LoopContext, task: Task) {
    this.#context = context;
    this.#task = task;
    this.background = new BackgroundTasks(context);
  }

  listResults(): Ref<Result>[] {
    return this.#ended.map(({ ended }) => ended.outcome.result);
  }

  listDeclaredIds(): string[] {
    return this.#declared.map(({ boundaryId }) => boundaryId);
  }

  /** Lists the tasks whose results have not arrived yet. */
  listBusy(): Assignment[] {
    return [...this.#running.flatMap(({ assignments }) => assignments), ...this.background.list()];
  }

  sumUsage(): Usage {
    return this.#ended.reduce((sum, { ended }) => addUsage(sum, ended.outcome.usage), NO_USAGE);
  }

  /** Runs the declared children, if there are any. It returns a cause if their parent must stop. */
  async runDeclared(): Promise<Cause | undefined> {
    if (!this.#task.hasDeclaredChildren) return undefined;
    const { children, writeUp } = await this.#context.step('assign', 'assign', {});
    const started = this.start(children, { writeUp });
    if ('faults' in started) return { code: 'contract', message: started.faults.join(' ') };
    await this.collectRunning();
    this.#declared = this.#ended.map(({ assignment, ended }) => ({
      ...assignment,
      accepted: ended.outcome.status === 'accepted',
    }));
    return findInterruption(await started.ended);
  }

  get hasAccepted(): boolean {
    return this.#ended.some(({ ended }) => ended.outcome.status === 'accepted');
  }

  /** Finds the faults of scope that would keep these tasks from starting. */
  checkScopes(assignments: Assignment[]): string[] {
    return checkScopes(this.#task.brief.scope, [...this.#listOwners(assignments), ...assignments]);
  }

  /** Starts tasks whose results `collectRunning` will wait for. */
  start(assignments: Assignment[], terms: { writeUp: WriteUpHold; readIn?: string }): Started {
    const owners = this.#listOwners(assignments);
    const crossed = crossBoundary(this.#context, { parent: this.#task, children: assignments, owners, ...terms });
    if ('faults' in crossed) return crossed;
    const ended = Promise.all(crossed.ended);
    this.#running.push({ assignments, ended });
    return { ended };
  }

  /** Starts tasks that the agent does not wait for. Each must have a mailbox. */
  startInBackground(assignments: Assignment[], writeUp: WriteUpHold): { faults: string[] } | undefined {
    const owners = this.#listOwners(assignments);
    return this.background.start({ parent: this.#task, children: assignments, owners, writeUp, readIn: ARRIVALS });
  }

  /**
   * Waits for the running children, and keeps their results in the order asked, so that timing cannot change a replay.
   */
  async collectRunning(): Promise<void> {
    for (const { assignments, ended: all } of this.#running) {
      this.#keep((await all).map((ended, i) => ({ assignment: assignments[i] as Assignment, ended })));
    }
    this.#running = [];
  }

  /** Keeps the results of those of these background tasks that have ended. Each is unread until it is taken. */
  async collectBackground(assignments: Assignment[], at: ArrivalPoint): Promise<Stopped | undefined> {
    const arrived = await this.background.collect(assignments, at);
    if ('stopped' in arrived) return arrived;
    this.#keep(arrived);
    return undefined;
  }

  /** Writes the message, if one is due, that brings the agent the background results that it has not read. */
  async announceResults(at: ArrivalPoint): Promise<Entry[] | Stopped> {
    const stopped = await this.collectBackground(this.background.list(), { ...at, key: `${at.key} arrive` });
    if (stopped) return stopped;
    const results = this.subAgents.flatMap(({ unread }) => unread ?? []);
    return results.length > 0 ? [(await this.#context.step(`${at.key} deliver`, 'deliver', { results })).entry] : [];
  }

  /** Returns the unread results, which from now on count as read. */
  takeUnread(): Delivery[] {
    const results = this.subAgents.flatMap(({ unread }) => unread ?? []);
    for (const subAgent of this.subAgents) subAgent.unread = undefined;
    return results;
  }

  /**
   * Ends the background tasks of an agent that is ending, and keeps their results. While it waits for approval they
   * may finish, and whatever interrupts it reaches them by itself. Otherwise nobody would read them, so they are stopped.
   */
  async endBackground(cause: Cause | undefined): Promise<void> {
    const stop = !cause || !['approval', 'cancelled', 'fatal'].includes(cause.code);
    this.#keep(await this.background.drain({ stop }));
  }

  #keep(tasks: EndedTask[]): void {
    for (const { assignment, ended } of tasks) {
      this.#ended.push({ assignment, ended });
      const { name, scope, mailbox } = assignment;
      const subAgent = this.subAgents.find(({ id }) => id === name);
      if (!subAgent) continue;
      subAgent.state = ended.state;
      if (ended.outcome.status === 'accepted') subAgent.owns = [...subAgent.owns, ...scope];
      if (mailbox) subAgent.unread = { name, result: ended.outcome.result, inbox: { mailbox, state: ended.state } };
    }
  }

  /**
   * Lists the items that children already own. A failed child owns none, and a sub-agent may be given its own items
   * again.
   */
  #listOwners(assignments: Assignment[]): ScopeOwner[] {
    const busy = this.listBusy();
    const owners: ScopeOwner[] = this.#declared.filter(({ accepted }) => accepted);
    for (const { id, owns } of this.subAgents) {
      const findScope = (list: Assignment[]): string[] => list.find(({ name }) => name === id)?.scope ?? [];
      const items = new Map([...owns, ...findScope(busy)].map((item) => [foldName(item), item]));
      for (const item of findScope(assignments)) items.delete(foldName(item));
      owners.push({ name: id, scope: [...items.values()] });
    }
    return owners;
  }
}
