import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { countTokens as countCl100k } from 'gpt-tokenizer/encoding/cl100k_base';
import type { LanguageModel } from '../../src/index.ts';
import { type ScriptedCall, type ScriptedReply, scriptedModel } from '../../src/testing.ts';

/** A `greedy` reply is billed for all the tokens that it was allowed. */
export type CountedReply = Exclude<ScriptedReply, string> & { greedy?: boolean };

export interface CountingModel extends LanguageModel {
  /** The model's own tally, which owes nothing to brieftree's. */
  billed: { input: number; output: number };
}

/** A scripted model that counts with a real tokenizer, and keeps to the bound on a reply. */
export function createCountingModel(
  respond: (call: ScriptedCall) => CountedReply,
  countTokens: (text: string) => number = countCl100k,
): CountingModel {
  const billed = { input: 0, output: 0 };
  const doGenerate = (options: LanguageModelV3CallOptions): PromiseLike<unknown> => {
    const { maxOutputTokens = Infinity, tools = [] } = options;
    const model = scriptedModel((call) => {
      const { greedy, ...reply } = respond(call);
      const written = countTokens(JSON.stringify(reply));
      const cut = written > maxOutputTokens;
      const head = [call.system, JSON.stringify(tools.length > 0 ? tools : call.schema)];
      const input = countTokens([...head, ...call.messages.map(({ text }) => text)].join('\n'));
      const output = cut || greedy ? maxOutputTokens : written;
      billed.input += input;
      billed.output += output;
      return { ...reply, cut, usage: { input, output } };
    });
    return model.doGenerate(options as never);
  };
  return { ...scriptedModel({}), doGenerate, billed };
}
