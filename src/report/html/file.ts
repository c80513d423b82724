import { raw } from 'hono/html';
import { getCellKey } from '../../cells/cell.ts';
import { getTable } from '../answers.ts';
import { createBoundaryNamer } from '../boundary-names.ts';
import { loadHistory } from '../charts/history.ts';
import { type ClaimExplanation, createClaimExplainer } from '../explain-claim.ts';
import { buildReport, type Report } from '../report.ts';
import type { StoredRun } from '../stored-run.ts';
import { formatUsage } from '../text.ts';
import { Citations, type ClaimControlRenderer } from './citations.ts';
import { renderEndnotes } from './endnotes.ts';
import { formatSubject, renderEvidence } from './evidence.ts';
import { renderHistorySection } from './history-chart.ts';
import { formatDay, formatDuration, formatHeading } from './labels.ts';
import { type Html, html, renderDocument, renderSection } from './markup.ts';
import { renderMasthead, renderReportBody } from './report-body.ts';
import { renderReportCharts } from './report-charts.ts';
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
  const history = await loadHistory(run);
  const brief = renderReportBody(report, citations, () => renderReportCharts(run, history, citations));
  const endnotes = renderEndnotes(citations);
  const explain = createClaimExplainer(run);
  const notes: Html[] = [];
  const cells = new Map(getTable(run).cells.map((cell) => [getCellKey(cell), cell]));
  for (const [claim, number] of citations.numbers) {
    const cell = cells.get(getCellKey(claim));
    notes.push(renderEvidenceNote(await explain(claim), number, renderHistorySection(cell ? history(cell) : [])));
  }
  return renderDocument({
    title: `${formatHeading(report.name)}, ${formatDay(report.date)}`,
    head: html`<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
<style>${raw(await loadSharedStyles())}</style>`,
    body: html`<main class="brief">
      ${renderMasthead(report, notes.length > 0)}
      ${brief}
      ${renderSection('How this was made', [renderMethod(run, report), ...renderTree(layOutTree(run.record, createBoundaryNamer(run)))])}
      ${endnotes}
      ${notes}
    </main>`,
  });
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

/** Renders the panel with a claim's evidence. */
function renderEvidenceNote(why: ClaimExplanation, number: number, history: Html[]): Html {
  return html`<aside class="panel" id="${why.id}" popover aria-label="Evidence ${number}">
    <header>
      <h3><span class="number">${number}</span> ${formatSubject(why)}</h3>
      <button type="button" class="close" popovertarget="${why.id}" popovertargetaction="hide" aria-label="Close"></button>
    </header>
    ${renderEvidence(why)}
    ${history}
  </aside>`;
}
