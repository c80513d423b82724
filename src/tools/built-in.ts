import type { ToolSpec } from '../boundary/spec.ts';
import { fileEditor, fileViewer } from './file-editor.ts';
import { glob, grep } from './file-search.ts';
import { taskTracker } from './task-tracker.ts';
import { terminal } from './terminal.ts';
import { think } from './think.ts';
import type { Tool } from './tool.ts';

const DEFAULT_TOOLS = [terminal, fileEditor, taskTracker];

/** These have common names, so a registered tool or an MCP server of the same name takes their place in a job. */
const REPLACEABLE_TOOLS = [fileViewer, grep, glob, think];

export const BUILT_IN_TOOLS: readonly Tool[] = [...DEFAULT_TOOLS, ...REPLACEABLE_TOOLS];

/** Returns the tools `terminal`, `file_editor` and `task_tracker`, which take the same arguments as in OpenHands. */
export function defaultTools(): Tool[] {
  return DEFAULT_TOOLS.map(copyWithSpec);
}

/** Returns the default tools with `grep`, `glob` and `think`. With `readOnly`, no tool can change a file. */
export function codingTools({ readOnly = false }: { readOnly?: boolean } = {}): Tool[] {
  return [...(readOnly ? [fileViewer, taskTracker] : DEFAULT_TOOLS), grep, glob, think].map(copyWithSpec);
}

export function isReplaceableTool(name: string): boolean {
  return REPLACEABLE_TOOLS.some((tool) => tool.name === name);
}

/** Returns the spec that stands for a tool. A built-in one that was changed, as with `{ ...editor, run }`, has none. */
export function findToolSpec({ spec, ...tool }: { name?: string; spec?: ToolSpec }): ToolSpec | undefined {
  const original = BUILT_IN_TOOLS.find(({ name }) => name === spec?.name);
  if (!original) return spec;
  const keys = Object.keys({ ...original, ...tool });
  return keys.every((key) => Reflect.get(tool, key) === Reflect.get(original, key)) ? spec : undefined;
}

function copyWithSpec(tool: Tool): Tool {
  return { ...tool, spec: { name: tool.name, ...(isReplaceableTool(tool.name) && { builtIn: true }) } };
}
