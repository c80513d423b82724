import { fileEditor } from './file-editor.ts';
import { taskTracker } from './task-tracker.ts';
import { terminal } from './terminal.ts';
import type { Tool } from './tool.ts';

/** Returns the tools `terminal`, `file_editor` and `task_tracker`, which take the same arguments as in OpenHands. */
export function defaultTools(): Tool[] {
  return [terminal, fileEditor, taskTracker].map((tool) => ({ ...tool, spec: { name: tool.name } }));
}
