import { raw } from 'hono/html';
import { type ClaimExplanation, createClaimExplainer } from '../explain-claim.ts';
import { buildReport, type Report } from '../report.ts';
import type { StoredRun } from '../stored-run.ts';
import { formatCount, formatUsage } from '../text.ts';
import { Citations, type ClaimControlRenderer } from './citations.ts';
import { formatSubject, renderEvidence } from './evidence.ts';
import { formatDay, formatDuration, formatHeading } from './labels.ts';
import { type Html, html, renderDocument, renderSection } from './markup.ts';
import { renderReportBody } from './report-body.ts';
import { loadSharedStyles } from './styles.ts';
import { layOutTree, renderTree } from './tree.ts';

/**
 * The exported file has no script, so it also works in a mail client's preview. This policy stops it from fetching
 * anything.
 */
const CONTENT_SECURITY_POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

const renderPopoverButton: ClaimControlRenderer = (id, kind, content) =>
  html`<button type="button" class="${kind}" popovertarget="${id}">${content}</button>`;

/** Renders one self-contained file with the report, the evidence for each of its figures, and the tree. */
export async function renderHtmlReport(run: StoredRun): Promise<string> {
  const report = await buildReport(run);
  const citations = new Citations(report.citable, renderPopoverButton);
  const brief = renderReportBody(report, citations);
  const explain = createClaimExplainer(run);
  const notes: Html[] = [];
  for (const [claim, number] of citations.numbers) notes.push(renderEvidenceNote(await explain(claim), number));
  return renderDocument({
    title: `${formatHeading(report.name)}, ${formatDay(report.date)}`,
    head: html`<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
<style>${raw(await loadSharedStyles())}</style>`,
    body: html`<main class="brief">
      ${renderMasthead(report, notes.length > 0)}
      ${brief}
      ${renderSection('How this was made', [renderMethod(run, report), ...renderTree(layOutTree(run.record))])}
      ${notes.length > 0 && html`<h2 class="on-paper">Evidence</h2>`}
      ${notes}
    </main>`,
  });
}

function renderMasthead({ name, date, scope, claims, sources, unresolved }: Report, hasEvidence: boolean): Html {
  const cited = sources.filter((source) => source.cited).length;
  const counts = [
    scope.length > 0 && formatCount(scope.length, 'item'),
    claims.length > 0 && `${formatCount(claims.length, 'claim')} found in ${formatCount(cited, 'source')}`,
    unresolved.length > 0 && `${unresolved.length.toLocaleString('en-US')} unresolved`,
  ];
  return html`<header class="masthead">
    <p class="eyebrow">${formatDay(date)}</p>
    <h1>${formatHeading(name)}</h1>
    <p class="quiet">
      <span>${counts.filter(Boolean).join(' · ')}</span>
      ${hasEvidence && html`<span class="on-screen">Click an underlined figure for its evidence</span>`}
    </p>
  </header>`;
}

function renderMethod({ record, setup }: StoredRun, { claims }: Report): Html {
  const figures =
    claims.length > 0
      ? 'A figure with a note rests on a claim that code found in its source.'
      : 'No figure was checked against a source.';
  return html`<p class="method">
    Each box is one agent. Code checked the form of what each returned before it was passed up.
    ${figures}
    <small>${setup.model} · ${formatUsage(record.usage)} · ${formatDuration(record.seconds)} · brieftree run ${record.id}</small>
  </p>`;
}

/** Renders a claim's evidence, which appears as a panel on screen and as an endnote in print. */
function renderEvidenceNote(why: ClaimExplanation, number: number): Html {
  return html`<aside class="panel" id="${why.id}" popover aria-label="Evidence ${number}">
    <header>
      <h3><span class="number">${number}</span> ${formatSubject(why)}</h3>
      <button type="button" class="close" popovertarget="${why.id}" popovertargetaction="hide" aria-label="Close"></button>
    </header>
    ${renderEvidence(why)}
  </aside>`;
}
