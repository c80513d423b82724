import { statesScale } from '../tables/cells.ts';
import { checkTableSize } from '../tables/table.ts';
import { hasValues, PERIOD_HEADER } from './find-tables.ts';
import { measureExtent, type Rect } from './geometry.ts';
import type { JoinLines } from './hyphens.ts';
import { isValue, type Line, measureDrop } from './lines.ts';
import { findColumns } from './table-columns.ts';
import { buildHeader } from './table-header.ts';
import { buildRows, type PrintedRow } from './table-rows.ts';

export interface PrintedTable {
  caption: string[];
  header: string[][];
  rows: PrintedRow[];
}

const MAX_HEADER_LINES = 12;
const MAX_COLUMNS = 100;

/** Reads the lines of a table into its header and rows. Returns undefined if they do not stand in columns after all. */
export function buildTable(lines: Line[], rules: Rect[], joinLines: JoinLines): PrintedTable | undefined {
  if (lines.some(({ cells }) => cells.length > MAX_COLUMNS)) return undefined;
  const height = countHeaderLines(lines);
  const [head, body] = [lines.slice(0, height), lines.slice(height)];
  const columns = findColumns(body, head);
  if (columns.length < 2 || columns.length > MAX_COLUMNS) return undefined;
  checkTableSize(columns.length * lines.length);
  return { ...buildHeader(head, { columns, rules, joinLines }), rows: buildRows(body, columns, joinLines) };
}

/** The header ends with the last line over the figures. Labels between it and the first figure are section rows. */
function countHeaderLines(lines: Line[]): number {
  const firstData = lines.findIndex(hasValues);
  const above = lines.slice(0, Math.max(firstData, 0));
  const { left } = measureExtent(lines);
  // Under a bold header, a plain row with a label is data, even if it holds only words, dates or years.
  const plain = above.findIndex((line) => !line.bold);
  const [lowest, row] = [above[plain - 1], above[plain]];
  const isLabelled = (line: Line): boolean => line.cells.length > 1 && line.left < left + line.size * 4;
  const isData = row && isLabelled(row) && !statesScale(row.text) && !PERIOD_HEADER.test(row.cells[0]?.text ?? '');
  if (lowest && isData && lowest.cells.length === row.cells.length) return plain;
  const labelled = above.filter((line) => line.cells.length > 1 && line.left < left + line.size && !line.bold);
  if (firstData < 0 || firstData > MAX_HEADER_LINES || labelled.length > 2) return countHeaderLinesOverText(lines);
  const values = measureExtent(lines.filter(hasValues).flatMap(({ cells }) => cells.slice(1)));
  const figures = measureExtent(
    lines.filter(hasValues).flatMap(({ cells }) => cells.slice(1).filter(({ text }) => isValue(text))),
  );
  const isOverValues = (line: Line): boolean =>
    line.cells.some(
      (cell) => cell.left > left + line.size * 4 && cell.right > Math.max(values.left, figures.left - line.size * 3),
    );
  const height = above.findLastIndex(isOverValues) + 1;
  const next = above[height];
  return height > 0 && next && /^\(.*\)$/.test(next.text) ? height + 1 : height;
}

/** Over words, a header is known by its bold type. Failing that, a table of three columns or more starts with one. */
function countHeaderLinesOverText(lines: Line[]): number {
  const bold = lines.findIndex((line) => !line.bold);
  if (bold > 0 && bold <= MAX_HEADER_LINES)
    return lines.slice(0, bold).findLastIndex(({ cells }) => cells.length > 1) + 1;
  const first = lines.findIndex(({ cells }) => cells.length > 1);
  const [line, next] = [lines[first], lines[first + 1]];
  if (!line || !next || line.cells.length < 3 || line.cells.some(({ text }) => text.length > 40)) return 0;
  return measureDrop(line, next) > 0 && lines.slice(first + 1).some(({ cells }) => cells.length > 1) ? first + 1 : 0;
}
