import type { Contract } from '../boundary/contract.ts';
import type { JsonObject } from '../boundary/json.ts';
import type { ToolDefinition } from '../boundary/message.ts';
import { getReturnSchema } from '../contracts/kinds.ts';
import { formatBullets } from './lists.ts';

export function describeFinishTool(contract: Contract): ToolDefinition {
  return { name: 'finish', description: 'Ends your task. Its input is your return.', input: getReturnSchema(contract) };
}

export function describeDelegateTool(
  maxChildren: number,
  types: { name: string; description?: string }[],
): ToolDefinition {
  const texts = { type: 'array', items: { type: 'string' } };
  const byId = (values: JsonObject): JsonObject => ({ type: 'object', additionalProperties: values });
  const listed = types.map(({ name, description }) => (description ? `${name}: ${description}` : name));
  const description = `Hands independent work to sub-agents. They share your workspace and your rules, and know nothing \
else that you know, so write each task in full. Do small or dependent work yourself.
- spawn: creates sub-agents with these ids. You may hold ${maxChildren} at once.
- delegate: runs the tasks at once, waits for them all, and gives you each result. A later task for the same id continues \
that sub-agent's work.
- close: ends sub-agents and frees their places.${types.length > 0 ? `\nAgent types:\n${formatBullets(listed)}` : ''}`;
  const properties = {
    command: { type: 'string', enum: ['spawn', 'delegate', 'close'] },
    ids: { ...texts, description: 'For spawn and close: short names, such as ["lodging", "activities"].' },
    tasks: { ...byId({ type: 'string' }), description: 'For delegate: the task for each id.' },
    agent_types: { ...texts, description: 'For spawn, optional: the type for the id at the same position.' },
    scopes: {
      ...byId(texts),
      description: 'The items that each id owns, with no overlap. Required if you have a scope.',
    },
    constraints: { ...texts, description: 'Optional: more rules for these sub-agents and all below them.' },
  };
  const input = { type: 'object', properties, required: ['command'], additionalProperties: false };
  return { name: 'delegate', description, input };
}
