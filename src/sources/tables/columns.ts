import { isFigure, namesYear } from './cells.ts';
import { type Cell, joinSigns } from './table.ts';

type Extent = Pick<Cell, 'start' | 'end'>;

/**
 * Puts cells that have only a position into columns. A centred year may not touch the right-aligned figures below it,
 * so the fullest rows of figures say where the columns are, and every other cell goes to the nearest.
 */
export function assignColumns(laidOut: Cell[][]): Cell[][] {
  const rows = laidOut.map((row) => joinSigns(detachCurrencySigns(row)));
  const data = rows.filter(hasFigures);
  const width = data.reduce((most, row) => Math.max(most, row.length), 0);
  const columns: Extent[] = [];
  for (const row of data.filter(({ length }) => length === width)) {
    for (const [index, { start, end }] of row.entries()) {
      const column = columns[index] ?? { start, end };
      columns[index] = { start: Math.min(column.start, start), end: Math.max(column.end, end) };
    }
  }
  const placed = rows.map((row) => placeRow(row, columns));
  return spreadHeaders(placed.every((row) => row !== undefined) ? spreadDates(placed, width) : rows);
}

function findMidpoint({ start, end }: Extent): number {
  return (start + end) / 2;
}

export function hasFigures(row: Cell[]): boolean {
  return row.slice(1).some((cell) => isFigure(cell.text));
}

/**
 * Detaches a currency sign from the cell before it. The sign is printed at the left of its column, so it can be nearer
 * to the previous figure than to its own.
 */
function detachCurrencySigns(row: Cell[]): Cell[] {
  return row.flatMap((cell, index) => {
    const next = row[index + 1];
    const isStray = / \p{Sc}$/u.test(cell.text) && next && /^(?:[(\d.—–-][^\p{Sc}]*|.* \$)$/u.test(next.text);
    if (!isStray || (!cell.text.endsWith('$') && /\p{Sc}/u.test(next.text))) return cell;
    return [
      { ...cell, text: cell.text.slice(0, -2), end: cell.end - 1 },
      { text: cell.text.slice(-1), start: cell.end, end: cell.end + 1 },
    ];
  });
}

/** Converts a row's positions to column numbers. Returns undefined if the row does not fit the columns. */
function placeRow(row: Cell[], columns: Extent[]): Cell[] | undefined {
  const [labels, firstValues] = columns;
  if (!labels || !firstValues || row.length > columns.length) return undefined;
  const overlap = (a: Extent, b: Extent): number => Math.min(a.end, b.end) - Math.max(a.start, b.start);
  const [first] = row;
  const isLabelled = first !== undefined && first.start < Math.min(findMidpoint(labels), firstValues.start);
  const skipped = isLabelled || row.length === columns.length ? 0 : 1;
  const isFull = row.length + skipped === columns.length;

  let free = skipped;
  const placed = row.map((cell, index): Cell => {
    if (isFull || (index === 0 && isLabelled)) return { text: cell.text, start: free, end: ++free };
    const overlaps = columns.map((column, at) => (at < free ? -Infinity : overlap(cell, column)));
    const nearest = overlaps.indexOf(Math.max(...overlaps));
    const spans = !isFigure(cell.text) && overlaps.filter((length) => length > 0).length > 1;
    const start = spans ? overlaps.findIndex((length) => length > 0) : Math.max(nearest, free);
    free = (spans ? overlaps.findLastIndex((length) => length > 0) : start) + 1;
    return { text: cell.text, start, end: free };
  });
  return free > columns.length ? undefined : placed;
}

/** Extends a date that is centred over a group of columns to every column of that group. */
function spreadDates(rows: Cell[][], width: number): Cell[][] {
  const [dates, ...others] = rows
    .slice(0, rows.findIndex(hasFigures))
    .filter((row) => row.some(({ text }) => namesYear(text)));
  if (!dates || others.length > 0) return rows;
  const each = (width - 1) / dates.length;
  const spread = dates.map(({ text }, group) => ({ text, start: 1 + group * each, end: 1 + (group + 1) * each }));
  const isCentred = (cell: Cell, group: number): boolean =>
    cell.start > 0 && namesYear(cell.text) && Math.abs(findMidpoint(cell) - findMidpoint(spread[group] ?? cell)) <= 0.5;
  return Number.isInteger(each) && dates.every(isCentred) ? rows.map((row) => (row === dates ? spread : row)) : rows;
}

/** A header centred over several years touches only some of them. Such headers share the years equally. */
function spreadHeaders(rows: Cell[][]): Cell[][] {
  const at = rows.slice(0, 4).findIndex((row) => row.filter((cell) => namesYear(cell.text)).length > 1);
  const years = rows[at]?.filter((cell) => namesYear(cell.text)) ?? [];
  return rows.map((row, index) => {
    const each = years.length / row.length;
    const isOver = index < at && Number.isInteger(each) && row.every((cell) => cell.end > (years[0]?.start ?? 0));
    if (!isOver || row.some((cell) => isFigure(cell.text))) return row;
    return row.map((cell, group) => ({
      text: cell.text,
      start: years[group * each]?.start ?? cell.start,
      end: years[(group + 1) * each - 1]?.end ?? cell.end,
    }));
  });
}
