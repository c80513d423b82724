import type { StepArgs, StepResult, SubAgentType } from '../../agent/context.ts';
import type { Section } from '../../boundary/transcript.ts';
import { loadTrees } from '../../journal/results.ts';
import { buildResultSections } from '../../prompts/child-results.ts';
import { fitResults } from '../../prompts/first-message.ts';
import { measureMessageRoom } from '../../prompts/messages.ts';
import { renderSection } from '../../prompts/sections.ts';
import { estimateWriteUp } from '../budget/write-up.ts';
import { callHookOnce } from '../hooks.ts';
import type { StepContext } from '../runtime.ts';
import { StepRecord } from '../step-record.ts';
import { defineRecordedStep, type Performed, type Step } from './recorded-step.ts';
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

/** Stores the result of a tool call that the loop handled itself: a text, and perhaps children's results. */
export const observe: Step<'observe'> = defineRecordedStep<'observe', 'tool.ended'>({
  type: 'tool.ended',
  perform: describeResults,
  restore: restoreOutput,
});

async function describeResults(
  context: StepContext,
  args: StepArgs<'observe'>,
): Promise<Performed<'observe', 'tool.ended'>> {
  const { journal, resources } = context.runtime;
  const sections: Section[] = [];
  for (const { name, result } of args.results ?? []) {
    // A model knows its own sub-agents by the ids that it gave them.
    const [own, ...fromBelow] = buildResultSections(await loadTrees(journal, [result]), context.task.brief.contract);
    if (own) sections.push({ ...own, attributes: { ...own.attributes, id: name } }, ...fromBelow);
  }
  const agentResources = await resources.get(context);
  const fitted = fitResults(
    journal,
    agentResources.head,
    sections,
    measureMessageRoom(agentResources, agentResources.head) * RESULTS_SHARE,
  );
  const call = await loadToolCall(context, args);
  const text = [args.text, ...fitted.map(renderSection)].join('\n\n');
  return saveOutput(context, { ...args, call }, { text, isError: args.isError });
}
