import type { ChatHistoryItem } from 'node-llama-cpp';
import { asObject, type Json, type JsonObject } from '../../boundary/json.ts';
import { type Message, type Part, type PromptHead, withoutImages } from '../../boundary/message.ts';
import { formatCallPrefix, mayReplyPlainly } from './reply.ts';
import {
  asArray,
  inferType,
  listAllowedValues,
  listAlternatives,
  mergeSchemas,
  readItemSchemas,
  resolveReference,
} from './schema.ts';

/** Converts a transcript to plain turns, which every chat template can render. The last turn is the empty reply. */
export function toChatHistory(head: PromptHead, messages: Message[]): ChatHistoryItem[] {
  const system = [head.system, describeReplyFormat(head)].filter(Boolean).join('\n\n');
  const history: ChatHistoryItem[] = system ? [{ type: 'system', text: system }] : [];
  return [...history, ...withoutImages(messages).map(toChatItem), { type: 'model', response: [] }];
}

function toChatItem(message: Message): ChatHistoryItem {
  if (message.role === 'user') return { type: 'user', text: message.text };
  if (message.role === 'assistant') return { type: 'model', response: [message.parts.map(renderPart).join('')] };
  return { type: 'user', text: `${message.isError ? 'Error from' : 'Result of'} ${message.name}:\n${message.text}` };
}

function renderPart(part: Part): string {
  if (part.type === 'call') return `${formatCallPrefix(part.name)}${part.input}}`;
  return part.type === 'text' ? part.text : '';
}

function describeReplyFormat(head: PromptHead): string {
  if (head.output) return `Reply with JSON of this type:\n${describeSchema(head.output, head.output)}`;
  if (head.tools.length === 0) return '';
  return [
    'Tools:',
    ...head.tools.map(
      ({ name, description, input }) => `- ${name}: ${description} Input: ${describeSchema(input, input)}`,
    ),
    'To call a tool, reply with only {"tool": NAME, "input": INPUT}. Call one tool at a time.',
    mayReplyPlainly(head) ? 'When you need no tool, answer in plain text.' : 'When you are done, call finish.',
  ].join('\n');
}

/**
 * Describes a schema as a TypeScript-like type, which takes far fewer tokens and has no example values for a small
 * model to copy.
 */
function describeSchema(part: Json, root: JsonObject, within: string[] = []): string {
  const schema = asObject(part);
  const inner = (child: Json): string => describeSchema(child, root, within);
  const { $ref } = schema;
  if (typeof $ref === 'string') {
    return within.includes($ref) ? 'object' : describeSchema(resolveReference(root, $ref), root, [...within, $ref]);
  }
  if (schema.allOf) return inner(mergeSchemas([schema], root));
  const options =
    listAllowedValues(schema)?.map((value) => JSON.stringify(value)) ?? listAlternatives(schema, root)?.map(inner);
  if (options) return options.join(' | ');

  const type = inferType(schema);
  if (type === 'array') {
    const { prefix, rest } = readItemSchemas(schema);
    return `[${[...prefix.map(inner), ...(rest ? [`${inner(rest)}, ...`] : [])].join(', ')}]`;
  }
  if (type !== 'object') return String(schema.format ?? type ?? 'any');
  if (schema.additionalProperties && !schema.properties) return `{string: ${inner(schema.additionalProperties)}}`;
  const required = new Set(asArray(schema.required));
  const fields = Object.entries(asObject(schema.properties)).map(([name, property]) => {
    const { description } = asObject(property);
    const note = description ? ` (${description})` : '';
    return `${JSON.stringify(name)}${required.has(name) ? '' : '?'}: ${inner(property)}${note}`;
  });
  return `{${fields.join(', ')}}`;
}
