import type { Opening, State, StepArgs, StepResult, Stopped } from '../../agent/context.ts';
import { BrieftreeError } from '../../boundary/errors.ts';
import { canonical, type Ref } from '../../boundary/json.ts';
import type { Entry, Transcript } from '../../boundary/transcript.ts';
import { digest } from '../../journal/refs.ts';
import { callsIn, loadTranscript } from '../../journal/transcripts.ts';
import { unsigned } from '../../prompts/compact.ts';
import { type FirstMessage, firstMessage } from '../../prompts/first-message.ts';
import { ACCEPTED, addedConstraints, NOT_COMPLETED } from '../../prompts/wording.ts';
import type { AgentResources } from '../agent-resources.ts';
import { findReusable } from '../reuse.ts';
import { getStopSignal, type StepContext } from '../runtime.ts';
import { StepRecord } from '../step-record.ts';
import { unlessStopped } from '../unless-stopped.ts';

export async function open(context: StepContext, args: StepArgs<'open'>, key: string): Promise<StepResult<'open'>> {
  const { journal, bindings, reuse } = context.runtime;
  const { boundaryId, scope, constraints } = context.task.brief;
  const state = context.task.state && (await journal.get(context.task.state));
  const members = structuredClone(state?.members ?? []);
  const slot = new StepRecord(context, key, args);
  const earlier = await slot.earlier<'boundary.opened', Opening>('boundary.opened');
  if (earlier) return { transcript: earlier.transcript, members, opening: earlier.result };

  const signal = getStopSignal(context);
  if (signal.aborted) return { stopped: signal.reason };
  let kit: AgentResources | Stopped;
  try {
    kit = await unlessStopped(context.runtime.resources.get(context), signal);
  } catch (error) {
    // A sub-agent's model and tools are opened only when it starts.
    if (error instanceof BrieftreeError && error.code !== 'store')
      return { stopped: { code: 'model', message: error.message } };
    throw error;
  }
  if ('stopped' in kit) return kit;
  const first = await firstMessage(context, kit, args.below);
  if (signal.aborted) return { stopped: signal.reason };
  if ('stopped' in first) return first;

  const head = first.head === kit.head ? kit.headRef : journal.put(first.head);
  const transcript = state?.transcript
    ? await continued(context, { state, before: state.transcript, first })
    : journal.put<Transcript>({ head, entries: [first.entry] });
  const predicates = constraints.map(({ text }) => bindings.predicates.get(text)?.toString());
  const opening = {
    inputs: digest(JSON.stringify([transcript, first.sources, args.below, predicates])),
    unresolved: first.unreadable.flatMap((cause) =>
      (scope.length > 0 ? scope : [boundaryId]).map((item) => `${item}: ${cause}`),
    ),
  };
  const reused = reuse ? await findReusable(context, opening.inputs) : undefined;
  if (!reused) slot.record({ type: 'boundary.opened', boundaryId, transcript }, opening);
  return { transcript, members, opening, reused };
}

/** A further task for the same agent. Its transcript only grows, so a rule added since then comes as a message. */
async function continued(
  { runtime: { journal }, task }: StepContext,
  { state, before, first }: { state: State; before: Ref<Transcript>; first: FirstMessage },
): Promise<Ref<Transcript>> {
  const { head, entries } = await loadTranscript(journal, before);
  const last = entries.at(-1);
  const answered = new Set(state.unread.map((entry) => entry.role === 'tool' && entry.callId));
  const wasAccepted = (await journal.get(state.result)).status === 'accepted';
  const output = journal.put({ text: wasAccepted ? ACCEPTED : NOT_COMPLETED });
  const dangling = callsIn(last?.role === 'assistant' ? last.parts : [])
    .filter(({ id }) => !answered.has(id))
    .map(({ id, name }): Entry => ({ role: 'tool', callId: id, name, output }));
  const results = [...state.unread.filter(({ role }) => role === 'tool'), ...dangling];

  const told = [head.system, ...entries.map((entry) => (entry.role === 'user' && entry.binding ? entry.text : ''))];
  const added = task.brief.constraints.filter(
    ({ text }) => !told.some((said) => `${said}\n`.includes(`\n- ${text}\n`)),
  );
  const rules: Entry[] = added.length > 0 ? [{ role: 'user', text: addedConstraints(added), binding: true }] : [];

  const unchanged = task.above.length > 0 || canonical(head) === canonical(first.head);
  if (unchanged) return journal.put<Transcript>({ before, entries: [...results, ...rules, first.entry] });
  // A conversation was reopened with other instructions or tools. That starts a new transcript with the same content.
  const copied = entries.map((entry) =>
    entry.role === 'assistant' ? { ...entry, parts: unsigned(entry.parts) } : entry,
  );
  return journal.put<Transcript>({ head: journal.put(first.head), entries: [...copied, ...results, first.entry] });
}
