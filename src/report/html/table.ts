import { BLOCK_ROWS, type Content, type Html, html, splitIntoBlocks } from './markup.ts';

export interface Table {
  /** The heading of the column of row names. Without it, that column is left out. */
  corner?: string;
  columns: { label: string; hint?: string }[];
  rows: { name?: Content; cells: Content[] }[];
}

/** With more columns than this, or on a narrow screen, each row becomes a block of labelled values. */
const MAX_COLUMNS = 5;

export function renderTable({ corner, columns, rows }: Table): Html[] {
  const headings = columns.map(
    ({ label, hint }) => html`<th scope="col">${label}${hint && html`<small>${hint}</small>`}</th>`,
  );
  const renderRow = ({ name, cells }: Table['rows'][number]): Html => {
    const data = cells.map((cell, i) => html`<td data-label="${columns[i]?.label}">${cell}</td>`);
    return html`<tr>${corner && html`<th scope="row">${name}</th>`}${data}</tr>`;
  };
  const classes = `${columns.length > MAX_COLUMNS ? ' stacked' : ''}${rows.length > BLOCK_ROWS ? ' long' : ''}`;
  return splitIntoBlocks(rows).map(
    (block) => html`<div class="grid${classes}"><table>
      <thead><tr>${corner && html`<th scope="col" class="corner">${corner}</th>`}${headings}</tr></thead>
      <tbody>${block.map(renderRow)}</tbody>
    </table></div>`,
  );
}
