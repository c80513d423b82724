import { itemsOf, taskFor, type Work } from './workload.ts';

export interface Message {
  role: string;
  content?: string | { text?: string }[] | null;
  tool_calls?: { id: string; type: 'function'; function: { name: string; arguments: string } }[];
}

export interface Request {
  messages: Message[];
  tools?: { function: { name: string } }[];
  response_format?: object;
  stream?: boolean;
}

export interface Turn {
  /** The worker's item. Undefined for the root or a supervisor. */
  item?: string;
  /** Counts from 0. */
  turn: number;
  reply: Message;
}

type Call = [tool: string, input: object];

let callsMade = 0;

/** The scripted model. It keeps no state, so a call that is made again gets the same answer. */
export function answer(request: Request, { workers, lookups }: Pick<Work, 'workers' | 'lookups'>): Turn {
  const tools = (request.tools ?? []).map((tool) => tool.function.name);
  const item = /Look into (item-\d+)\./.exec(textOf(request.messages.find(({ role }) => role === 'user')))?.[1];
  const last = request.messages.findLast(({ role }) => role === 'assistant')?.tool_calls?.[0]?.function;
  const returning = (finding: string): Message => {
    if (tools.includes('finish') && isDeclared(request)) return calling([['finish', { finding, unresolved: [] }]]);
    return {
      role: 'assistant',
      content: request.response_format ? JSON.stringify({ finding, unresolved: [] }) : finding,
    };
  };

  if (item) {
    // By the last page asked for, since a long transcript may have been compacted.
    const turn: number = last?.name === 'lookup' ? JSON.parse(last.arguments).page : 0;
    const reply =
      turn < lookups ? calling([['lookup', { item, page: turn + 1 }]]) : returning(`Found ${item} in order.`);
    return { item, turn, reply };
  }
  const turn = request.messages.filter(({ role }) => role === 'assistant').length;
  const calls = fanOut(tools, itemsOf(workers))[turn];
  return { turn, reply: calls ? calling(calls) : returning('All is in order.') };
}

/** The items whose findings have reached this agent. */
export function findingsIn({ messages }: Request): string[] {
  return messages.flatMap((message) => textOf(message).match(/(?<=Found )item-\d+(?= in order)/g) ?? []);
}

/** The root's turns, in the terms of whichever tool it was given. A declared tree has none: code fans out. */
function fanOut(tools: string[], items: string[]): Call[][] {
  if (tools.includes('delegate')) {
    const tasks = Object.fromEntries(items.map((item) => [item, taskFor(item)]));
    const spawn = { command: 'spawn', ids: items, agent_types: items.map(() => 'researcher') };
    return [
      [
        ['delegate', spawn],
        ['delegate', { command: 'delegate', tasks }],
      ],
    ];
  }
  if (tools.includes('task')) {
    return [items.map((item) => ['task', { description: taskFor(item), subagent_type: 'researcher' }])];
  }
  return tools.includes('research') ? [items.map((item) => ['research', { input: taskFor(item) }])] : [];
}

/** Whether the agent has a declared contract, which asks for a `finding`. */
function isDeclared({ tools }: Request): boolean {
  return JSON.stringify(tools?.at(-1)).includes('"finding"');
}

export function calling(calls: Call[]): Message {
  return {
    role: 'assistant',
    content: null,
    tool_calls: calls.map(([name, input]) => ({
      id: `call_${(++callsMade).toString(36).padStart(24, '0')}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    })),
  };
}

export function textOf(message: Message | undefined): string {
  const content = message?.content ?? '';
  return typeof content === 'string' ? content : content.map(({ text }) => text).join('\n');
}
