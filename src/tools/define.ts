import type { StandardSchemaV1 } from '@standard-schema/spec';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import type { JsonObject } from '../boundary/json.ts';
import { isOlderZodSchema, loadJsonSchema, toJsonSchema } from '../schema/validator.ts';
import { checkAiSdkTool, fromAiSdkTool, isAiSdkTool, type NamedAiSdkTool } from './ai-sdk.ts';
import { parseInput, validateInput } from './input.ts';
import { checkToolName } from './names.ts';
import { describeAction, formatOutput } from './output.ts';
import type { Tool, ToolContext } from './tool.ts';

/** What `defineTool` takes: a tool's name, description, input schema and function. */
export interface ToolDefinition<Input> {
  name: string;
  /** Tells the model what the tool does, and when to use it. */
  description: string;
  /** Zod, any Standard Schema that can give its JSON Schema, or plain JSON Schema. Its root is an object. */
  input: StandardSchemaV1<unknown, Input> | JsonObject;
  /** May return text, any JSON or nothing. What it throws goes to the model as the tool's error. */
  run(input: Input, context: ToolContext): unknown;
  /** True if the tool changes nothing, so that an interrupted call can safely run again. */
  readOnly?: boolean;
  /** True if its results are stored as sources, so that claims can cite them. */
  citable?: boolean;
  /** Whether a person must approve a call before it runs. */
  approval?: boolean | ((input: Input) => boolean | Promise<boolean>);
}

/** Makes a tool from a function, or from an AI SDK tool with a `name`. It only sees input that has passed the schema. */
export function defineTool<Input = JsonObject>(definition: ToolDefinition<Input> | NamedAiSdkTool): Tool {
  if (!isAiSdkTool(definition)) return fromDefinition(definition);
  const fault = checkToolName(definition.name) ?? checkAiSdkTool(definition);
  if (fault) throw createDefinitionError(definition.name, fault);
  return fromAiSdkTool(definition);
}

function fromDefinition<Input>(definition: ToolDefinition<Input>): Tool {
  const { name, description, input: schema, readOnly = false, citable, approval = false } = definition;
  const fault = checkToolName(name) ?? checkDefinition(definition);
  if (fault) throw createDefinitionError(name, fault);

  const tool: Tool = {
    name,
    description,
    ...(isOlderZodSchema(schema)
      ? { input: { type: 'object' }, loadInput: () => loadJsonSchema(schema) }
      : { input: toInputSchema(name, schema) }),
    readOnly,
    ...(citable && { citable }),
    async run(raw, { runId, boundaryId, workspace, signal }): Promise<string> {
      const result = await definition.run(await parseInput(schema, raw), { runId, boundaryId, workspace, signal });
      return formatOutput(result);
    },
  };
  if (approval === false) return tool;

  return {
    ...tool,
    async approval(raw): Promise<string | undefined> {
      const checked = await validateInput(schema, raw);
      // `run` will reject this input, so there is nothing to approve.
      if ('faults' in checked) return undefined;
      const needed = approval === true || (await approval(checked.value));
      return needed ? describeAction(name, raw) : undefined;
    },
  };
}

function checkDefinition<Input>({ description, input, run }: ToolDefinition<Input>): string | undefined {
  if (typeof description !== 'string') return 'give it a `description`';
  if (!input) return 'give it an `input` schema, such as { type: "object" }';
  return typeof run === 'function' ? undefined : 'give it a `run` function';
}

function toInputSchema(name: string, schema: StandardSchemaV1 | JsonObject): JsonObject {
  let offered: JsonObject;
  try {
    offered = toJsonSchema(schema);
  } catch (error) {
    throw createDefinitionError(name, getErrorMessage(error).replace(/\.$/, ''));
  }
  if (offered.type !== 'object') throw createDefinitionError(name, 'its `input` must be a schema of type "object"');
  return offered;
}

function createDefinitionError(name: string, fault: string): BrieftreeError {
  return new BrieftreeError('bad-usage', `Cannot define the tool ${JSON.stringify(name)}: ${fault}.`);
}
