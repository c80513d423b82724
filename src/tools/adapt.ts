import type { StandardSchemaV1 } from '@standard-schema/spec';
import { isObject, type Json, type JsonObject } from '../boundary/json.ts';
import { isStandardSchema, loadJsonSchema } from '../schema/validator.ts';
import { checkAiSdkTool, fromAiSdkTool, isAiSdkTool, type NamedAiSdkTool } from './ai-sdk.ts';
import { parseInput } from './input.ts';
import { checkToolName } from './names.ts';
import { describeAction, formatOutput } from './output.ts';
import type { AgentContext, Tool } from './tool.ts';

/** A tool with some of its keys changed, as in `{ ...editor, approval: true }`. */
export interface ChangedTool extends Omit<Tool, 'approval' | 'run'> {
  /** Whether a person must approve a call. A function may also give the text that the person is shown. */
  approval?: boolean | ((input: Json, context: AgentContext) => Approval | Promise<Approval>);
  run(input: Json, context: AgentContext): unknown;
}
type Approval = boolean | string | undefined;

/** A tool in any of the forms in which a program may give one. */
export type CodeTool = ChangedTool | NamedAiSdkTool;

export function isCodeTool(value: unknown): value is CodeTool {
  return isAiSdkTool(value) || (isObject(value) && 'run' in value);
}

/** Returns advice if a tool cannot be used, and undefined if it can. */
export function checkCodeTool(tool: CodeTool): string | undefined {
  if (tool.name === undefined) return 'give it a name, as in `tools: { weather }`';
  return checkToolName(tool.name) ?? ('run' in tool ? checkChangedTool(tool) : checkAiSdkTool(tool));
}

function checkChangedTool(tool: ChangedTool): string | undefined {
  if (typeof tool.run !== 'function') return 'make its `run` a function';
  const foreign = ['execute', 'needsApproval'].find((key) => key in tool);
  if (foreign) return `write \`${foreign === 'execute' ? 'run' : 'approval'}\` in place of \`${foreign}\``;
  const isValid = ['undefined', 'boolean', 'function'].includes(typeof tool.approval);
  return isValid ? undefined : 'make its `approval` true, false or a function';
}

/** Converts a tool that `checkCodeTool` has passed to the one form that the runtime calls. */
export async function adaptTool(given: CodeTool): Promise<Tool> {
  const tool: ChangedTool = 'run' in given ? given : fromAiSdkTool(given);
  const { name, description, readOnly, approval, input } = tool;
  const schema: StandardSchemaV1 | undefined = isStandardSchema(input) ? input : undefined;
  const offered: JsonObject = schema ? await loadJsonSchema(schema) : ((await tool.loadInput?.()) ?? input);
  if (tool.loadInput && offered.type !== 'object') throw new Error('its input must be a schema of type "object".');
  return {
    ...tool,
    name,
    description,
    readOnly,
    input: offered,
    run: async (raw, context) =>
      formatOutput(await tool.run(schema ? ((await parseInput(schema, raw)) as Json) : raw, context)),
    async approval(raw, context): Promise<string | undefined> {
      const needed = typeof approval === 'function' ? await approval.call(tool, raw, context) : approval;
      return needed === true ? describeAction(name, raw) : needed === false ? undefined : needed;
    },
  };
}
