import type { SourceSpec } from '../boundary/claim.ts';

/**
 * Returns the URI by which a source is cited. A local file with no URL gets a `file:` URI, as a contract may need one.
 */
export function getSourceUri({ url, name }: SourceSpec & { name: string }): string {
  return url ?? `file:${encodeURI(name)}`;
}
