import { namesYear, statesScale } from '../tables/cells.ts';
import { PERIOD_HEADER } from './find-tables.ts';
import { type Extent, findCentre, measureExtent, measureOverlap, type Rect } from './geometry.ts';
import type { JoinLines } from './hyphens.ts';
import type { Cell, Line } from './lines.ts';
import { findNearestColumn, type Range, splitAcrossColumns } from './table-columns.ts';
import { findUnderlinedColumns, listUnderlines } from './underlines.ts';

/** A header and the columns that it stands over, from `first` to `last`. */
interface Heading extends Range {
  text: string;
  /** The level of the stacked header, where 0 is the lowest. */
  level: number;
}

interface HeaderContext {
  columns: Extent[];
  rules: Rect[];
  joinLines: JoinLines;
}

/** Reads the lines above a table's body into the levels of its header. A line that only states a scale is a caption. */
export function buildHeader(lines: Line[], context: HeaderContext): { caption: string[]; header: string[][] } {
  const { joinLines } = context;
  const columns = context.columns.map((column) => ({ ...column }));
  const caption: string[] = [];
  const headings: Heading[] = [];
  for (const line of lines.toReversed()) {
    const cells = line.cells.flatMap((cell) => splitAcrossColumns(cell, columns));
    // A centred header may stand far from figures that are aligned right, but a full line has one for each column.
    const isFull =
      headings.length === 0 &&
      cells.length === columns.length &&
      (cells[0]?.left ?? 0) < (columns[1]?.left ?? 0) - line.size * 4;
    const stub = isFull ? cells[0] : cells.find((cell) => isStub(cell, columns));
    const others = cells.filter((cell) => cell !== stub);
    if (cells.length === 1 && isScaleAlone(line.text)) {
      caption.unshift(line.text);
      continue;
    }
    const ranges = isFull
      ? others.map((_, index) => ({ first: index + 1, last: index + 1 }))
      : findRanges(others, line, headings, { ...context, columns });
    const placed = others.map((cell, index) => ({ cell, range: ranges[index] ?? { first: 0, last: 0 } }));
    for (const { cell, range } of stub ? [{ cell: stub, range: { first: 0, last: 0 } }, ...placed] : placed) {
      const below = headings.filter(({ first, last }) => first <= range.last && last >= range.first);
      const top = below.at(-1);
      if (top && top.first === range.first && top.last === range.last) top.text = joinLines(cell.text, top.text);
      else headings.push({ text: cell.text, ...range, level: Math.max(-1, ...below.map(({ level }) => level)) + 1 });
      // A column is as wide as its header, which matters for what is centred above both.
      const column = columns[range.first];
      if (column && range.first === range.last) Object.assign(column, measureExtent([column, cell]));
    }
  }

  const stub = headings.find(({ last }) => last === 0);
  if (stub && isScaleAlone(stub.text)) {
    caption.push(stub.text);
    stub.text = '';
  }
  const header: string[][] = [];
  for (const { text, first, last, level } of headings) {
    header[level] ??= columns.map(() => '');
    header[level].fill(text, first, last + 1);
  }
  return { caption, header: header.filter((row) => row.some(Boolean)).reverse() };
}

function isScaleAlone(text: string): boolean {
  return (
    statesScale(text) &&
    !namesYear(text) &&
    /^(?:\(.*\)|(?:\S+ ){0,3}in .*|(?:\S+ )?(?:million|thousand|billion)s?\b.*)$/i.test(text)
  );
}

function isStub(cell: Cell, [labels, values]: Extent[]): boolean {
  if (!labels || !values) return true;
  return (
    cell.left < findCentre(labels) ||
    (measureOverlap(cell, labels) > 0 && cell.right < values.left && findCentre(cell) < labels.right)
  );
}

