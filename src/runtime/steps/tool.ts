import type { StepArgs, Stopped, ToolCallRef, ToolResult } from '../../agent/context.ts';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import { getAgentId } from '../../boundary/ids.ts';
import type { Image } from '../../boundary/image.ts';
import { type Json, parseLoosely, toCanonicalJson } from '../../boundary/json.ts';
import { type CallPart, readCallInput } from '../../boundary/message.ts';
import type { ToolEntry, ToolOutput } from '../../boundary/transcript.ts';
import { digest } from '../../journal/refs.ts';
import { filterToolCalls, listUsedTools, loadLastReply, loadTranscript } from '../../journal/transcripts.ts';
import { measureMessageRoom } from '../../prompts/messages.ts';
import { DENIED, describeDenial, INTERRUPTED } from '../../prompts/notices.ts';
import { describeRuntimeTools } from '../../prompts/runtime-tool-definitions.ts';
import { cutText, truncateToTokens } from '../../prompts/sections.ts';
import { compileSchema } from '../../schema/validator.ts';
import { dropNulls } from '../../tools/input.ts';
import type { AgentContext } from '../../tools/tool.ts';
import type { AgentResources } from '../agent-resources.ts';
import { requestApproval } from '../approval.ts';
import { hasSpendingLimit } from '../budget/limits.ts';
import { showAsSource } from '../citable-tools.ts';
import { EmbeddingFailure } from '../embeddings.ts';
import { callHook, callHookOnce } from '../hooks.ts';
import { getStopSignal, type StepContext } from '../runtime.ts';
import { RUNTIME_TOOLS } from '../runtime-tools.ts';
import type { StepRecord } from '../step-record.ts';
import { unlessStopped } from '../unless-stopped.ts';
import { getPlace } from '../worktrees.ts';
import { defineRecordedStep, type Saved, type Step } from './recorded-step.ts';

/** An output whose images are not stored yet. */
type RawOutput = ToolOutput & { attached?: Image[] };
type CallOutput = RawOutput & { isError?: true };

/** A tool that is ready to run. */
interface PreparedCall {
  readOnly: boolean;
  /** What a person must approve first. */
  action?: string;
  run(): Promise<RawOutput>;
}

const RESULT_SHARE = 0.3;
const MAX_RESULT_TOKENS = 25_000;

/** Runs one tool call, after any approval that it needs. */
export const tool: Step<'tool'> = defineRecordedStep<'tool', 'tool.ended'>({
  type: 'tool.ended',
  async perform(context, args, record) {
    const signal = getStopSignal(context);
    if (signal.aborted) return { result: { stopped: signal.reason } };
    const call = await loadToolCall(context, args);
    const subject = { tool: call.name, input: readCallInput(call) };
    const decision = await callHookOnce(context, record, { name: 'beforeTool', subject, callId: call.id });
    if ('stopped' in decision) return { result: decision };

    const { deny, allow, input } = decision;
    const changed = input ? { ...call, input: JSON.stringify(input) } : call;
    const callOutput = deny
      ? ({ text: describeDenial(deny), isError: true } as const)
      : await executeCall(context, { args, call: changed, record, allow, input });
    return 'stopped' in callOutput ? { result: callOutput } : saveOutput(context, { ...args, call, input }, callOutput);
  },
  restore: restoreOutput,
});

export async function loadToolCall({ runtime }: StepContext, { transcript, callId }: ToolCallRef): Promise<CallPart> {
  return filterToolCalls(await loadLastReply(runtime.journal, transcript)).find(({ id }) => id === callId) as CallPart;
}

export function saveOutput(
  { runtime, task }: StepContext,
  { call, transcript, input }: ToolCallRef & { call: CallPart; input?: Json },
  { isError, attached, ...callOutput }: CallOutput,
): { result: ToolResult; save: Saved<'tool.ended'> } {
  const images = attached?.map((image) => runtime.journal.put(image));
  const output = runtime.journal.put<ToolOutput>({ ...callOutput, ...(images && { images }) });
  const { boundaryId } = task.brief;
  const origin = { boundaryId, callId: call.id, tool: call.name, transcript, input };
  const event = { type: 'tool.ended', ...origin, output, isError } as const;
  return { result: toToolResult(call, event), save: { event } };
}

export async function restoreOutput(
  context: StepContext,
  args: ToolCallRef,
  { event }: Saved<'tool.ended'>,
): Promise<ToolResult> {
  return toToolResult(await loadToolCall(context, args), event);
}

function toToolResult(call: CallPart, { output, isError }: Pick<ToolEntry, 'output' | 'isError'>): ToolResult {
  return {
    entry: { role: 'tool', callId: call.id, name: call.name, output, isError },
    print: digest(toCanonicalJson([call.name, readCallInput(call), output])),
  };
}

