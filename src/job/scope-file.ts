import { basename } from 'node:path';
import { detectFormat } from '../sources/detect.ts';
import { unreadableError } from '../sources/document.ts';
import { type CsvRow, parseCsvRows } from '../sources/formats/csv-rows.ts';
import { decodeText, readBytes } from './files.ts';

/** The rows of a CSV file, or of one sheet. */
export interface ScopeTable {
  sheet?: string;
  rows: CsvRow[];
  warnings: string[];
}

/** Reads the file that a scope comes from. `name` is what messages call it. */
export async function readScopeTables(file: string, name: string): Promise<ScopeTable[]> {
  const bytes = await readBytes(file, name);
  const format = await detectFormat(bytes, { fileName: basename(file) });
  if (format === 'xlsx' || format === 'ods') return readSheets(bytes, format);
  if (format === 'docx' || format === 'pptx') throw unreadableError('it is not a spreadsheet. Save it as CSV or XLSX.');
  const rows = parseCsvRows(decodeText(bytes, name));
  return [
    {
      rows: rows.map(({ line, cells }) => ({ line, cells: cells.map((cell) => cell.replace(/\s+/g, ' ')) })),
      warnings: [],
    },
  ];
}

async function readSheets(bytes: Buffer, format: 'xlsx' | 'ods'): Promise<ScopeTable[]> {
  const { listWarnings, readWorkbook } = await import('../sources/formats/office/workbook.ts');
  const { fillGrid } = await import('../sources/formats/office/sheet-grid.ts');
  return readWorkbook(bytes, format).map((sheet) => ({
    sheet: sheet.name,
    rows: fillGrid(sheet.rows).grid.map((cells, index) => ({ line: sheet.rows[index]?.number ?? 0, cells })),
    warnings: listWarnings(sheet),
  }));
}
