import type { ToolSpec } from './spec.ts';

/** Whether a spec allows one part of its tool: a command of the editor, or a tool of an MCP server. */
export function allowsPart({ only, except }: ToolSpec, part: string): boolean {
  return (only?.includes(part) ?? true) && !except?.includes(part);
}

/** Returns `held` with only the parts that `wanted` allows too, or undefined if no part is left. */
export function narrowTool(held: ToolSpec, wanted: ToolSpec): ToolSpec | undefined {
  const only = (wanted.only ?? held.only)?.filter((part) => allowsPart(held, part) && allowsPart(wanted, part));
  if (only) return only.length > 0 ? { ...held, only } : undefined;
  return wanted.except ? { ...held, except: [...(held.except ?? []), ...wanted.except] } : held;
}

/** Takes the refused tools away. A refusal with `only` takes just those parts of its tool. */
export function removeTools(tools: ToolSpec[], refused: ToolSpec[]): ToolSpec[] {
  return tools.flatMap((tool) => {
    const refusals = refused.filter(({ name }) => name === tool.name);
    if (refusals.length === 0) return [tool];
    if (refusals.some(({ only }) => !only)) return [];
    return narrowTool(tool, { name: tool.name, except: refusals.flatMap(({ only = [] }) => only) }) ?? [];
  });
}

/**
 * Lists the built-in tools that give no right beyond these, so that their holder may grant them too. An editor in the
 * caller's code may guard what is read, so it implies nothing.
 */
export function listImpliedTools(held: ToolSpec[]): ToolSpec[] {
  const readers = held.filter((tool) => !tool.inCode && allowsPart(tool, 'view'));
  const canView = readers.some(({ name, builtIn }) => name === 'file_editor' || (name === 'file_viewer' && builtIn));
  const names = canView ? ['think', 'file_viewer', 'grep', 'glob'] : ['think'];
  const implied = names.map((name): ToolSpec => ({ name, builtIn: true }));
  return canView ? [...implied, { name: 'file_editor', only: ['view'] }] : implied;
}
