import type { SourceSpec } from '../boundary/claim.ts';

/**
 * Returns the URI by which a source is cited. A local file with no URL gets a `file:` URI, as a contract may need one.
 * The hash tells the results of one tool apart.
 */
export function getSourceUri({ url, tool, name, hash }: SourceSpec & { name: string; hash: string }): string {
  return url ?? (tool ? `tool:${tool}/${hash.slice(0, 8)}` : `file:${encodeURI(name)}`);
}
