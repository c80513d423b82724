export interface Span {
  start: number;
  end: number;
}

export function toSpan(match: RegExpExecArray): Span {
  return { start: match.index, end: match.index + match[0].length };
}

/** Searches before calling `matchAll`, which copies its pattern. Copying a long pattern costs more than the search. */
export function findMatches(text: string, pattern: RegExp): RegExpExecArray[] {
  return text.search(pattern) < 0 ? [] : [...text.matchAll(pattern)];
}

/** Replaces matches with NUL characters, so that later patterns skip them and every offset stays the same. */
export function maskMatches(text: string, pattern: RegExp): string {
  return text.replace(pattern, (match) => '\0'.repeat(match.length));
}

/** Returns the spans between the matches of a global pattern. */
export function splitAt(text: string, separator: RegExp): Span[] {
  const pieces: Span[] = [];
  let start = 0;
  for (const match of text.matchAll(separator)) {
    pieces.push({ start, end: match.index });
    start = toSpan(match).end;
  }
  return [...pieces, { start, end: text.length }];
}

/** Returns the spans that start inside the given span. The list must be sorted by start. */
export function filterWithinSpan<T extends Span>(spans: T[], { start, end }: Span): T[] {
  return spans.slice(findFirstIndexFrom(spans, start), findFirstIndexFrom(spans, end));
}

function findFirstIndexFrom(spans: Span[], offset: number): number {
  let low = 0;
  let high = spans.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((spans[middle]?.start ?? offset) < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Returns a short slice before `offset`, so that a pattern anchored at its end takes bounded time. */
export function sliceBefore(text: string, offset: number, length = 48): string {
  return text.slice(Math.max(0, offset - length), offset);
}
