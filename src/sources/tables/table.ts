import { type Block, type RowOrigin, type Table, unreadableError } from '../document.ts';
import { escapeCell, isFigure, isSectionRow, namesYear, statesScale } from './cells.ts';

/** A cell and its horizontal extent, in grid columns for HTML and in points for a PDF. */
export interface Cell {
  text: string;
  start: number;
  /** The end is exclusive. */
  end: number;
}

const MAX_CELLS = 5_000_000;
const MAX_HEADER_ROWS = 6;
/** A cell that spans rows or columns is repeated in each of them, unless it is longer than this. */
export const MAX_REPEATED = 200;

const OPENER = /^(?:\(?(?:[A-Z]{0,2}\p{Sc})|(?:\p{Sc} ?)?\()$/u;
const CLOSER = /^(?:\) ?%?|% ?\)?)$/;

export function checkTableSize(cells: number): void {
  if (cells > MAX_CELLS) {
    throw unreadableError(`it has a table of more than ${MAX_CELLS.toLocaleString('en')} cells. Split the table.`);
  }
}

interface BuildOptions {
  caption?: string[];
  /** The number of leading rows that the document itself marks as a header. */
  marked?: number;
  /** Where each row is, in the same order. */
  origins?: RowOrigin[];
}

/** Builds tables from positioned cells, so that each figure has the same column index as its header. */
export function buildTables(laidOut: Cell[][], options: BuildOptions = {}): Block[] {
  const joined = laidOut.map(joinSigns);
  const cells = joined.filter((row) => row.length > 0);
  const origins = options.origins?.filter((_origin, index) => joined[index]?.length);
  const rows = mergeColumns(alignToColumns(cells));
  const caption = [...(options.caption ?? [])];
  const [first = []] = rows;
  if (rows.length < 2 || first.length < 2) {
    const lines = rows.map((row, index) => ({ text: formatRowAsText(row), box: origins?.[index]?.box }));
    return [...caption.map((text) => ({ text })), ...lines].map((line) => ({ kind: 'paragraph', ...line }));
  }

  const height = Math.max(Math.min(options.marked ?? 0, MAX_HEADER_ROWS, rows.length - 1), countHeaderRows(rows, 0));
  const header: string[][] = [];
  for (const row of rows.slice(0, height)) {
    const [only = '', ...others] = new Set(row.filter(Boolean));
    const coversAll = row.slice(1).every(Boolean) && statesScale(only) && !namesYear(only);
    if (isSectionRow(row) || (others.length === 0 && coversAll)) caption.push(only);
    else header.push(row);
  }
  return splitAtHeaders({ kind: 'table', caption, header, rows: rows.slice(height), origins: origins?.slice(height) });
}

/** A list is often laid out as a table of bullets and their text. */
function formatRowAsText(row: string[]): string {
  return row.join((row[0]?.length ?? 0) <= 3 ? ' ' : ' | ');
}

/** Drops empty cells, and joins `$`, `(`, `)` and `%` to their number. */
export function joinSigns(row: Cell[]): Cell[] {
  const joined: Cell[] = [];
  for (const cell of row) {
    if (cell.text === '') continue;
    const last = joined.at(-1);
    const opens = last && OPENER.test(last.text) && /^(?:[-−–—(.\d])/.test(cell.text);
    const closes = last && CLOSER.test(cell.text) && /^[\d)—–-]$/.test(last.text.slice(-1));
    if (last && (opens || closes)) {
      last.text += cell.text;
      last.end = cell.end;
    } else joined.push({ ...cell });
  }
  for (const cell of joined) {
    if (isFigure(cell.text)) cell.text = cell.text.replace(/(?<=[\p{Sc}(]) | (?=[)%])/gu, '');
    cell.text = escapeCell(cell.text);
  }
  return joined;
}

/** Finds columns as the fewest vertical lines that pass through every cell, so empty spacer columns disappear. */
function alignToColumns(rows: Cell[][]): string[][] {
  const lines: number[] = [];
  for (const cell of rows.flat().sort((a, b) => a.end - b.end)) {
    if ((lines.at(-1) ?? -Infinity) <= cell.start) lines.push(cell.end);
  }
  checkTableSize(lines.length * rows.length);
  return rows.map((row) => {
    let index = 0;
    let written: Cell | undefined;
    let label: Cell | undefined;
    return lines.map((line, column) => {
      while ((row[index]?.end ?? Infinity) < line) index++;
      const cell = row[index];
      if (!cell || cell.start >= line) return '';
      if (column === 0) label = cell;
      const once =
        cell.text.length > MAX_REPEATED ||
        (cell === label && !namesYear(cell.text)) ||
        (row.length === 1 && cell === label);
      if (cell === written && once) return '';
      written = cell;
      return cell.text;
    });
  });
}

/** Merges adjacent columns that never differ within a row, since they are one column that was laid out unevenly. */
function mergeColumns(rows: string[][]): string[][] {
  const merged = rows.map((row) => row.slice(0, 1));
  for (let column = 1; column < (rows[0]?.length ?? 0); column++) {
    const differs = merged.some((row, index) => {
      const [left, right] = [row.at(-1), rows[index]?.[column]];
      return left && right && (left !== right || isFigure(left));
    });
    for (const [index, row] of merged.entries()) {
      const text = rows[index]?.[column] ?? '';
      row.push(differs ? text : row.pop() || text);
    }
  }
  return merged;
}

/** Counts the header rows that start at `from`. */
export function countHeaderRows(rows: string[][], from: number): number {
  let height = 0;
  let named = false;
  for (const [index, row] of rows.slice(from, Math.min(from + MAX_HEADER_ROWS, rows.length - 1)).entries()) {
    const [label = '', ...rest] = row;
    if (rest.some(isFigure)) break;
    if (isSectionRow(row)) {
      if (statesScale(label)) height = index + 1;
      continue;
    }
    const continues = label === '' || statesScale(label) || label === rows[from + index - 1]?.[0];
    const overFigures = rows[from + index + 1]?.some(isFigure) && rest.some(namesYear);
    if (named && !continues && !overFigures) break;
    named = true;
    height = index + 1;
  }
  return height;
}

/**
 * Splits a table at each new header. Filings stack one period's figures under another's, and repeating the top header
 * over both would give the lower figures the wrong dates.
 */
function splitAtHeaders(table: Table): Table[] {
  let current: Table = { ...table, rows: [], origins: table.origins && [] };
  const tables = [current];
  for (let index = 0; index < table.rows.length; index++) {
    const row = table.rows[index] ?? [];
    const values = row.slice(1).filter(Boolean);
    const restarts = row[0] === '' && values.length > 0 && values.every(namesYear);
    const height = restarts ? countHeaderRows(table.rows, index) : 0;
    if (height === 0 || current.rows.length === 0) {
      current.rows.push(row);
      current.origins?.push(table.origins?.[index] ?? {});
      continue;
    }
    const fresh = table.rows.slice(index, index + height);
    const kept = table.header.filter((old) => !old.some(namesYear) && !fresh.some((now) => `${now}` === `${old}`));
    current = { ...table, header: [...kept, ...fresh], rows: [], origins: table.origins && [] };
    tables.push(current);
    index += height - 1;
  }
  return tables;
}
