import { type Extent, findCentre, measureOverlap, type Rect } from './geometry.ts';
import type { Cell, Line } from './lines.ts';
import type { Range } from './table-columns.ts';

interface HeaderLine {
  line: Line;
  underlines: Extent[];
  columns: Extent[];
}

/** The widest break in one underline, as a multiple of the font size. */
const MAX_BREAK = 0.55;

/** Lists the rules just under a line, from the left, without those that run under several of its cells. */
export function listUnderlines(line: Line, rules: Rect[]): Extent[] {
  const { baseline, size } = line;
  return rules
    .filter(({ top, left, right }) => top > baseline - 1 && top < baseline + size * 0.9 && right - left > 1.5)
    .filter((rule) => countCellsAbove(rule, line) < 2)
    .sort((a, b) => a.left - b.left);
}

/** Finds the columns that the underline of one cell of a header reaches. */
export function findUnderlinedColumns(cell: Cell, header: HeaderLine): Range | undefined {
  const { line, columns } = header;
  const pieces = joinRules(header.underlines, 1);
  const range = findReach(cell, { ...header, underlines: pieces });
  if (range && range.first < range.last) return range;
  // Some rules are broken at every column. Then a piece has no cell above it, or a cell stands over two pieces.
  const isBroken =
    pieces.some((rule) => countCellsAbove(rule, line) === 0 && findColumnsWithin(rule, columns)) ||
    pieces.filter((rule) => measureOverlap(rule, cell) > 0).length > 1;
  if (!isBroken) return range;
  const isCentred = (rule: Extent): boolean =>
    Math.abs(findCentre(rule) - findCentre(cell)) < (rule.right - rule.left) / 5;
  return findReach(cell, { ...header, underlines: joinRules(pieces, line.size * MAX_BREAK).filter(isCentred) });
}

function findReach(cell: Cell, { line, underlines, columns }: HeaderLine): Range | undefined {
  const rule = underlines.find((one) => measureOverlap(one, cell) > (cell.right - cell.left) / 2);
  const isOwn = rule && countCellsAbove(rule, line) === 1 && rule.left > findCentre(columns[0] ?? rule);
  return isOwn ? findColumnsWithin(rule, columns) : undefined;
}

function countCellsAbove(rule: Extent, { cells }: Line): number {
  return cells.filter((cell) => measureOverlap(cell, rule) > 0).length;
}

function joinRules(rules: Extent[], gap: number): Extent[] {
  const joined: Extent[] = [];
  for (const { left, right } of rules) {
    const last = joined.at(-1);
    if (last && left < last.right + gap) last.right = Math.max(last.right, right);
    else joined.push({ left, right });
  }
  return joined;
}

function findColumnsWithin(rule: Extent, columns: Extent[]): Range | undefined {
  const isWithin = (column: Extent, index: number): boolean =>
    index > 0 && findCentre(column) > rule.left && findCentre(column) < rule.right;
  const first = columns.findIndex(isWithin);
  return first < 0 ? undefined : { first, last: columns.findLastIndex(isWithin) };
}
