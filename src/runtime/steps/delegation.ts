import type { Delivery, StepArgs, StepResult, SubAgentType } from '../../agent/context.ts';
import type { Section } from '../../boundary/transcript.ts';
import { digest } from '../../journal/refs.ts';
import { loadTrees } from '../../journal/results.ts';
import { buildResultSections } from '../../prompts/child-results.ts';
import { fitResults } from '../../prompts/first-message.ts';
import { measureMessageRoom } from '../../prompts/messages.ts';
import { describeLateMessages } from '../../prompts/notices.ts';
import { renderSection } from '../../prompts/sections.ts';
import { estimateWriteUp } from '../budget/write-up.ts';
import { callHookOnce } from '../hooks.ts';
import { listUnreadMessages } from '../mailbox.ts';
import type { StepContext } from '../runtime.ts';
import { getStepKey, StepRecord } from '../step-record.ts';
import { defineRecordedStep, type Step } from './recorded-step.ts';
import { loadToolCall, restoreOutput, saveOutput } from './tool.ts';

// The steps behind the `delegate` tool. What a command means is decided in agent/.

const RESULTS_SHARE = 0.5;

export async function request(context: StepContext, args: StepArgs<'request'>): Promise<StepResult<'request'>> {
  const { setup, journal, bindings } = context.runtime;
  const { types = [], maxChildren = 0 } = context.task.agent.delegation ?? {};
  const describeType = (name: string): [string, SubAgentType][] => {
    const type = setup.types[name];
    if (!type) return [];
    const { instructions: _, description: __, estimate: ___, ...terms } = type;
    return [[name, terms]];
  };
  const { tokens } = await journal.get(args.transcript);
  return {
    id: digest(getStepKey(context.attemptId, JSON.stringify(args))),
    input: (await loadToolCall(context, args)).input,
    types: types.flatMap(describeType),
    writeUp: await estimateWriteUp(context, { children: Array(Math.min(maxChildren, 20)).fill('a sub-agent'), tokens }),
    hasHook: bindings.hooks.beforeDelegate && true,
  };
}

export const vet: Step<'vet'> = (context, args, key) =>
  callHookOnce(context, new StepRecord(context, key, args), {
    name: 'beforeDelegate',
    subject: { child: args.child },
    callId: args.callId,
  });

/** Counts new sub-agents against the limit. A refusal is recorded, since the model's later turns rest on it. */
export const admit: Step<'admit'> = defineRecordedStep<'admit', 'agents.spawned', string>({
  type: 'agents.spawned',
  async perform(context, args) {
    // The same agents count once, however many attempts their parent takes.
    const { refused } = await admitOnce({ ...context, attemptId: { ...context.attemptId, attempt: 1 } }, args, 'admit');
    if (!refused) return { result: {} };
    const { boundaryId } = context.task.brief;
    return { result: { refused }, save: { event: { type: 'agents.spawned', boundaryId, agents: [] }, data: refused } };
  },
  restore: (_context, _args, { data }) => ({ refused: data }),
});

const admitOnce = defineRecordedStep<'admit', 'agents.spawned'>({
  type: 'agents.spawned',
  async perform({ runtime, task }, { agents }) {
    const refused = await runtime.budget.admit(agents.length);
    if (refused) return { result: { refused } };
    return { result: {}, save: { event: { type: 'agents.spawned', boundaryId: task.brief.boundaryId, agents } } };
  },
  restore: () => ({}),
});

export async function release(
  { runtime }: StepContext,
  { agents }: StepArgs<'release'>,
): Promise<StepResult<'release'>> {
  await Promise.all(agents.map((agent) => runtime.toolState.end(agent)));
  return null;
}

/**
 * Stores the result of a tool call that the loop handled itself: a text, and perhaps children's results. A refusal
 * keeps the words that it was recorded with, so that a new wording makes no later turn happen again.
 */
export const observe: Step<'observe'> = async (context, args, key) => {
  const rows = args.isError ? await context.runtime.journal.findInThisRun(getStepKey(context.attemptId, key)) : [];
  for (const { event } of rows) {
    if (event.type !== 'tool.ended' || !event.isError || event.callId !== args.callId) continue;
    if ((event.transcript ?? args.transcript) === args.transcript) return restoreOutput(context, args, { event });
  }
  return observeOnce(context, args, key);
};

const observeOnce = defineRecordedStep<'observe', 'tool.ended'>({
  type: 'tool.ended',
  async perform(context, args) {
    const text = await describeResults(context, args.text, args.results ?? []);
    return saveOutput(context, { ...args, call: await loadToolCall(context, args) }, { text, isError: args.isError });
  },
  restore: restoreOutput,
});

/** Writes sub-agents' results under a heading, cut to fit their parent's window. */
export async function describeResults(context: StepContext, heading: string, results: Delivery[]): Promise<string> {
  const { journal, resources } = context.runtime;
  const sections: Section[] = [];
  const notes: string[] = [];
  for (const { name, result, inbox } of results) {
    const trees = await loadTrees(journal, [result]);
    // A model knows its own sub-agents by the ids that it gave them.
    const [own, ...fromBelow] = buildResultSections(trees, context.task.brief.contract, { namesLimits: true });
    if (own) sections.push({ ...own, attributes: { ...own.attributes, id: name } }, ...fromBelow);
    const late = inbox ? await listLateMessages(context, inbox) : [];
    if (late.length > 0) notes.push(describeLateMessages(name, late));
  }
  const agentResources = await resources.get(context);
  const room = measureMessageRoom(agentResources, agentResources.head) * RESULTS_SHARE;
  return [heading, ...fitResults(journal, agentResources.head, sections, room).map(renderSection), ...notes].join(
    '\n\n',
  );
}

async function listLateMessages(
  { runtime: { journal } }: StepContext,
  { mailbox, state }: NonNullable<Delivery['inbox']>,
): Promise<string[]> {
  const [rows, { transcript }] = [await journal.findLatest(mailbox), await journal.get(state)];
  return (await listUnreadMessages(journal, { mailbox, rows, transcript })).map(({ text }) => text);
}
