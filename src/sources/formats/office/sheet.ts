import { checkPartCount } from '../../document.ts';

/** What every kind of spreadsheet is read into. It holds only what is visible. */
export interface Sheet {
  name: string;
  /** The rows that show something, from the top. */
  rows: SheetRow[];
  textBoxes: string[];
  /** The numbers of the rows, and the indexes of the columns, that are hidden and hold something. */
  hiddenRows: Set<number>;
  hiddenColumns: Set<number>;
  /** The addresses of formulas that have no stored result. */
  uncalculated: string[];
}

export interface SheetRow {
  /** Counted from 1, as the spreadsheet shows it. */
  number: number;
  /** The cells that show something, from the left. */
  cells: SheetCell[];
}

export interface SheetCell {
  /** Counted from 0. */
  column: number;
  /** The value as it is displayed. */
  text: string;
  /** The size of a merged cell. */
  span?: { columns: number; rows: number };
}

export const MAX_COLUMNS = 16_384;

export function createSheet(name: string): Sheet {
  return { name, rows: [], textBoxes: [], hiddenRows: new Set(), hiddenColumns: new Set(), uncalculated: [] };
}

/** Adds rows to the sheets of one workbook, under the limit on its values. */
export class RowCollector {
  #count = 0;

  add(sheet: Sheet, row: SheetRow & { isHidden: boolean }, isColumnHidden: boolean[]): void {
    this.#count += row.cells.length;
    checkPartCount(this.#count, 'values');
    if (row.isHidden && row.cells.length > 0) sheet.hiddenRows.add(row.number);
    if (row.isHidden) return;
    for (const { column } of row.cells) if (isColumnHidden[column]) sheet.hiddenColumns.add(column);
    const cells = row.cells.filter(({ column }) => !isColumnHidden[column]);
    if (cells.length > 0) sheet.rows.push({ number: row.number, cells });
  }
}

/** Gives A for 0 and AA for 26. */
export function formatColumn(column: number): string {
  return (column >= 26 ? formatColumn(Math.floor(column / 26) - 1) : '') + String.fromCharCode(65 + (column % 26));
}

export function parseAddress(address = ''): { column: number; row: number } | undefined {
  const [, letters, row] = /^([A-Z]{1,3})(\d{1,7})$/.exec(address) ?? [];
  if (!letters) return undefined;
  return {
    column: [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1,
    row: Number(row),
  };
}
