import { ROOT } from '../../boundary/ids.ts';
import { foldName } from '../../boundary/scope.ts';
import { type BoundaryRecord, parentOf, type RunRecord } from '../../journal/record.ts';
import type { Store } from '../../journal/store.ts';
import { briefOf } from '../../report/html/brief.ts';
import { Citations } from '../../report/html/citations.ts';
import { badge, facts, type Html, html } from '../../report/html/markup.ts';
import { placed, treeOf } from '../../report/html/tree.ts';
import { duration, headingOf } from '../../report/html/words.ts';
import { reportOf } from '../../report/report.ts';
import { dollars } from '../../report/text.ts';
import type { FollowedRun } from '../followed-run.ts';
import { claimOpener, type Query, queryOf, runLink, type Tab } from '../links.ts';
import { emptyState, MOMENT, type Page } from '../page.ts';
import { boundaryPanel } from './boundary.ts';
import { claimPanel } from './claim.ts';
import { nowOf, stepOf, timelineOf } from './timeline.ts';

interface View {
  store: Store;
  run: FollowedRun;
  tab: Tab;
  query: Query;
}

const TABS: Tab[] = ['tree', 'timeline', 'report'];
const MOST_NOTICES = 3;

/** The browser fills it in from the address, so that it is not replaced while someone types. */
const FILTER = html`<form class="filter" role="search">
  <input type="search" name="find" placeholder="Find a boundary or an item" aria-label="Find a boundary or an item" autocomplete="off" data-key="/">
  <label><input type="checkbox" name="only" value="problems"> Only problems</label>
  <label><input type="checkbox" name="hide" value="leaves"> Only parents</label>
</form>`;

export async function runPage(view: View): Promise<Page> {
  const { store, run, tab, query } = view;
  const { record } = run;
  const filter = { find: query.find, only: query.only, hide: query.hide };
  const closed = runLink(record.id, tab, filter);
  const page = {
    title: record.start?.name ?? record.id,
    kind: tab === 'report' ? 'brief' : `${tab}-page`,
    style: tab === 'timeline' ? nowOf(secondsOf(record)) : undefined,
    top: [titleOf(record), figuresOf(record), tabsOf(record.id, tab)],
    main: tab === 'report' ? await run.derived(tab, () => briefFor(view)) : await boundariesFor(view, filter),
  };
  if (query.claim) {
    const back = query.boundary ? runLink(record.id, tab, { ...filter, boundary: query.boundary }) : closed;
    return { ...page, panel: { ...(await claimPanel(store, run, query.claim)), closed: back } };
  }
  if (!query.boundary) return page;
  return { ...page, panel: { ...(await boundaryPanel(store, run, { ...filter, boundary: query.boundary })), closed } };
}

async function briefFor({ store, run }: View): Promise<Html[]> {
  const report = await reportOf(await run.stored(store));
  return briefOf(report, new Citations(report.claims, claimOpener()));
}

async function boundariesFor({ run, tab }: View, filter: Query): Promise<Html[]> {
  const { record, times } = run;
  const linkTo = (boundary: string): string => queryOf({ ...filter, boundary });
  const now = secondsOf(record);
  const draw = (): Html[] => {
    const nodes = placed(record, matching(record, filter));
    if (nodes.length === 0) return [emptyState('No boundary to show', 'None has started, or none matches.')];
    return tab === 'tree' ? treeOf(nodes, linkTo) : timelineOf(nodes, { times, now, linkTo });
  };
  const drawn = await run.derived(`${tab}${queryOf(filter)} ${stepOf(now)}`, draw);
  return [...noticesOf(record, linkTo), FILTER, ...drawn];
}

/** The boundaries that pass the filter, with those above them. */
function matching(record: RunRecord, { find = '', only, hide }: Query): Set<string> | undefined {
  const wanted = foldName(find);
  if (!wanted && !only && !hide) return undefined;
  const shown = new Set<string>();
  for (const boundary of record.boundaries.values()) {
    const { id, scope, status, refusals, children } = boundary;
    if (hide && children.length === 0) continue;
    if (only && (status === 'accepted' || status === 'running') && refusals === 0) continue;
    if (![id, ...(children.length === 0 ? scope : [])].some((name) => foldName(name).includes(wanted))) continue;
    for (let at: BoundaryRecord | undefined = boundary; at; at = parentOf(record, at)) shown.add(at.id);
  }
  return shown;
}

/** What someone who opens the run must know first: which hand-off broke, and what it waits for. */
function noticesOf(record: RunRecord, linkTo: (id: string) => string): Html[] {
  const { id, status, cause, start, approvals } = record;
  const link = (boundary: string): Html => html`<a href="${linkTo(boundary)}"><code>${boundary}</code></a>`;
  const failed = [...record.boundaries.values()].flatMap(({ id, outcome }) =>
    outcome?.status === 'failed' ? html`${link(id)} failed: ${outcome.cause.message}` : [],
  );
  const more = failed.length - MOST_NOTICES;
  const rest = more > 0 ? [html`<a href="?only=problems">${more.toLocaleString('en-US')} more failed</a>`] : [];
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
  const failures = [...failed.slice(0, MOST_NOTICES), ...rest].map((line) => html`<p>${line}</p>`);
  return [
    ...notes.flatMap((note) => (note ? html`<p class="notice">${note}</p>` : [])),
    ...(failures.length > 0 ? [html`<div class="notice bad failures">${failures}</div>`] : []),
  ];
}

function titleOf({ id, start, status, startedAt }: RunRecord): Html {
  return html`<div class="title">
    <div><h1>${start?.name}</h1> ${badge(status)}</div>
    <p class="quiet">${MOMENT.format(startedAt)} · ${start?.model} · <span>${id}</span></p>
  </div>`;
}

function figuresOf(record: RunRecord): Html {
  const { calls, inputTokens, outputTokens, usd, estimated } = record.usage;
  const boundaries = [...record.boundaries.values()].filter(({ id }) => id !== ROOT);
  const accepted = boundaries.filter(({ status }) => status === 'accepted').length.toLocaleString('en-US');
  return facts('figures', [
    ['Boundaries accepted', boundaries.length > 0 && `${accepted} of ${boundaries.length.toLocaleString('en-US')}`],
    ['Model calls', calls.toLocaleString('en-US')],
    ['Tokens', (inputTokens + outputTokens).toLocaleString('en-US')],
    ['Cost', usd === null ? 'Unknown' : `${estimated ? '≈ ' : ''}${dollars(usd)}`],
    ['Time', duration(secondsOf(record))],
  ]);
}

function tabsOf(runId: string, current: Tab): Html {
  const tabs = TABS.map(
    (tab, i) =>
      html`<a href="${runLink(runId, tab)}" data-key="${i + 1}" aria-current="${tab === current ? 'page' : 'false'}">${headingOf(tab)}</a>`,
  );
  const files = ['html', 'md', 'csv'].map(
    (format) =>
      html`<a href="/runs/${encodeURIComponent(runId)}/export/${format}" download>${format.toUpperCase()}</a>`,
  );
  return html`<nav class="tabs" aria-label="Views of this run">${tabs}<span class="files"><span>Export</span>${files}</span></nav>`;
}

/** The time for which it has been driven, up to this moment. */
function secondsOf({ status, seconds, updatedAt }: RunRecord): number {
  return seconds + (status === 'running' ? Math.max(0, Date.now() - updatedAt) / 1000 : 0);
}
