import type { Block } from '../document.ts';
import { buildTables, type Cell, checkTableSize, MAX_REPEATED } from '../tables/table.ts';

export interface HtmlCell {
  blocks: Block[];
  colspan: number;
  rowspan: number;
  isHeader: boolean;
}

export interface HtmlTable {
  caption: Block[];
  rows: HtmlCell[][];
}

const MAX_DATA_CELL = 2000;

/** Converts a table of data to table blocks. A table that only lays out a page is replaced by its contents. */
export function convertHtmlTable(table: HtmlTable): Block[] {
  const cells = table.rows.flat();
  if (cells.some(isLayoutCell)) return [...table.caption, ...cells.flatMap((cell) => cell.blocks)];
  const filled = table.rows.filter((row) => row.some((cell) => cell.blocks.length > 0));
  const marked = filled.findIndex((row) => row.some((cell) => !cell.isHeader && cell.blocks.length > 0));
  return buildTables(placeOnGrid(table.rows), { caption: [joinBlockText(table.caption)].filter(Boolean), marked });
}

function isLayoutCell({ blocks }: HtmlCell): boolean {
  return (
    blocks.some((block) => block.kind === 'table') ||
    (blocks.length > 2 && joinBlockText(blocks).length > MAX_DATA_CELL)
  );
}

function joinBlockText(blocks: Block[]): string {
  return blocks.map((block) => (block.kind === 'table' ? '' : block.text)).join(' ');
}

/** Gives each cell its grid columns, and copies one that spans rows into each of them. */
function placeOnGrid(rows: HtmlCell[][]): Cell[][] {
  let above: (Cell & { rowspan: number })[] = [];
  let count = 0;
  return rows.map((row) => {
    const placed: typeof above = [];
    let next = 0;
    let start = 0;
    for (const cell of row) {
      for (let held = above[next]; held && held.start <= start; held = above[++next]) {
        placed.push(held);
        start = Math.max(start, held.end);
      }
      placed.push({ text: joinBlockText(cell.blocks), start, end: start + cell.colspan, rowspan: cell.rowspan });
      start += cell.colspan;
    }
    const cells = placed.concat(above.slice(next));
    count += cells.length;
    checkTableSize(count);
    above = cells
      .filter((cell) => cell.rowspan > 1)
      .map((cell) => ({ ...cell, text: cell.text.length > MAX_REPEATED ? '' : cell.text, rowspan: cell.rowspan - 1 }));
    return cells;
  });
}
