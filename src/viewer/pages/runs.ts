import type { RunListing } from '../../journal/runs.ts';
import { formatDuration } from '../../report/html/labels.ts';
import { BLOCK_ROWS, type Html, html, renderBadge, splitIntoBlocks } from '../../report/html/markup.ts';
import { formatCount, formatDollars } from '../../report/text.ts';
import { formatQuery } from '../links.ts';
import { DATE_TIME_FORMAT, type Page, renderEmptyState } from '../page.ts';

const COLUMN_HEADINGS = html`<div class="listing heads" aria-hidden="true">
  <span>Run</span><span>Status</span><span>Started</span><span>Time</span><span>Cost</span>
</div>`;

export function buildRunsPage(runs: RunListing[]): Page {
  const page = { title: 'Runs', kind: 'runs' };
  if (runs.length === 0) {
    const advice = html`Start one with <code>brieftree run JOB</code>. It will appear here at once.`;
    return { ...page, main: [renderEmptyState('There are no runs here yet', advice)] };
  }
  const latestByName = new Map<string, string>();
  const rows = runs.toReversed().map((run) => {
    const previous = latestByName.get(run.name);
    latestByName.set(run.name, run.runId);
    return renderRunRow(run, run.followUpOf ? undefined : previous);
  });
  const blocks = splitIntoBlocks(rows.reverse()).map(
    (block) => html`<div class="${runs.length > BLOCK_ROWS && 'long'}">${block}</div>`,
  );
  return { ...page, main: [html`<h1>Runs <span class="quiet">${runs.length}</span></h1>`, COLUMN_HEADINGS, ...blocks] };
}

function renderRunRow(
  { runId, name, model, status, startedAt, seconds, usage, replay }: RunListing,
  previous?: string,
): Html {
  return html`<div class="listing">
    <a href="/runs/${encodeURIComponent(runId)}" data-row><b>${name}</b>${replay && html` <span class="tag warn">replay</span>`}<small>${runId} · ${model}</small></a>
    <span>${renderBadge(status)}</span>
    <span>${DATE_TIME_FORMAT.format(new Date(startedAt))}</span>
    <span>${formatDuration(seconds)}<small>${formatCount(usage.calls, 'call')}</small></span>
    <span>${usage.estimated && '≈ '}${formatDollars(usage.usd)}<small>${formatCount(usage.inputTokens + usage.outputTokens, 'token')}</small></span>
    ${previous && html`<a class="button" href="/compare${formatQuery({ a: previous, b: runId })}">Compare</a>`}
  </div>`;
}
