import type { Rect } from './geometry.ts';

/** Rules that cross to form cells. */
export interface Grid extends Rect {
  /** The edges of the columns, from the left. */
  xs: number[];
  /** The edges of the rows, from the top. */
  ys: number[];
  /** The cell in each row and column. A merged cell is the same object in all its places. */
  cells: Rect[][];
}

/** A level or upright line, which lies `at` one coordinate and runs along the other. */
interface Stroke {
  at: number;
  from: number;
  to: number;
}

/** Rules that are this many points apart, or fewer, touch. A double border is one line. */
const TOLERANCE = 3;
const MIN_LENGTH = 6;
/** A page with more lines than this in one direction is a drawing. */
const MAX_STROKES = 400;

/** Finds the grids of two columns or more among the rules of a page, from the top. */
export function findGrids(rules: Rect[]): Grid[] {
  const isLevel = ({ left, top, right, bottom }: Rect): boolean => right - left >= bottom - top;
  const upright = joinStrokes(
    rules
      .filter((rule) => !isLevel(rule))
      .map((rule) => ({ at: (rule.left + rule.right) / 2, from: rule.top, to: rule.bottom })),
  );
  if (upright.length === 0 || upright.length > MAX_STROKES) return [];
  const level = joinStrokes(
    rules.filter(isLevel).map((rule) => ({ at: (rule.top + rule.bottom) / 2, from: rule.left, to: rule.right })),
  );
  if (level.length > MAX_STROKES) return [];

  const [freeLevel, freeUpright] = [new Set(level), new Set(upright)];
  const take = (free: Set<Stroke>, crossing: Stroke[]): Stroke[] =>
    [...free].filter(
      (one) => crossing.some((other) => reaches(one, other.at) && reaches(other, one.at)) && free.delete(one),
    );
  const grids: Grid[] = [];
  for (const seed of freeLevel) {
    freeLevel.delete(seed);
    const rows: Stroke[] = [];
    const columns: Stroke[] = [];
    for (let added = [seed]; added.length > 0; ) {
      const crossing = take(freeUpright, added);
      rows.push(...added);
      columns.push(...crossing);
      added = take(freeLevel, crossing);
    }
    const grid = columns.length > 0 && buildGrid(rows, columns);
    if (grid && grid.xs.length > 2 && grid.ys.length > 1) grids.push(grid);
  }
  return grids;
}

function reaches({ from, to }: Stroke, at: number): boolean {
  return at > from - TOLERANCE && at < to + TOLERANCE;
}

/** Many programs draw a border cell by cell. */
function joinStrokes(pieces: Stroke[]): Stroke[] {
  let at = -Infinity;
  for (const piece of pieces.sort((a, b) => a.at - b.at)) {
    if (piece.at > at + TOLERANCE) at = piece.at;
    piece.at = at;
  }
  const joined: Stroke[] = [];
  for (const piece of pieces.sort((a, b) => a.at - b.at || a.from - b.from)) {
    const last = joined.at(-1);
    if (last?.at === piece.at && reaches(last, piece.from)) last.to = Math.max(last.to, piece.to);
    else joined.push(piece);
  }
  return joined.filter(({ from, to }) => to - from >= MIN_LENGTH);
}

function buildGrid(level: Stroke[], upright: Stroke[]): Grid {
  const [xs, ys] = [listEdges(upright, level), listEdges(level, upright)];
  const isRuled = (strokes: Stroke[], at: number, middle: number): boolean =>
    strokes.some((stroke) => stroke.at === at && stroke.from < middle && stroke.to > middle);
  const cells: Rect[][] = [];
  for (const [row, bottom] of ys.slice(1).entries()) {
    const own: Rect[] = [];
    for (const [column, right] of xs.slice(1).entries()) {
      const [left = 0, top = 0] = [xs[column], ys[row]];
      const beside = isRuled(upright, left, (top + bottom) / 2) ? undefined : own.at(-1);
      const above = isRuled(level, top, (left + right) / 2) ? undefined : cells.at(-1)?.[column];
      const merged = beside ?? above;
      own.push(
        merged ? Object.assign(merged, { right: Math.max(merged.right, right), bottom }) : { left, top, right, bottom },
      );
    }
    cells.push(own);
  }
  return { xs, ys, cells, left: xs[0] ?? 0, top: ys[0] ?? 0, right: xs.at(-1) ?? 0, bottom: ys.at(-1) ?? 0 };
}

/** A table may have no outer border, and then it ends where the lines that run across it end. */
function listEdges(strokes: Stroke[], across: Stroke[]): number[] {
  const edges = [...new Set(strokes.map(({ at }) => at))].sort((a, b) => a - b);
  const [from, to] = [Math.min(...across.map((one) => one.from)), Math.max(...across.map((one) => one.to))];
  if (from < (edges[0] ?? 0) - MIN_LENGTH) edges.unshift(from);
  if (to > (edges.at(-1) ?? 0) + MIN_LENGTH) edges.push(to);
  return edges;
}
