import { listDelegationTools } from '../../agent/commands.ts';
import type { Reply, StepArgs, Stopped } from '../../agent/context.ts';
import { BrieftreeError } from '../../boundary/errors.ts';
import type { Cause } from '../../boundary/outcome.ts';
import { NO_USAGE, type Usage } from '../../boundary/usage.ts';
import { collectShownPassages, filterToolCalls, loadLastReply, loadTranscript } from '../../journal/transcripts.ts';
import { fillHeaders } from '../../models/requests/settings.ts';
import { FallbackRoute } from '../fallback.ts';
import { receiveMessages } from '../mailbox.ts';
import { getStopSignal, type StepContext } from '../runtime.ts';
import { RUNTIME_TOOLS } from '../runtime-tools.ts';
import { unlessStopped } from '../unless-stopped.ts';
import { findClient, takeClientTurn } from './client.ts';
import { type CallEnded, type Caller, callModel, isUnavailable, type Turn } from './model-call.ts';
import { defineRecordedStep, type Performed, type Step } from './recorded-step.ts';

/** Gets one reply for an agent: from the journal, from its model, or from the first fallback model that answers. */
export const model: Step<'model'> = defineRecordedStep<'model', 'call.ended'>({
  type: 'call.ended',
  perform: takeTurn,
  restore: async (context, _args, { event }) => ({ ...(await loadReply(context, event)), usage: event.usage }),
});

async function takeTurn(context: StepContext, args: StepArgs<'model'>): Promise<Performed<'model', 'call.ended'>> {
  const client = findClient(context);
  if (client) {
    const event = await takeClientTurn(client, context, args);
    return { result: { ...(await loadReply(context, event)), usage: NO_USAGE }, save: { event } };
  }

  const agentResources = await context.runtime.resources.get(context);
  const { mailbox } = context.task;
  const messages = mailbox ? await receiveMessages(context.runtime.journal, mailbox, args.transcript) : [];
  const reply = await requestReply({ context, agentResources, args: { ...args, add: [...args.add, ...messages] } });
  if ('stopped' in reply) return { result: reply };
  const { event, settle, usage } = reply;
  return { result: { ...(await loadReply(context, event)), usage }, save: { event }, afterSave: settle };
}

/** Asks each model in turn until one answers. The caller records the event, and then settles the call. */
export async function requestReply(
  request: Omit<Turn, 'route' | 'usage'>,
): Promise<({ event: CallEnded; settle(): Promise<void> } | Stopped) & { usage: Usage }> {
  const { context, agentResources } = request;
  const signal = getStopSignal(context);
  const turn: Turn = {
    ...request,
    route: new FallbackRoute(agentResources.models, context.runtime.resources),
    usage: NO_USAGE,
  };
  const stop = (stopped: Cause): Stopped & { usage: Usage } => ({ stopped, usage: turn.usage });
  while (!signal.aborted) {
    const model = turn.route.next();
    const caller = await unlessStopped(openCaller(turn, model.facts.id), signal);
    if ('stopped' in caller) return stop(caller.stopped);

    const result = await callModel(turn, model, caller);
    if ('refused' in result) return stop(result.refused);
    if (result.ok) return { event: result.event, settle: result.settle, usage: turn.usage };
    const goesOn = isUnavailable(result) && turn.route.hasAlternative(model);
    if (!goesOn && !signal.aborted) return stop({ code: 'model', message: result.message });
  }
  return stop(turn.fatal ?? signal.reason);
}

async function openCaller({ context, args, isReview }: Turn, id: string): Promise<Caller | Stopped> {
  const { runtime, task } = context;
  const { transcript, add, turn } = args;
  if (runtime.replay) {
    const { entries } = await loadTranscript(runtime.journal, transcript);
    const shown = await runtime.library.loadShown(await collectShownPassages(runtime.journal, [...entries, ...add]));
    const at = { boundaryId: task.brief.boundaryId, group: context.group, turn };
    const answer = isReview ? runtime.replay.getReview(at) : runtime.replay.getAnswer(at, shown);
    if (answer) return { call: async () => answer };
    const missing = { code: 'model', message: `the recording has no reply for its turn ${turn}` } as const;
    return { stopped: runtime.replay.getCancellation(task.brief.boundaryId) ?? missing };
  }
  try {
    // A sub-agent's model is opened only now, so this is also where a variable of its headers is found missing.
    fillHeaders(task.agent.model, task.agent.settings, runtime.env);
    return await runtime.resources.getModel(id);
  } catch (error) {
    if (error instanceof BrieftreeError) return { stopped: { code: 'model', message: error.message } };
    throw error;
  }
}

async function loadReply(context: StepContext, { transcript, stop }: CallEnded): Promise<Reply> {
  const { runtime } = context;
  const agentResources = await runtime.resources.get(context);
  const delegating = ['delegate', ...listDelegationTools(context.task.agent)];
  const calls = filterToolCalls(await loadLastReply(runtime.journal, transcript)).map(({ id, name }) => ({
    id,
    name,
    readOnly: agentResources.tools.get(name)?.readOnly ?? (delegating.includes(name) || RUNTIME_TOOLS.has(name)),
  }));
  return { transcript, stop, calls };
}
