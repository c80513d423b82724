import { foldName } from '../../boundary/scope.ts';
import type { History } from '../../report/charts/history.ts';
import { Citations } from '../../report/html/citations.ts';
import { renderEndnotes } from '../../report/html/endnotes.ts';
import { type Html, html } from '../../report/html/markup.ts';
import { renderMasthead, renderReportBody } from '../../report/html/report-body.ts';
import { renderReportCharts } from '../../report/html/report-charts.ts';
import type { Report } from '../../report/report.ts';
import type { StoredRun } from '../../report/stored-run.ts';
import { formatCount } from '../../report/text.ts';
import { createClaimLinkRenderer } from '../links.ts';
import { renderEmptyState } from '../page.ts';

/** A report with fewer items than this is read at a glance. */
const MIN_ITEMS_FOR_SEARCH = 6;

/** Its markup never changes, so it is not replaced while someone types. */
const SEARCH_FORM = html`<form class="filter" role="search">
  <input type="search" name="find" placeholder="Find an item" aria-label="Find an item" autocomplete="off" data-key="/">
</form>`;

/** Renders the brief as it is exported or, with `find`, only what it says of the items that match. */
export function renderReportTab(
  report: Report,
  { run, history, find }: { run: StoredRun; history: History; find?: string },
): Html[] {
  const citations = new Citations(report.citable, createClaimLinkRenderer({ find }));
  const lead = [
    html`<div class="on-paper">${renderMasthead(report, false)}</div>`,
    ...(find || Math.max(report.scope.length, report.items.length) >= MIN_ITEMS_FOR_SEARCH ? [SEARCH_FORM] : []),
  ];
  const renderCharts = (): Html[] => renderReportCharts(run, history, citations);
  if (!find?.trim())
    return [...lead, ...renderReportBody(report, citations, renderCharts), ...renderEndnotes(report, citations)];

  const narrowed = narrowReport(report, find);
  const count = Math.max(narrowed.rows.length, narrowed.items.length);
  if (count === 0 && narrowed.unresolved.length === 0)
    return [...lead, renderEmptyState('No item matches', `No item of this report has “${find}” in its name.`)];
  return [
    ...lead,
    html`<p class="quiet">${formatCount(count, 'item')} with “${find}”. <a class="on-screen" href="?">Show the whole report</a></p>`,
    ...renderReportBody(narrowed, citations),
    ...renderEndnotes(report, citations),
  ];
}

function narrowReport(report: Report, find: string): Report {
  const wanted = foldName(find);
  const matches = (name: string): boolean => foldName(name).includes(wanted);
  // "Item 2" also matches "Item 20", so the exact name goes first, where Enter opens it.
  const rank = (name: string): number => Number(foldName(name) !== wanted);
  const items = report.scope.filter(matches);
  const isAboutItem = (line: string): boolean => items.some((item) => line.startsWith(`${item}:`));
  return {
    ...report,
    ...{ notices: [], prose: [], output: undefined, constraints: [], sources: [] },
    rows: report.rows.filter(({ item }) => matches(item)).sort((a, b) => rank(a.item) - rank(b.item)),
    items: report.items.filter(({ name }) => matches(name)).sort((a, b) => rank(a.name) - rank(b.name)),
    unresolved: report.unresolved.filter(isAboutItem),
    keptOut: report.keptOut.filter(isAboutItem),
  };
}
