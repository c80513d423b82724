import { checkTableSize, MAX_REPEATED } from '../../tables/table.ts';
import type { SheetRow } from './sheet.ts';

/** Lays rows out over the columns that they use. A merged cell stands in each row and column that it covers. */
export function fillGrid(rows: SheetRow[]): { columns: number[]; grid: string[][] } {
  const used = new Set<number>();
  for (const { cells } of rows) for (const { column } of cells) used.add(column);
  const columns = [...used].sort((a, b) => a - b);
  checkTableSize(columns.length * rows.length);
  const positions = new Map(columns.map((column, index) => [column, index]));
  const merged: ({ text: string; lastRow: number } | undefined)[] = [];
  const grid = rows.map(({ number, cells }) => {
    const line = columns.map((_column, at) => ((merged[at]?.lastRow ?? 0) >= number ? (merged[at]?.text ?? '') : ''));
    for (const [index, { column, text, span }] of cells.entries()) {
      const start = positions.get(column) ?? 0;
      line[start] = text;
      if (!span || text.length > MAX_REPEATED) continue;
      // A label that is merged across the table is not a value in the other columns.
      const end = Math.min(column + (start === 0 ? 1 : span.columns), cells[index + 1]?.column ?? Infinity);
      for (let at = start; (columns[at] ?? Infinity) < end; at++) {
        line[at] = text;
        merged[at] = { text, lastRow: number + span.rows - 1 };
      }
    }
    return line;
  });
  return { columns, grid };
}
