import { toImage } from '../boundary/image.ts';
import type { Json } from '../boundary/json.ts';
import type { AgentContext } from './tool.ts';

/** Writes what a tool's function returned as text for the model. */
export function formatOutput(result: unknown): string {
  return typeof result === 'string' ? result : (JSON.stringify(result) ?? 'Done.');
}

/** Adds an image in base64 to a call's result if a model can take it, and returns the text that stands for it. */
export function attachImage(data: string, mediaType: string, { showImage }: Pick<AgentContext, 'showImage'>): string {
  const image = toImage(Buffer.from(data, 'base64'));
  if (!showImage || 'fault' in image) return `[image (${mediaType}), not shown]`;
  showImage(image);
  return `[image (${image.mediaType})]`;
}

/** Describes a call to the person who must approve it. */
export function describeAction(name: string, input: Json): string {
  return `${name} ${JSON.stringify(input)}`;
}
