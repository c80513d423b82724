import type { LanguageModelV3CallOptions, LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import { isObject, type JsonObject } from '../../boundary/json.ts';
import type { Part, PromptHead, ToolDefinition } from '../../boundary/message.ts';
import { parseJson, restoreJson, stripCodeFence } from '../replies/restore.ts';
import type { Dialect } from './dialects.ts';
import { adaptSchema } from './schema.ts';

/**
 * A request's system prompt, tools and output format, adapted to one provider, with what is needed to map replies back.
 */
export interface AdaptedHead {
  system: string;
  tools?: LanguageModelV3FunctionTool[];
  responseFormat?: LanguageModelV3CallOptions['responseFormat'];
  returnsJson: boolean;
  /** The original output schema, if it was adapted. */
  output?: JsonObject;
  /** The original input schema of each tool whose schema was adapted. */
  inputs: Map<string, JsonObject>;
  /** Tools whose schema the provider cannot take. Their input travels as JSON text in the property `json`. */
  wrapped: Set<string>;
}

/** `withFormat` is false for a model that refuses an output format. Its prompt then holds the schema. */
export function adaptHead(head: PromptHead, dialect: Dialect, withFormat = true): AdaptedHead {
  const adapted: AdaptedHead = {
    system: head.system,
    returnsJson: head.output !== undefined,
    inputs: new Map(),
    wrapped: new Set(),
  };
  if (head.tools.length > 0) adapted.tools = head.tools.map((tool) => adaptTool(tool, dialect, adapted));
  if (!head.output) return adapted;

  const output = withFormat && dialect.rules && adaptSchema(head.output, dialect.rules);
  if (output) return { ...adapted, output: output.original, responseFormat: { type: 'json', schema: output.schema } };

  // Some servers, llama.cpp among them, enforce a schema without ever showing it to the model.
  adapted.system += `\n\nReply with one JSON object and nothing else. Its JSON Schema:\n${JSON.stringify(head.output)}`;
  if (!withFormat) return adapted;
  if (dialect.looseOutput === 'schema') adapted.responseFormat = { type: 'json', schema: head.output };
  if (dialect.looseOutput === 'any-json') adapted.responseFormat = { type: 'json' };
  return adapted;
}

function adaptTool(tool: ToolDefinition, dialect: Dialect, head: AdaptedHead): LanguageModelV3FunctionTool {
  const { name, description, input } = tool;
  const offer = (inputSchema: JsonObject, strict: boolean): LanguageModelV3FunctionTool => ({
    type: 'function',
    name,
    description,
    inputSchema,
    ...(dialect.tools === 'strict' && { strict }),
  });

  const adapted = dialect.tools !== 'loose' && dialect.rules && adaptSchema(input, dialect.rules);
  if (adapted) {
    head.inputs.set(name, adapted.original);
    return offer(adapted.schema, true);
  }
  const rootIsPlain = input.type === 'object' && !(input.anyOf ?? input.oneOf ?? input.allOf);
  if (dialect.tools !== 'adapted' && (rootIsPlain || !dialect.plainToolRoot)) return offer(input, false);

  head.wrapped.add(name);
  const json = { type: 'string', description: `The input as JSON text. Its JSON Schema: ${JSON.stringify(input)}` };
  return offer({ type: 'object', properties: { json }, required: ['json'], additionalProperties: false }, true);
}

/** Maps one part of a reply back to the caller's original schema. */
export function restorePart(part: Part, head: AdaptedHead): Part {
  if (part.type === 'text' && head.returnsJson) {
    return {
      ...part,
      text: head.output ? restoreJson(stripCodeFence(part.text), head.output) : stripCodeFence(part.text),
    };
  }
  if (part.type !== 'call') return part;
  if (head.wrapped.has(part.name)) {
    const wrapper = parseJson(part.input);
    return isObject(wrapper) && typeof wrapper.json === 'string' ? { ...part, input: wrapper.json } : part;
  }
  const original = head.inputs.get(part.name);
  return original ? { ...part, input: restoreJson(part.input, original) } : part;
}
