import { listRuns, type RunListing } from '../../journal/runs.ts';
import type { Store } from '../../journal/store.ts';
import { type Comparison, compareRuns, type Measured } from '../../report/compare/compare.ts';
import { comparisonRows, levelText } from '../../report/compare/compare-text.ts';
import type { Change, Fact } from '../../report/diff/diff.ts';
import { unansweredText } from '../../report/diff/diff-text.ts';
import { subjectOf } from '../../report/html/evidence.ts';
import { BLOCK_ROWS, badge, type Content, type Html, html, inBlocks } from '../../report/html/markup.ts';
import { dayText } from '../../report/html/words.ts';
import type { FollowedRun } from '../followed-run.ts';
import { claimOpener, type Query, queryOf, runLink } from '../links.ts';
import { MOMENT, type Page } from '../page.ts';
import { claimPanel } from './claim.ts';

const KINDS: Record<Change['kind'], string> = { new: 'good', changed: 'warn', gone: 'bad' };

/** Two runs side by side: where their answers differ, and what each design cost. */
export async function comparePage(
  store: Store,
  [a, b]: readonly [FollowedRun, FollowedRun],
  query: Query,
): Promise<Page> {
  const pair = { a: a.record.id, b: b.record.id };
  const { designs, differences, unanswered } = await b.derived(`against ${pair.a} ${a.version}`, async () =>
    compareRuns(await a.stored(store), await b.stored(store)),
  );
  const main = [
    html`<h1>Two runs</h1>`,
    pickerOf(designs, await listRuns(store)),
    html`<h2>Answers that differ <span class="quiet">${differences.length.toLocaleString('en-US')}</span></h2>`,
    ...unansweredText(unanswered).map((text) => html`<p class="notice">${text}</p>`),
    ...(differences.length > 0
      ? changesOf(differences, pair)
      : [html`<p class="quiet">No answer is new, changed or gone.</p>`]),
    html`<h2>Design and cost</h2>`,
    designsOf(designs),
  ];
  const page = { title: 'Two runs', kind: 'compare', main };
  if (!query.claim) return page;
  const panel = await claimPanel(store, query.of === 'a' ? a : b, query.claim);
  return { ...page, panel: { ...panel, closed: `/compare${queryOf(pair)}` } };
}

function pickerOf([a, b]: Comparison['designs'], runs: RunListing[]): Html {
  const side = (name: string, label: string, { runId, status, model, replay }: Measured): Html => {
    const options = runs.map(
      (run) =>
        html`<option value="${run.runId}" ${run.runId === runId && 'selected'}>${run.name} · ${MOMENT.format(new Date(run.startedAt))} · ${run.runId}</option>`,
    );
    return html`<div>
      <label><span class="eyebrow">${label}</span><select id="pick-${name}" name="${name}">${options}</select></label>
      <p>${badge(status)} <a href="${runLink(runId)}">Open</a></p>
      <small>${model}${replay && ' · a replay'}</small>
    </div>`;
  };
  return html`<form class="pair picker">${side('a', 'First', a)}${side('b', 'Second', b)}</form>`;
}

function changesOf(changes: Change[], pair: Query): Html[] {
  const sideOf = (side: Fact[], of: 'a' | 'b'): Content => {
    const open = claimOpener({ ...pair, of });
    const factOf = ({ value, claim, asOf }: Fact): Html =>
      html`<p>${claim ? open(claim, 'figure', value) : value}${asOf && html`<small>${dayText(asOf)}</small>`}</p>`;
    return side.length > 0 ? side.map(factOf) : html`<span class="quiet">No answer</span>`;
  };
  const rowOf = (change: Change): Html => html`<div class="pair change">
    <div><b>${subjectOf(change)}</b> <span class="tag ${KINDS[change.kind]}">${change.kind}</span><small>${change.reason}</small></div>
    <div>${sideOf(change.before, 'a')}</div><div>${sideOf(change.after, 'b')}</div>
  </div>`;
  return inBlocks(changes).map(
    (block) => html`<div class="${changes.length > BLOCK_ROWS && 'long'}">${block.map(rowOf)}</div>`,
  );
}

function designsOf(designs: Comparison['designs']): Html {
  const lines = [['shape', ...designs.map(({ shape }) => shape)], ...comparisonRows(designs)].map(
    ([label, a, b]) =>
      html`<div class="pair measure${a !== b && ' differs'}"><div>${label}</div><div>${a}</div><div>${b}</div></div>`,
  );
  return html`${levelText(designs).map((text) => html`<p class="verdict">${text}</p>`)}${lines}`;
}
