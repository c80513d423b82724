import type { Sentence } from '../../boundary/claim.ts';
import { displayValue } from '../../claims/amount.ts';
import { DROPPED_SENTENCE } from '../../contracts/sentences.ts';
import type { Cell } from '../answers.ts';
import type { Report, ReportSource } from '../report.ts';
import { enforcementOf } from '../text.ts';
import type { Citations } from './citations.ts';
import { type Content, type Html, html, list, section, webLink } from './markup.ts';
import { tableOf } from './table.ts';
import { itemsOf, outputOf } from './values.ts';
import { dayText, headingOf } from './words.ts';

/** The body of the brief, block by block, for the exported file and the viewer alike. */
export function briefOf(report: Report, citations: Citations): Html[] {
  const { notices, prose, output, claims, items, unresolved, keptOut, constraints, sources } = report;
  const scope = new Set(report.scope);
  const gaps = (lines: string[]): Html[] =>
    list(
      'gaps',
      lines.map((line) => gapOf(line, scope, report)),
    );
  return [
    ...notices.map((notice) => html`<p class="notice">${notice}</p>`),
    ...prose.map((paragraph) => html`<p class="prose">${paragraph.map((one) => sentenceOf(one, citations))}</p>`),
    ...(output === undefined ? [] : outputOf(output, { citations, claims })),
    ...section('Findings', findingsOf(report, citations)),
    ...section('Item by item', itemsOf(items, citations)),
    ...section('Unresolved', gaps(unresolved)),
    ...section('Kept out', gaps(keptOut)),
    ...section('Constraints', list('split', constraints.map(constraintOf))),
    ...section('Sources', list('split', sources.toSorted(citedFirst).map(sourceOf))),
  ];
}

export function sentenceOf({ text, cites }: Sentence, citations: Citations): Html {
  if (text === DROPPED_SENTENCE) return html`<span class="dropped-sentence">${text}</span> `;
  return html`${citations.cited(text, citations.find(cites))} `;
}

export function constraintOf({ text, checked }: Report['constraints'][number]): Html {
  return html`<span>${text}</span> <span class="tag${checked && ' good'}">${enforcementOf(checked)}</span>`;
}

function findingsOf({ questions, rows }: Report, citations: Citations): Html[] {
  return tableOf({
    corner: 'Item',
    columns: questions.map(({ id, ask }) => ({ label: headingOf(id), hint: ask })),
    rows: rows.map(({ item, cells }) => ({ name: item, cells: cells.map((cell) => cellOf(cell, citations)) })),
  });
}

function cellOf({ claims, conflict }: Cell, citations: Citations): Content {
  if (claims.length === 0) return html`<span class="quiet">Unresolved</span>`;
  const answers = claims.map((claim) => {
    const asOf = claim.asOf && html`<small>${dayText(claim.asOf)}</small>`;
    return html`<div>${citations.figure(claim, displayValue(claim))}${citations.notes([claim])}${asOf}</div>`;
  });
  return [conflict && html`<span class="tag warn">Conflict</span>`, answers];
}

/** An entry reads `ITEM: QUESTION: reason`, where both heads may be missing and a name may hold a colon. */
function gapOf(line: string, scope: Set<string>, { questions }: Report): Html {
  const parts = line.split(': ');
  const length = parts.slice(0, 4).findLastIndex((_, i) => scope.has(parts.slice(0, i + 1).join(': '))) + 1;
  const question = questions.find(({ id }) => id === parts[length]);
  const reason = parts.slice(length + (question ? 1 : 0)).join(': ');
  const about = [parts.slice(0, length).join(': '), question && headingOf(question.id)].filter(Boolean).join(' · ');
  return html`${about && html`<b>${about}</b> `}<span class="${/^[a-z]+ /.test(reason) && 'sentence'}">${reason}</span>`;
}

function citedFirst(a: ReportSource, b: ReportSource): number {
  return Number(b.cited) - Number(a.cited);
}

function sourceOf({ name, url, date, cited }: ReportSource): Html {
  const more = [url && url !== name && name, date && dayText(date)].filter(Boolean).join(' · ');
  const tag = html`<span class="tag${cited && ' good'}">${cited ? 'cited' : 'read and not cited'}</span>`;
  return html`<span>${url ? webLink(url) : name}${more && html` <span class="quiet">· ${more}</span>`}</span> ${tag}`;
}
