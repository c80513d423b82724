import { buildChildId } from '../boundary/ids.ts';
import type { Ref } from '../boundary/json.ts';
import type { Cause, Result } from '../boundary/outcome.ts';
import { foldName, type ScopeOwner } from '../boundary/scope.ts';
import { addUsage, NO_USAGE, type Usage } from '../boundary/usage.ts';
import type {
  Assignment,
  LoopContext,
  StepResult,
  Stopped,
  SubAgent,
  Task,
  TaskResult,
  ToolCallRef,
  ToolResult,
} from './context.ts';
import { crossBoundary, findInterruption } from './cross-boundary.ts';
import { type DelegateCommand, parseDelegateCommand } from './delegate-command.ts';
import { assignTasks, describeWithheldTools, findIdleSubAgents, spawnSubAgents } from './sub-agents.ts';
import { vetTasks } from './vet-tasks.ts';

interface DelegateCall {
  key: string;
  at: ToolCallRef;
  readIn: string;
}

type DelegateRequest = StepResult<'request'>;
type CommandResult =
  Stopped | { faults: string[] } | { text: string } | { assignments: Assignment[]; ended: Promise<TaskResult[]> };

/** One agent's children: those that the job declares, and the sub-agents that it makes with the `delegate` tool. */
export class Children {
  subAgents: SubAgent[] = [];
  readonly #context: LoopContext;
  readonly #task: Task;
  readonly #ended: { assignment: Assignment; ended: TaskResult }[] = [];
  #declared: (Assignment & { accepted: boolean })[] = [];
  #running: { assignments: Assignment[]; ended: Promise<TaskResult[]> }[] = [];

  constructor(context: LoopContext, task: Task) {
    this.#context = context;
    this.#task = task;
  }

  get mayDelegate(): boolean {
    return this.#task.agent.delegation !== undefined;
  }

  listResults(): Ref<Result>[] {
    return this.#ended.map(({ ended }) => ended.outcome.result);
  }

  sumUsage(): Usage {
    return this.#ended.reduce((sum, { ended }) => addUsage(sum, ended.outcome.usage), NO_USAGE);
  }

