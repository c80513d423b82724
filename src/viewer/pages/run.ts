import { ROOT } from '../../boundary/ids.ts';
import { foldName } from '../../boundary/scope.ts';
import { Blobs } from '../../journal/blobs.ts';
import { type BoundaryRecord, findParentBoundary, type RunRecord } from '../../journal/record.ts';
import type { Store } from '../../journal/store.ts';
import { Citations } from '../../report/html/citations.ts';
import { formatDuration, formatHeading } from '../../report/html/labels.ts';
import { type Html, html, renderBadge, renderDefinitionList } from '../../report/html/markup.ts';
import { renderReportBody } from '../../report/html/report-body.ts';
import { layOutTree, renderTree } from '../../report/html/tree.ts';
import { buildReport } from '../../report/report.ts';
import { loadRunSetup } from '../../report/stored-run.ts';
import { formatDollars } from '../../report/text.ts';
import { listColumns } from '../../runtime/setup.ts';
import { createClaimLinkRenderer, formatQuery, formatRunUrl, type Query, type Tab } from '../links.ts';
import type { LiveRun } from '../live-run.ts';
import { DATE_TIME_FORMAT, type Page, renderEmptyState } from '../page.ts';
import { buildBoundaryPanel } from './boundary.ts';
import { buildClaimPanel } from './claim.ts';
import { buildGridPage, type GridView } from './grid.ts';
import { chooseTickSeconds, formatNowStyle, renderTimeline } from './timeline.ts';

interface RunView extends GridView {
  tab: Tab;
}

const TAB_KEYS: Record<Tab, string> = { grid: 'g', tree: '1', timeline: '2', report: '3' };
const MAX_FAILURES_SHOWN = 3;

/** The browser fills in this form from the URL. Its markup never changes, so it is not replaced while someone types. */
const FILTER_FORM = html`<form class="filter" role="search">
  <input type="search" name="find" placeholder="Find a boundary or an item" aria-label="Find a boundary or an item" autocomplete="off" data-key="/">
  <label><input type="checkbox" name="only" value="problems"> Only problems</label>
  <label><input type="checkbox" name="hide" value="leaves"> Only parents</label>
</form>`;

export async function buildRunPage(view: RunView): Promise<Page> {
  const { store, run, tab, query } = view;
  const { record } = run;
  const filter = { find: query.find, only: query.only, hide: query.hide };
  const closed = formatRunUrl(record.id, tab, filter);
  const frame = {
    title: record.start?.name ?? record.id,
    kind: tab === 'report' ? 'brief' : `${tab}-page`,
    style: tab === 'timeline' ? formatNowStyle(measureElapsedSeconds(record)) : undefined,
    top: [
      html`<div class="heading">${renderTitle(record)}${renderTotals(record)}</div>`,
      renderTabs(record.id, await listTabs(store, run), tab),
    ],
  };
  if (tab === 'grid') {
    const notices = renderNotices(record, (boundary) => formatRunUrl(record.id, 'tree', { boundary }));
    return { ...frame, ...(await buildGridPage(view, notices)) };
  }
  const page = {
    ...frame,
    main:
      tab === 'report' ? await run.memoise(tab, () => renderReportTab(view)) : await renderBoundariesTab(view, filter),
  };
  if (query.claim) {
    const back = query.boundary ? formatRunUrl(record.id, tab, { ...filter, boundary: query.boundary }) : closed;
    return { ...page, panel: { ...(await buildClaimPanel(store, run, query.claim)), closed: back } };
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

async function renderReportTab({ store, run }: RunView): Promise<Html[]> {
  const report = await buildReport(await run.loadStoredRun(store));
  return renderReportBody(report, new Citations(report.citable, createClaimLinkRenderer()));
}

async function renderBoundariesTab({ run, tab }: RunView, filter: Query): Promise<Html[]> {
  const { record, timeline } = run;
  const linkTo = (boundary: string): string => formatQuery({ ...filter, boundary });
  const now = measureElapsedSeconds(record);
  const draw = (): Html[] => {
    const nodes = layOutTree(record, filterBoundaries(record, filter));
    if (nodes.length === 0) return [renderEmptyState('No boundary to show', 'None has started, or none matches.')];
    return tab === 'tree' ? renderTree(nodes, linkTo) : renderTimeline(nodes, { timeline, now, linkTo });
  };
  const drawn = await run.memoise(`${tab}${formatQuery(filter)} ${chooseTickSeconds(now)}`, draw);
  return [...renderNotices(record, linkTo), FILTER_FORM, ...drawn];
}

/** Returns the ids of the boundaries that pass the filter and of their ancestors, or undefined if no filter is set. */
function filterBoundaries(record: RunRecord, { find = '', only, hide }: Query): Set<string> | undefined {
  const wanted = foldName(find);
  if (!wanted && !only && !hide) return undefined;
  const shown = new Set<string>();
  for (const boundary of record.boundaries.values()) {
    const { id, scope, status, refusals, children } = boundary;
    if (hide && children.length === 0) continue;
    if (only && (status === 'accepted' || status === 'running') && refusals === 0) continue;
    if (![id, ...(children.length === 0 ? scope : [])].some((name) => foldName(name).includes(wanted))) continue;
    for (let at: BoundaryRecord | undefined = boundary; at; at = findParentBoundary(record, at)) shown.add(at.id);
  }
  return shown;
}

/** Renders what a reader must know first: which boundaries failed, and what the run is waiting for. */
function renderNotices(record: RunRecord, linkTo: (id: string) => string): Html[] {
  const { id, status, cause, start, approvals } = record;
  const link = (boundary: string): Html => html`<a href="${linkTo(boundary)}"><code>${boundary}</code></a>`;
  const failed = [...record.boundaries.values()].flatMap(({ id, outcome }) =>
    outcome?.status === 'failed' ? html`${link(id)} failed: ${outcome.cause.message}` : [],
  );
  const more = failed.length - MAX_FAILURES_SHOWN;
  const rest = more > 0 ? [html`<a href="tree?only=problems">${more.toLocaleString('en-US')} more failed</a>`] : [];
  const asks = [...approvals.values()].map(
    (ask) =>
      html`${link(ask.boundaryId)} waits for approval: <code>${ask.action}</code>${
        status === 'waiting' && html`<br>To allow it: <code>brieftree resume ${id} --approve ${ask.id}</code>`
      }`,
  );
  const notes = [
    start?.replay && 'This is a replay of recorded replies. No model was called; every check ran.',
    status === 'interrupted' &&
      html`Its process ended before the run did. Continue with <code>brieftree resume ${id}</code>.`,
    status !== 'waiting' && cause?.message,
    ...asks,
  ];
  const failures = [...failed.slice(0, MAX_FAILURES_SHOWN), ...rest].map((line) => html`<p>${line}</p>`);
  return [
    ...notes.flatMap((note) => (note ? html`<p class="notice">${note}</p>` : [])),
    ...(failures.length > 0 ? [html`<div class="notice bad failures">${failures}</div>`] : []),
  ];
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

function renderTabs(runId: string, all: Tab[], current: Tab): Html {
  const tabs = all.map(
    (tab) =>
      html`<a href="${formatRunUrl(runId, tab)}" data-key="${TAB_KEYS[tab]}" aria-current="${tab === current ? 'page' : 'false'}">${formatHeading(tab)}</a>`,
  );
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
