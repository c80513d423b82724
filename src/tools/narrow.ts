import { isObject, type JsonObject } from '../boundary/json.ts';
import type { ToolSpec } from '../boundary/spec.ts';
import { allowsPart } from '../boundary/tool-rights.ts';
import type { Tool } from './tool.ts';

/** Leaves a tool only the values of `command` that its spec allows, both in what it offers and in what it runs. */
export function narrowCommands(tool: Tool, spec: ToolSpec): Tool {
  if (!spec.only && !spec.except) return tool;
  const properties: JsonObject = isObject(tool.input.properties) ? tool.input.properties : {};
  const command: JsonObject = isObject(properties.command) ? properties.command : {};
  const commands = (Array.isArray(command.enum) ? command.enum.map(String) : (spec.only ?? [])).filter((name) =>
    allowsPart(spec, name),
  );
  const rule = `Of its commands, you may use only ${commands.join(', ')}.`;
  const isAllowed = (input: unknown): boolean => isObject(input) && commands.some((name) => name === input.command);
  return {
    ...tool,
    description: `${tool.description} ${rule}`,
    input: { ...tool.input, properties: { ...properties, command: { ...command, enum: commands } } },
    readOnly: tool.readOnly || (!spec.inCode && commands.join() === 'view'),
    approval: async (input, context) => (isAllowed(input) ? tool.approval?.(input, context) : undefined),
    async run(input, context): Promise<string> {
      if (!isAllowed(input)) throw new Error(`Nothing was done with ${tool.name}. ${rule}`);
      return tool.run(input, context);
    },
  };
}
