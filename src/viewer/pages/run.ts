import { ROOT } from '../../boundary/ids.ts';
import { Blobs } from '../../journal/blobs.ts';
import type { RunRecord } from '../../journal/record.ts';
import type { Store } from '../../journal/store.ts';
import { createBoundaryNamer } from '../../report/boundary-names.ts';
import { formatDuration, formatHeading } from '../../report/html/labels.ts';
import { type Html, html, renderBadge, renderDefinitionList } from '../../report/html/markup.ts';
import { renderNotice } from '../../report/html/notices.ts';
import { layOutTree, renderTree } from '../../report/html/tree.ts';
import { listStatusNotices } from '../../report/notices.ts';
import { buildReport } from '../../report/report.ts';
import { loadRunSetup, type StoredRun } from '../../report/stored-run.ts';
import { formatDollars } from '../../report/text.ts';
import { listColumns } from '../../runtime/setup.ts';
import { loadCachedHistory } from '../history.ts';
import { formatQuery, formatRunUrl, type Query, type Tab } from '../links.ts';
import type { LiveRun } from '../live-run.ts';
import { DATE_TIME_FORMAT, type Page, renderEmptyState } from '../page.ts';
import { buildBoundaryPanel } from './boundary.ts';
import { filterBoundaries } from './boundary-filter.ts';
import { buildClaimPanel } from './claim.ts';
import { renderRanking } from './costs.ts';
import { buildGridPage, type GridView } from './grid.ts';
import { renderReportTab } from './report.ts';
import { chooseTickSeconds, formatNowStyle, renderTimeline } from './timeline.ts';

interface RunView extends GridView {
  tab: Tab;
}

const TAB_KEYS: Record<Tab, string> = { grid: 'g', tree: '1', timeline: '2', report: '3', costs: '4' };
/** These tabs show the same rows, so the filter and the open boundary go with the reader from one to the other. */
const BOUNDARY_TABS: Tab[] = ['tree', 'timeline'];

/** The browser fills in this form from the URL. Its markup never changes, so it is not replaced while someone types. */
const FILTER_FORM = html`<form class="filter" role="search">
  <input type="search" name="find" placeholder="Find an item or a group" aria-label="Find an item or a group" autocomplete="off" data-key="/">
  <label><input type="checkbox" name="only" value="problems"> Only problems</label>
  <label><input type="checkbox" name="hide" value="leaves"> Only parents</label>
</form>`;

export async function buildRunPage(view: RunView): Promise<Page> {
  const { store, run, tab, query } = view;
  const { record } = run;
  const filter = { find: query.find, only: query.only, hide: query.hide, sort: query.sort };
  const closed = formatRunUrl(record.id, tab, filter);
  const frame = {
    title: record.start?.name ?? record.id,
    kind: tab === 'report' ? 'brief' : `${tab}-page`,
    style: tab === 'timeline' ? formatNowStyle(measureElapsedSeconds(record)) : undefined,
    top: [
      html`<div class="heading">${renderTitle(record)}${renderTotals(record)}</div>`,
      renderTabs(record.id, {
        all: await listTabs(store, run),
        current: tab,
        query: { ...filter, boundary: query.boundary },
      }),
    ],
  };
  if (tab === 'grid') {
    const linkTo = (boundary: string): string => formatRunUrl(record.id, 'tree', { boundary });
    return { ...frame, ...(await buildGridPage(view, renderNotices(await run.loadStoredRun(store), tab, linkTo))) };
  }
  const page = {
    ...frame,
    ...(await renderTab(view, filter)),
  };
  if (query.claim) {
    const back = query.boundary ? formatRunUrl(record.id, tab, { ...filter, boundary: query.boundary }) : closed;
    return { ...page, panel: { ...(await buildClaimPanel(store, run, query)), closed: back } };
  }
  if (!query.boundary) return page;
  return {
    ...page,
    panel: { ...(await buildBoundaryPanel(store, run, { ...filter, boundary: query.boundary })), closed },
  };
}

/** Lists the views of a run, with the first one to show first. Only a run with items and questions has a grid. */
export function listTabs(store: Store, run: LiveRun): Promise<Tab[]> {
  return run.memoise('tabs', async () => {
    const setup = await loadRunSetup(new Blobs(store), run.record);
    const hasGrid = listColumns(setup).length > 0 && setup.tree.scope.length > 0;
    return (Object.keys(TAB_KEYS) as Tab[]).filter((tab) => hasGrid || tab !== 'grid');
  });
}