/** Finds the columns under each cell of one line. `below` are the headings of the lines under it. */
function findRanges(cells: Cell[], line: Line, below: Heading[], { columns, rules }: HeaderContext): Range[] {
  const touched = cells.map((cell) => findTouchedColumns(cell, columns));
  const underlines = listUnderlines(line, rules);
  const groups = findRepeatedGroups(below, cells.length);
  const isEven = new Set(groups?.map(({ first, last }) => last - first)).size === 1;
  const ranges: Range[] = [];
  for (const [index, cell] of cells.entries()) {
    const own = touched[index] ?? { first: 1, last: 1 };
    const free = {
      first: Math.min((ranges.at(-1)?.last ?? 0) + 1, own.last),
      last: Math.max((touched[index + 1]?.first ?? columns.length) - 1, own.first),
    };
    const ruled = findUnderlinedColumns(cell, { line, underlines, columns });
    const group = groups?.[index];
    const isOverGroup =
      group &&
      group.first <= own.first &&
      own.last <= group.last &&
      ((own.first < own.last && isEven) || isPeriod(cell.text) || isCentredOver(cell, group, columns));
    const isOverYears =
      below.filter(({ text }) => namesYear(text)).length > 1 && PERIOD_HEADER.test(cell.text) && cells.length === 1;
    const isLowest = !below.some(({ first, last }) => first <= own.last && last >= own.first);
    const isOverWider = below.some(
      ({ first, last }) => first <= own.first && last >= own.last && last - first > own.last - own.first,
    );
    if (ruled) ranges.push(ruled);
    else if (isOverGroup) ranges.push(group);
    else if (isOverYears) ranges.push(findYearColumns(below, own));
    else if (
      own.first < own.last ||
      isOverWider ||
      (!isLowest && namesYear(cell.text) && !isWrapped(cell, own, below)) ||
      (isLowest && measureOverlap(cell, columns[own.first] ?? cell) <= 0 && cells.length * 2 < columns.length)
    )
      ranges.push(widenAroundCentre(cell, own, free, columns));
    else ranges.push(own);
  }
  return ranges;
}

function isPeriod(text: string): boolean {
  return namesYear(text) || PERIOD_HEADER.test(text);
}

/** Whether a cell is an earlier line of the header under it, as "2024" is over "vs. 2023". */
function isWrapped(cell: Cell, { first }: Range, below: Heading[]): boolean {
  return (
    /(?:vs\.?|to|and|[-–])$/.test(cell.text) ||
    below.some((heading) => heading.first === first && /^\p{Ll}/u.test(heading.text))
  );
}

/** The columns that a cell covers a good part of, or else the nearest. The column of labels is never one of them. */
function findTouchedColumns(cell: Cell, columns: Extent[]): Range {
  const isTouched = (column: Extent, index: number): boolean =>
    index > 0 && measureOverlap(cell, column) > Math.min(column.right - column.left, cell.right - cell.left) * 0.15;
  const [first, last] = [columns.findIndex(isTouched), columns.findLastIndex(isTouched)];
  const nearest = findNearestColumn(cell, columns.slice(1)) + 1;
  return first < 0 ? { first: nearest, last: nearest } : { first, last };
}

/** Splits the columns into `count` groups, if the lowest headers start again that often: 2024, 2023, 2024, 2023. */
function findRepeatedGroups(below: Heading[], count: number): Range[] | undefined {
  const lowest = below.filter(({ level, first }) => level === 0 && first > 0).sort((a, b) => a.first - b.first);
  const mask = (text = ''): string => text.replace(/\(\w\)|\^\d/g, '').trim();
  const starts = lowest.filter(({ text }) => mask(text) === mask(lowest[0]?.text));
  if (count < 2 || starts.length !== count || lowest.length < count * 2) return undefined;
  return starts.map(({ first }, index) => ({
    first,
    last: (starts[index + 1]?.first ?? (lowest.at(-1)?.last ?? first) + 1) - 1,
  }));
}

function findYearColumns(below: Heading[], own: Range): Range {
  const years = [
    own,
    ...below.filter(
      ({ text, first }) => first > 0 && text.length < 25 && namesYear(text) && !/\bvs\b|change/i.test(text),
    ),
  ];
  return { first: Math.min(...years.map(({ first }) => first)), last: Math.max(...years.map(({ last }) => last)) };
}

function isCentredOver(cell: Cell, { first, last }: Range, columns: Extent[]): boolean {
  const extent = measureExtent(columns.slice(first, last + 1));
  return Math.abs(findCentre(extent) - findCentre(cell)) < ((extent.right - extent.left) / (last - first + 1)) * 0.3;
}

/** The widest range of free columns that a cell is centred over. */
function widenAroundCentre(cell: Cell, own: Range, free: Range, columns: Extent[]): Range {
  let best = { first: Math.max(own.first, free.first), last: Math.min(own.last, free.last) };
  for (let first = free.first; first <= own.first; first++) {
    for (let last = free.last; last >= own.last && last - first > best.last - best.first; last--) {
      if (isCentredOver(cell, { first, last }, columns)) best = { first, last };
    }
  }
  return best;
}
