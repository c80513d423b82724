import { cleanText, type Document } from '../document.ts';
import { escapeCell, isFigure } from '../tables/cells.ts';
import { checkTableSize } from '../tables/table.ts';
import { findHeaderIndex, parseCsvRows } from './csv-rows.ts';

export function readCsv(text: string): Document {
  const parsed = parseCsvRows(text, checkTableSize);
  if (parsed.length === 0) return { blocks: [] };
  const rows = parsed.map(({ cells }) => cells.map((cell) => escapeCell(cleanText(cell))));
  const start = findHeaderIndex(parsed);
  const caption = rows.slice(0, start).map((cells) => cells.filter(Boolean).join(' '));

  const body = rows.slice(start);
  const used = new Set(body.flatMap((cells) => cells.flatMap((cell, column) => (cell ? [column] : []))));
  const columns = [...used].sort((a, b) => a - b);
  checkTableSize(columns.length * body.length);
  const even = body.map((cells) => columns.map((column) => cells[column] ?? ''));
  const height = countHeaderRows(even);
  return {
    title: caption[0],
    blocks: [{ kind: 'table', caption, header: even.slice(0, height), rows: even.slice(height) }],
  };
}

/**
 * A header has two rows when it adds units below the names or groups above them. That shows as empty header cells and a
 * second row without figures.
 */
function countHeaderRows(rows: string[][]): number {
  const [first = [], second, third] = rows;
  if (!second) return 0;
  const isUneven = second[0] === '' || first.slice(1).includes('');
  return isUneven && !second.some(isFigure) && third?.some(isFigure) ? 2 : 1;
}
