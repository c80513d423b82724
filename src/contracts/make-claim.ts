import type { Claim, Source } from '../boundary/claim.ts';
import { toCanonicalJson } from '../boundary/json.ts';
import { hexDigest } from '../journal/refs.ts';
import type { LocatedPassage } from '../retrieval/source-library.ts';
import type { ReturnContext } from './contract-kind.ts';

export function makeClaim(
  content: Omit<Claim, 'id' | 'source' | 'passage'>,
  { ref, source, passage }: LocatedPassage,
): Claim {
  const { name, path, url, redirectedTo, date, tool, hash } = source;
  return {
    id: `c${hexDigest(toCanonicalJson([content, name, passage.id]), 10)}`,
    ...content,
    source: { name, path, url, redirectedTo, date, tool, hash, ref },
    passage: { id: passage.id, text: passage.text },
  };
}

/**
 * Lists the items that a source's figures could belong to. Returns undefined if ownership need not be checked, because
 * the claim has no item or the source was given to its item alone.
 */
export function listPossibleOwners(
  { library, allItems }: ReturnContext,
  item: string | null,
  source: Source,
): string[] | undefined {
  return item === null || library.belongsOnlyTo(item, source) ? undefined : allItems;
}
