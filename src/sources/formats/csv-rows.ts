import Papa from 'papaparse';
import { BrieftreeError } from '../../boundary/errors.ts';

export interface CsvRow {
  /** The line of the file on which the row starts, counted from 1. */
  line: number;
  cells: string[];
}

const SEPARATORS = ['\t', ';', ',', '|'];
const SAMPLE_ROWS = 50;

/**
 * Parses the non-empty rows and trims their cells. Title rows are kept, and `findHeaderIndex` finds the header below
 * them. A broken quote throws `bad-source` with the line number.
 */
export function parseCsvRows(text: string, checkCells?: (soFar: number) => void): CsvRow[] {
  const whole = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const declared = /^"?sep=(.)"?[,;\t]*(?=\n)/i.exec(whole);
  const body = whole.slice(declared?.[0].length ?? 0);
  const rows: CsvRow[] = [];
  let line = 1;
  let count = 0;
  Papa.parse<string[]>(body, {
    delimiter: declared?.[1] ?? detectSeparator(body),
    newline: '\n',
    step: ({ data, errors }) => {
      if (errors.length > 0) {
        throw new BrieftreeError(
          'bad-source',
          `line ${line} has a broken quote. Close the quoted cell, and write a quote inside it as "".`,
        );
      }
      count += data.length;
      checkCells?.(count);
      const cells = data.map((cell) => cell.trim());
      if (cells.some(Boolean)) rows.push({ line, cells });
      line += data.join('').split('\n').length;
    },
  });
  return rows;
}

/** The header is the first row that fills at least half as many cells as the fullest row. Rows above it are titles. */
export function findHeaderIndex(rows: CsvRow[]): number {
  const filled = rows.slice(0, SAMPLE_ROWS).map((row) => row.cells.filter(Boolean).length);
  const fullest = Math.max(...filled);
  return filled.findIndex((count) => count >= Math.min(2, fullest) && count >= fullest / 2);
}

/**
 * Picks the separator that gives the most rows the same width. Title rows and decimal commas mislead Papa's own guess.
 */
function detectSeparator(text: string): string {
  let best = { separator: ',', rows: 0 };
  for (const separator of SEPARATORS) {
    const { data } = Papa.parse<string[]>(text.slice(0, 100_000), { delimiter: separator, skipEmptyLines: 'greedy' });
    const widths = data.slice(0, SAMPLE_ROWS).map((cells) => cells.length);
    const agreeing = widths.map((width) => (width > 1 ? widths.filter((other) => other === width).length : 0));
    const rows = Math.max(0, ...agreeing);
    const splitsMost = widths.filter((width) => width > 1).length * 3 > widths.length;
    if (splitsMost && rows > best.rows) best = { separator, rows };
  }
  return best.separator;
}
