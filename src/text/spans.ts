export interface Span {
  start: number;
  end: number;
}

export function toSpan(match: RegExpExecArray): Span {
  return { start: match.index, end: match.index + match[0].length };
}

/** Looks first, because `matchAll` copies its pattern, and for a long one that costs more than the search. */
export function findMatches(text: string, pattern: RegExp): RegExpExecArray[] {
  return text.search(pattern) < 0 ? [] : [...text.matchAll(pattern)];
}

/** Hides what a pattern matches from later readers, and keeps every offset. */
export function maskMatches(text: string, pattern: RegExp): string {
  return text.replace(pattern, (match) => '\0'.repeat(match.length));
}

/** The pieces of a text between the matches of a global pattern. */
export function splitAt(text: string, separator: RegExp): Span[] {
  const pieces: Span[] = [];
  let start = 0;
  for (const match of text.matchAll(separator)) {
    pieces.push({ start, end: match.index });
    start = toSpan(match).end;
  }
  return [...pieces, { start, end: text.length }];
}

/** The things that start inside a span. They must be in order. */
export function filterWithinSpan<T extends Span>(things: T[], { start, end }: Span): T[] {
  return things.slice(findFirstIndexFrom(things, start), findFirstIndexFrom(things, end));
}

function findFirstIndexFrom(things: Span[], offset: number): number {
  let low = 0;
  let high = things.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((things[middle]?.start ?? offset) < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Patterns anchored at the end of a text are run on this, so that they stay linear. */
export function sliceBefore(text: string, offset: number, length = 48): string {
  return text.slice(Math.max(0, offset - length), offset);
}
