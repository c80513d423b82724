import { labelAnswer } from '../../cells/answered.ts';
import { isDropped } from '../../contracts/sentences.ts';
import type { Report, ReportCell, ReportSentence, ReportSource } from '../report.ts';
import { formatCount, formatEnforcement } from '../text.ts';
import type { Citations } from './citations.ts';
import { formatDay, formatHeading } from './labels.ts';
import { type Content, type Html, html, renderBadge, renderList, renderSection, renderWebLink } from './markup.ts';
import { renderNotice } from './notices.ts';
import { renderTable } from './table.ts';
import { renderItems, renderOutput } from './values.ts';

/** Renders the body of the report as a list of blocks, for both the exported file and the viewer. */
export function renderReportBody(report: Report, citations: Citations, renderCharts = (): Html[] => []): Html[] {
  const { notices, prose, output, claims, items, unresolved, keptOut, constraints, sources } = report;
  const scope = new Set(report.scope);
  const gaps = (lines: string[]): Html[] =>
    renderList(
      'gaps',
      lines.map((line) => renderGap(line, scope, report)),
    );
  return [
    ...notices.map((notice) => renderNotice(notice)),
    ...prose.map((paragraph) => html`<p class="prose">${paragraph.map((one) => renderSentence(one, citations))}</p>`),
    ...(output === undefined ? [] : renderOutput(output, { citations, claims })),
    ...renderSection('Findings', renderFindings(report, citations)),
    ...renderCharts(),
    ...renderSection('Item by item', renderItems(items, citations)),
    ...renderSection('Unresolved', gaps(unresolved)),
    ...renderSection('Kept out', gaps(keptOut)),
    ...renderSection('Constraints', renderList('split', constraints.map(renderConstraint))),
    ...renderSection('Sources', renderList('split', sources.toSorted(compareCitedFirst).map(renderSource))),
  ];
}

export function renderMasthead({ name, date, scope, claims, sources, unresolved }: Report, hasEvidence: boolean): Html {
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

export function renderSentence(sentence: ReportSentence, citations: Citations): Html {
  if (isDropped(sentence)) return html`<span class="dropped-sentence">${sentence.text}</span> `;
  return html`${citations.renderCitedText(sentence.text, citations.find(sentence.cites), sentence.figures)} ${sentence.correction && html`<mark class="correction">${sentence.correction}</mark> `}`;
}

export function renderConstraint({ text, checked }: Report['constraints'][number]): Html {
  return html`<span>${text}</span> <span class="tag${checked && ' good'}">${formatEnforcement(checked)}</span>`;
}

function renderFindings({ questions, rows }: Report, citations: Citations): Html[] {
  return renderTable({
    corner: 'Item',
    columns: questions.map(({ id, ask, label }) => ({ label: label ?? formatHeading(id), hint: ask })),
    rows: rows.map(({ item, cells }) => ({
      name: item,
      // A worker's failure empties its whole row, and is said once.
      cells: cells.map((cell, i) =>
        renderCell(
          cell.status === 'failed' && cell.reason === cells[i - 1]?.reason ? { ...cell, reason: null } : cell,
          questions[i]?.many,
          citations,
        ),
      ),
    })),
  });
}

function renderCell(
  { status, evidence, conflict, reason, display, decision }: ReportCell,
  many: boolean | undefined,
  citations: Citations,
): Content {
  if (decision?.was !== undefined)
    return html`<span class="tag good" title="${decision.note}">${formatHeading(status)}</span><div>${display || 'None'}${citations.renderNotes(evidence)}</div>`;
  if (status === 'running') return renderBadge(status);
  if (evidence.length === 0)
    return html`<span class="quiet">${formatHeading(status)}</span> ${reason && html`<small class="cause">${reason}</small>`}`;
  const answers = evidence.map((claim) => {
    const asOf = claim.asOf && html`<small>${formatDay(claim.asOf)}</small>`;
    return html`<div>${citations.renderFigure(claim, labelAnswer(claim, evidence, many))}${citations.renderNotes([claim])}${asOf}</div>`;
  });
  return [
    status === 'review' && html`<span class="tag warn" title="${reason}">${conflict ? 'Conflict' : 'Review'}</span>`,
    answers,
  ];
}

/**
 * Renders an unresolved or kept-out entry, which reads `ITEM: QUESTION: reason`. The item and the question may be
 * missing, and an item's name may contain a colon.
 */
function renderGap(line: string, scope: Set<string>, { questions }: Report): Html {
  const parts = line.split(': ');
  const length = parts.slice(0, 4).findLastIndex((_, i) => scope.has(parts.slice(0, i + 1).join(': '))) + 1;
  const question = questions.find(({ id }) => id === parts[length]);
  const reason = parts.slice(length + (question ? 1 : 0)).join(': ');
  const about = [parts.slice(0, length).join(': '), question && (question.label ?? formatHeading(question.id))]
    .filter(Boolean)
    .join(' · ');
  return html`${about && html`<b>${about}</b> `}<span class="${/^[a-z]+ /.test(reason) && 'sentence'}">${reason}</span>`;
}

function compareCitedFirst(a: ReportSource, b: ReportSource): number {
  return Number(b.cited) - Number(a.cited);
}

function renderSource({ name, url, date, cited }: ReportSource): Html {
  const more = [url && url !== name && name, date && formatDay(date)].filter(Boolean).join(' · ');
  const tag = html`<span class="tag${cited && ' good'}">${cited ? 'cited' : 'read and not cited'}</span>`;
  return html`<span>${url ? renderWebLink(url) : name}${more && html` <span class="quiet">· ${more}</span>`}</span> ${tag}`;
}
