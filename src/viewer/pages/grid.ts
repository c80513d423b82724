import { BrieftreeError } from '../../boundary/errors.ts';
import { createItemFinder } from '../../boundary/scope.ts';
import type { Store } from '../../journal/store.ts';
import { type Html, html } from '../../report/html/markup.ts';
import { formatCount } from '../../report/text.ts';
import { quote } from '../../text/suggestions.ts';
import {
  buildGrid,
  countStatuses,
  filterByStatus,
  findNextCell,
  type Grid,
  type GridRow,
  type GridStatus,
  type Position,
  searchRows,
  sortRows,
} from '../grid.ts';
import { formatQuery, formatRunUrl, type Query } from '../links.ts';
import type { LiveRun } from '../live-run.ts';
import { type Page, type Part, renderEmptyState } from '../page.ts';
import { buildCellPanel } from './cell.ts';
import { buildChartsRegion, CHARTS_LINK } from './charts.ts';
import { buildClaimPanel } from './claim.ts';
import { buildTableRegion, GRID_STATUS_LABELS, renderStatusSign } from './grid-table.ts';

export interface GridView {
  store: Store;
  run: LiveRun;
  query: Query;
  /** The index of the first row that the browser has in view. */
  firstRow?: number;
  /** What a form must send back to settle a cell. A viewer that is read-only has none. */
  token?: string;
}

/** The grid as an address asks for it. */
interface Arrangement {
  grid: Grid;
  /** The part of the address that chooses and orders the rows. */
  filter: Query;
  rows: GridRow[];
  /** The cells of each status, before the filter by status. */
  counts: Map<GridStatus, number>;
  open?: Position;
}

export async function buildGridPage(view: GridView, notices: Html[]): Promise<Pick<Page, 'main' | 'panel'>> {
  const { store, run, query, firstRow = 0, token } = view;
  const arranged = await arrangeGrid(view);
  const { grid, filter, rows, counts, open } = arranged;
  if (grid.rows.length === 0) {
    return { main: [renderEmptyState('This run has no table', 'A job gives one when it has items and questions.')] };
  }
  const cell = open && rows[open.row]?.cells[open.column];
  const place = { ...filter, item: cell?.item, question: cell?.question };
  const next = renderNextLink(place, counts);
  const charts = await run.memoise(`charts${formatQuery({ ...filter, item: filter.status && cell?.item })}`, async () =>
    buildChartsRegion(
      await run.loadStoredRun(store),
      rows.flatMap(({ cells }) => cells),
      filter,
    ),
  );
  const toolbar = [
    renderFilterForm(grid),
    renderStatusFilter(filter, counts),
    renderRowCount(arranged),
    ...(charts.parts.length > 0 ? [CHARTS_LINK] : []),
    next,
  ];
  const table =
    rows.length > 0
      ? buildTableRegion({ grid, rows, filter, around: [firstRow, open?.row ?? firstRow] })
      : renderEmptyState('No row matches', html`<a href="${formatRunUrl(run.record.id, 'grid')}">Show all rows</a>`);
  // The sheet takes at most the rest of the window. The charts come below it.
  const main: Part[] = [{ id: 'sheet', parts: [...notices, { id: 'toolbar', parts: toolbar }, table] }, charts];

  const closed = formatRunUrl(run.record.id, 'grid', query.claim ? place : filter);
  if (query.claim) return { main, panel: { ...(await buildClaimPanel(store, run, query)), closed } };
  if (!open) return { main };
  const row = rows[open.row] as GridRow;
  const panel = await buildCellPanel({ store, run, token, grid, row, column: open.column, place, next });
  return { main, panel: { ...panel, closed } };
}

/** Resolves `go=next` or `go=previous` to the address of that cell. With no such cell, the page stays as it is. */
export async function findNextCellUrl(view: GridView): Promise<string> {
  const { filter, rows, open } = await arrangeGrid(view);
  const step = view.query.go === 'previous' ? -1 : 1;
  const { item, question } = findNextCell(rows, filter.status ?? 'review', { from: open, step }) ?? view.query;
  return formatRunUrl(view.run.record.id, 'grid', { ...filter, item, question });
}

