import { isSectionRow, statesScale } from '../tables/cells.ts';
import { countHeaderRows, MAX_REPEATED } from '../tables/table.ts';
import { type Extent, findCentre, measureOverlap, type Rect, type Span } from './geometry.ts';
import { findGrids, type Grid } from './grids.ts';
import type { JoinLines } from './hyphens.ts';
import { buildLines, isValue, type Line } from './lines.ts';
import { isRow } from './paragraphs.ts';
import type { PrintedTable } from './table.ts';
import type { PrintedRow } from './table-rows.ts';

/** A table that has a border around each cell. Its rules say more surely than its gaps where a cell ends. */
export interface RuledTable extends PrintedTable {
  grid: Grid;
}

interface RuledOptions {
  rules: Rect[];
  joinLines: JoinLines;
  /** The table with which the page before ended. */
  previous?: RuledTable;
}

/** A cell with more lines than this is a frame around a column of the page. */
const MAX_CELL_LINES = 25;
/** The grid of a chart has text in a smaller share of its cells than this. */
const MIN_FILLED = 0.3;

/** Reads the ruled tables of a page, and returns them with the lines that are left. */
export function takeRuledTables(
  lines: Line[],
  { rules, joinLines, previous }: RuledOptions,
): { tables: RuledTable[]; lines: Line[] } {
  const tables: RuledTable[] = [];
  let spans = lines.flatMap(({ cells }) => cells.flatMap((cell) => cell.spans));
  for (const grid of findGrids(rules)) {
    const contents = fillCells(grid, spans);
    if (!contents || !standsAlone(grid, lines)) continue;
    const startsPage = (lines[0]?.baseline ?? 0) > grid.top;
    const continued = startsPage && previous && hasSameColumns(grid, previous.grid) ? previous : undefined;
    const rows = listRows(grid, contents, joinLines);
    const height = countHeader(rows, continued);
    const head = rows.slice(0, height).map(({ cells }) => cells);
    const caption = head.filter(isSectionRow).map(([text = '']) => text);
    tables.push({ grid, caption, header: head.filter((row) => !isSectionRow(row)), rows: rows.slice(height) });
    spans = spans.filter((span) => !findCell(grid, span));
  }
  return { tables, lines: tables.length > 0 ? buildLines(spans) : lines };
}

function findCell({ xs, ys, cells }: Grid, span: Span): Rect | undefined {
  const [x, y] = [findCentre(span), span.baseline - span.size / 3];
  return cells[ys.findLastIndex((edge) => edge < y)]?.[xs.findLastIndex((edge) => edge < x)];
}

/** Whether a grid holds its whole table. Some tables have rules only around their header, their figures or a total. */
function standsAlone(grid: Grid, lines: Line[]): boolean {
  const first = lines.findIndex(({ baseline }) => baseline > grid.top);
  const last = lines.findLastIndex(({ baseline, size }) => baseline - size / 3 < grid.bottom);
  const isOutside = (cell: Extent): boolean => measureOverlap(cell, grid) < 0;
  const hasLabels = lines
    .slice(first, last + 1)
    .some(({ cells }) => cells.some((cell) => isOutside(cell) && (cell.right < grid.left || isValue(cell.text))));
  const isNearRow = (line: Line | undefined, edge: number): boolean =>
    line !== undefined && isRow(line) && Math.abs(line.baseline - line.size / 3 - edge) < line.size * 1.2;
  // One row alone is a table only where a page breaks.
  const isWhole = grid.ys.length > 2 || first === 0 || last === lines.length - 1;
  return isWhole && !hasLabels && !isNearRow(lines[first - 1], grid.top) && !isNearRow(lines[last + 1], grid.bottom);
}

/** Returns the lines in each cell, or undefined if the rules do not part all the rows and columns of the text. */
function fillCells(grid: Grid, spans: Span[]): Map<Rect, Line[]> | undefined {
  const filled = new Map<Rect, Span[]>();
  for (const span of spans) {
    const cell = findCell(grid, span);
    if (!cell) continue;
    if (span.left < cell.left - span.size || span.right > cell.right + span.size) return undefined;
    if (!filled.get(cell)?.push(span)) filled.set(cell, [span]);
  }
  const contents = new Map([...filled].map(([cell, own]) => [cell, buildLines(own)]));
  const isOneCell = (lines: Line[]): boolean =>
    lines.length <= MAX_CELL_LINES &&
    lines.filter(({ text }) => isValue(text)).length < 2 &&
    !lines.some(({ cells }) => cells.slice(1).some(({ text }) => isValue(text)));
  const hasColumns = new Set([...contents.keys()].map(({ left }) => left)).size > 1;
  const isFilled = contents.size >= new Set(grid.cells.flat()).size * MIN_FILLED;
  return hasColumns && isFilled && [...contents.values()].every(isOneCell) ? contents : undefined;
}

/** A merged cell stands in each of its places. A figure, a long text or a label across columns stands only in the first. */
function listRows({ cells: rows, ys }: Grid, contents: Map<Rect, Line[]>, joinLines: JoinLines): PrintedRow[] {
  const written = new Set<Rect>();
  return rows.flatMap((row, index) => {
    const starting = [...new Set(row)].filter(({ top }) => top === ys[index]);
    const single = starting
      .filter(({ bottom }) => bottom === ys[index + 1])
      .flatMap((cell) => contents.get(cell) ?? []);
    const lines = single.length > 0 ? single : starting.flatMap((cell) => contents.get(cell) ?? []);
    const cells = row.map((cell, column) => {
      const [first = '', ...rest] = contents.get(cell)?.map((line) => line.text) ?? [];
      const text = rest.reduce((above, below) => joinLines(above, below), first);
      const isOnce =
        text.length > MAX_REPEATED || (column > 0 && cell === row[0]) || (cell === row[column - 1] && isValue(text));
      if (written.has(cell) && isOnce) return '';
      written.add(cell);
      return text;
    });
    return lines.length > 0 ? { cells, lines } : [];
  });
}

function hasSameColumns({ xs }: Grid, other: Grid): boolean {
  const measure = (edges: number[], index: number): number => (edges[index] ?? 0) - (edges[0] ?? 0);
  return (
    xs.length === other.xs.length && xs.every((_, index) => Math.abs(measure(xs, index) - measure(other.xs, index)) < 3)
  );
}

/** Bold rows at the top are the header. Without them, a continued table or a list of terms starts with its data. */
function countHeader(rows: PrintedRow[], continued?: RuledTable): number {
  const texts = rows.map(({ cells }) => cells);
  const firstPlain = rows.findIndex(({ lines }) => !lines.every(({ bold }) => bold));
  const bold = texts.slice(0, Math.max(firstPlain, 0));
  const firstData = bold.findIndex((row) => row.slice(1).some((text) => isValue(text) && /[,.\p{Sc}]/u.test(text)));
  const marked =
    bold
      .slice(0, firstData < 0 ? undefined : firstData)
      .findLastIndex((row) => !isSectionRow(row) || statesScale(row[0] ?? '')) + 1;
  if (texts.slice(0, marked).some((row) => !isSectionRow(row))) return marked;
  const repeats = continued?.header.some((row) => `${row}` === `${texts[0]}`);
  const isListOfTerms =
    texts[0]?.length === 2 && !texts.slice(1).every(([, text = '']) => text === '' || isValue(text));
  return (continued && !repeats) || isListOfTerms ? 0 : countHeaderRows(texts, 0);
}
