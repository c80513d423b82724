import { CELL_SEPARATOR, type PassageTable, type TableRow } from '../../boundary/passage.ts';
import { findCurrency } from '../../text/currencies.ts';
import { findTableScale } from '../../text/scales.ts';
import { MAX_LENGTH, type PassageLine, splitLongText } from '../chunking.ts';
import { clip, type RowOrigin, type Table } from '../document.ts';
import { isSectionRow } from './cells.ts';

type Row = Omit<TableRow, 'start'>;

/** One row of a table, as a line of a passage. */
export interface RowLine extends PassageLine {
  row: Row;
  /** The rows that end `context`: the section row and the opening balance that this row needs to be read alone. */
  contextRows: Row[];
}

/** Some of a table's columns, or all of them, with every row. */
export interface TableBand {
  head: Omit<PassageTable, 'rows'>;
  lines: RowLine[];
}

const MAX_HEAD = 1000;
const MAX_LABEL = 200;

const formatRow = (row: string[]): string => row.join(CELL_SEPARATOR);

/** Renders a table's rows as lines, each with the caption and header that it needs to be read alone. */
export function renderTable(table: Table): TableBand[] {
  const { caption, scaleInferred } = table;
  const units = readCaptionUnits(caption);
  return splitIntoColumnBands(table).map((columns) => {
    const pick = (row: string[]): string[] => columns.map((column) => row[column] ?? '');
    const header = table.header.map((row) => pick(row).map((cell) => clip(cell, MAX_LABEL)));
    // A header that had to be clipped is given whole as the first rows.
    const repeated = table.header.some((row) => pick(row).some((cell) => cell.length > MAX_LABEL)) ? table.header : [];
    const origins = [...repeated.map(() => ({})), ...(table.origins ?? [])];
    const head = { caption, header, ...units, scaleInferred, letters: table.letters && pick(table.letters) };
    return { head, lines: renderRows([...repeated, ...table.rows].map(pick), head, origins) };
  });
}

/** The scale and currency that a caption states. A later line is nearer to the table, and so it wins. */
export function readCaptionUnits(caption: string[]): Pick<PassageTable, 'scale' | 'currency'> {
  const scaleLine = caption.findLast(findTableScale) ?? '';
  return { scale: findTableScale(scaleLine), currency: findCurrency(scaleLine) ?? findCurrency(caption.join('\n')) };
}

/** The rows of one passage, with their offsets in its text. */
export function placeRows(lines: RowLine[]): TableRow[] {
  const { context = [], contextRows = [] } = lines[0] ?? {};
  let next = context.slice(0, context.length - contextRows.length).reduce((sum, line) => sum + line.length + 1, 0);
  return [...contextRows, ...lines.map(({ row }) => row)].map((row) => {
    const start = next;
    next += formatRow(row.cells).length + 1;
    return { start, ...row };
  });
}

function renderRows(rows: string[][], { caption, header }: TableBand['head'], origins: RowOrigin[]): RowLine[] {
  const headLines = [...caption, ...header.map(formatRow)];
  const names = [...new Set(header.flat())].filter((name) => /\p{L}{3}/u.test(name)).map((name) => `column > ${name}`);
  let section: Row | undefined;
  let followsSection = false;
  /** The previous row, if it is a balance. The rows between two balances form one period, and need both to be dated. */
  let balance: Row | undefined;
  return rows.flatMap((cells, index) => {
    const { box, number } = origins[index] ?? {};
    const label = cells[0] ?? '';
    const opensSection = isSectionRow(cells) && label.length <= MAX_LABEL;
    if (opensSection) section = undefined;
    const row: Row = { cells, section: section?.cells[0], number };
    const contextRows = [section, balance].filter((one) => one !== undefined);
    const context = [...headLines, ...contextRows.map((one) => formatRow(one.cells))];
    const isNamed = !opensSection && label.length <= MAX_LABEL && /\p{L}/u.test(label);
    const labels = isNamed ? [row.section ? `${row.section} > ${label}` : label, ...names] : names;
    const cost = opensSection || balance ? 0 : followsSection ? 3 : 1;
    followsSection = opensSection;
    balance = isNamed && /^balances?\b/i.test(label) && formatRow(cells).length <= 2 * MAX_LABEL ? row : undefined;
    if (opensSection) section = row;
    else if (/^total\b/i.test(label)) section = undefined;
    return wrapRow(cells).map((part) => ({
      text: formatRow(part),
      labels,
      context,
      cost,
      box,
      row: { ...row, cells: part },
      contextRows,
    }));
  });
}

/** A row that is too long continues in further rows, with each cell in its own column. */
function wrapRow(row: string[]): string[][] {
  if (formatRow(row).length <= MAX_LENGTH) return [row];
  const label = clip(row[0] ?? '', MAX_LABEL / 2);
  const blank = (): string[] => row.map((_cell, column) => (column === 0 ? label : ''));
  const rows: string[][] = [];
  let room = 0;
  for (const [column, cell] of row.entries()) {
    for (const part of splitLongText(cell, MAX_LENGTH - MAX_LABEL)) {
      let current = rows.at(-1);
      if (!current || part.length > room || part !== cell) {
        current = blank();
        rows.push(current);
        room = MAX_LENGTH - MAX_LABEL;
      }
      current[column] = part;
      room -= part.length;
    }
  }
  return rows;
}

/** Splits a table that is too wide for a passage into bands of columns. Every band starts with the first column. */
function splitIntoColumnBands({ header, rows }: Table): number[][] {
  const bands = [[0]];
  let used = 0;
  for (let column = 1; column < (rows[0]?.length ?? 0); column++) {
    const width = header.reduce((sum, row) => sum + Math.min(row[column]?.length ?? 0, MAX_LABEL) + 3, 12);
    if (used > 0 && used + width > MAX_HEAD) {
      bands.push([0]);
      used = 0;
    }
    bands.at(-1)?.push(column);
    used += width;
  }
  return bands;
}