async function arrangeGrid({ store, run, query }: GridView): Promise<Arrangement> {
  const grid = await run.memoise('grid', async () => buildGrid(await run.loadStoredRun(store)));
  const { find, group, sort, order } = query;
  const status = Object.keys(GRID_STATUS_LABELS).find((known) => known === query.status);
  const filter = { find, group, status, sort, order };
  const { found, counts } = await run.memoise(`rows${formatQuery({ find, group, sort, order })}`, () => {
    const found = sortRows(searchRows(grid.rows, filter), grid.questions, filter);
    return { found, counts: countStatuses(found) };
  });
  if (!query.item) return { grid, filter, rows: filterByStatus(found, filter), counts };

  const items = grid.rows.map((row) => row.item);
  const item = items.includes(query.item) ? query.item : createItemFinder(items)(query.item);
  const column = query.question ? grid.questions.findIndex(({ id }) => id === query.question) : 0;
  if (item === undefined || column < 0) {
    const missing = item === undefined ? `item ${quote(query.item)}` : `question ${quote(query.question ?? '')}`;
    throw new BrieftreeError('not-found', `Run ${run.record.id} has no ${missing}.`);
  }
  // A correction can take away the text by which its row was found.
  const own = found.some((row) => row.item === item) ? [] : grid.rows.filter((row) => row.item === item);
  const rows = filterByStatus([...found, ...own], { status, item });
  return { grid, filter, rows, counts, open: { row: rows.findIndex((row) => row.item === item), column } };
}

/** The browser fills in this form from the URL. Its markup never changes, so it is not replaced while someone types. */
function renderFilterForm({ groups }: Grid): Html {
  const options = groups.map((group) => html`<option value="${group}">${group}</option>`);
  return html`<form role="search">
    <input type="search" name="find" placeholder="Find an item or an answer" aria-label="Find an item or an answer" autocomplete="off" data-key="/">
    ${groups.length > 0 && html`<select name="group" aria-label="Group"><option value="">All groups</option>${options}</select>`}
    ${['status', 'sort', 'order'].map((name) => html`<input type="hidden" name="${name}">`)}
  </form>`;
}

/** Renders a switch for each status that occurs. Together they are the key to the signs in the cells. */
function renderStatusFilter(filter: Query, counts: Map<GridStatus, number>): Html {
  const statuses = Object.keys(GRID_STATUS_LABELS) as GridStatus[];
  const switches = statuses
    .filter((status) => counts.has(status) || status === filter.status)
    .map((status) => {
      const isOn = status === filter.status;
      const address = `grid${formatQuery({ ...filter, status: isOn ? undefined : status })}`;
      const count = (counts.get(status) ?? 0).toLocaleString('en-US');
      return html`<a id="only-${status}" href="${address}" data-status="${status}" aria-current="${String(isOn)}">${renderStatusSign()}${GRID_STATUS_LABELS[status]} <b>${count}</b></a>`;
    });
  return html`<nav class="statuses" aria-label="Filter by status">${switches}</nav>`;
}

function renderRowCount({ grid, rows }: Arrangement): Html {
  const part = rows.length < grid.rows.length && `${rows.length.toLocaleString('en-US')} of `;
  return html`<p class="row-count">${part}${formatCount(grid.rows.length, 'item')}</p>`;
}

/** With a filter by status, the link steps through the cells of that status instead. */
function renderNextLink(place: Query, counts: Map<GridStatus, number>): Html {
  const status = (place.status ?? 'review') as GridStatus;
  const words = status === 'review' ? 'to review' : GRID_STATUS_LABELS[status].toLowerCase();
  if (!counts.has(status)) return html`<p class="next quiet">Nothing ${words}</p>`;
  return html`<a class="next button" href="${formatQuery({ ...place, go: 'next' })}">Next ${words} <kbd>n</kbd></a>`;
}
