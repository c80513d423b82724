import { buildChildId } from '../boundary/ids.ts';
import type { DelegationTool } from '../boundary/spec.ts';
import type { AgentSpec, Assignment, Stopped, SubAgent, TaskResult, ToolResult } from './context.ts';
import { findInterruption } from './cross-boundary.ts';
import { type DelegateCommand, parseDelegateCommand } from './delegate-command.ts';
import type { Answer, DelegationCall } from './delegation-call.ts';
import { followUp } from './follow-up.ts';
import { describeStarted } from './messages.ts';
import { assignTasks, describeWithheldTools, findIdleSubAgents, spawnSubAgents } from './sub-agents.ts';
import { parseTaskCommand } from './task-command.ts';
import { vetTasks } from './vet-tasks.ts';

/** What a command leaves to do once it has started. */
type Started = Answer | { answer: Promise<Answer> };

/** Lists an agent's tools for delegation. A tool of the user's that is named `task` keeps that name. */
export function listDelegationTools({ delegation, tools }: AgentSpec): DelegationTool[] {
  const names = delegation ? (delegation.tools ?? ['delegate' as const]) : [];
  return names.filter((name) => !tools.some((tool) => tool.name === name));
}

/** Starts a call, and resolves once it is refused or under way. `answer` resolves with what the model will read. */
export async function startCommand(
  tool: DelegationTool,
  made: Omit<DelegationCall, 'request'>,
): Promise<{ answer: Promise<ToolResult | Stopped> }> {
  const call = { ...made, request: await made.context.step(`${made.key} request`, 'request', made.at) };
  const started = await (tool === 'task' ? startTask(call) : startDelegateCommand(call));
  return { answer: observe(call, 'answer' in started ? started.answer : started) };
}

async function observe(
  { context, key, at }: DelegationCall,
  pending: Answer | Promise<Answer>,
): Promise<ToolResult | Stopped> {
  const answer = await pending;
  if ('stopped' in answer) return answer;
  if ('text' in answer) return context.step(key, 'observe', { ...at, ...answer });
  const text = ['Refused; nothing was done.', ...answer.faults].join('\n');
  return context.step(key, 'observe', { ...at, text, isError: true });
}

async function startDelegateCommand(call: DelegationCall): Promise<Started> {
  const { context, children, key } = call;
  const command = parseDelegateCommand(call.request.input);
  if ('faults' in command) return command;
  if (command.command === 'spawn') {
    const full = findLackOfRoom(call, command.ids.length);
    const spawned = full ?? prepareSubAgents(call, command);
    return 'faults' in spawned ? spawned : ((await admit(call, spawned)) ?? describeSpawned(call, spawned));
  }
  if (command.command !== 'delegate' && command.command !== 'close') return followUp(call, command);

  const named = findIdleSubAgents(command.ids, children.subAgents, children.listBusy());
  if ('faults' in named) return named;
  if (command.command === 'close') {
    for (const subAgent of named) subAgent.closed = true;
    await context.step(`${key} release`, 'release', { agents: toAgentIds(call, named) });
    return { text: `Closed: ${joinIds(named)}` };
  }
  const assignments = await prepareTasks(call, command, named);
  return Array.isArray(assignments) ? startTasks(call, { command, named, assignments }) : assignments;
}

/** A `task` call is a `delegate` command for one sub-agent, which is spawned only once its task is known to be valid. */
async function startTask(call: DelegationCall): Promise<Started> {
  const { children, parent, request } = call;
  const mayFollowUp = listDelegationTools(parent.agent).includes('delegate');
  const command = parseTaskCommand(request, { subAgents: children.subAgents, mayFollowUp });
  if ('faults' in command) return command;
  const isNew = command.command === 'spawn';
  const named = isNew
    ? prepareSubAgents(call, command, { isTemporary: true })
    : findIdleSubAgents(command.ids, children.subAgents, children.listBusy());
  if ('faults' in named) return named;
  const assignments = await prepareTasks(call, command, named);
  if (!Array.isArray(assignments)) return assignments;
  const refused = isNew && (await admit(call, named));
  if (refused) return refused;
  const notes = isNew ? listWithheldTools(call, named) : [];
  notes.push(`To continue this sub-agent, call task with "resume": ${JSON.stringify(joinIds(named))}.`);
  return startTasks(call, { command, named, assignments, notes });
}

