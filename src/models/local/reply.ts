import type { JsonObject } from '../../boundary/json.ts';
import type { Part, PromptHead } from '../../boundary/message.ts';
import type { ModelRequest } from '../model.ts';
import { buildGrammar } from './grammar.ts';

/** A tool call is plain JSON, so that it works with a model that has no tool syntax of its own. */
export function formatCallPrefix(name: string): string {
  return `{"tool": ${JSON.stringify(name)}, "input": `;
}

export function mayReplyPlainly(head: PromptHead): boolean {
  return !head.tools.some((tool) => tool.name === 'finish');
}

/** Returns the grammar that constrains the reply, or undefined if any text is allowed. */
export function buildReplyGrammar(head: PromptHead, narrowed?: JsonObject): string | undefined {
  if (head.tools.length > 0) {
    const calls = head.tools.map(({ name, input }) => ({
      before: formatCallPrefix(name),
      schema: (name === 'finish' && narrowed) || input,
      after: '}',
    }));
    return buildGrammar(calls, { orProse: mayReplyPlainly(head) });
  }
  const schema = narrowed ?? head.output;
  return schema && buildGrammar([{ schema }]);
}

/** The first character identifies a tool call, because the grammar lets no plain reply start with a brace. */
export function isCall(head: PromptHead, text: string): boolean {
  return head.tools.length > 0 && text.startsWith('{');
}

export function parseReply({ head, messages }: ModelRequest, reply: { text: string; cut: boolean }): Part[] {
  const { text, cut } = reply;
  const tool = head.tools.find(({ name }) => text.startsWith(formatCallPrefix(name)));
  if (!tool) return text ? [{ type: 'text', text }] : [];
  const input = text.slice(formatCallPrefix(tool.name).length, cut ? undefined : -1);
  return [{ type: 'call', id: `call_${messages.length}`, name: tool.name, input }];
}
