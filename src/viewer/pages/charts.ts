import type { Cell } from '../../cells/cell.ts';
import type { Store } from '../../journal/store.ts';
import { getTable } from '../../report/answers.ts';
import { buildBarCharts } from '../../report/charts/bars.ts';
import { findEarlierAnswer, type HistoryEntry } from '../../report/charts/history.ts';
import { type BarLinker, renderBarChart } from '../../report/html/bar-chart.ts';
import { renderHistorySection } from '../../report/html/history-chart.ts';
import { type Html, html } from '../../report/html/markup.ts';
import type { StoredRun } from '../../report/stored-run.ts';
import { listColumns } from '../../runtime/setup.ts';
import { loadCachedHistory } from '../history.ts';
import { formatQuery, formatRunUrl, type Query } from '../links.ts';
import type { LiveRun } from '../live-run.ts';
import { DATE_TIME_FORMAT, type Region } from '../page.ts';

export const CHARTS_LINK = html`<a class="to-charts" href="#charts" data-key="b">Charts ↓</a>`;

/** Charts the cells that the grid shows. Each figure opens its cell. */
export function buildChartsRegion(run: StoredRun, cells: Cell[], filter: Query): Region {
  const link: BarLinker = ({ cell: { item, question }, display }) =>
    html`<a class="chart-figure" href="${formatQuery({ ...filter, item, question })}">${display}</a>`;
  const parts = buildBarCharts(listColumns(run.setup), cells, getTable(run)).map((chart) =>
    renderBarChart(chart, link),
  );
  return { id: 'charts', attributes: html`class="charts"`, parts };
}

/** Renders a cell's history. Each date opens the cell in the run of that day. */
export async function renderCellHistory(store: Store, run: LiveRun, cell: Cell): Promise<Html[]> {
  const sections = renderHistorySection(await loadEntries(store, run, cell), ({ runId, item, question }, date) =>
    runId === run.record.id ? date : html`<a href="${formatRunUrl(runId, 'grid', { item, question })}">${date}</a>`,
  );
  return sections.map((section) => html`<div id="history">${section}</div>`);
}

/** The history lies below the evidence, so an answer that has just changed says so at the top. */
export async function renderEarlierAnswer(store: Store, run: LiveRun, cell: Cell): Promise<Html[]> {
  const earlier = findEarlierAnswer(await loadEntries(store, run, cell));
  if (!earlier) return [];
  const when = DATE_TIME_FORMAT.format(earlier.startedAt);
  return [
    html`<p class="earlier">It was <b>${earlier.display}</b> in the run of ${when}. <a href="#history">History ↓</a></p>`,
  ];
}

async function loadEntries(store: Store, run: LiveRun, cell: Cell): Promise<HistoryEntry[]> {
  const history = await run.memoise('history', async () => loadCachedHistory(await run.loadStoredRun(store)));
  return history(cell);
}
