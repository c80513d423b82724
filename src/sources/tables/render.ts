import { MAX_LENGTH, type PassageLine, splitLongText } from '../chunking.ts';
import { clip, type Table } from '../document.ts';
import { isSectionRow } from './cells.ts';

const MAX_HEAD = 1000;
const MAX_LABEL = 200;

const formatRow = (row: string[]): string => row.join(' | ');

/** Renders a table's rows as lines, each with the caption and header that it needs to be read alone. */
export function renderTable(table: Table): PassageLine[][] {
  return splitIntoColumnBands(table).map((columns) => {
    const pick = (row: string[]): string[] => columns.map((column) => row[column] ?? '');
    const header = table.header.map((row) => pick(row).map((cell) => clip(cell, MAX_LABEL)));
    const isClipped = table.header.some((row) => pick(row).some((cell) => cell.length > MAX_LABEL));
    const rows = isClipped ? [...table.header, ...table.rows] : table.rows;
    return renderRows(rows.map(pick), [...table.caption, ...header.map(formatRow)], header.flat());
  });
}

function renderRows(rows: string[][], head: string[], columnNames: string[]): PassageLine[] {
  const names = [...new Set(columnNames)].filter((name) => /\p{L}{3}/u.test(name)).map((name) => `column > ${name}`);
  let section: string[] | undefined;
  let followsSection = false;
  /** The previous row, if it is a balance. The rows between two balances form one period, and need both to be dated. */
  let balance: string[] | undefined;
  return rows.flatMap((row) => {
    const label = row[0] ?? '';
    const opensSection = isSectionRow(row) && label.length <= MAX_LABEL;
    if (opensSection) section = undefined;
    const context = [...head, ...[section, balance].flatMap((line) => (line ? formatRow(line) : []))];
    const isNamed = !opensSection && label.length <= MAX_LABEL && /\p{L}/u.test(label);
    const labels = isNamed ? [section ? `${section[0]} > ${label}` : label, ...names] : names;
    const cost = opensSection || balance ? 0 : followsSection ? 3 : 1;
    followsSection = opensSection;
    balance = isNamed && /^balances?\b/i.test(label) && formatRow(row).length <= 2 * MAX_LABEL ? row : undefined;
    if (opensSection) section = row;
    else if (/^total\b/i.test(label)) section = undefined;
    return wrapRow(row).map((cells) => ({ text: formatRow(cells), labels, context, cost }));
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
