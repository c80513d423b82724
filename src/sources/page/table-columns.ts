import { type Extent, measureExtent, measureOverlap } from './geometry.ts';
import { type Cell, createCell, isValue, type Line } from './lines.ts';

/** Some neighbouring columns, by the indexes of the first and the last. */
export interface Range {
  first: number;
  last: number;
}

/** Finds the columns of a table. Its fullest rows say where they are, and the other rows widen them or add more. */
export function findColumns(body: Line[], header: Line[]): Extent[] {
  const columns: Extent[] = [];
  const add = ({ left, right }: Extent): void => {
    const after = columns.findIndex((column) => column.left > left);
    columns.splice(after < 0 ? columns.length : after, 0, { left, right });
  };
  for (const { cells } of body
    .filter((line) => line.cells.length > 1)
    .sort((a, b) => b.cells.length - a.cells.length)) {
    for (const [index, cell] of cells.entries()) {
      const [column, ...others] = columns.filter((one) => measureOverlap(one, cell) > 0);
      const next = cells[index + 1];
      if (!column) add(cell);
      else if (others.length > 0) continue;
      // Two cells of one row are in two columns, so a column that holds both came from a cell that spans them.
      else if (next && measureOverlap(column, next) > 0)
        Object.assign(column, { left: Math.min(column.left, cell.left), right: cell.right });
      else Object.assign(column, measureExtent([column, cell]));
    }
  }
  // A column may have a header and nothing under it.
  const lowest = header.at(-1)?.cells ?? [];
  for (const cell of lowest) {
    const nearest = columns[findNearestColumn(cell, columns)];
    const isTaken =
      nearest && lowest.some((other) => measureOverlap(other, nearest) > Math.max(0, measureOverlap(cell, nearest)));
    if (!nearest || (isTaken && measureOverlap(cell, nearest) <= 0 && cell.left > (columns[0]?.right ?? 0))) add(cell);
  }
  return mergeUnevenColumns(columns, [...header, ...body]);
}

/** Neighbours that no line fills together are one column, in which dashes are centred or some labels indented. */
function mergeUnevenColumns(columns: Extent[], lines: Line[]): Extent[] {
  const filled = lines.map(({ cells }) => new Set(cells.map((cell) => findNearestColumn(cell, columns))));
  const merged: (Extent & { members: number[] })[] = [];
  for (const [index, column] of columns.entries()) {
    const last = merged.at(-1);
    if (!last || filled.some((row) => row.has(index) && last.members.some((member) => row.has(member))))
      merged.push({ ...column, members: [index] });
    else Object.assign(last, { right: column.right, members: [...last.members, index] });
  }
  return merged;
}

export function findNearestColumn(cell: Extent, columns: Extent[]): number {
  let [nearest, most] = [0, -Infinity];
  for (const [index, column] of columns.entries()) {
    const overlap = measureOverlap(cell, column);
    if (overlap > most) [nearest, most] = [index, overlap];
  }
  return nearest;
}

/** Parts a cell whose spans stand in different columns, because the gap between those was too narrow to see. */
export function splitAcrossColumns(cell: Cell, columns: Extent[]): Cell[] {
  if (cell.spans.length === 1 || isValue(cell.text)) return [cell];
  const groups: Cell['spans'][] = [];
  for (const [index, span] of cell.spans.entries()) {
    const last = cell.spans[index - 1];
    const isApart =
      last &&
      span.left - last.right > last.size * 0.4 &&
      findNearestColumn(span, columns) !== findNearestColumn(last, columns);
    if (!last || isApart) groups.push([span]);
    else groups.at(-1)?.push(span);
  }
  return groups.length > 1 ? groups.map(createCell) : [cell];
}

/** The text of a row in each column. */
export function placeCells({ cells }: Line, columns: Extent[]): string[] {
  const row = columns.map(() => '');
  const parts = cells.length > 1 ? cells.flatMap((cell) => splitAcrossColumns(cell, columns)) : cells;
  for (const cell of parts) {
    const first = isValue(cell.text) ? -1 : columns.findIndex((column) => measureOverlap(cell, column) > 0);
    const index = first < 0 ? findNearestColumn(cell, columns) : first;
    row[index] = row[index] ? `${row[index]} ${cell.text}` : cell.text;
  }
  return row;
}
