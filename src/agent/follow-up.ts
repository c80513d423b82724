import { getAgentId } from '../boundary/ids.ts';
import { toAddressee } from './background.ts';
import type { Assignment, Stopped, SubAgent } from './context.ts';
import type { DelegateCommand } from './delegate-command.ts';
import type { Answer, DelegationCall } from './delegation-call.ts';
import { findSubAgents } from './sub-agents.ts';
import { vetTasks } from './vet-tasks.ts';

/** Carries out `wait`, `status`, `cancel` or `send`. Without ids, the first two are about every sub-agent. */
export async function followUp(call: DelegationCall, command: DelegateCommand): Promise<Answer> {
  const { children, key, at, readIn } = call;
  const everyone = children.subAgents.filter(({ closed }) => !closed);
  const named = command.ids.length > 0 ? findSubAgents(command.ids, children.subAgents) : everyone;
  if ('faults' in named) return named;
  const tasks = children.background.list().filter(({ name }) => named.some(({ id }) => id === name));
  if (command.command === 'send') return send(call, { named, tasks, text: command.message ?? '' });

  const stopped =
    (command.command === 'wait' && (await children.background.wait(tasks, { any: command.any }))) ||
    (command.command === 'cancel' && (await cancel(call, tasks))) ||
    (await children.collectBackground(tasks, { key: `${key} arrive`, transcript: at.transcript, readIn }));
  if (stopped) return stopped;
  const busy = new Set(children.listBusy().map(({ name }) => name));
  const lines = named.map((subAgent) => `${subAgent.id}: ${describeState(subAgent, busy)}`);
  const advice = command.command === 'status' && busy.size > 0 ? ['Use wait, and do not poll.'] : [];
  return { text: [...lines, ...advice].join('\n') || 'You have no sub-agents.', results: children.takeUnread() };
}

/** Cancelling also ends whatever the sub-agents' shells were running. */
async function cancel({ context, children, key }: DelegationCall, tasks: Assignment[]): Promise<Stopped | undefined> {
  if (tasks.length === 0) return undefined;
  const stopped = await children.background.cancel(tasks, `${key} cancel`);
  await context.step(`${key} release`, 'release', { agents: tasks.map(({ boundaryId }) => getAgentId(boundaryId)) });
  return stopped;
}

async function send(
  call: DelegationCall,
  { named, tasks, text }: { named: SubAgent[]; tasks: Assignment[]; text: string },
): Promise<Answer> {
  const { context, key, request } = call;
  const faults = named
    .filter(({ id }) => !tasks.some(({ name }) => name === id))
    .map(({ id }) => `"${id}" has no task in the background, so give it your message as a task with "delegate".`);
  if (faults.length > 0) return { faults };
  const asked = tasks.map((task) => ({ ...task, task: text }));
  const vetted = request.hasHook ? await vetTasks(context, asked, { ...call, isMessage: true }) : asked;
  if (!Array.isArray(vetted)) return vetted;
  await context.step(`${key} send`, 'send', {
    messages: vetted.map((one) => ({ ...toAddressee(one), text: one.task })),
  });
  const names = named.map(({ id }) => id).join(', ');
  return { text: `Sent to ${names}. A sub-agent reads it at its next turn. If it ends first, its result says so.` };
}

function describeState({ id, unread, tasks }: SubAgent, busy: Set<string>): string {
  if (busy.has(id)) return 'still at work.';
  if (unread) return 'has ended, and its result follows.';
  return tasks === 0 ? 'has had no task yet.' : 'is idle, and you have been given its result.';
}
