import type { Question } from '../../boundary/contract.ts';
import { BrieftreeError } from '../../boundary/errors.ts';
import type { RunListing } from '../../journal/runs.ts';
import type { Store } from '../../journal/store.ts';
import { type Comparison, compareRuns, type MeasuredDesign } from '../../report/compare/compare.ts';
import { formatComparisonRows, formatMeasuredLevelCost } from '../../report/compare/compare-text.ts';
import type { Change, Fact } from '../../report/diff/diff.ts';
import { formatUnanswered } from '../../report/diff/diff-text.ts';
import { formatDay, formatSubject } from '../../report/html/labels.ts';
import { BLOCK_ROWS, type Content, type Html, html, renderBadge, splitIntoBlocks } from '../../report/html/markup.ts';
import { renderFailures } from '../../report/html/notices.ts';
import { groupFailures } from '../../report/notices.ts';
import type { StoredRun } from '../../report/stored-run.ts';
import { listColumns } from '../../runtime/setup.ts';
import { createClaimLinkRenderer, formatQuery, formatRunUrl, type Query } from '../links.ts';
import type { LiveRun } from '../live-run.ts';
import { DATE_TIME_FORMAT, type Page } from '../page.ts';
import { buildClaimPanel } from './claim.ts';

const TAG_CLASSES: Record<Change['kind'], string> = { new: 'good', changed: 'warn', gone: 'bad' };

/** Finds the run of the same job that came before this one or, for its first run, after it. */
export function findRunToCompare(listings: RunListing[], runId: string): string {
  const name = listings.find((run) => run.runId === runId)?.name;
  const ids = listings.filter((run) => run.name === name).map((run) => run.runId);
  const other = ids[ids.indexOf(runId) + 1] ?? ids[ids.indexOf(runId) - 1];
  if (other) return other;
  throw new BrieftreeError('not-found', `The job "${name}" has only one run. Run it again, and then compare the two.`);
}

/** Builds the page that compares two runs: where their answers differ, and what each design cost. */
export async function buildComparePage(
  store: Store,
  [a, b]: readonly [LiveRun, LiveRun],
  { listings, query }: { listings: RunListing[]; query: Query },
): Promise<Page> {
  const pair = { a: a.record.id, b: b.record.id };
  const [first, second] = [await a.loadStoredRun(store), await b.loadStoredRun(store)];
  const { designs, differences, unanswered } = await b.memoise(`against ${pair.a} ${a.version}`, () =>
    compareRuns(first, second),
  );
  const main = [
    html`<h1>Two runs</h1>`,
    renderRunPicker(designs, listings),
    ...renderOtherJobNotice(designs),
    ...renderFailedAgents([first, second]),
    html`<h2>Answers that differ <span class="quiet">${differences.length.toLocaleString('en-US')}</span></h2>`,
    ...formatUnanswered(unanswered).map((text) => html`<p class="notice">${text}</p>`),
    ...(differences.length > 0
      ? renderChanges(differences, pair, [...listColumns(second.setup), ...listColumns(first.setup)])
      : [html`<p class="quiet">No answer is new, changed or gone.</p>`]),
    html`<h2>Design and cost</h2>`,
    renderDesigns(designs),
  ];
  const page = { title: 'Two runs', kind: 'compare', main };
  if (!query.claim) return page;
  const panel = await buildClaimPanel(store, query.of === 'a' ? a : b, query);
  return { ...page, panel: { ...panel, closed: `/compare${formatQuery(pair)}` } };
}

function renderOtherJobNotice([a, b]: Comparison['designs']): Html[] {
  if (a.name === b.name) return [];
  return [html`<p class="notice">These are runs of different jobs, “${a.name}” and “${b.name}”.</p>`];
}

function renderFailedAgents(runs: StoredRun[]): Html[] {
  const sides = runs.map((run) =>
    renderFailures(
      groupFailures(run),
      (boundary, name) => html`<a href="${formatRunUrl(run.record.id, 'tree', { boundary })}">${name}</a>`,
    ),
  );
  if (!sides.some(Boolean)) return [];
  const columns = sides.map((side) => html`<div>${side || html`<span class="quiet">None</span>`}</div>`);
  return [html`<h2>Failures</h2>`, html`<div class="pair failed-agents"><div></div>${columns}</div>`];
}

function renderRunPicker([a, b]: Comparison['designs'], listings: RunListing[]): Html {
  const runs = listings.filter(({ name }) => name === a.name || name === b.name);
  const side = (name: string, label: string, { runId, status, model, replay }: MeasuredDesign): Html => {
    const options = runs.map(
      (run) =>
        html`<option value="${run.runId}" ${run.runId === runId && 'selected'}>${run.name} · ${DATE_TIME_FORMAT.format(new Date(run.startedAt))} · ${run.runId}</option>`,
    );
    return html`<div>
      <label><span class="eyebrow">${label}</span><select id="pick-${name}" name="${name}">${options}</select></label>
      <p>${renderBadge(status)} <a href="${formatRunUrl(runId)}">Open</a></p>
      <small>${model}${replay && ' · a replay'}</small>
    </div>`;
  };
  return html`<form class="pair picker">${side('a', 'First', a)}${side('b', 'Second', b)}</form>`;
}

function renderChanges(changes: Change[], pair: Query, questions: Question[]): Html[] {
  const renderSide = (side: Fact[], of: 'a' | 'b'): Content => {
    const open = createClaimLinkRenderer({ ...pair, of });
    const renderFact = ({ value, claim, asOf }: Fact): Html =>
      html`<p>${claim ? open(claim, 'figure', value) : value}${asOf && html`<small>${formatDay(asOf)}</small>`}</p>`;
    return side.length > 0 ? side.map(renderFact) : html`<span class="quiet">No answer</span>`;
  };
  const renderRow = (change: Change): Html => html`<div class="pair change">
    <div><b>${formatSubject(change, questions)}</b> <span class="tag ${TAG_CLASSES[change.kind]}">${change.kind}</span><small>${change.reason}</small></div>
    <div>${renderSide(change.before, 'a')}</div><div>${renderSide(change.after, 'b')}</div>
  </div>`;
  return splitIntoBlocks(changes).map(
    (block) => html`<div class="${changes.length > BLOCK_ROWS && 'long'}">${block.map(renderRow)}</div>`,
  );
}

function renderDesigns(designs: Comparison['designs']): Html {
  const lines = [['shape', ...designs.map(({ shape }) => shape)], ...formatComparisonRows(designs)].map(
    ([label, a, b]) =>
      html`<div class="pair measure${a !== b && ' differs'}"><div>${label}</div><div>${a}</div><div>${b}</div></div>`,
  );
  return html`${formatMeasuredLevelCost(designs).map((text) => html`<p class="verdict">${text}</p>`)}${lines}`;
}
