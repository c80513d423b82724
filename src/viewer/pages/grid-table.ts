import { asksForFigure, type Question } from '../../boundary/contract.ts';
import type { Cell } from '../../cells/cell.ts';
import { STATUS_LABELS } from '../../report/evidence-rows.ts';
import { formatQuestionLabel } from '../../report/html/labels.ts';
import { type Html, html } from '../../report/html/markup.ts';
import { BY_ITEM, type Grid, type GridRow, type GridStatus } from '../grid.ts';
import { formatQuery, type Query } from '../links.ts';
import type { Region } from '../page.ts';

// Every row has the same height, so a long grid sends only the rows near the reader, with gaps in place of the others.

const { running: _, ...ENDED_LABELS } = STATUS_LABELS;
export const GRID_STATUS_LABELS: Record<GridStatus, string> = { ...ENDED_LABELS, pending: 'Under way' };

/** Rows are sent in blocks of this many: the block that is asked for, with some before it and some after. */
export const ROWS_IN_BLOCK = 20;
const BLOCKS_BEFORE = 1;
const BLOCKS_AFTER = 3;
/** A grid with no more cells than this is sent whole, so that the browser can search and print it. */
const MAX_CELLS_SENT_WHOLE = 2000;

const MAX_ROWS_MEASURED = 300;

interface TableView {
  grid: Grid;
  rows: GridRow[];
  filter: Query;
  /** The indexes of the rows whose neighbours must be sent. */
  around: number[];
}

interface Column {
  question: Question;
  isNumeric: boolean;
  /** In rem. */
  width: number;
}

const layouts = new WeakMap<Grid, Column[]>();
/** Each row as it was last rendered. Moving from cell to cell changes none of them. */
const renderedRows = new WeakMap<GridRow, { place: string; markup: Html }>();

export function buildTableRegion({ grid, rows, filter, around }: TableView): Region {
  const columns = layouts.get(grid) ?? grid.questions.map((question, i) => layOutColumn(question, i, grid.rows));
  layouts.set(grid, columns);
  const blocks = around.map((row) => Math.floor(Math.min(row, rows.length - 1) / ROWS_IN_BLOCK));
  const isSent = (row: number): boolean =>
    rows.length * columns.length <= MAX_CELLS_SENT_WHOLE ||
    blocks.some(
      (block) => row >= (block - BLOCKS_BEFORE) * ROWS_IN_BLOCK && row < (block + BLOCKS_AFTER + 1) * ROWS_IN_BLOCK,
    );

  const parts = [renderHeader(columns, filter)];
  let gap = 0;
  for (const [i, row] of rows.entries()) {
    if (isSent(i)) parts.push(recallRow(row, i, { columns, filter }));
    else if (i + 1 < rows.length && !isSent(i + 1)) gap++;
    else {
      const address = formatQuery({ ...filter, item: rows[i - gap]?.item });
      parts.push(html`<div class="gap" style="--rows: ${gap + 1}"><a href="${address}">Show more rows</a></div>`);
      gap = 0;
    }
  }

  const first = fitWidth(
    grid.rows.map(({ item }) => item),
    { least: 10, most: 20 },
  );
  const tracks = columns.map(({ width }) => `minmax(${width}rem, ${width}fr)`).join(' ');
  const width = columns.reduce((sum, column) => sum + column.width, 0);
  return {
    id: 'grid',
    attributes: html`role="grid" aria-label="Answers" aria-rowcount="${rows.length + 1}" style="--first: ${first}rem; --tracks: ${tracks}; --rest: ${width}rem"`,
    parts,
  };
}

function layOutColumn(question: Question, index: number, rows: GridRow[]): Column {
  const cells = rows
    .slice(0, MAX_ROWS_MEASURED)
    .map((row) => row.cells[index] as Cell)
    .filter(({ display }) => display);
  const hasOnlyFigures = cells.length > 0 && cells.every(({ value }) => typeof value === 'number');
  const isNumeric = !question.many && (question.type ? asksForFigure(question) : hasOnlyFigures);
  const texts = [formatQuestionLabel(question), ...cells.map(({ display }) => display)];
  return { question, isNumeric, width: fitWidth(texts, { least: 8, most: isNumeric ? 11 : 18 }) };
}

function fitWidth(texts: string[], { least, most }: { least: number; most: number }): number {
  const longest = texts.reduce((length, text) => Math.max(length, text.length), 0);
  return Math.min(most, Math.max(least, Math.ceil(longest * 0.45 + 3)));
}

/** A click sorts a column, a second one reverses it, and a third brings back the job's order. */
function renderHeader(columns: Column[], filter: Query): Html {
  const renderHeading = (id: string, label: string, { hint = '', isNumeric = false } = {}): Html => {
    const current = filter.sort !== id ? 'none' : filter.order === 'descending' ? 'descending' : 'ascending';
    const cycle = isNumeric ? ['none', 'descending', 'ascending'] : ['none', 'ascending', 'descending'];
    const order = cycle[cycle.indexOf(current) + 1];
    const address = `grid${formatQuery({ ...filter, sort: order && id, order })}`;
    return html`<a role="columnheader" id="sort-${id}" href="${address}" class="${isNumeric && 'numeric'}" aria-sort="${current}" title="${hint}" tabindex="-1"><span>${label}</span></a>`;
  };
  const headings = columns.map(({ question, isNumeric }) => {
    const hint = question.formula ? `= ${question.formula}` : question.ask;
    return renderHeading(question.id, formatQuestionLabel(question), { hint, isNumeric });
  });
  return html`<div role="row" aria-rowindex="1" class="headings">${renderHeading(BY_ITEM, 'Item')}${headings}</div>`;
}

function recallRow(row: GridRow, index: number, view: { columns: Column[]; filter: Query }): Html {
  const place = `${index}${formatQuery(view.filter)}`;
  const known = renderedRows.get(row);
  const markup = known?.place === place ? known.markup : renderRow(row, index, view);
  renderedRows.set(row, { place, markup });
  return markup;
}

function renderRow(
  { item, groups, cells, statuses }: GridRow,
  index: number,
  { columns, filter }: { columns: Column[]; filter: Query },
): Html {
  const address = formatQuery({ ...filter, item });
  const rendered = cells.map(({ question, display }, i) => {
    const status = statuses[i] as GridStatus;
    const label = GRID_STATUS_LABELS[status];
    const classes = [
      columns[i]?.isNumeric && 'numeric',
      filter.status && filter.status !== status && 'faded',
      !display && 'blank',
    ];
    const text = display || (status === 'confirmed' ? 'No answer' : label);
    return html`<a role="gridcell" href="${address}&${String(new URLSearchParams({ question }))}" class="${classes.filter(Boolean).join(' ')}" data-status="${status}" tabindex="-1">${renderStatusSign(text === label ? undefined : label)}<span>${text}</span></a>`;
  });
  return html`<div role="row" aria-rowindex="${index + 2}" data-item="${item}"><div role="rowheader" title="${item}"><span><b>${item}</b>${groups.length > 0 && html` <small>${groups.at(-1)}</small>`}</span></div>${rendered}</div>`;
}

/** Renders the sign of the nearest `data-status`. It needs a label only where no word beside it names the status. */
export function renderStatusSign(label?: string): Html {
  return label ? html`<i role="img" aria-label="${label}"></i>` : html`<i></i>`;
}
