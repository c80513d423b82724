import { raw } from 'hono/html';
import { createBoundaryNamer } from '../boundary-names.ts';
import { loadHistory } from '../charts/history.ts';
import { buildReport, type Report } from '../report.ts';
import type { StoredRun } from '../stored-run.ts';
import { formatUsage } from '../text.ts';
import { Citations } from './citations.ts';
import { renderEndnotes } from './endnotes.ts';
import { formatDay, formatDuration, formatHeading } from './labels.ts';
import { type Html, html, renderDocument, renderSection } from './markup.ts';
import { Popovers } from './popovers.ts';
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

/** Renders one self-contained file with the report, the evidence for each of its figures, and the tree. */
export async function renderHtmlReport(run: StoredRun): Promise<string> {
  const report = await buildReport(run);
  const popovers = new Popovers();
  const citations = new Citations(report.citable, popovers.renderButton);
  const history = await loadHistory(run);
  const brief = renderReportBody(report, citations, () => renderReportCharts(run, history, citations));
  const endnotes = renderEndnotes(report, citations);
  const { panels, styles } = await popovers.render(run, { citations, history });
  return renderDocument({
    title: `${formatHeading(report.name)}, ${formatDay(report.date)}`,
    head: html`<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
<style>${raw((await loadSharedStyles()) + styles)}</style>`,
    body: html`<main class="brief">
      ${renderMasthead(report, panels.length > 0)}
      ${brief}
      ${renderSection('How this was made', [renderMethod(run, report), ...renderTree(layOutTree(run.record, createBoundaryNamer(run)))])}
      ${endnotes}
      ${panels}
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
