import type { Reply, StepArgs, StepResult, Stopped } from '../../agent/context.ts';
import { BrieftreeError } from '../../boundary/errors.ts';
import { NO_USAGE } from '../../boundary/usage.ts';
import { callsIn, lastReply } from '../../journal/transcripts.ts';
import { fillHeaders } from '../../models/requests/settings.ts';
import type { Kit } from '../agent-resources.ts';
import { FallbackRoute } from '../fallback.ts';
import { type Site, signalOf } from '../runtime.ts';
import { RUNTIME_TOOLS } from '../runtime-tools.ts';
import { Slot } from '../step-record.ts';
import { unlessStopped } from '../unless-stopped.ts';
import { clientAt, clientTurn } from './client.ts';
import { type Caller, callModel, type Ended, isUnavailable, type Turn } from './model-call.ts';

/** Gets one reply for an agent: from the journal, from its model, or from the first fallback model that answers. */
export async function model(site: Site, args: StepArgs<'model'>, key: string): Promise<StepResult<'model'>> {
  const { kits } = site.host;
  const kit = await kits.of(site);
  const slot = new Slot(site, key, args);
  const earlier = await slot.earlier('call.ended');
  if (earlier) return { ...(await replyOf(site, kit, earlier)), usage: earlier.usage };
  const client = clientAt(site);
  if (client) return { ...(await replyOf(site, kit, await clientTurn(client, { site, slot, args }))), usage: NO_USAGE };

  const signal = signalOf(site);
  const turn: Turn = { site, kit, args, slot, route: new FallbackRoute(kit.models, kits), usage: NO_USAGE };
  while (!signal.aborted) {
    const model = turn.route.next();
    const caller = await unlessStopped(openCaller(site, model.facts.id, args.turn), signal);
    if ('stopped' in caller) return { stopped: caller.stopped, usage: turn.usage };

    const tried = await callModel(turn, model, caller);
    const { usage } = turn;
    if (tried.ok)
      return 'ended' in tried
        ? { ...(await replyOf(site, kit, tried.ended)), usage }
        : { stopped: tried.refused, usage };
    const goesOn = isUnavailable(tried) && turn.route.hasAlternative(model);
    if (!goesOn && !signal.aborted) return { stopped: { code: 'model', message: tried.message }, usage };
  }
  return { stopped: turn.fatal ?? signal.reason, usage: turn.usage };
}

async function openCaller({ host, task }: Site, id: string, turn: number): Promise<Caller | Stopped> {
  if (host.replay) {
    const answer = host.replay(task.brief.boundaryId, turn);
    if (answer) return { call: async () => answer };
    return { stopped: { code: 'model', message: `the recording has no reply for its turn ${turn}` } };
  }
  try {
    // A sub-agent's model is opened only now, so this is also where a variable of its headers is found missing.
    fillHeaders(task.agent.model, task.agent.settings, host.env);
    return await host.kits.model(id);
  } catch (error) {
    if (error instanceof BrieftreeError) return { stopped: { code: 'model', message: error.message } };
    throw error;
  }
}

async function replyOf({ host }: Site, kit: Kit, { transcript, stop }: Ended): Promise<Reply> {
  const calls = callsIn(await lastReply(host.journal, transcript)).map(({ id, name }) => ({
    id,
    name,
    readOnly: name === 'delegate' || RUNTIME_TOOLS.has(name) || kit.tools.get(name)?.readOnly === true,
  }));
  return { transcript, stop, calls };
}
