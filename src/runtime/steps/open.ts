import type { AgentState, Opening, StepArgs, Stopped } from '../../agent/context.ts';
import { BrieftreeError } from '../../boundary/errors.ts';
import { ROOT } from '../../boundary/ids.ts';
import { type Ref, toCanonicalJson } from '../../boundary/json.ts';
import type { Entry, Transcript } from '../../boundary/transcript.ts';
import { digest } from '../../journal/refs.ts';
import { filterToolCalls, loadTranscript } from '../../journal/transcripts.ts';
import { isLocalModel } from '../../models/local/facts.ts';
import { stripSignatures } from '../../prompts/compact.ts';
import type { MessageContext } from '../../prompts/first-message.ts';
import { buildFirstMessage, type FirstMessage } from '../../prompts/first-message.ts';
import { buildFollowUpMessage } from '../../prompts/follow-up-message.ts';
import { ACCEPTED, NOT_COMPLETED } from '../../prompts/notices.ts';
import { READING_TOOLS } from '../../prompts/runtime-tool-definitions.ts';
import { announceConstraints } from '../../prompts/system-prompt.ts';
import type { AgentResources } from '../agent-resources.ts';
import { createVectorSource, EmbeddingFailure } from '../embeddings.ts';
import { planGroups } from '../question-groups.ts';
import { findReusable } from '../reuse.ts';
import { findKeptAnswers, hashBasis } from '../reuse-answers.ts';
import { getStopSignal, type StepContext } from '../runtime.ts';
import { unlessStopped } from '../unless-stopped.ts';
import { defineRecordedStep, type Performed, type Step } from './recorded-step.ts';

/** Writes an agent's first message. With `--reuse`, it may find that an earlier run has done the work. */
export const open: Step<'open'> = defineRecordedStep<'open', 'boundary.opened', Opening>({
  type: 'boundary.opened',
  perform: openBoundary,
  async restore(context, _args, { event, data }) {
    const members = structuredClone((await loadState(context))?.members ?? []);
    return { transcript: event.transcript, members, opening: data as Opening };
  },
});

export function createMessageContext(context: StepContext, agentResources: AgentResources): MessageContext {
  const { task } = context;
  const { journal, library, resources, setup } = context.runtime;
  return {
    task,
    job: { questions: setup.questions, notes: setup.notes },
    head: agentResources.head,
    bounds: agentResources,
    readingHead: agentResources.readingHead,
    // More text would only distract the embedded model, and slow it down.
    readingTokens: isLocalModel(task.agent.model) ? undefined : setup.readingTokens,
    buildHeadWithRecall: ({ looksFurther } = { looksFurther: false }) =>
      resources.buildHead(task, {
        tools: [...agentResources.tools.values()],
        added: [...(looksFurther ? READING_TOOLS : []), 'recall'],
        looksFurther,
      }),
    journal,
    library,
    vectors: createVectorSource(context, { fresh: true }),
    findRecorded: (stored) => context.runtime.replay?.findCited(stored, task.brief.scope) ?? [],
    signal: getStopSignal(context),
  };
}

async function loadState({ runtime, task }: StepContext): Promise<AgentState | undefined> {
  return task.state && runtime.journal.get(task.state);
}