/** Guarantee 7: an agent holds at most `maxChildren` sub-agents. A temporary one counts only while it works. */
function findLackOfRoom({ parent, children }: DelegationCall, wanted: number): { faults: string[] } | undefined {
  const { maxChildren = 0 } = parent.agent.delegation ?? {};
  const busy = new Set(children.listBusy().map(({ name }) => name));
  const held = children.subAgents.filter(({ id, closed, isTemporary }) => !closed && (!isTemporary || busy.has(id)));
  if (held.length + wanted <= maxChildren) return undefined;
  const room = `You hold ${held.length} sub-agents and may hold at most ${maxChildren} (maxChildren)`;
  const fix = held.some(({ isTemporary }) => isTemporary)
    ? 'Let a task end first.'
    : 'Spawn fewer, or close some first.';
  return { faults: [`${room}, so you cannot spawn ${wanted} more. ${fix}`] };
}

function prepareSubAgents(
  { parent, children, request }: DelegationCall,
  command: DelegateCommand,
  marks: Pick<SubAgent, 'isTemporary'> = {},
): SubAgent[] | { faults: string[] } {
  const spawned = spawnSubAgents(command, {
    parent,
    subAgents: children.subAgents,
    declared: children.listDeclaredIds(),
    types: new Map(request.types),
  });
  if ('faults' in spawned) return spawned;
  return spawned.map((subAgent) => ({ ...subAgent, ...marks }));
}

/** Adds new sub-agents to their parent's, unless the run has no room for them. */
async function admit(call: DelegationCall, spawned: SubAgent[]): Promise<{ faults: string[] } | undefined> {
  const { refused } = await call.context.step(`${call.key} admit`, 'admit', { agents: toAgentIds(call, spawned) });
  if (refused) return { faults: [refused] };
  call.children.subAgents.push(...spawned);
  return undefined;
}

function describeSpawned(call: DelegationCall, spawned: SubAgent[]): Answer {
  const heading = `Spawned ${spawned.length} sub-agent${spawned.length === 1 ? '' : 's'}: ${joinIds(spawned)}`;
  return { text: [heading, ...listWithheldTools(call, spawned)].join('\n') };
}

function listWithheldTools({ parent, request }: DelegationCall, spawned: SubAgent[]): string[] {
  return spawned.flatMap((subAgent) => describeWithheldTools(subAgent, parent, new Map(request.types)));
}

async function prepareTasks(
  call: DelegationCall,
  command: DelegateCommand,
  named: SubAgent[],
): Promise<Assignment[] | Stopped | { faults: string[] }> {
  const { context, parent, children, request } = call;
  const waking = named.filter(({ isTemporary }) => isTemporary).length;
  const full = waking > 0 && findLackOfRoom(call, waking);
  if (full) return full;
  const asked = assignTasks(command, { parent, named, types: new Map(request.types) });
  const assignments = 'faults' in asked || !request.hasHook ? asked : await vetTasks(context, asked, call);
  const faults = Array.isArray(assignments) ? children.checkScopes(assignments) : [];
  return faults.length > 0 ? { faults } : assignments;
}

function startTasks(
  { children, request, readIn }: DelegationCall,
  tasks: { command: DelegateCommand; named: SubAgent[]; assignments: Assignment[]; notes?: string[] },
): Started {
  const { command, named, assignments, notes = [] } = tasks;
  const { id, writeUp } = request;
  const addMailbox = (one: Assignment): Assignment => ({ ...one, mailbox: `mailbox ${one.boundaryId} ${id}` });
  const started = command.background
    ? children.startInBackground(assignments.map(addMailbox), writeUp)
    : children.start(assignments, { writeUp, readIn });
  if (started && 'faults' in started) return started;
  for (const [i, { scope, constraints }] of assignments.entries()) {
    const subAgent = named[i] as SubAgent;
    Object.assign(subAgent, { tasks: subAgent.tasks + 1, scope, constraints });
  }
  if (!started) return { text: [describeStarted(joinIds(named)), ...notes].join('\n') };
  return { answer: started.ended.then((ended) => describeEnded(assignments, ended, notes)) };
}

function describeEnded(assignments: Assignment[], ended: TaskResult[], notes: string[]): Answer {
  const stopped = findInterruption(ended);
  if (stopped) return { stopped };
  const completed = ended.filter(({ outcome }) => outcome.status === 'accepted').length;
  return {
    text: [`${completed} completed, ${ended.length - completed} failed.`, ...notes].join('\n'),
    results: assignments.map(({ name }, i) => ({ name, result: (ended[i] as TaskResult).outcome.result })),
  };
}

function toAgentIds({ parent }: DelegationCall, subAgents: SubAgent[]): string[] {
  return subAgents.map(({ slug }) => buildChildId(parent.brief.boundaryId, slug));
}

function joinIds(subAgents: SubAgent[]): string {
  return subAgents.map(({ id }) => id).join(', ');
}
