import { childId } from '../boundary/ids.ts';
import type { Ref } from '../boundary/json.ts';
import type { Cause, Result } from '../boundary/outcome.ts';
import { fold, type Owner } from '../boundary/scope.ts';
import { addUsage, NO_USAGE, type Usage } from '../boundary/usage.ts';
import type { Answered, Assignment, CallAt, Context, Ended, Member, StepResult, Stopped, Task } from './context.ts';
import { cross, interruptionOf } from './cross-boundary.ts';
import { type Command, readCommand } from './delegate-command.ts';
import { assign, membersNamed, spawn, withheldTools } from './sub-agents.ts';

interface Request {
  key: string;
  at: CallAt;
  readIn: string;
}

type Terms = StepResult<'request'>;
type Acted = { faults: string[] } | { text: string } | { assignments: Assignment[]; ended: Promise<Ended[]> };

/** One agent's children: those that the job declares, and the sub-agents that it makes with the `delegate` tool. */
export class Children {
  members: Member[] = [];
  readonly #context: Context;
  readonly #task: Task;
  readonly #ended: { assignment: Assignment; ended: Ended }[] = [];
  #declared: (Assignment & { accepted: boolean })[] = [];
  #running: { assignments: Assignment[]; ended: Promise<Ended[]> }[] = [];

  constructor(context: Context, task: Task) {
    this.#context = context;
    this.#task = task;
  }

  get mayDelegate(): boolean {
    return this.#task.agent.delegation !== undefined;
  }

  results(): Ref<Result>[] {
    return this.#ended.map(({ ended }) => ended.outcome.result);
  }

  usage(): Usage {
    return this.#ended.reduce((sum, { ended }) => addUsage(sum, ended.outcome.usage), NO_USAGE);
  }

  /** Runs the declared children, if there are any, and says whether their parent must stop. */
  async runDeclared(): Promise<Cause | undefined> {
    if (!this.#task.hasDeclaredChildren) return undefined;
    const { children, writeUp } = await this.#context.step('assign', 'assign', {});
    const crossed = cross(this.#context, { parent: this.#task, children, owners: [], writeUp });
    if ('faults' in crossed) return { code: 'contract', message: crossed.faults.join(' ') };
    this.#running.push({ assignments: children, ended: crossed.ended });
    await this.collect();
    this.#declared = this.#ended.map(({ assignment, ended }) => ({
      ...assignment,
      accepted: ended.outcome.status === 'accepted',
    }));
    return interruptionOf(await crossed.ended);
  }

  /** Resolves once a `delegate` call is refused or under way. Its `answer` follows when its tasks have ended. */
  async command(request: Request): Promise<{ answer: Promise<Answered | Stopped> }> {
    const terms = await this.#context.step(`${request.key} request`, 'request', request.at);
    const command = readCommand(terms.input);
    const acted = 'faults' in command ? command : await this.#act(command, terms, request);
    return { answer: this.#answer(acted, request) };
  }

  /** Takes in the children that were running, in the order asked and not the order of ending. */
  async collect(): Promise<void> {
    for (const running of this.#running) {
      for (const [i, ended] of (await running.ended).entries()) {
        const assignment = running.assignments[i] as Assignment;
        this.#ended.push({ assignment, ended });
        const member = this.members.find(({ id }) => id === assignment.name);
        if (!member) continue;
        member.state = ended.state;
        if (ended.outcome.status === 'accepted') member.owns = [...member.owns, ...assignment.scope];
      }
    }
    this.#running = [];
  }

  async #act(command: Command, terms: Terms, { key, readIn }: Request): Promise<Acted> {
    const parent = this.#task;
    const busy = this.#running.flatMap(({ assignments }) => assignments);
    const idsOf = (members: Member[]): string[] => members.map(({ slug }) => childId(parent.brief.boundaryId, slug));
    const names = (members: Member[]): string => members.map(({ id }) => id).join(', ');

    if (command.command === 'spawn') {
      const declared = this.#declared.map(({ boundaryId }) => boundaryId);
      const made = spawn(command, { parent, members: this.members, declared, types: new Map(terms.types) });
      if ('faults' in made) return made;
      const { refused } = await this.#context.step(`${key} admit`, 'admit', { agents: idsOf(made) });
      if (refused) return { faults: [refused] };
      this.members.push(...made);
      const notes = made.flatMap((member) => withheldTools(member, parent, new Map(terms.types)));
      return {
        text: [`Spawned ${made.length} sub-agent${made.length === 1 ? '' : 's'}: ${names(made)}`, ...notes].join('\n'),
      };
    }

    const named = membersNamed(command.ids, this.members, busy);
    if ('faults' in named) return named;
    if (command.command === 'close') {
      for (const member of named) member.closed = true;
      await this.#context.step(`${key} release`, 'release', { agents: idsOf(named) });
      return { text: `Closed: ${names(named)}` };
    }

    const assignments = assign(command, { parent, named, types: new Map(terms.types) });
    if ('faults' in assignments) return assignments;
    const owners = this.#owners(assignments, busy);
    const crossed = cross(this.#context, { parent, children: assignments, owners, writeUp: terms.writeUp, readIn });
    if ('faults' in crossed) return crossed;
    for (const [i, { scope, constraints }] of assignments.entries()) {
      const member = named[i] as Member;
      Object.assign(member, { tasks: member.tasks + 1, scope, constraints });
    }
    this.#running.push({ assignments, ended: crossed.ended });
    return { assignments, ended: crossed.ended };
  }

  /** Who owns which items already. A failed child owns none, and a sub-agent may be given its own items again. */
  #owners(assignments: Assignment[], busy: Assignment[]): Owner[] {
    const owners: Owner[] = this.#declared.filter(({ accepted }) => accepted);
    for (const { id, owns } of this.members) {
      const scopeIn = (list: Assignment[]): string[] => list.find(({ name }) => name === id)?.scope ?? [];
      const items = new Map([...owns, ...scopeIn(busy)].map((item) => [fold(item), item]));
      for (const item of scopeIn(assignments)) items.delete(fold(item));
      owners.push({ name: id, scope: [...items.values()] });
    }
    return owners;
  }

  async #answer(acted: Acted, { key, at }: Request): Promise<Answered | Stopped> {
    if ('text' in acted) return this.#context.step(key, 'observe', { ...at, text: acted.text });
    if ('faults' in acted) {
      const text = ['Refused; nothing was done.', ...acted.faults].join('\n');
      return this.#context.step(key, 'observe', { ...at, text, isError: true });
    }
    const ended = await acted.ended;
    const stopped = interruptionOf(ended);
    if (stopped) return { stopped };
    const completed = ended.filter(({ outcome }) => outcome.status === 'accepted').length;
    return this.#context.step(key, 'observe', {
      ...at,
      text: `${completed} completed, ${ended.length - completed} failed.`,
      results: acted.assignments.map(({ name }, i) => ({ name, result: (ended[i] as Ended).outcome.result })),
    });
  }
}
