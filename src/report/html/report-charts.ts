import type { Cell } from '../../cells/cell.ts';
import { listColumns } from '../../runtime/setup.ts';
import { getTable } from '../answers.ts';
import { buildBarCharts } from '../charts/bars.ts';
import { type History, hasChanged } from '../charts/history.ts';
import type { StoredRun } from '../stored-run.ts';
import { formatCount } from '../text.ts';
import { type BarLinker, renderBarChart } from './bar-chart.ts';
import type { Citations } from './citations.ts';
import { renderHistory } from './history-chart.ts';
import { formatQuestionLabel } from './labels.ts';
import { type Html, html, renderSection } from './markup.ts';

const MAX_HISTORIES = 12;

/** Renders the report's bar charts, and the history of the cells whose answers have changed. */
export function renderReportCharts(run: StoredRun, history: History, citations: Citations): Html[] {
  const [table, questions] = [getTable(run), listColumns(run.setup)];
  // The evidence of a corrected cell is for another figure, so its bar has no link.
  const link: BarLinker = ({ cell, claim = '', display }) => {
    const [found] = cell.status === 'corrected' ? [] : citations.find([claim]);
    return found ? citations.renderChartFigure(found, display) : display;
  };
  const bars = buildBarCharts(questions, table.cells, table).map((chart) => renderBarChart(chart, link));

  const labels = new Map(questions.map((question) => [question.id, formatQuestionLabel(question)]));
  const renderCellHistory = (cell: Cell): Html =>
    html`<figure class="chart"><figcaption><h3>${cell.item} · ${labels.get(cell.question)}</h3></figcaption>${renderHistory(history(cell))}</figure>`;
  const changed = table.cells.filter((cell) => hasChanged(history(cell)));
  // The cells that this very run changed come first.
  const isNew = (cell: Cell): number => Number(hasChanged(history(cell).slice(-2)));
  const shown = changed.toSorted((a, b) => isNew(b) - isNew(a)).slice(0, MAX_HISTORIES);
  const more = changed.length - shown.length;
  const rest = html`<p class="quiet">${formatCount(more, 'other answer has', 'other answers have')} changed. <span class="on-screen">Each has its history beside its evidence.</span></p>`;
  return [
    ...renderSection('Charts', bars),
    ...renderSection('Changes over the runs', [
      ...(shown.length > 0 ? [html`<div class="charts small">${shown.map(renderCellHistory)}</div>`] : []),
      ...(more > 0 ? [rest] : []),
    ]),
  ];
}
