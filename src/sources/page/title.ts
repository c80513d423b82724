import { findMedian, type PrintedPage } from './geometry.ts';
import { buildLines } from './lines.ts';

const MAX_LINES = 40;

/**
 * Finds the first line that is set larger than most of its page. The title goes into the id of every passage, so this
 * rule is kept apart from the rules for headings, which may change.
 */
export function findPrintedTitle(pages: PrintedPage[]): string | undefined {
  let remaining = MAX_LINES;
  for (const page of pages) {
    const usual = findMedian(page.spans.map(({ size }) => size)) ?? 0;
    for (const { cells, text } of buildLines(page.spans.filter(({ turn }) => turn === 0))) {
      const isLarge = cells.length === 1 && cells[0]?.spans.every(({ size }) => size > usual * 1.15);
      if (isLarge && /\p{L}/u.test(text)) return text;
      if (--remaining === 0) return undefined;
    }
  }
  return undefined;
}
