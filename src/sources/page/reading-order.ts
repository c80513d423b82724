import { hasValues } from './find-tables.ts';
import { measureExtent, type Rect } from './geometry.ts';
import { buildLines, type Cell, isValue, type Line, measureDrop } from './lines.ts';

/** The lines from `start` up to `end`, which a gutter at `x` parts into two columns. */
interface Band {
  x: number;
  start: number;
  end: number;
}

const MIN_PROSE_LENGTH = 20;
const MAX_MARKER = 6;
/** As a multiple of the font size. */
const MIN_GUTTER = 0.7;
const MAX_HEADER_LINES = 10;
const MAX_DEPTH = 12;
/** A drop of this many font sizes, across the whole page, may end a run of columns. */
const BREAK = 1.9;

/**
 * Splits a page's lines into regions that are each read from top to bottom, in the order in which they are read.
 * `obstacles` are the places of tables that were taken out of the lines.
 */
export function splitIntoRegions(lines: Line[], obstacles: Rect[], depth = 0): Line[][] {
  const band = depth < MAX_DEPTH ? findBand(lines, obstacles) : undefined;
  if (!band) return lines.length > 0 ? [lines] : [];
  const columns = splitAtGutter(lines.slice(band.start, band.end), band.x);
  const parts = [lines.slice(0, band.start), ...columns, lines.slice(band.end)];
  return parts.flatMap((part) => splitIntoRegions(part, obstacles, depth + 1));
}

function splitAtGutter(lines: Line[], x: number): [left: Line[], right: Line[]] {
  const spans = lines.flatMap(({ cells }) => cells.flatMap((cell) => cell.spans));
  return [buildLines(spans.filter(({ left }) => left < x)), buildLines(spans.filter(({ left }) => left >= x))];
}

function findBand(lines: Line[], obstacles: Rect[]): Band | undefined {
  let best: Band | undefined;
  for (const x of listGutters(lines)) {
    const walls = obstacles.filter(({ left, right }) => left < x && right > x);
    for (let start = 0, end = 0; end <= lines.length; end++) {
      const [above, line] = [lines[end - 1], lines[end]];
      const isWalled = above && line && walls.some(({ top }) => top > above.baseline && top < line.baseline);
      const isCrossing = !line || crosses(line, x);
      if (!isCrossing && !isWalled) continue;
      const band = trimBand(lines, { x, start, end });
      const isLonger = band.end - band.start > (best ? best.end - best.start : 2);
      if (isLonger && !startsTable(lines, band) && holdsColumns(...splitAtGutter(lines.slice(band.start, band.end), x)))
        best = band;
      start = isCrossing ? end + 1 : end;
    }
  }
  return best;
}

/** A column's lines start at one place, well to the right of the margin. */
function listGutters(lines: Line[]): number[] {
  const { left, right } = measureExtent(lines);
  const counts = new Map<number, number>();
  for (const cell of lines.flatMap(({ cells }) => cells)) {
    if (cell.left < left + (right - left) * 0.15 || cell.text.length < 10 || isValue(cell.text)) continue;
    counts.set(Math.round(cell.left / 4), (counts.get(Math.round(cell.left / 4)) ?? 0) + 1);
  }
  const shared = [...counts].filter(([at, count]) => count + (counts.get(at + 1) ?? 0) >= 3);
  return shared
    .sort((a, b) => b[1] - a[1])
    .slice(0, 8)
    .map(([at]) => at * 4 - 3)
    .sort((a, b) => a - b);
}

/** A row of a table crosses the gutter too, if its label is on one side and its figures are on the other. */
function crosses({ cells, size }: Line, x: number): boolean {
  const index = cells.findIndex((cell) => cell.right > x);
  const [before, after] = [cells[index - 1], cells[index]];
  if (!after) return false;
  if (after.left >= x)
    return (
      before !== undefined &&
      !isProse(before) &&
      (after.left > x + 8 || isValue(before.text)) &&
      isValue(after.text) &&
      /\d/.test(after.text)
    );
  // A gutter may be no wider than the spaces of a line that was stretched to its margin.
  const next = after.spans.findIndex((span) => span.right > x);
  const [left, right] = [after.spans[next - 1], after.spans[next]];
  return !left || !right || right.left < x || right.left - left.right < size * MIN_GUTTER;
}