async function openBoundary(
  context: StepContext,
  args: StepArgs<'open'>,
): Promise<Performed<'open', 'boundary.opened', Opening>> {
  const { journal, bindings, reuse, setup } = context.runtime;
  const { boundaryId, scope, constraints } = context.task.brief;
  const state = await loadState(context);
  const signal = getStopSignal(context);
  if (signal.aborted) return { result: { stopped: signal.reason } };
  let agentResources: AgentResources | Stopped;
  try {
    agentResources = await unlessStopped(context.runtime.resources.get(context), signal);
  } catch (error) {
    // A sub-agent's model and tools are opened only when it starts.
    if (error instanceof BrieftreeError && error.code !== 'store')
      return { result: { stopped: { code: 'model', message: error.message } } };
    throw error;
  }
  if ('stopped' in agentResources) return { result: agentResources };
  const messageContext = createMessageContext(context, agentResources);
  const building = setup.followUp
    ? buildFollowUpMessage(messageContext, setup.followUp)
    : buildFirstMessage(messageContext, args.below);
  const first = await building.catch((error) => {
    if (error instanceof EmbeddingFailure) return error.toStopped();
    throw error;
  });
  if (signal.aborted) return { result: { stopped: signal.reason } };
  if ('stopped' in first) return { result: first };

  if (boundaryId === ROOT && setup.images) first.entry.images = setup.images.map((image) => journal.put(image));
  const head = first.head === agentResources.head ? agentResources.headRef : journal.put(first.head);
  const transcript = state?.transcript
    ? await continueTranscript(context, { state, before: state.transcript, first })
    : journal.put<Transcript>({ head, entries: [first.entry] });
  const predicates = constraints.map(({ text }) => bindings.predicates.get(text)?.toString());
  const hooks = Object.values(bindings.hooks).map(String);
  const opening: Opening = {
    inputs: digest(
      JSON.stringify([
        transcript,
        first.sources,
        args.below,
        predicates,
        ...hooks,
        ...(setup.reviewer ? [setup.reviewer] : []),
      ]),
    ),
    ...(first.sources.length > 0 && { sources: digest(first.sources.join()) }),
    basis: hashBasis(context, first, [predicates, hooks]),
    ...(first.unreadable.length > 0 && { unreadable: first.unreadable }),
    unresolved: [
      ...first.unreadable.flatMap((cause) =>
        (scope.length > 0 ? scope : [boundaryId]).map((item) => `${item}: ${cause}`),
      ),
      // These entries name no item, so those of all workers become one on their way up.
      ...(first.unreadableForAll ?? []),
    ],
    // A result is hashed into its parent's steps, so it gains no key in a run of the first release.
    reading: setup.readingTokens === undefined ? undefined : first.reading,
  };
  const members = structuredClone(state?.members ?? []);
  const reused = reuse && !context.group ? await findReusable(context, opening.inputs) : undefined;
  if (reused) return { result: { transcript, members, opening, reused } };

  const kept = await findKeptAnswers(context, opening.basis);
  const data = { ...opening, ...planGroups(context, { kept, maxOutputTokens: agentResources.maxOutputTokens }) };
  // Readers are shown the transcript of a kept answer in place of a message that is never sent.
  const event = { type: 'boundary.opened', boundaryId, transcript: kept[0]?.transcript ?? transcript } as const;
  return { result: { transcript: event.transcript, members, opening: data }, save: { event, data } };
}

/**
 * Adds a further task to an agent's transcript. The system prompt stays as it was, so a new constraint is added as a
 * message.
 */
async function continueTranscript(
  { runtime: { journal }, task }: StepContext,
  { state, before, first }: { state: AgentState; before: Ref<Transcript>; first: FirstMessage },
): Promise<Ref<Transcript>> {
  const { head, entries } = await loadTranscript(journal, before);
  const last = entries.at(-1);
  const answered = new Set(state.unread.map((entry) => entry.role === 'tool' && entry.callId));
  const wasAccepted = (await journal.get(state.result)).status === 'accepted';
  const output = journal.put({ text: wasAccepted ? ACCEPTED : NOT_COMPLETED });
  const dangling = filterToolCalls(last?.role === 'assistant' ? last.parts : [])
    .filter(({ id }) => !answered.has(id))
    .map(({ id, name }): Entry => ({ role: 'tool', callId: id, name, output }));
  const results = [...state.unread.filter(({ role }) => role === 'tool'), ...dangling];

  const told = [head.system, ...entries.map((entry) => (entry.role === 'user' && entry.binding ? entry.text : ''))];
  const added = task.brief.constraints.filter(
    ({ text }) => !told.some((said) => `${said}\n`.includes(`\n- ${text}\n`)),
  );
  const rules: Entry[] = added.length > 0 ? [{ role: 'user', text: announceConstraints(added), binding: true }] : [];

  const unchanged = task.above.length > 0 || toCanonicalJson(head) === toCanonicalJson(first.head);
  if (unchanged) return journal.put<Transcript>({ before, entries: [...results, ...rules, first.entry] });
  // A conversation was reopened with other instructions or tools. That starts a new transcript with the same content.
  const copied = entries.map((entry) =>
    entry.role === 'assistant' ? { ...entry, parts: stripSignatures(entry.parts) } : entry,
  );
  return journal.put<Transcript>({ head: journal.put(first.head), entries: [...copied, ...results, first.entry] });
}
