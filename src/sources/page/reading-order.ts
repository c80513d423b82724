import { measureExtent } from './geometry.ts';
import { buildLines, type Cell, isValue, type Line, measureDrop } from './lines.ts';

/** The lines from `start` up to `end`, which a gutter at `x` parts into two columns. */
interface Band {
  x: number;
  start: number;
  end: number;
}

const MIN_PROSE_LENGTH = 22;
const MAX_DEPTH = 12;
/** A drop of this many font sizes, across the whole page, may end a run of columns. */
const BREAK = 1.9;

/** Splits a page's lines into regions that are each read from top to bottom, in the order in which they are read. */
export function splitIntoRegions(lines: Line[], depth = 0): Line[][] {
  const band = depth < MAX_DEPTH ? findBand(lines) : undefined;
  if (!band) return lines.length > 0 ? [lines] : [];
  const cells = lines.slice(band.start, band.end).flatMap((line) => line.cells);
  const column = (isLeft: boolean): Line[] =>
    buildLines(cells.filter((cell) => cell.left < band.x === isLeft).flatMap(({ spans }) => spans));
  const parts = [lines.slice(0, band.start), column(true), column(false), lines.slice(band.end)];
  return parts.flatMap((part) => splitIntoRegions(part, depth + 1));
}

function findBand(lines: Line[]): Band | undefined {
  let best: Band | undefined;
  for (const x of listGutters(lines)) {
    for (let start = 0, end = 0; end <= lines.length; end++) {
      const line = lines[end];
      if (line && !crosses(line, x)) continue;
      const band = trimBand(lines, { x, start, end });
      const isLonger = band.end - band.start > (best ? best.end - best.start : 2);
      if (isLonger && holdsColumns(lines.slice(band.start, band.end), x)) best = band;
      start = end + 1;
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
function crosses({ cells }: Line, x: number): boolean {
  const index = cells.findIndex((cell) => cell.right > x);
  const [before, after] = [cells[index - 1], cells[index]];
  if (!after) return false;
  return (
    after.left < x ||
    (before !== undefined && !isProse(before) && after.left > x + 8 && isValue(after.text) && /\d/.test(after.text))
  );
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
  return { x, start: first, end: last };
}

/** Two columns of a table have entries that start level with each other. Two columns of prose each run on alone. */
function holdsColumns(lines: Line[], x: number): boolean {
  const left = lines.map(({ cells }) => cells.filter((cell) => cell.left < x)).filter((cells) => cells.length > 0);
  const right = lines.map(({ cells }) => cells.filter((cell) => cell.left >= x)).filter((cells) => cells.length > 0);
  const [runsLeft, runsRight] = [countRunOns(left), countRunOns(right)];
  const isProseLeft = runsLeft >= Math.max(2, left.length / 4);
  const isProseRight = runsRight >= Math.max(2, right.length / 4);
  if (isProseLeft && isProseRight) return true;
  if (runsLeft >= 6 && runsRight >= 6) return true;
  return (isProseLeft && runsLeft >= 4 && holdsTable(right)) || (isProseRight && runsRight >= 4 && holdsTable(left));
}

/** Counts the lines of prose that carry on the sentence of the line above. */
function countRunOns(rows: Cell[][]): number {
  return rows.filter((cells, index) => {
    const above = rows[index - 1] ?? [];
    const [first, last] = [cells[0], above.at(-1)];
    if (!first || !last || above.length > 2 || !isProse(last) || above.slice(0, -1).some(({ text }) => text.length > 6))
      return false;
    return /^[\p{Ll}\p{Lo}]/u.test(first.text) || /(?: \p{Ll}+|,)$/u.test(last.text);
  }).length;
}

function holdsTable(rows: Cell[][]): boolean {
  const labelled = rows.filter(
    ([label, ...rest]) => /\p{L}{3}/u.test(label?.text ?? '') && rest.some(({ text }) => isValue(text)),
  );
  return labelled.length >= Math.max(3, rows.length / 3);
}

function isProse({ text }: Cell): boolean {
  return text.length >= MIN_PROSE_LENGTH || /\p{Lo}{10}/u.test(text);
}
