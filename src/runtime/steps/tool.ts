import type { Answered, CallAt, StepArgs, Stopped } from '../../agent/context.ts';
import { BrieftreeError, messageOf } from '../../boundary/errors.ts';
import { agentOf } from '../../boundary/ids.ts';
import { canonical, type Json, parseLoosely } from '../../boundary/json.ts';
import type { CallPart } from '../../boundary/message.ts';
import type { Output, ToolEntry } from '../../boundary/transcript.ts';
import { digest } from '../../journal/refs.ts';
import { callsIn, lastReply, loadTranscript, toolsUsedIn } from '../../journal/transcripts.ts';
import { roomOf } from '../../prompts/messages.ts';
import { runtimeOffers } from '../../prompts/runtime-tool-offers.ts';
import { cutText, startOf } from '../../prompts/sections.ts';
import { DENIED, INTERRUPTED } from '../../prompts/wording.ts';
import { compileSchema } from '../../schema/validator.ts';
import { withoutNulls } from '../../tools/define.ts';
import type { AgentContext } from '../../tools/tool.ts';
import type { AgentResources } from '../agent-resources.ts';
import { approvalFor } from '../approval.ts';
import { getStopSignal, type StepContext } from '../runtime.ts';
import { RUNTIME_TOOLS } from '../runtime-tools.ts';
import type { StepRecord } from '../step-record.ts';
import { unlessStopped } from '../unless-stopped.ts';
import { recordedStep, type Saved, type Step } from './recorded-step.ts';

type Gave = Output & { isError?: true };

/** A tool that is ready to run. */
interface Runnable {
  readOnly: boolean;
  /** What a person must approve first. */
  action?: string;
  run(): Promise<Output>;
}

const RESULT_SHARE = 0.3;
const MOST_RESULT_TOKENS = 25_000;

/** Runs one tool call, after any approval that it needs. */
export const tool: Step<'tool'> = recordedStep<'tool', 'tool.ended'>({
  type: 'tool.ended',
  async perform(context, args, record) {
    const signal = getStopSignal(context);
    if (signal.aborted) return { result: { stopped: signal.reason } };
    const call = await callAt(context, args);
    const gave = await attempt(context, { args, call, record });
    return 'stopped' in gave ? { result: gave } : saveOutput(context, call, gave);
  },
  restore: restoreOutput,
});

export async function callAt({ runtime }: StepContext, { transcript, callId }: CallAt): Promise<CallPart> {
  return callsIn(await lastReply(runtime.journal, transcript)).find(({ id }) => id === callId) as CallPart;
}

export function saveOutput(
  { runtime, task }: StepContext,
  call: CallPart,
  { isError, ...gave }: Gave,
): { result: Answered; save: Saved<'tool.ended'> } {
  const output = runtime.journal.put<Output>(gave);
  const { boundaryId } = task.brief;
  const event = { type: 'tool.ended', boundaryId, callId: call.id, tool: call.name, output, isError } as const;
  return { result: answerOf(call, event), save: { event } };
}

export async function restoreOutput(
  context: StepContext,
  args: CallAt,
  { event }: Saved<'tool.ended'>,
): Promise<Answered> {
  return answerOf(await callAt(context, args), event);
}

function answerOf(call: CallPart, { output, isError }: Pick<ToolEntry, 'output' | 'isError'>): Answered {
  const input = parseLoosely(call.input);
  return {
    entry: { role: 'tool', callId: call.id, name: call.name, output, isError },
    print: digest(canonical([call.name, 'value' in input ? input.value : call.input, output])),
  };
}

async function attempt(
  context: StepContext,
  at: { args: StepArgs<'tool'>; call: CallPart; record: StepRecord },
): Promise<Gave | Stopped> {
  const { journal, budget, limits } = context.runtime;
  const { call, record } = at;
  const { boundaryId } = context.task.brief;
  const signal = getStopSignal(context);
  const kit = await context.runtime.resources.get(context);
  const tokens = Math.min(roomOf(kit, kit.head) * RESULT_SHARE, MOST_RESULT_TOKENS);
  const failure = (error: unknown): Gave => {
    if (error instanceof BrieftreeError && error.code === 'store') throw error;
    return { text: cutText(messageOf(error), tokens), isError: true };
  };

  const runnable = await prepare(context, kit, { ...at, tokens }).catch(failure);
  if (!('run' in runnable)) return runnable;
  if (!runnable.readOnly && (await record.find('tool.started'))) return { text: INTERRUPTED, isError: true };
  if (runnable.action !== undefined) {
    const approved = await approvalFor(context, record, { tool: call.name, action: runnable.action });
    if (approved !== true) return approved === false ? { text: DENIED, isError: true } : approved;
  }

  const place = limits.concurrency === undefined ? undefined : { boundaryId };
  const refused = place && (await budget.reserve(place, signal));
  if (refused) return { stopped: refused };
  try {
    if (signal.aborted) return { stopped: signal.reason };
    record.write({ type: 'tool.started', boundaryId, callId: call.id, tool: call.name });
    // A side effect must never happen without a record that it may have.
    if (!runnable.readOnly) await journal.flush();
    if (signal.aborted) return { stopped: signal.reason };
    return await unlessStopped(runnable.run().catch(failure), signal);
  } finally {
    if (place) await budget.settle(place);
  }
}

async function prepare(
  context: StepContext,
  kit: AgentResources,
  { args, call, tokens }: { args: StepArgs<'tool'>; call: CallPart; tokens: number },
): Promise<Runnable> {
  const { journal } = context.runtime;
  const own = kit.tools.get(call.name);
  if (own) {
    const [input, toolContext] = [inputOf(call), contextOf(context, args, call.name)];
    const run = async (): Promise<Output> => {
      const text = await own.run(input, toolContext);
      // A large result is stored whole, and passes by reference.
      return { text: startOf(text, tokens) === text ? text : cutText(text, tokens, journal.put({ text })) };
    };
    return { readOnly: own.readOnly, action: await own.approval?.(input, toolContext), run };
  }

  const offered = (await loadTranscript(journal, args.transcript)).head.tools.map(({ name }) => name);
  const [offer] = offered.includes(call.name) ? runtimeOffers([call.name]) : [];
  const runtimeTool = RUNTIME_TOOLS.get(call.name);
  if (!offer || !runtimeTool)
    throw new Error(`You have no tool "${call.name}". Your tools are: ${offered.join(', ') || 'none'}.`);
  const input = withoutNulls(inputOf(call));
  const faults = (await compileSchema(offer.input))(input);
  if (faults.length > 0) throw new Error(faults.join('\n'));
  const runtimeCall = { ...context, transcript: args.transcript, below: args.below ?? [], tokens };
  return { readOnly: true, run: () => runtimeTool.run(input as never, runtimeCall) };
}

function inputOf(call: CallPart): Json {
  const parsed = parseLoosely(call.input.trim() || '{}');
  if ('error' in parsed) throw new Error(`The arguments are not valid JSON: ${parsed.error}`);
  return parsed.value;
}

function contextOf(context: StepContext, { transcript }: CallAt, name: string): AgentContext {
  const { runId, setup, home, secrets, toolState, journal } = context.runtime;
  const { boundaryId } = context.task.brief;
  return {
    runId,
    boundaryId,
    workspace: setup.workspace,
    signal: getStopSignal(context),
    home,
    secrets,
    own: (key, make, end) => toolState.own(agentOf(boundaryId), key, make, end),
    calledBefore: async () => toolsUsedIn((await loadTranscript(journal, transcript)).entries).includes(name),
  };
}