async function renderTab(view: RunView, filter: Query): Promise<Pick<Page, 'main' | 'match'>> {
  const { store, run, tab } = view;
  const stored = await run.loadStoredRun(store);
  if (tab === 'report') {
    const report = await run.memoise('report', () => buildReport(stored));
    const history = await run.memoise('history', () => loadCachedHistory(stored));
    const render = (): Html[] => renderReportTab(report, { run: stored, history, find: filter.find });
    return { main: await run.memoise(`report ${filter.find ?? ''}`, render) };
  }
  const { record, timeline } = run;
  const getName = createBoundaryNamer(stored);
  const now = measureElapsedSeconds(record);
  if (tab === 'costs')
    return { main: renderRanking([...record.boundaries.values()], { timeline, now, getName, sort: filter.sort }) };

  const linkTo = (boundary: string): string => formatQuery({ ...filter, boundary });
  const draw = (): Pick<Page, 'main' | 'match'> => {
    const { shown, best } = filterBoundaries(record, getName, filter);
    const nodes = layOutTree(record, getName, shown);
    if (nodes.length === 0)
      return { main: [renderEmptyState('No boundary to show', 'None has started, or none matches.')] };
    const main = tab === 'tree' ? renderTree(nodes, linkTo) : renderTimeline(nodes, { timeline, now, linkTo });
    return { main, match: best && linkTo(best) };
  };
  const { main, match } = await run.memoise(`${tab}${formatQuery(filter)} ${chooseTickSeconds(now)}`, draw);
  return { main: [...renderNotices(stored, tab, linkTo), FILTER_FORM, ...main], match };
}

/** Renders what a reader must know first: which boundaries failed, and what the run is waiting for. */
function renderNotices(run: StoredRun, tab: Tab, linkTo: (id: string) => string): Html[] {
  const { id, status, approvals } = run.record;
  const getName = createBoundaryNamer(run);
  const link = (boundary: string, name: string): Html => html`<a href="${linkTo(boundary)}">${name}</a>`;
  const asks = [...approvals.values()].map(
    (ask) =>
      html`<p class="notice">${link(ask.boundaryId, getName(ask.boundaryId))} waits for approval: <code>${ask.action}</code>${
        status === 'waiting' && html`<br>To allow it: <code>brieftree resume ${id} --approve ${ask.id}</code>`
      }</p>`,
  );
  // The badge in the header already says that a run is under way or waiting.
  const isPlain = status === 'running' || status === 'waiting';
  const notices = listStatusNotices(run).filter(({ failures }) => !isPlain || failures?.length !== 0);
  return [...notices.map((notice) => renderNotice(notice, { link, isFolded: tab === 'grid' })), ...asks];
}

function renderTitle({ id, start, status, startedAt }: RunRecord): Html {
  return html`<div class="title">
    <div><h1>${start?.name}</h1> ${renderBadge(status)}</div>
    <p class="quiet">${DATE_TIME_FORMAT.format(startedAt)} · ${start?.model} · <span>${id}</span></p>
  </div>`;
}

function renderTotals(record: RunRecord): Html {
  const { calls, inputTokens, outputTokens, usd, estimated, answeredUsd, interruptedUsd } = record.usage;
  const boundaries = [...record.boundaries.values()].filter(({ id }) => id !== ROOT);
  const accepted = boundaries.filter(({ status }) => status === 'accepted').length.toLocaleString('en-US');
  return renderDefinitionList('figures', [
    ['Boundaries accepted', boundaries.length > 0 && `${accepted} of ${boundaries.length.toLocaleString('en-US')}`],
    ['Model calls', calls.toLocaleString('en-US')],
    ['Tokens', (inputTokens + outputTokens).toLocaleString('en-US')],
    [
      'Cost',
      usd === null ? 'Unknown' : `${estimated && !interruptedUsd ? '≈ ' : ''}${formatDollars(answeredUsd ?? usd)}`,
    ],
    ['Interrupted calls', interruptedUsd !== undefined && `≈ ${formatDollars(interruptedUsd)}`],
    ['Time', formatDuration(measureElapsedSeconds(record))],
  ]);
}

function renderTabs(runId: string, { all, current, query }: { all: Tab[]; current: Tab; query: Query }): Html {
  const tabs = all.map((tab) => {
    const sharesQuery = tab !== current && BOUNDARY_TABS.includes(tab) && BOUNDARY_TABS.includes(current);
    return html`<a href="${formatRunUrl(runId, tab, sharesQuery ? query : {})}" ${sharesQuery && 'data-shares-query'} data-key="${TAB_KEYS[tab]}" aria-current="${tab === current ? 'page' : 'false'}">${formatHeading(tab)}</a>`;
  });
  const files = ['xlsx', 'docx', 'html', 'md', 'csv'].map(
    (format) =>
      html`<a href="/runs/${encodeURIComponent(runId)}/export/${format}" download>${format.toUpperCase()}</a>`,
  );
  return html`<nav class="tabs" aria-label="Views of this run">${tabs}<span class="files"><span>Export</span>${files}</span></nav>`;
}

/** Returns how long the run has been executing up to now, without the pauses before resumes. */
function measureElapsedSeconds({ status, seconds, updatedAt }: RunRecord): number {
  return seconds + (status === 'running' ? Math.max(0, Date.now() - updatedAt) / 1000 : 0);
}
