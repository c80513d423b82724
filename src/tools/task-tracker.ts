import type { JsonObject } from '../boundary/json.ts';
import { dropNulls, parseInput } from './input.ts';
import type { Tool } from './tool.ts';

interface Task {
  title: string;
  notes?: string;
  status?: 'todo' | 'in_progress' | 'done';
}

interface Input {
  command?: 'view' | 'plan';
  task_list?: Task[];
}

const input: JsonObject = {
  type: 'object',
  properties: {
    command: { type: 'string', enum: ['view', 'plan'] },
    task_list: {
      type: 'array',
      description: 'For plan: the whole list, which replaces the old one.',
      items: {
        type: 'object',
        properties: {
          title: { type: 'string' },
          notes: { type: 'string' },
          status: { type: 'string', enum: ['todo', 'in_progress', 'done'] },
        },
        required: ['title'],
      },
    },
  },
};

export const taskTracker: Tool = {
  name: 'task_tracker',
  description: 'Keeps your own to-do list for work of several steps. plan writes the list, and view shows it.',
  input,
  // The list lives in memory, so a call that was cut off has left nothing behind.
  readOnly: true,
  async run(raw, context): Promise<string> {
    const { task_list: tasks, command = tasks?.length ? 'plan' : 'view' } = await parseInput<Input>(
      input,
      dropNulls(raw),
    );
    const state = context.own<{ tasks?: Task[] }>('task_tracker', () => ({}));
    if (command === 'plan') {
      if (!tasks) throw new Error('plan needs task_list.');
      state.tasks = tasks;
    }
    if (state.tasks?.length) return state.tasks.map(formatTask).join('\n');
    const maybeLost = !state.tasks && (await context.calledBefore());
    return `The list is empty.${maybeLost ? ' If you wrote one earlier, it was not kept: plan it again.' : ''}`;
  },
};

function formatTask({ title, notes, status = 'todo' }: Task, index: number): string {
  return `${index + 1}. [${status}] ${title}${notes ? `: ${notes}` : ''}`;
}
