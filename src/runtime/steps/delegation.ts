import type { StepArgs, StepResult, TypeTerms } from '../../agent/context.ts';
import type { Section } from '../../boundary/transcript.ts';
import { loadTrees } from '../../journal/results.ts';
import { resultSections } from '../../prompts/child-results.ts';
import { fitResults } from '../../prompts/first-message.ts';
import { roomOf } from '../../prompts/messages.ts';
import { renderSection } from '../../prompts/sections.ts';
import { writeUpOf } from '../budget/write-up.ts';
import type { StepContext } from '../runtime.ts';
import { StepRecord } from '../step-record.ts';
import { answerOf, callAt, recordOutput } from './tool.ts';

// The steps behind the `delegate` tool. What a command means is decided in agent/.

const RESULTS_SHARE = 0.5;

export async function request(context: StepContext, args: StepArgs<'request'>): Promise<StepResult<'request'>> {
  const { setup, journal } = context.runtime;
  const { types = [], maxChildren = 0 } = context.task.agent.delegation ?? {};
  const termsOf = (name: string): [string, TypeTerms][] => {
    const type = setup.types[name];
    if (!type) return [];
    const { instructions: _, description: __, estimate: ___, ...terms } = type;
    return [[name, terms]];
  };
  const { tokens } = await journal.get(args.transcript);
  return {
    input: (await callAt(context, args)).input,
    types: types.flatMap(termsOf),
    writeUp: await writeUpOf(context, { children: Math.min(maxChildren, 20), tokens }),
  };
}

/** A refusal is recorded too: the model reads it, and its later turns rest on it. */
export async function admit(context: StepContext, args: StepArgs<'admit'>, key: string): Promise<StepResult<'admit'>> {
  const event = { type: 'agents.spawned', boundaryId: context.task.brief.boundaryId } as const;
  const refusal = new StepRecord(context, key, args);
  const earlier = await refusal.earlier<'agents.spawned', string>('agents.spawned');
  if (earlier) return { refused: earlier.result };
  // The same agents count once, however many attempts their parent takes.
  const admission = new StepRecord({ ...context, place: { ...context.place, attempt: 1 } }, 'admit', args);
  if (await admission.earlier('agents.spawned')) return {};

  const refused = await context.runtime.budget.admit(args.agents.length);
  if (refused) refusal.record({ ...event, agents: [] }, refused);
  else admission.record({ ...event, agents: args.agents });
  return { refused };
}

export async function release(
  { runtime }: StepContext,
  { agents }: StepArgs<'release'>,
): Promise<StepResult<'release'>> {
  await Promise.all(agents.map((agent) => runtime.toolState.end(agent)));
  return null;
}

export async function observe(
  context: StepContext,
  args: StepArgs<'observe'>,
  key: string,
): Promise<StepResult<'observe'>> {
  const { journal, resources } = context.runtime;
  const call = await callAt(context, args);
  const slot = new StepRecord(context, key, args);
  const earlier = await slot.earlier('tool.ended');
  if (earlier) return answerOf(call, earlier);

  const sections: Section[] = [];
  for (const { name, result } of args.results ?? []) {
    // A model knows its own sub-agents by the ids that it gave them.
    const [own, ...fromBelow] = resultSections(await loadTrees(journal, [result]), context.task.brief.contract);
    if (own) sections.push({ ...own, attributes: { ...own.attributes, id: name } }, ...fromBelow);
  }
  const kit = await resources.get(context);
  const fitted = fitResults(context, kit.head, sections, roomOf(kit, kit.head) * RESULTS_SHARE);
  return recordOutput(context, slot, call, {
    text: [args.text, ...fitted.map(renderSection)].join('\n\n'),
    isError: args.isError,
  });
}
