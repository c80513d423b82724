import type { StepArgs, StepResult, TypeTerms } from '../../agent/context.ts';
import type { Section } from '../../boundary/transcript.ts';
import { loadTrees } from '../../journal/results.ts';
import { resultSections } from '../../prompts/child-results.ts';
import { fitResults } from '../../prompts/first-message.ts';
import { roomOf } from '../../prompts/messages.ts';
import { renderSection } from '../../prompts/sections.ts';
import { writeUpOf } from '../budget/write-up.ts';
import type { Site } from '../runtime.ts';
import { Slot } from '../step-record.ts';
import { answerOf, callAt, recordOutput } from './tool.ts';

// The steps behind the `delegate` tool. What a command means is decided in agent/.

const RESULTS_SHARE = 0.5;

export async function request(site: Site, args: StepArgs<'request'>): Promise<StepResult<'request'>> {
  const { setup, journal } = site.host;
  const { types = [], maxChildren = 0 } = site.task.agent.delegation ?? {};
  const termsOf = (name: string): [string, TypeTerms][] => {
    const type = setup.types[name];
    if (!type) return [];
    const { instructions: _, description: __, estimate: ___, ...terms } = type;
    return [[name, terms]];
  };
  const { tokens } = await journal.get(args.transcript);
  return {
    input: (await callAt(site, args)).input,
    types: types.flatMap(termsOf),
    writeUp: await writeUpOf(site, { children: Math.min(maxChildren, 20), tokens }),
  };
}

/** A refusal is recorded too: the model reads it, and its later turns rest on it. */
export async function admit(site: Site, args: StepArgs<'admit'>, key: string): Promise<StepResult<'admit'>> {
  const event = { type: 'agents.spawned', boundaryId: site.task.brief.boundaryId } as const;
  const refusal = new Slot(site, key, args);
  const earlier = await refusal.earlier<'agents.spawned', string>('agents.spawned');
  if (earlier) return { refused: earlier.result };
  // The same agents count once, however many attempts their parent takes.
  const admission = new Slot({ ...site, place: { ...site.place, attempt: 1 } }, 'admit', args);
  if (await admission.earlier('agents.spawned')) return {};

  const refused = await site.host.budget.admit(args.agents.length);
  if (refused) refusal.record({ ...event, agents: [] }, refused);
  else admission.record({ ...event, agents: args.agents });
  return { refused };
}

export async function release({ host }: Site, { agents }: StepArgs<'release'>): Promise<StepResult<'release'>> {
  await Promise.all(agents.map((agent) => host.belongings.end(agent)));
  return null;
}

export async function observe(site: Site, args: StepArgs<'observe'>, key: string): Promise<StepResult<'observe'>> {
  const { journal, kits } = site.host;
  const call = await callAt(site, args);
  const slot = new Slot(site, key, args);
  const earlier = await slot.earlier('tool.ended');
  if (earlier) return answerOf(call, earlier);

  const sections: Section[] = [];
  for (const { name, result } of args.results ?? []) {
    // A model knows its own sub-agents by the ids that it gave them.
    const [own, ...fromBelow] = resultSections(await loadTrees(journal, [result]), site.task.brief.contract);
    if (own) sections.push({ ...own, attributes: { ...own.attributes, id: name } }, ...fromBelow);
  }
  const kit = await kits.of(site);
  const fitted = fitResults(site, kit.head, sections, roomOf(kit, kit.head) * RESULTS_SHARE);
  return recordOutput(site, slot, call, {
    text: [args.text, ...fitted.map(renderSection)].join('\n\n'),
    isError: args.isError,
  });
}
