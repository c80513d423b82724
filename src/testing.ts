import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Content,
  LanguageModelV3GenerateResult,
  LanguageModelV3Message,
} from '@ai-sdk/provider';
import type { Brief } from './boundary/brief.ts';
import type { JsonObject } from './boundary/json.ts';
import { estimateTokens } from './boundary/tokens.ts';
import type { LanguageModel } from './models/model.ts';

/** One call that a scripted model received. */
export interface ScriptedCall {
  /** The latest brief in the transcript. */
  brief: Omit<Brief, 'constraints' | 'contract'>;
  /** Counts this model's calls for this boundary, from 1. */
  turn: number;
  system: string;
  messages: { role: 'user' | 'assistant' | 'tool'; text: string }[];
  /** The names of the tools that were offered. */
  tools: string[];
  /** The JSON Schema of the agent's return. It is absent when the agent can only reply with text. */
  schema?: JsonObject;
  signal: AbortSignal;
}

/**
 * One reply of a scripted model: plain text, tool calls, or a return, which is sent in the form that the agent expects.
 */
export type ScriptedReply =
  | string
  | {
      text?: string;
      returns?: unknown;
      /** An `input` that is a string is sent as it is, valid JSON or not. */
      calls?: { tool: string; input: unknown }[];
      /** The reply ends at the token limit. */
      cut?: boolean;
      /** The token counts to report. By default they are estimated from the text. */
      usage?: { input: number; output: number };
    };

/** Computes a scripted reply from the call. */
export type Responder = (call: ScriptedCall) => ScriptedReply | Promise<ScriptedReply>;

/** The turns of each boundary by its id, with `root` for the root; or one function that answers every call. */
export type Script = Record<string, (ScriptedReply | Responder)[]> | Responder;

/** A model made by `scriptedModel`, which also records its calls. */
export interface ScriptedModel extends LanguageModel {
  /** The calls that the model has received, in order of arrival. */
  readonly calls: ScriptedCall[];
  /** Throws if a call had no turn in the script, or if a turn was never used. */
  done(): void;
}

/**
 * Creates a model that replies from a script. It proves how a tree behaves, never what a real model would answer. If a
 * function in the script throws, the call fails with that error. The model's id is `scripted/NAME`, which can be used
 * in `prices`.
 */
export function scriptedModel(script: Script, { name = 'model' }: { name?: string } = {}): ScriptedModel {
  const calls: ScriptedCall[] = [];
  const turns = new Map<string, number>();
  const written = new Map(typeof script === 'function' ? [] : Object.entries(script));

  async function doGenerate(options: LanguageModelV3CallOptions): Promise<LanguageModelV3GenerateResult> {
    const asked = readCall(options);
    const { boundaryId } = asked.brief;
    const call = { ...asked, turn: (turns.get(boundaryId) ?? 0) + 1 };
    turns.set(boundaryId, call.turn);
    const serial = calls.push(call);
    const turn = typeof script === 'function' ? script : written.get(boundaryId)?.[call.turn - 1];
    if (turn === undefined) throw new Error(`The script has no turn ${call.turn} for ${boundaryId}.`);
    return toGenerateResult(typeof turn === 'function' ? await turn(call) : turn, call, serial);
  }

  function done(): void {
    const faults = [...new Set([...written.keys(), ...turns.keys()])].flatMap((id) => {
      const [made, expected] = [turns.get(id) ?? 0, written.get(id)?.length ?? 0];
      return made === expected ? [] : [`${id} made ${made} calls, and the script has ${expected} for it.`];
    });
    if (typeof script !== 'function' && faults.length > 0) throw new Error(faults.join('\n'));
  }

  const doStream = (): Promise<never> => Promise.reject(new Error('Not implemented: a script does not stream.'));
  return { specificationVersion: 'v3', provider: 'scripted', modelId: name, doGenerate, doStream, calls, done };
}

function readCall(options: LanguageModelV3CallOptions): Omit<ScriptedCall, 'turn'> {
  const { prompt, tools = [], responseFormat, abortSignal } = options;
  const finish = tools.find((tool) => tool.name === 'finish');
  const output = responseFormat?.type === 'json' ? responseFormat.schema : undefined;
  const messages = prompt.flatMap((message) => {
    const { role } = message;
    if (role === 'system') return [];
    const texts = extractTexts(message);
    return (role === 'assistant' ? [texts.join('\n')] : texts).map((text) => ({ role, text }));
  });
  const briefs = messages.flatMap(
    ({ role, text }) => (role === 'user' && /^<brief>(.*)<\/brief>/.exec(text)?.[1]) || [],
  );
  return {
    brief: JSON.parse(briefs.at(-1) ?? '{}'),
    system: prompt.flatMap((message) => (message.role === 'system' ? message.content : [])).join('\n'),
    messages,
    tools: tools.map((tool) => tool.name),
    schema: (finish?.type === 'function' ? finish.inputSchema : output) as JsonObject | undefined,
    signal: abortSignal ?? new AbortController().signal,
  };
}

function extractTexts({ content }: LanguageModelV3Message): string[] {
  if (typeof content === 'string') return [content];
  return content.flatMap((part) => {
    if (part.type === 'text') return [part.text];
    if (part.type === 'tool-call') return [`${part.toolName} ${JSON.stringify(part.input)}`];
    if (part.type !== 'tool-result' || !('value' in part.output)) return [];
    if (part.output.type !== 'content') return [String(part.output.value)];
    return part.output.value.flatMap((inner) => (inner.type === 'text' ? inner.text : []));
  });
}

function toGenerateResult(reply: ScriptedReply, call: ScriptedCall, serial: number): LanguageModelV3GenerateResult {
  const { returns, calls = [], cut, usage, ...said } = typeof reply === 'string' ? { text: reply } : reply;
  const finishes = returns !== undefined && call.tools.includes('finish');
  const text = returns === undefined || finishes ? said.text : JSON.stringify(returns);
  const made = [...calls, ...(finishes ? [{ tool: 'finish', input: returns }] : [])];
  const content: LanguageModelV3Content[] = made.map(({ tool, input }, i) => ({
    type: 'tool-call',
    toolCallId: `call-${serial}-${i + 1}`,
    toolName: tool,
    input: typeof input === 'string' ? input : JSON.stringify(input),
  }));
  if (text) content.unshift({ type: 'text', text });

  const input = usage?.input ?? estimateTokens([call.system, ...call.messages.map((one) => one.text)].join('\n'));
  const output = usage?.output ?? estimateTokens(JSON.stringify(content));
  return {
    content,
    finishReason: { unified: cut ? 'length' : made.length > 0 ? 'tool-calls' : 'stop', raw: undefined },
    usage: {
      inputTokens: { total: input, noCache: input, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: output, text: output, reasoning: 0 },
    },
    warnings: [],
  };
}
