import type { Reply, StepArgs, StepResult, Stopped } from '../../agent/context.ts';
import { BrieftreeError } from '../../boundary/errors.ts';
import { NO_USAGE } from '../../boundary/usage.ts';
import { callsIn, lastReply } from '../../journal/transcripts.ts';
import { fillHeaders } from '../../models/requests/settings.ts';
import type { AgentResources } from '../agent-resources.ts';
import { FallbackRoute } from '../fallback.ts';
import { getStopSignal, type StepContext } from '../runtime.ts';
import { RUNTIME_TOOLS } from '../runtime-tools.ts';
import { StepRecord } from '../step-record.ts';
import { unlessStopped } from '../unless-stopped.ts';
import { clientAt, clientTurn } from './client.ts';
import { type Caller, callModel, type Ended, isUnavailable, type Turn } from './model-call.ts';

/** Gets one reply for an agent: from the journal, from its model, or from the first fallback model that answers. */
export async function model(context: StepContext, args: StepArgs<'model'>, key: string): Promise<StepResult<'model'>> {
  const { resources } = context.runtime;
  const kit = await resources.get(context);
  const slot = new StepRecord(context, key, args);
  const earlier = await slot.earlier('call.ended');
  if (earlier) return { ...(await replyOf(context, kit, earlier)), usage: earlier.usage };
  const client = clientAt(context);
  if (client)
    return { ...(await replyOf(context, kit, await clientTurn(client, { context, slot, args }))), usage: NO_USAGE };

  const signal = getStopSignal(context);
  const turn: Turn = { context, kit, args, slot, route: new FallbackRoute(kit.models, resources), usage: NO_USAGE };
  while (!signal.aborted) {
    const model = turn.route.next();
    const caller = await unlessStopped(openCaller(context, model.facts.id, args.turn), signal);
    if ('stopped' in caller) return { stopped: caller.stopped, usage: turn.usage };

    const tried = await callModel(turn, model, caller);
    const { usage } = turn;
    if (tried.ok)
      return 'ended' in tried
        ? { ...(await replyOf(context, kit, tried.ended)), usage }
        : { stopped: tried.refused, usage };
    const goesOn = isUnavailable(tried) && turn.route.hasAlternative(model);
    if (!goesOn && !signal.aborted) return { stopped: { code: 'model', message: tried.message }, usage };
  }
  return { stopped: turn.fatal ?? signal.reason, usage: turn.usage };
}

async function openCaller({ runtime, task }: StepContext, id: string, turn: number): Promise<Caller | Stopped> {
  if (runtime.replay) {
    const answer = runtime.replay(task.brief.boundaryId, turn);
    if (answer) return { call: async () => answer };
    return { stopped: { code: 'model', message: `the recording has no reply for its turn ${turn}` } };
  }
  try {
    // A sub-agent's model is opened only now, so this is also where a variable of its headers is found missing.
    fillHeaders(task.agent.model, task.agent.settings, runtime.env);
    return await runtime.resources.model(id);
  } catch (error) {
    if (error instanceof BrieftreeError) return { stopped: { code: 'model', message: error.message } };
    throw error;
  }
}

async function replyOf({ runtime }: StepContext, kit: AgentResources, { transcript, stop }: Ended): Promise<Reply> {
  const calls = callsIn(await lastReply(runtime.journal, transcript)).map(({ id, name }) => ({
    id,
    name,
    readOnly: name === 'delegate' || RUNTIME_TOOLS.has(name) || kit.tools.get(name)?.readOnly === true,
  }));
  return { transcript, stop, calls };
}
