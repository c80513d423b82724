import type { Block } from '../../document.ts';
import { convertHtmlTable, type HtmlCell } from '../html-table.ts';
import { findChild, findValue, listDescendants, parseCount, readSwitch, type XmlElement } from './xml.ts';

/** Converts a table, without the rows and cells that a tracked change deletes. */
export function convertWordTable(table: XmlElement, readCell: (cell: XmlElement) => Block[]): Block[] {
  /** The cell that starts at each grid column in the row above, or that reaches down into that row. */
  let above = new Map<number, HtmlCell>();
  const rows = listDescendants(table, 'tr')
    .filter((row) => !findChild(row, 'trPr', 'del'))
    .map((row) => {
      const isHeader = readSwitch(findChild(row, 'trPr'), 'tblHeader') ?? false;
      let column = parseCount(findValue(row, 'trPr', 'gridBefore'), 0);
      const cells: HtmlCell[] = column > 0 ? [{ blocks: [], colspan: column, rowspan: 1, isHeader }] : [];
      const starts = new Map<number, HtmlCell>();
      for (const element of listDescendants(row, 'tc')) {
        if (findChild(element, 'tcPr', 'cellDel')) continue;
        const colspan = parseCount(findValue(element, 'tcPr', 'gridSpan'), 1) || 1;
        const upper = continuesMerge(element, 'vMerge') ? above.get(column) : undefined;
        const left = continuesMerge(element, 'hMerge') ? cells.at(-1) : undefined;
        const cell = upper ?? left ?? { blocks: readCell(element), colspan, rowspan: 1, isHeader };
        if (upper) upper.rowspan++;
        else if (left) left.colspan += colspan;
        else cells.push(cell);
        if (cell !== left) starts.set(column, cell);
        column += colspan;
      }
      above = starts;
      return cells;
    });
  return convertHtmlTable({ caption: [], rows });
}

function continuesMerge(cell: XmlElement, direction: 'vMerge' | 'hMerge'): boolean {
  const merge = findChild(cell, 'tcPr', direction);
  return merge !== undefined && merge.attributes.val !== 'restart';
}