/** Leaves out the lines at either end that belong with what crosses the gutter, such as the header of a wide table. */
function trimBand(lines: Line[], { x, start, end }: Band): Band {
  const isBreak = (index: number): boolean => {
    const [above, below] = [lines[index - 1], lines[index]];
    return !above || !below || measureDrop(above, below) > BREAK;
  };
  const hasColumnProse = (index: number): boolean =>
    lines[index]?.cells.some((cell) => cell.left >= x && isProse(cell)) ?? false;
  let [first, last] = [start, end];
  while (first < end && !isBreak(first) && !hasColumnProse(first)) first++;
  while (last > first && !isBreak(last) && !hasColumnProse(last - 1)) last--;
  // A heading just under two columns of one length is under both.
  const lowest = lines.findLastIndex((line, index) => index < last && line.right > x);
  const size = lines[lowest]?.size ?? Infinity;
  const heading = lines.findIndex((line, index) => index > lowest && index <= lowest + 4 && line.size > size * 1.15);
  return { x, start: first, end: heading < 0 ? last : Math.min(heading, last) };
}

/** Whether a band starts with the header of a table, or is all a header whose long cells wrap as prose does. */
function startsTable(lines: Line[], { start, end }: Band): boolean {
  if (lines.slice(start, start + 2).some(({ bold, cells }) => bold && cells.length > 3)) return true;
  const isOverFigures = lines
    .slice(end, end + 3)
    .some((line, index) => hasValues(line) && measureDrop(lines[end + index - 1] ?? line, line) < BREAK);
  return isOverFigures && end - start <= MAX_HEADER_LINES;
}

/** Two columns of a table have entries that start level with each other. Two columns of prose each run on alone. */
function holdsColumns(left: Line[], right: Line[]): boolean {
  const [startsLeft, startsRight] = [listStarts(left), listStarts(right)];
  const level = startsLeft.filter((line) => startsRight.some(({ baseline }) => Math.abs(baseline - line.baseline) < 1));
  if (level.length >= 3 && level.length >= Math.max(startsLeft.length, startsRight.length) * 0.8) return false;
  const [runsLeft, runsRight] = [left.length - startsLeft.length, right.length - startsRight.length];
  const isProseLeft = runsLeft >= Math.max(2, left.length / 4);
  const isProseRight = runsRight >= Math.max(2, right.length / 4);
  if (isProseLeft && isProseRight) return true;
  if (runsLeft >= 6 && runsRight >= 6) return true;
  // The long header of a table's last column runs on too, but has figures under it.
  const hasFigures = right.filter(({ text }) => isValue(text)).length >= 2;
  return (
    (isProseLeft && runsLeft >= 4 && holdsTable(right)) ||
    (isProseRight && runsRight >= 4 && !hasFigures && holdsTable(left))
  );
}

/** Lists the lines that do not carry on a sentence of prose from the line above. */
function listStarts(lines: Line[]): Line[] {
  return lines.filter((line, index) => {
    const above = lines[index - 1]?.cells.filter(({ text }, at) => at > 0 || text.length > MAX_MARKER) ?? [];
    const [first] = above;
    if (!first || !above.every((cell) => isProse(cell) && hasLikeWidth(cell, first))) return true;
    return !/^[\p{Ll}\p{Lo}]/u.test(line.text) && !/(?: \p{Ll}+|,)$/u.test(first.text);
  });
}

function hasLikeWidth(a: Cell, b: Cell): boolean {
  return Math.abs(Math.log((a.right - a.left) / (b.right - b.left))) < 0.4;
}

function holdsTable(lines: Line[]): boolean {
  const labelled = lines.filter(
    ({ cells: [label, ...rest] }) => /\p{L}{3}/u.test(label?.text ?? '') && rest.some(({ text }) => isValue(text)),
  );
  return labelled.length >= Math.max(3, lines.length / 3);
}

function isProse({ text }: Cell): boolean {
  return text.length >= MIN_PROSE_LENGTH || /\p{Lo}{10}/u.test(text);
}
