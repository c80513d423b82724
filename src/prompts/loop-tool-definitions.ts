import type { Contract } from '../boundary/contract.ts';
import type { JsonObject } from '../boundary/json.ts';
import type { ToolDefinition } from '../boundary/message.ts';
import type { DelegationTool } from '../boundary/spec.ts';
import { getReturnSchema } from '../contracts/kinds.ts';
import { formatBullets } from './lists.ts';

export function describeFinishTool(contract: Contract): ToolDefinition {
  return { name: 'finish', description: 'Ends your task. Its input is your return.', input: getReturnSchema(contract) };
}

/** What an agent may do with its sub-agents. */
interface Offer {
  maxChildren: number;
  types: { name: string; description?: string; isolation?: string }[];
}

const TEXTS = { type: 'array', items: { type: 'string' } };
const KNOW_NOTHING = 'They share your workspace and your rules, and know nothing else that you know';
const ISOLATED =
  ' (Works in a git worktree of its own, made from your last commit. Its result names a branch to merge.)';
const FOLLOW_UPS = ['wait', 'status', 'cancel', 'send'];
const BACKGROUND_COMMANDS = `
With background: true, delegate returns at once, and each result reaches you at your first turn after its task ends. You \
cannot finish while a task is in the background. For such tasks:
- wait: waits for these ids, or with none for all, and gives you their results.
- status: says which are still at work.
- cancel: stops these ids.
- send: gives these ids a message, which they read at their next turn.`;

/** Describes an agent's tools for delegation. The agent types are listed once. */
export function describeDelegationTools(tools: DelegationTool[], offer: Offer): ToolDefinition[] {
  const hasDelegate = tools.includes('delegate');
  return tools.map((tool) =>
    tool === 'delegate' ? describeDelegateTool(offer, { background: true }) : describeTaskTool(offer, { hasDelegate }),
  );
}

export function describeDelegateTool(
  { maxChildren, types }: Offer,
  { background }: { background: boolean },
): ToolDefinition {
  const byId = (values: JsonObject): JsonObject => ({ type: 'object', additionalProperties: values });
  const description = `Hands independent work to sub-agents. ${KNOW_NOTHING}, so write each task in full. Do small or \
dependent work yourself.
- spawn: creates sub-agents with these ids. You may hold ${maxChildren} at once.
- delegate: runs the tasks at once, waits for them all, and gives you each result. A later task for the same id continues \
that sub-agent's work.
- close: ends sub-agents and frees their places.${background ? BACKGROUND_COMMANDS : ''}${listTypes(types)}`;
  const properties = {
    command: { type: 'string', enum: ['spawn', 'delegate', 'close', ...(background ? FOLLOW_UPS : [])] },
    ids: { ...TEXTS, description: 'For all but delegate: short names, such as ["lodging", "activities"].' },
    tasks: { ...byId({ type: 'string' }), description: 'For delegate: the task for each id.' },
    agent_types: { ...TEXTS, description: 'For spawn, optional: the type for the id at the same position.' },
    scopes: {
      ...byId(TEXTS),
      description: 'The items that each id owns, with no overlap. Required if you have a scope.',
    },
    constraints: { ...TEXTS, description: 'Optional: more rules for these sub-agents and all below them.' },
    ...(background && {
      background: { type: 'boolean', description: 'For delegate, optional: do not wait.' },
      any: { type: 'boolean', description: 'For wait, optional: stop at the first result.' },
      message: { type: 'string', description: 'For send.' },
    }),
  };
  const input = { type: 'object', properties, required: ['command'], additionalProperties: false };
  return { name: 'delegate', description, input };
}

function describeTaskTool({ maxChildren, types }: Offer, { hasDelegate }: { hasDelegate: boolean }): ToolDefinition {
  const listed =
    hasDelegate && types.length > 0 ? ' The agent types are those of the delegate tool.' : listTypes(types);
  const description = `Gives one task to a sub-agent, and returns its result with an id by which you can continue it. \
Calls in one turn run at the same time, up to ${maxChildren} sub-agents. ${KNOW_NOTHING}, so write the task in full. Do \
small or dependent work yourself.${listed}`;
  const properties = {
    prompt: { type: 'string', description: 'The task, and what to report back.' },
    subagent_type: { type: 'string', description: 'Optional: an agent type.' },
    description: { type: 'string', description: 'Optional: the task in a few words, for the user.' },
    resume: { type: 'string', description: 'Optional: the id of a sub-agent to continue, with all that it knows.' },
    scope: { ...TEXTS, description: 'The items that it owns. Required if you have a scope.' },
    constraints: { ...TEXTS, description: 'Optional: more rules for this sub-agent and all below it.' },
    ...(hasDelegate && {
      run_in_background: {
        type: 'boolean',
        description: 'Optional: do not wait. Follow it up with the delegate tool.',
      },
    }),
  };
  const input = { type: 'object', properties, required: ['prompt'], additionalProperties: false };
  return { name: 'task', description, input };
}

function listTypes(types: Offer['types']): string {
  const listed = types.map(
    ({ name, description, isolation }) => `${name}${description ? `: ${description}` : ''}${isolation ? ISOLATED : ''}`,
  );
  return types.length > 0 ? `\nAgent types:\n${formatBullets(listed)}` : '';
}