async function executeCall(
  context: StepContext,
  at: { args: StepArgs<'tool'>; call: CallPart; record: StepRecord; allow?: true; input?: Json },
): Promise<CallOutput | Stopped> {
  const { journal, budget, limits } = context.runtime;
  const { call, record } = at;
  const { boundaryId } = context.task.brief;
  const signal = getStopSignal(context);
  const resources = await context.runtime.resources.get(context);
  const tokens = Math.min(measureMessageRoom(resources, resources.head) * RESULT_SHARE, MAX_RESULT_TOKENS);
  const toErrorOutput = (error: unknown): CallOutput => {
    if (error instanceof BrieftreeError && error.code === 'store') throw error;
    return { text: cutText(getErrorMessage(error), tokens), isError: true };
  };

  const prepared = await prepareCall(context, resources, { ...at, tokens }).catch(toErrorOutput);
  if (!('run' in prepared)) return prepared;
  if (!prepared.readOnly && (await record.find('tool.started'))) return { text: INTERRUPTED, isError: true };
  if (prepared.action !== undefined && !at.allow) {
    const approved = await requestApproval(context, record, { tool: call.name, action: prepared.action });
    if (approved !== true) return approved === false ? { text: DENIED, isError: true } : approved;
  }

  // Under a limit on spending, new agents wait for running tools, whose agents will need the money for their next calls.
  const isCounted = limits.concurrency !== undefined || hasSpendingLimit(context.runtime.setup.limits);
  // A search with embeddings reserves its own calls, and would wait for ever for the place that it holds itself.
  const embeds = call.name === 'search' && context.runtime.setup.retrieval !== undefined;
  const reservation = isCounted && !embeds ? { boundaryId } : undefined;
  const refused = reservation && (await budget.reserve(reservation, signal));
  if (refused) return { stopped: refused };
  try {
    if (signal.aborted) return { stopped: signal.reason };
    const origin = { boundaryId, callId: call.id, tool: call.name, transcript: at.args.transcript, input: at.input };
    record.write({ type: 'tool.started', ...origin });
    // The start must be on disk before any side effect, so that a resumed run knows that the call may have run.
    if (!prepared.readOnly) await journal.flush();
    if (signal.aborted) return { stopped: signal.reason };
    const running = prepared
      .run()
      .catch((error) => (error instanceof EmbeddingFailure ? error.toStopped() : toErrorOutput(error)));
    const ran = await unlessStopped<CallOutput | Stopped>(running, signal);
    const output = 'stopped' in ran ? ran : await applyOutputHook(context, call, ran);
    if ('stopped' in output || output.isError || !resources.tools.has(call.name)) return output;
    const { text } = output;
    if (resources.tools.get(call.name)?.citable) {
      return await showAsSource(context, { tool: call.name, input: readCallInput(call), text }, tokens);
    }
    // A large result is stored whole, and passes by reference.
    return truncateToTokens(text, tokens) === text
      ? output
      : { ...output, text: cutText(text, tokens, journal.put({ text })) };
  } finally {
    if (reservation) await budget.settle(reservation);
  }
}

/** The hook runs before anything is stored, so output that it removes is never in the journal. */
async function applyOutputHook(context: StepContext, call: CallPart, ran: CallOutput): Promise<CallOutput | Stopped> {
  const subject = { tool: call.name, input: readCallInput(call), output: ran.text, isError: ran.isError === true };
  const decision = await callHook(context, 'afterTool', subject);
  if ('stopped' in decision) return decision;
  if (decision.output === undefined || decision.output === ran.text) return ran;
  const at = { boundaryId: context.task.brief.boundaryId, callId: call.id };
  context.runtime.journal.record({ type: 'hook.decided', ...at, hook: 'afterTool', decision: { replaced: true } });
  return { ...ran, text: decision.output, attached: undefined };
}

async function prepareCall(
  context: StepContext,
  resources: AgentResources,
  { args, call, tokens }: { args: StepArgs<'tool'>; call: CallPart; tokens: number },
): Promise<PreparedCall> {
  const { journal } = context.runtime;
  const own = resources.tools.get(call.name);
  if (own) {
    const [input, toolContext] = [parseInput(call), createToolContext(context, args, call.name)];
    const run = async (): Promise<RawOutput> => {
      const attached: Image[] = [];
      const text = await own.run(input, { ...toolContext, showImage: (image) => void attached.push(image) });
      return attached.length > 0 ? { text, attached } : { text };
    };
    return { readOnly: own.readOnly, action: await own.approval?.(input, toolContext), run };
  }

  const offered = (await loadTranscript(journal, args.transcript)).head.tools.map(({ name }) => name);
  const [definition] = offered.includes(call.name) ? describeRuntimeTools([call.name]) : [];
  const runtimeTool = RUNTIME_TOOLS.get(call.name);
  if (!definition || !runtimeTool)
    throw new Error(`You have no tool "${call.name}". Your tools are: ${offered.join(', ') || 'none'}.`);
  const input = dropNulls(parseInput(call));
  const faults = (await compileSchema(definition.input))(input);
  if (faults.length > 0) throw new Error(faults.join('\n'));
  const runtimeCall = { ...context, transcript: args.transcript, below: args.below ?? [], tokens };
  return { readOnly: true, run: () => runtimeTool.run(input as never, runtimeCall) };
}

function parseInput(call: CallPart): Json {
  const parsed = parseLoosely(call.input.trim() || '{}');
  if ('error' in parsed) throw new Error(`The arguments are not valid JSON: ${parsed.error}`);
  return parsed.value;
}

function createToolContext(context: StepContext, { transcript, callId }: ToolCallRef, name: string): AgentContext {
  const { runId, toolState, journal } = context.runtime;
  const { boundaryId } = context.task.brief;
  return {
    runId,
    boundaryId,
    ...getPlace(context),
    signal: getStopSignal(context),
    callId,
    own: (key, make, end) => toolState.own(getAgentId(boundaryId), key, make, end),
    calledBefore: async () => listUsedTools((await loadTranscript(journal, transcript)).entries).includes(name),
  };
}
