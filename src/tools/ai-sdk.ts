import type { FlexibleSchema, ToolResultOutput } from '@ai-sdk/provider-utils';
import { isObject, type JsonObject } from '../boundary/json.ts';
import { isStandardSchema, loadJsonSchema } from '../schema/validator.ts';
import { type InputSchema, parseInput, validateInput } from './input.ts';
import { attachImage, describeAction, formatOutput } from './output.ts';
import type { AgentContext, Tool } from './tool.ts';

/** What the AI SDK's `tool()` returns. Only its shape is named here, so that any version of that package fits. */
export interface AiSdkTool {
  description?: string;
  inputSchema: unknown;
  execute?(input: never, options: never): unknown;
  needsApproval?: boolean | ((input: never, options: never) => unknown);
  toModelOutput?(result: never): unknown;
}

export interface NamedAiSdkTool extends AiSdkTool {
  name: string;
  /** True if the tool changes nothing, so that an interrupted call can safely run again. */
  readOnly?: boolean;
  /** True if its results are stored as sources, so that claims can cite them. */
  citable?: boolean;
}

export function isAiSdkTool(value: unknown): value is AiSdkTool {
  return isObject(value) && 'inputSchema' in value && !('run' in value);
}

/** Returns advice if the tool cannot be used, and undefined if it can. */
export function checkAiSdkTool(tool: AiSdkTool): string | undefined {
  if ('approval' in tool) return 'write `needsApproval` in place of `approval`';
  return typeof tool.execute === 'function'
    ? undefined
    : 'give it an `execute` function, since a tool that a provider or a browser runs cannot be used';
}

/** Converts an AI SDK tool. Its functions get an empty list of `messages`. */
export function fromAiSdkTool(tool: NamedAiSdkTool): Tool {
  const { name, description = '', readOnly = false, citable, needsApproval } = tool;
  let loaded: ReturnType<typeof loadSchemas> | undefined;
  const load = (): ReturnType<typeof loadSchemas> => (loaded ??= loadSchemas(tool.inputSchema));
  return {
    name,
    description,
    readOnly,
    ...(citable && { citable }),
    input: { type: 'object' },
    loadInput: async () => (await load()).offered,
    async approval(raw, { callId }): Promise<string | undefined> {
      const checked = needsApproval && (await validateInput((await load()).validator, raw));
      if (!checked || 'faults' in checked) return undefined;
      const options = { toolCallId: callId, messages: [] };
      const needed = needsApproval === true || (await needsApproval(checked.value as never, options as never));
      return needed ? describeAction(name, raw) : undefined;
    },
    async run(raw, context): Promise<string> {
      const input = await parseInput((await load()).validator, raw);
      const options = { toolCallId: context.callId, messages: [], abortSignal: context.signal };
      const output = await takeLast(tool.execute?.(input as never, options as never));
      if (!tool.toModelOutput) return formatOutput(output);
      const converted = await tool.toModelOutput({ toolCallId: context.callId, input, output } as never);
      return formatModelOutput(converted as ToolResultOutput, context);
    },
  };
}

/** A tool's schema is a Standard Schema, or what the AI SDK's `jsonSchema` or `zodSchema` returns. */
async function loadSchemas(given: unknown): Promise<{ offered: JsonObject; validator: InputSchema<unknown> }> {
  if (isStandardSchema(given)) return { offered: await loadJsonSchema(given), validator: given };
  const { asSchema } = await import('@ai-sdk/provider-utils');
  const schema = asSchema(given as FlexibleSchema);
  const offered = (await schema.jsonSchema) as JsonObject;
  const { validate } = schema;
  if (!validate) return { offered, validator: offered };
  const validateAsStandard = async (value: unknown): Promise<{ value: unknown } | { issues: Error[] }> => {
    const result = await validate(value);
    return result.success ? { value: result.value } : { issues: [result.error] };
  };
  return { offered, validator: { '~standard': { version: 1, vendor: 'ai', validate: validateAsStandard } } };
}

/** A tool that reports its progress yields values, of which the last is its result. */
async function takeLast(result: unknown): Promise<unknown> {
  if (!isObject(result) || !(Symbol.asyncIterator in result)) return result;
  let last: unknown;
  for await (last of result as AsyncIterable<unknown>);
  return last;
}

function formatModelOutput(output: ToolResultOutput, context: AgentContext): string {
  if (output.type === 'text' || output.type === 'json') return formatOutput(output.value);
  if (output.type === 'execution-denied') throw new Error(output.reason ?? 'The call was denied.');
  if (output.type !== 'content') throw new Error(formatOutput(output.value));
  const parts = output.value.map((part) => {
    if (part.type === 'text') return part.text;
    const isImage = 'data' in part && part.mediaType.startsWith('image/');
    return isImage ? attachImage(part.data, part.mediaType, context) : `[${part.type}, not shown]`;
  });
  return parts.join('\n');
}
