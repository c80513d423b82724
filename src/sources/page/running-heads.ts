import { statesScale } from '../tables/cells.ts';
import { isValue, type Line, measureDrop } from './lines.ts';

/** The lines of a page that run in one direction. */
export interface PageLines {
  number: number;
  height: number;
  lines: Line[];
}

const MAX_LINES = 4;
/** The share of the page's height, at its top and at its bottom, that may hold a header or footer. */
const MARGIN = 0.13;
/** A header or footer is at least this many font sizes from the body. */
const MIN_DROP = 1.6;
const MAX_LENGTH = 250;
/** Outside the margin, a footer must be on this many pages. */
const MIN_COUNTED = 5;
const PAGE_NUMBER = /^(?:page )?[-–— ]*((?:[A-Z]{1,2}-)?\d{1,4}|[ivx]{1,6})[-–—. ]*(?:(?:of|\/) ?\d{1,4})?$/i;

/**
 * Removes the headers and footers that repeat from page to page, and returns the numbers that they give the pages.
 * One that may be a title or a fact, being bold or holding some other number, is kept where it first appears.
 */
export function removeRunningHeads(pages: PageLines[], pageCount: number): Map<number, string> {
  const margins = pages.map((page) => [listMarginGroups(page, 'top'), listMarginGroups(page, 'bottom')]);
  const pagesByKey = new Map<string, number[]>();
  for (const [index, { number, lines }] of pages.entries()) {
    const inMargins = margins[index]?.flat(2).flatMap((line) => listKeys(line, number)) ?? [];
    const counters = lines.slice(-1).flatMap((line) => listKeys(line, number).filter(({ label }) => label));
    for (const { key } of [...inMargins, ...counters]) {
      const numbers = pagesByKey.get(key) ?? [];
      if (numbers.at(-1) !== number) numbers.push(number);
      pagesByKey.set(key, numbers);
    }
  }

  const needed = pageCount <= 3 ? 2 : 3;
  const labels = new Map<number, string>();
  for (const [index, page] of pages.entries()) {
    const findRepeat = (line: Line): Key | undefined =>
      listKeys(line, page.number).find(({ key, label }) => (pagesByKey.get(key)?.length ?? 0) >= (label ? 2 : needed));
    const removed = new Set<Line>();
    for (const groups of margins[index] ?? []) {
      for (const group of groups) {
        if (!group.every((line) => findRepeat(line) || (pageCount > 1 && /^[ivx]{1,5}$/.test(line.text)))) break;
        for (const line of group) {
          const { key = '', label } = findRepeat(line) ?? { label: line.text };
          if (label) labels.set(page.number, label);
          const isFirst = pagesByKey.get(key)?.[0] === page.number;
          if (label || !isFirst || !(line.bold || /\d/.test(line.text))) removed.add(line);
        }
      }
    }
    // A footer that counts the pages is one wherever it stands.
    const last = page.lines.length > 1 ? page.lines.at(-1) : undefined;
    const counter =
      last &&
      listKeys(last, page.number).find(({ key, label }) => label && (pagesByKey.get(key)?.length ?? 0) >= MIN_COUNTED);
    if (last && counter?.label) {
      labels.set(page.number, counter.label);
      removed.add(last);
    }
    page.lines = page.lines.filter((line) => !removed.has(line));
  }
  return labels;
}

/** Lists the groups of lines that stand apart at one edge of the page, from that edge inwards. */
function listMarginGroups({ lines, height }: PageLines, edge: 'top' | 'bottom'): Line[][] {
  const inwards = edge === 'top' ? lines.slice(0, MAX_LINES + 1) : lines.slice(-MAX_LINES - 1).reverse();
  const groups: Line[][] = [];
  let group: Line[] = [];
  for (const [index, line] of inwards.slice(0, MAX_LINES).entries()) {
    const next = inwards[index + 1];
    const drop = next ? Math.abs(measureDrop(line, next)) : Infinity;
    const isInMargin = (edge === 'top' ? line.baseline : height - line.baseline) < height * MARGIN;
    // A web page that was printed has its page numbers wherever its own pages ended.
    const isPageNumber = index === 0 && PAGE_NUMBER.test(line.text);
    const isInTable =
      line.cells.length > 1 &&
      drop < 3.5 &&
      next !== undefined &&
      (next.cells.length >= line.cells.length || next.cells.slice(1).some(({ text }) => isValue(text))) &&
      (edge === 'top' || (isValue(line.cells.at(-1)?.text ?? '') && drop < 2));
    if (!(isInMargin || isPageNumber) || isInTable || line.text.length > MAX_LENGTH || statesScale(line.text)) break;
    group.push(line);
    if (drop < MIN_DROP && !isPageNumber) continue;
    groups.push(group);
    group = [];
  }
  // A page that holds nothing else has no margin to tell from its body.
  return groups.flat().length === lines.length ? groups.filter(([line]) => PAGE_NUMBER.test(line?.text ?? '')) : groups;
}

interface Key {
  key: string;
  /** The number that the line gives its page, if the key takes it to hold one. */
  label?: string;
}

/** A line repeats if its text does, or if it differs only by a number that counts up with the pages. */
function listKeys({ text, size }: Line, page: number): Key[] {
  const counters = [...text.matchAll(/(?<![\d,.])(?:\b[A-Z]{1,2}-)?(\d{1,4})(?![,.]?\d)/g)]
    .filter(
      ({ 0: label, index }) =>
        index === 0 ||
        index + label.length >= text.length - 2 ||
        /(?:page|p\.|seite) $/i.test(text.slice(0, index)) ||
        /^ ?(?:of|\/) ?\d/.test(text.slice(index + label.length)),
    )
    .filter(
      ({ 1: digits, index }) =>
        Number(digits) < page + 1000 &&
        !/(?:invoice|no\.?|#|table|figure|note|exhibit|schedule|chapter|section|item|article|total|[:\p{Sc}]) ?$/iu.test(
          text.slice(0, index),
        ),
    )
    .map(({ 0: label, 1: digits, index }) => ({
      key: `${text.slice(0, index)}\n${Number(digits) - page}\n${text.slice(index + label.length)}`,
      label,
    }));
  return [...counters, { key: `${Math.round(size / 2)}\n${text}` }];
}
