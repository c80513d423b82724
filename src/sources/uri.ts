import type { SourceSpec } from '../boundary/claim.ts';

/** How a source is cited. A file that has no origin still needs a URI, for a contract that asks for one. */
export function getSourceUri({ url, name }: SourceSpec & { name: string }): string {
  return url ?? `file:${encodeURI(name)}`;
}
