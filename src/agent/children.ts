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

interface DelegateCall {
  key: string;
  at: ToolCallRef;
  readIn: string;
}

type DelegateRequest = StepResult<'request'>;
type CommandResult =
  { faults: string[] } | { text: string } | { assignments: Assignment[]; ended: Promise<TaskResult[]> };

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

  /** Runs the declared children, if there are any, and says whether their parent must stop. */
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

  /** Resolves once a `delegate` call is refused or under way. Its `answer` follows when its tasks have ended. */
  async startCommand(request: DelegateCall): Promise<{ answer: Promise<ToolResult | Stopped> }> {
    const terms = await this.#context.step(`${request.key} request`, 'request', request.at);
    const command = parseDelegateCommand(terms.input);
    const acted = 'faults' in command ? command : await this.#act(command, terms, request);
    return { answer: this.#answer(acted, request) };
  }

  /** Takes in the children that were running, in the order asked and not the order of ending. */
  async collectRunning(): Promise<void> {
    for (const running of this.#running) {
      for (const [i, ended] of (await running.ended).entries()) {
        const assignment = running.assignments[i] as Assignment;
        this.#ended.push({ assignment, ended });
        const member = this.subAgents.find(({ id }) => id === assignment.name);
        if (!member) continue;
        member.state = ended.state;
        if (ended.outcome.status === 'accepted') member.owns = [...member.owns, ...assignment.scope];
      }
    }
    this.#running = [];
  }

  async #act(command: DelegateCommand, terms: DelegateRequest, { key, readIn }: DelegateCall): Promise<CommandResult> {
    const parent = this.#task;
    const busy = this.#running.flatMap(({ assignments }) => assignments);
    const idsOf = (members: SubAgent[]): string[] =>
      members.map(({ slug }) => buildChildId(parent.brief.boundaryId, slug));
    const names = (members: SubAgent[]): string => members.map(({ id }) => id).join(', ');

    if (command.command === 'spawn') {
      const declared = this.#declared.map(({ boundaryId }) => boundaryId);
      const made = spawnSubAgents(command, { parent, members: this.subAgents, declared, types: new Map(terms.types) });
      if ('faults' in made) return made;
      const { refused } = await this.#context.step(`${key} admit`, 'admit', { agents: idsOf(made) });
      if (refused) return { faults: [refused] };
      this.subAgents.push(...made);
      const notes = made.flatMap((member) => describeWithheldTools(member, parent, new Map(terms.types)));
      return {
        text: [`Spawned ${made.length} sub-agent${made.length === 1 ? '' : 's'}: ${names(made)}`, ...notes].join('\n'),
      };
    }

    const named = findIdleSubAgents(command.ids, this.subAgents, busy);
    if ('faults' in named) return named;
    if (command.command === 'close') {
      for (const member of named) member.closed = true;
      await this.#context.step(`${key} release`, 'release', { agents: idsOf(named) });
      return { text: `Closed: ${names(named)}` };
    }

    const assignments = assignTasks(command, { parent, named, types: new Map(terms.types) });
    if ('faults' in assignments) return assignments;
    const owners = this.#owners(assignments, busy);
    const crossed = crossBoundary(this.#context, {
      parent,
      children: assignments,
      owners,
      writeUp: terms.writeUp,
      readIn,
    });
    if ('faults' in crossed) return crossed;
    for (const [i, { scope, constraints }] of assignments.entries()) {
      const member = named[i] as SubAgent;
      Object.assign(member, { tasks: member.tasks + 1, scope, constraints });
    }
    this.#running.push({ assignments, ended: crossed.ended });
    return { assignments, ended: crossed.ended };
  }

  /** Who owns which items already. A failed child owns none, and a sub-agent may be given its own items again. */
  #owners(assignments: Assignment[], busy: Assignment[]): ScopeOwner[] {
    const owners: ScopeOwner[] = this.#declared.filter(({ accepted }) => accepted);
    for (const { id, owns } of this.subAgents) {
      const scopeIn = (list: Assignment[]): string[] => list.find(({ name }) => name === id)?.scope ?? [];
      const items = new Map([...owns, ...scopeIn(busy)].map((item) => [foldName(item), item]));
      for (const item of scopeIn(assignments)) items.delete(foldName(item));
      owners.push({ name: id, scope: [...items.values()] });
    }
    return owners;
  }

  async #answer(acted: CommandResult, { key, at }: DelegateCall): Promise<ToolResult | Stopped> {
    if ('text' in acted) return this.#context.step(key, 'observe', { ...at, text: acted.text });
    if ('faults' in acted) {
      const text = ['Refused; nothing was done.', ...acted.faults].join('\n');
      return this.#context.step(key, 'observe', { ...at, text, isError: true });
    }
    const ended = await acted.ended;
    const stopped = findInterruption(ended);
    if (stopped) return { stopped };
    const completed = ended.filter(({ outcome }) => outcome.status === 'accepted').length;
    return this.#context.step(key, 'observe', {
      ...at,
      text: `${completed} completed, ${ended.length - completed} failed.`,
      results: acted.assignments.map(({ name }, i) => ({ name, result: (ended[i] as TaskResult).outcome.result })),
    });
  }
}
