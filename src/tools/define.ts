import type { StandardSchemaV1 } from '@standard-schema/spec';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { isObject, type Json, type JsonObject } from '../boundary/json.ts';
import { compileSchema, isStandardSchema, runStandardValidator, toJsonSchema } from '../schema/validator.ts';
import { checkToolName } from './names.ts';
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
  /** Whether a person must approve a call before it runs. */
  approval?: boolean | ((input: Input) => boolean | Promise<boolean>);
}

/** Makes a tool from a function. `run` only ever sees input that has passed the schema. */
export function defineTool<Input = JsonObject>(definition: ToolDefinition<Input>): Tool {
  const { name, description, input: schema, readOnly = false, approval = false } = definition;
  const fault = checkToolName(name) ?? checkDefinition(definition);
  if (fault) throw createDefinitionError(name, fault);

  const tool: Tool = {
    name,
    description,
    input: toInputSchema(name, schema),
    readOnly,
    async run(raw, { runId, boundaryId, workspace, signal }): Promise<string> {
      const result = await definition.run(await parseInput(schema, raw), { runId, boundaryId, workspace, signal });
      return typeof result === 'string' ? result : (JSON.stringify(result) ?? 'Done.');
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
      return needed ? `${name} ${JSON.stringify(raw)}` : undefined;
    },
  };
}

/** Parses a tool's input with its schema. Throws an error for the model that names each invalid field. */
export async function parseInput<Input>(schema: ToolDefinition<Input>['input'], raw: Json): Promise<Input> {
  const checked = await validateInput(schema, raw);
  if ('faults' in checked) throw new Error(`The input is not valid: ${checked.faults.join('; ')}`);
  return checked.value;
}

/** Some models send `null` for each argument that they do not use. */
export function dropNulls(raw: Json): Json {
  return isObject(raw) ? Object.fromEntries(Object.entries(raw).filter(([, value]) => value !== null)) : raw;
}

async function validateInput<Input>(
  schema: ToolDefinition<Input>['input'],
  raw: Json,
): Promise<{ value: Input } | { faults: string[] }> {
  if (isStandardSchema(schema)) {
    const result = await runStandardValidator(schema, raw);
    return 'faults' in result ? result : { value: result.value as Input };
  }
  const faults = (await compileSchema(schema))(raw);
  return faults.length > 0 ? { faults } : { value: raw as Input };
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
