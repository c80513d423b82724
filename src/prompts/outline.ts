import { formatLocation } from '../boundary/citation.ts';
import type { Source } from '../boundary/claim.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import type { Section } from '../boundary/transcript.ts';
import { buildOutline, type OutlineEntry } from '../retrieval/outline.ts';
import { getSourceUri } from '../sources/uri.ts';
import { takeFittingLines } from './lists.ts';

const MAX_OUTLINED_SOURCES = 6;

/**
 * Outlines the first few of an agent's `total` sources within a number of tokens, for a first message. Where a source has
 * too many entries, those that cover the most passages are kept, so that the outline still spans the whole source.
 */
export function summarizeSources(sources: Source[], total: number, tokens: number): Section[] {
  const outlined = sources.slice(0, MAX_OUTLINED_SOURCES);
  const sections = outlined.map((source) => {
    const entries = buildOutline(source);
    const longestFirst = entries.toSorted((a, b) => b.end - b.start - (a.end - a.start));
    const share = tokens / outlined.length - estimateTokens(describeSource(source));
    const kept = new Set(longestFirst.slice(0, takeFittingLines(longestFirst.map(formatEntry), share).length));
    const lines = entries.filter((entry) => kept.has(entry)).map(formatEntry);
    const mark = kept.size < entries.length ? [`[cut: ${kept.size} of ${entries.length} entries shown]`] : [];
    return toSection(source, [...lines, ...mark]);
  });
  const others = total - outlined.length;
  const text = `You have ${others} more ${others === 1 ? 'source' : 'sources'}.`;
  return others > 0 ? [...sections, { tag: 'outline', attributes: {}, text }] : sections;
}

/** The full outline of one source, or a list of several sources, as far as it fits after `skip` lines. */
export function pageOutline(sources: Source[], { skip, tokens }: { skip: number; tokens: number }): Section {
  const only = sources.length === 1 ? sources[0] : undefined;
  const all = only
    ? buildOutline(only).map(formatEntry)
    : sources.map((source) => `${getSourceUri(source)}: ${describeSource(source)}`);
  const lines = takeFittingLines(all.slice(skip), tokens);
  const end = skip + lines.length;
  if (end < all.length) lines.push(`[cut: ${lines.length} of ${all.length} lines shown; skip ${end} for more]`);
  return only ? toSection(only, lines) : { tag: 'outline', attributes: {}, text: lines.join('\n') };
}

function toSection(source: Source, lines: string[]): Section {
  const text = [describeSource(source), ...lines].join('\n');
  return { tag: 'outline', attributes: { source: getSourceUri(source) }, text };
}

function describeSource({ title, date, passages }: Source): string {
  const lastPage = passages.at(-1)?.location?.page;
  const size = `${passages.length} ${passages.length === 1 ? 'passage' : 'passages'}`;
  return [title, date, lastPage ? `${size} up to page ${lastPage}` : size].filter(Boolean).join(', ');
}

function formatEntry({ title, location: { page, slide } }: OutlineEntry): string {
  const place = formatLocation({ page, slide });
  return place ? `- ${title} (${place})` : `- ${title}`;
}
