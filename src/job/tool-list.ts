import { isObject } from '../boundary/json.ts';
import { isCodeTool } from '../tools/adapt.ts';
import type { JobTool, JobTools, ToolSet } from './job.ts';

/** Whether a value is a map of tools by name, as the AI SDK writes `tools`. */
export function isToolSet(value: unknown): value is ToolSet {
  return isObject(value) && !isCodeTool(value) && Object.values(value).every(isCodeTool);
}

/** Lists the tools of a role. A tool in a map takes its key as its name. */
export function listTools(written: JobTools = []): JobTool[] {
  return [written].flat().flatMap((entry) => {
    if (!isToolSet(entry)) return [entry as JobTool];
    return Object.entries(entry).map(([name, tool]) => nameTool(name, tool));
  });
}

const namedTools = new WeakMap<object, Map<string, JobTool>>();

/** One tool under one name gives one object, so that several roles can list it. */
function nameTool(name: string, tool: ToolSet[string]): JobTool {
  if ('name' in tool && tool.name === name) return tool;
  const byName = namedTools.get(tool) ?? new Map<string, JobTool>();
  const named = byName.get(name) ?? { ...tool, name };
  namedTools.set(tool, byName.set(name, named));
  return named;
}