  /** Runs the declared children, if there are any. It returns a cause if their parent must stop. */
  async runDeclared(): Promise<Cause | undefined> {
    if (!this.#task.hasDeclaredChildren) return undefined;
    const { children, writeUp } = await this.#context.step('assign', 'assign', {});
    const crossed = crossBoundary(this.#context, { parent: this.#task, children, owners: [], writeUp });
    if ('faults' in crossed) return { code: 'contract', message: crossed.faults.join(' ') };
    this.#running.push({ assignments: children, ended: crossed.ended });
    await this.collectRunning();
    this.#declared = this.#ended.map(({ assignment, ended }) => ({
      ...assignment,
      accepted: ended.outcome.status === 'accepted',
    }));
    return findInterruption(await crossed.ended);
  }

  /**
   * Starts a `delegate` call, and resolves once the call is refused or under way. `answer` resolves when its tasks have
   * ended.
   */
  async startCommand(call: DelegateCall): Promise<{ answer: Promise<ToolResult | Stopped> }> {
    const request = await this.#context.step(`${call.key} request`, 'request', call.at);
    const command = parseDelegateCommand(request.input);
    const result = 'faults' in command ? command : await this.#execute(command, request, call);
    return { answer: this.#reportResult(result, call) };
  }

  /**
   * Waits for the running children, and keeps their results in the order asked, so that timing cannot change a replay.
   */
  async collectRunning(): Promise<void> {
    for (const running of this.#running) {
      for (const [i, ended] of (await running.ended).entries()) {
        const assignment = running.assignments[i] as Assignment;
        this.#ended.push({ assignment, ended });
        const subAgent = this.subAgents.find(({ id }) => id === assignment.name);
        if (!subAgent) continue;
        subAgent.state = ended.state;
        if (ended.outcome.status === 'accepted') subAgent.owns = [...subAgent.owns, ...assignment.scope];
      }
    }
    this.#running = [];
  }

  async #execute(
    command: DelegateCommand,
    request: DelegateRequest,
    { key, at, readIn }: DelegateCall,
  ): Promise<CommandResult> {
    const parent = this.#task;
    const busy = this.#running.flatMap(({ assignments }) => assignments);
    const toAgentIds = (subAgents: SubAgent[]): string[] =>
      subAgents.map(({ slug }) => buildChildId(parent.brief.boundaryId, slug));
    const joinNames = (subAgents: SubAgent[]): string => subAgents.map(({ id }) => id).join(', ');

    if (command.command === 'spawn') {
      const declared = this.#declared.map(({ boundaryId }) => boundaryId);
      const spawned = spawnSubAgents(command, {
        parent,
        subAgents: this.subAgents,
        declared,
        types: new Map(request.types),
      });
      if ('faults' in spawned) return spawned;
      const { refused } = await this.#context.step(`${key} admit`, 'admit', { agents: toAgentIds(spawned) });
      if (refused) return { faults: [refused] };
      this.subAgents.push(...spawned);
      const notes = spawned.flatMap((subAgent) => describeWithheldTools(subAgent, parent, new Map(request.types)));
      return {
        text: [
          `Spawned ${spawned.length} sub-agent${spawned.length === 1 ? '' : 's'}: ${joinNames(spawned)}`,
          ...notes,
        ].join('\n'),
      };
    }

    const named = findIdleSubAgents(command.ids, this.subAgents, busy);
    if ('faults' in named) return named;
    if (command.command === 'close') {
      for (const subAgent of named) subAgent.closed = true;
      await this.#context.step(`${key} release`, 'release', { agents: toAgentIds(named) });
      return { text: `Closed: ${joinNames(named)}` };
    }

    const asked = assignTasks(command, { parent, named, types: new Map(request.types) });
    const assignments =
      'faults' in asked || !request.hasHook ? asked : await vetTasks(this.#context, asked, { key, at });
    if (!Array.isArray(assignments)) return assignments;
    const owners = this.#listOwners(assignments, busy);
    const crossed = crossBoundary(this.#context, {
      parent,
      children: assignments,
      owners,
      writeUp: request.writeUp,
      readIn,
    });
    if ('faults' in crossed) return crossed;
    for (const [i, { scope, constraints }] of assignments.entries()) {
      const subAgent = named[i] as SubAgent;
      Object.assign(subAgent, { tasks: subAgent.tasks + 1, scope, constraints });
    }
    this.#running.push({ assignments, ended: crossed.ended });
    return { assignments, ended: crossed.ended };
  }

  /**
   * Lists the items that children already own. A failed child owns none, and a sub-agent may be given its own items
   * again.
   */
  #listOwners(assignments: Assignment[], busy: Assignment[]): ScopeOwner[] {
    const owners: ScopeOwner[] = this.#declared.filter(({ accepted }) => accepted);
    for (const { id, owns } of this.subAgents) {
      const findScope = (list: Assignment[]): string[] => list.find(({ name }) => name === id)?.scope ?? [];
      const items = new Map([...owns, ...findScope(busy)].map((item) => [foldName(item), item]));
      for (const item of findScope(assignments)) items.delete(foldName(item));
      owners.push({ name: id, scope: [...items.values()] });
    }
    return owners;
  }

  async #reportResult(result: CommandResult, { key, at }: DelegateCall): Promise<ToolResult | Stopped> {
    if ('stopped' in result) return result;
    if ('text' in result) return this.#context.step(key, 'observe', { ...at, text: result.text });
    if ('faults' in result) {
      const text = ['Refused; nothing was done.', ...result.faults].join('\n');
      return this.#context.step(key, 'observe', { ...at, text, isError: true });
    }
    const ended = await result.ended;
    const stopped = findInterruption(ended);
    if (stopped) return { stopped };
    const completed = ended.filter(({ outcome }) => outcome.status === 'accepted').length;
    return this.#context.step(key, 'observe', {
      ...at,
      text: `${completed} completed, ${ended.length - completed} failed.`,
      results: result.assignments.map(({ name }, i) => ({ name, result: (ended[i] as TaskResult).outcome.result })),
    });
  }
}
