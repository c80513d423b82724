import type { Reading } from '../boundary/outcome.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import type { LocatedPassage, ScopeSources, StoredSource } from '../retrieval/source-library.ts';
import { summarizeSources } from './outline.ts';
import { type FittedPassages, fitPassages, listPassages } from './passages.ts';
import { estimateSectionTokens } from './sections.ts';

/** The most tokens of sources that are shown whole, unless the job says otherwise. */
export const DEFAULT_READING_TOKENS = 16_000;

const WINDOW_SHARE = 1 / 3;
const MAX_OUTLINE_TOKENS = 1500;
const OUTLINE_SHARE = 0.15;

/** Every passage of the sources in order, if they fit the reading budget and the room that the message has. */
export function fitWholeSources(
  stored: StoredSource[],
  limits: { readingTokens: number; contextTokens: number; room: number },
): FittedPassages | undefined {
  const tokens = Math.min(limits.readingTokens, limits.contextTokens * WINDOW_SHARE, limits.room);
  // Sources that are too large are rejected early, since each of thousands of workers may have the same ones.
  let left = tokens;
  for (const { source } of stored) {
    for (const { text } of source.passages) {
      left -= estimateTokens(text);
      if (left < 0) return undefined;
    }
  }
  const all = listPassages(stored);
  const fitted = fitPassages(all, tokens);
  return fitted.sections.length === all.length ? fitted : undefined;
}

/**
 * An outline of the sources, and then as many of the best passages as fit. The sources of those are outlined first. An
 * agent with sources of its own gets no outline of the others, which may be about other items.
 */
export function fitOutlineAndPassages(
  { stored, own }: Pick<ScopeSources, 'stored' | 'own'>,
  best: LocatedPassage[],
  tokens: number,
): FittedPassages {
  const outlined = [...best, ...(own.length > 0 ? own : stored)];
  const sources = [...new Map(outlined.map(({ ref, source }) => [ref, source])).values()];
  const outline = summarizeSources(sources, stored.length, Math.min(MAX_OUTLINE_TOKENS, tokens * OUTLINE_SHARE));
  const { sections, shown } = fitPassages(best, tokens - estimateSectionTokens(outline));
  return { sections: [...outline, ...sections], shown };
}

export function classifyReading(stored: StoredSource[], { shown }: FittedPassages): Reading {
  let left = shown.reduce((sum, { passages }) => sum + passages.length, 0);
  for (const { source } of stored) {
    left -= source.passages.length;
    if (left < 0) return 'searched';
  }
  return 'whole';
}
