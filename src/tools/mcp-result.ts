import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { parseLoosely } from '../boundary/json.ts';
import { attachImage } from './output.ts';
import type { AgentContext } from './tool.ts';

type ImageSink = Pick<AgentContext, 'showImage'>;

/** Formats a tool's result for an agent. */
export function formatResult(result: CallToolResult, context: ImageSink = {}): string {
  return listParts(result, context).join('\n');
}

/** Formats a result that is to be read as one source. Several parts with JSON among them become one JSON list. */
export function formatCitableResult(result: CallToolResult): string {
  const parts = listParts(result);
  if (parts.length === 1 || !parts.some(isJson)) return parts.join('\n\n');
  return `[${parts.map((part) => (isJson(part) ? part : JSON.stringify(part))).join()}]`;
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === 'object';
  } catch {
    return false;
  }
}

/** Some servers put only a summary in `content`, so the structured data is added. */
function listParts({ content, structuredContent }: CallToolResult, context: ImageSink = {}): string[] {
  const parts = content.map((block) => {
    if (block.type === 'text') return block.text;
    if (block.type === 'image') return attachImage(block.data, block.mimeType, context);
    if (block.type === 'resource_link') return `[${block.name}: ${block.uri}]`;
    if (block.type !== 'resource') return `[${block.type} (${block.mimeType}), not shown]`;
    const { resource } = block;
    return 'text' in resource ? `[${resource.uri}]\n${resource.text}` : `[${resource.uri}: binary, not shown]`;
  });
  if (structuredContent !== undefined && !parts.some((text) => holdsData(text, structuredContent))) {
    parts.push(JSON.stringify(structuredContent));
  }
  return parts;
}

/** The Python SDK sends a plain value as text, and again as the data `{ result: value }`. */
function holdsData(text: string, data: unknown): boolean {
  const reading = parseLoosely(text);
  const parsed = 'value' in reading ? reading.value : text;
  return [parsed, { result: parsed }, { result: text }].some((value) => isDeepStrictEqual(value, data));
}
