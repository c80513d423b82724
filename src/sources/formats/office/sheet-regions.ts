// A sheet does not say where its tables begin and end. These functions find that from its empty rows and columns.
import { isFigure } from '../../tables/cells.ts';
import type { SheetRow } from './sheet.ts';

/** A table, with the lines of text above it. The lines at the end of a sheet have no `rows`. */
export interface Region {
  lines: SheetRow[];
  rows: SheetRow[];
}

const NO_VALUE = /^(?:n\/?[am]\.?|nil|tb[cd]|[^\p{L}\p{N}]+|#.*)$/iu;
const SAMPLE_ROWS = 50;
const MAX_SIDE_BY_SIDE = 20;

/** Splits a sheet from the top down. Empty rows alone do not end a table, since statements are spaced with them. */
export function splitIntoRegions(rows: SheetRow[], hiddenRows: Set<number>): Region[] {
  const regions: Region[] = [];
  let table: SheetRow[] = [];
  let columns = new Map<number, boolean>();
  /** The rows with one cell since the last fuller row. They are labels in a table, or the titles of the next. */
  let lines: SheetRow[] = [];
  let isAfterGap = false;
  for (const [index, row] of rows.entries()) {
    const above = rows[index - 1];
    isAfterGap ||= above !== undefined && hasGap(above, row, hiddenRows);
    if (row.cells.length === 1 && (isAfterGap || table.length === 0)) {
      lines.push(row);
      continue;
    }
    if (table.length === 0 || (isAfterGap && startsTable(row, { columns, table, isTitled: lines.length > 0 }))) {
      table = [];
      columns = new Map();
      regions.push({ lines, rows: table });
    } else for (const line of lines) table.push(line);
    table.push(row);
    for (const { column, text } of row.cells) columns.set(column, columns.get(column) || isFigure(text));
    lines = [];
    isAfterGap = false;
  }
  return [...regions, { lines, rows: [] }].flatMap(splitSideBySide).map(findHeaderStart);
}

function hasGap(above: SheetRow, row: SheetRow, hiddenRows: Set<number>): boolean {
  let next = above.number + 1;
  while (hiddenRows.has(next)) next++;
  return next < row.number;
}

/** Whether a row after a gap is a new header. `columns` tells which of the current table's columns hold figures. */
function startsTable(
  { cells }: SheetRow,
  { columns, table, isTitled }: { columns: Map<number, boolean>; table: SheetRow[]; isTitled: boolean },
): boolean {
  const isWider = cells.some(({ column }) => !columns.has(column));
  if (cells.some(({ text }) => isFigure(text))) return isWider && cells.length > 2 * columns.size;
  const names = cells.slice(1).filter(({ text }) => !NO_VALUE.test(text));
  const isOverFigures = names.some(({ column }) => columns.get(column));
  const hasFigures = [...columns.values()].includes(true);
  return names.length > 0 && (isWider || isOverFigures || (isTitled && !hasFigures && table.length > 1));
}

/** Splits at each empty column that has labels with figures on both sides. Any other empty column is only spacing. */
function splitSideBySide(region: Region): Region[] {
  const figureLead = new Map<number, number>();
  for (const { cells } of region.rows) {
    for (const { column, text } of cells) {
      figureLead.set(column, (figureLead.get(column) ?? 0) + (isFigure(text) ? 1 : /\p{L}{2}/u.test(text) ? -1 : 0));
    }
  }
  const columns = [...figureLead.keys()].sort((a, b) => a - b);
  const holdsFigures = (column: number): boolean => (figureLead.get(column) ?? -1) >= 0;
  const starts = [0];
  let hasFigures = false;
  for (const column of columns) {
    const startsWithLabels = !figureLead.has(column - 1) && (figureLead.get(column) ?? 0) < -1;
    if (hasFigures && startsWithLabels && holdsFigures(column + 1)) starts.push(column);
    hasFigures = starts.at(-1) !== column && (hasFigures || holdsFigures(column));
  }
  if (starts.length === 1 || starts.length > MAX_SIDE_BY_SIDE) return [region];
  return starts.map((start, index) => {
    const end = starts[index + 1] ?? Infinity;
    const crop = (rows: SheetRow[]): SheetRow[] =>
      rows
        .map(({ number, cells }) => ({ number, cells: cells.filter(({ column }) => column >= start && column < end) }))
        .filter(({ cells }) => cells.length > 0);
    return { lines: crop(region.lines), rows: crop(region.rows) };
  });
}

/** Moves rows such as "Prepared by | Finance" out of the table, and a name that stands over some columns into it. */
function findHeaderStart({ lines, rows }: Region): Region {
  const sample = rows.slice(0, SAMPLE_ROWS);
  if (sample.length === 0) return { lines, rows };
  const left = Math.min(...sample.map(({ cells }) => cells[0]?.column ?? 0));
  const fullest = Math.max(...sample.map(({ cells }) => cells.length));
  const isIndented = ({ cells }: SheetRow): boolean => (cells[0]?.column ?? 0) > left;
  const isInTable = (row: SheetRow): boolean =>
    isIndented(row) ||
    row.cells.length >= Math.max(2, fullest / 2 + 0.5) ||
    (row.cells.length > 1 && row.cells.some(({ span, column }, index) => span || column > left + index));
  const header = Math.max(sample.findIndex(isInTable), 0);
  // Sparse rows are titles only if a header follows them, and not a row of figures.
  const isHeader = !sample[header]?.cells.some(({ text }) => isFigure(text));
  let start = lines.length + (isHeader ? header : 0);
  const all = [...lines, ...rows];
  const above = all[start - 1];
  if (above && isIndented(above) && above.number + 1 === all[start]?.number) start--;
  return { lines: all.slice(0, start), rows: all.slice(start) };
}
