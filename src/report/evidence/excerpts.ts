import type { Source, SourceSpec } from '../../boundary/claim.ts';
import { type Location, locateOffset, type Passage } from '../../boundary/passage.ts';
import { PART_SEPARATOR } from '../../claims/passage-figures.ts';
import { findQuotation } from '../../claims/pointers/quotation.ts';
import type { Span } from '../../text/spans.ts';
import type { MarkedPage } from './pages.ts';

/** One stored passage, with its cells and its location, and the places in it that a claim rests on. */
export interface Excerpt {
  source: SourceSpec & { name: string; hash: string };
  location: Location;
  passage: Passage;
  /** The answer comes first, then any other figure that the claim states. */
  found: Span[];
  /** The words that were quoted around the answer. */
  quoted: Span[];
  /** Set if the source is a PDF whose file was kept. */
  page?: MarkedPage;
}

interface Citation {
  /** What a claim keeps of its passage: the id and the text. The text may join several passages. */
  passage: Passage;
  found: Span[];
  quote?: string | null;
}

/** Finds the stored passages that a claim cites. The one with its answer comes first. */
export function listExcerpts(source: Source, { passage: cited, found, quote }: Citation): Excerpt[] {
  const quotations = quote ? findQuotation(quote, [{ source, passage: cited }]).map(({ spans = [] }) => spans) : [];
  const quoted = quotations.find((spans) => spans.some((span) => found[0] && overlap(span, found[0]))) ?? [];
  const whole = source.passages.find(({ id, text }) => id === cited.id && text === cited.text);
  const parts = whole
    ? [whole]
    : cited.text
        .split(PART_SEPARATOR)
        .map((text) => source.passages.find((one) => one.text === text) ?? { id: cited.id, text });

  const { name, url, hash } = source;
  const excerpts: Excerpt[] = [];
  let start = 0;
  for (const passage of parts) {
    const within = { start, end: start + passage.text.length };
    const own = clipSpans(found, within);
    const location = locateOffset(passage, own[0]?.start ?? 0);
    const excerpt = { source: { name, url, hash }, location, passage, found: own, quoted: clipSpans(quoted, within) };
    const hasAnswer = found[0] && found[0].start >= within.start && found[0].start < within.end;
    excerpts[hasAnswer ? 'unshift' : 'push'](excerpt);
    start = within.end + PART_SEPARATOR.length;
  }
  return excerpts;
}

export function overlap(a: Span, b: Span): boolean {
  return a.start < b.end && b.start < a.end;
}

/** Keeps what lies inside `within`, with offsets from its start. */
function clipSpans(spans: Span[], within: Span): Span[] {
  return spans
    .filter((span) => overlap(span, within))
    .map(({ start, end }) => ({
      start: Math.max(start, within.start) - within.start,
      end: Math.min(end, within.end) - within.start,
    }));
}
