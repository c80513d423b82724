import type { Extent } from './geometry.ts';
import type { JoinLines } from './hyphens.ts';
import { isFull, isValue, type Line, measureDrop } from './lines.ts';
import { placeCells } from './table-columns.ts';

export interface PrintedRow {
  cells: string[];
  lines: Line[];
}

/** Lines that are nearer than this many font sizes overlap, as when a figure is centred beside a label of two lines. */
const OVERLAPPING = 0.85;
const MAX_WRAP_DROP = 1.5;
const UNFINISHED =
  /(?:[,&/]|\p{L}-| (?:and|or|of|to|for|from|in|on|at|by|with|the|before|after|per|under|than|net of)|\([^)]*)$/iu;

/** Puts the lines of a table's body into rows, so that a label or a cell that wraps is one text. */
export function buildRows(lines: Line[], columns: Extent[], joinLines: JoinLines): PrintedRow[] {
  const rows: PrintedRow[] = [];
  const margin = findLabelMargin(lines, columns);
  for (const line of lines) {
    const cells = placeCells(line, columns);
    const last = rows.at(-1);
    if (last && continuesRow(last, { cells, lines: [line] }, margin)) {
      last.cells = last.cells.map((text, column) =>
        text && cells[column] ? joinLines(text, cells[column]) : text || cells[column] || '',
      );
      last.lines.push(line);
    } else rows.push({ cells, lines: [line] });
  }
  return rows;
}

/** Where a label has to wrap: at the longest one, but not far short of the figures. */
function findLabelMargin(lines: Line[], [labels, values]: Extent[]): number {
  if (!labels || !values) return Infinity;
  const ends = lines.map(({ cells }) => cells[0]?.right ?? 0).filter((right) => right < values.left);
  return ends.reduce((most, right) => Math.max(most, right), labels.left + (values.left - labels.left) * 0.85);
}

function continuesRow(row: PrintedRow, next: PrintedRow, margin: number): boolean {
  const [above, line] = [row.lines.at(-1), next.lines[0]];
  if (!above || !line) return false;
  const drop = measureDrop(above, line);
  const collides = next.cells.some(
    (text, column) => column > 0 && text && row.cells[column] && (isValue(text) || isValue(row.cells[column])),
  );
  if (collides || drop > MAX_WRAP_DROP) return false;
  if (drop < OVERLAPPING) return true;

  const [label = '', ...values] = row.cells;
  const [nextLabel = '', ...nextValues] = next.cells;
  if (nextLabel === '') return !values.some(Boolean) ? !label.endsWith(':') : !nextValues.some(isValue);
  if (label === '') return !values.some(isValue) && row.lines.length < 4 && nextValues.some(isValue);
  if (label.endsWith(':')) return false;
  const runsOn = /^\p{Ll}(?!\p{Lu})/u.test(nextLabel) && !/^\p{Ll}/u.test(label);
  if (runsOn || UNFINISHED.test(label.slice(-80))) return true;
  const [end] = above.cells;
  if (values.some(Boolean)) return !nextValues.some(Boolean) && /^\(.*\)$/.test(nextLabel);
  return (
    end !== undefined &&
    (!above.bold || line.cells[0]?.spans[0]?.bold === true) &&
    end.right < margin + line.size &&
    isFull(end, nextLabel, margin)
  );
}
