import { Agent, Conversation, defineTool, delegateTool } from '../../src/index.ts';
import { folder } from '../support/folder.ts';

export function tool(name, run, more = {}) {
  return defineTool({ name, description: 'A tool.', input: { type: 'object' }, run, ...more });
}

/** A conversation with an agent that may delegate. */
export function conversationOf(model, options, { tools = [], agent: more, ...rest } = {}) {
  const agent = new Agent({ model, tools: [...tools, delegateTool({ maxChildren: 8 })], ...more });
  return new Conversation({ agent, workspace: folder(), ...options, ...rest });
}

export function say(conversation, message, options) {
  conversation.send(message);
  return conversation.run(options);
}
