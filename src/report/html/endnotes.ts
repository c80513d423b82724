import { formatCitation } from '../../boundary/citation.ts';
import type { Claim } from '../../boundary/claim.ts';
import type { Question } from '../../boundary/contract.ts';
import { type EvidenceRow, listEvidenceRows } from '../evidence-rows.ts';
import type { Citations } from './citations.ts';
import { formatSubject } from './labels.ts';
import { type Html, html, splitIntoBlocks } from './markup.ts';

/** Renders the notes that stand in for the evidence panels on paper. Call it once all that cites them is rendered. */
export function renderEndnotes(citations: Citations, questions: Question[]): Html[] {
  const notes: Html[] = [];
  // A calculation cites its inputs, which adds to the map while it is being read.
  for (const [claim, number] of citations.numbers) notes.push(renderEndnote(claim, number, { citations, questions }));
  const blocks = splitIntoBlocks(notes).map((block) => html`<ol class="endnotes on-paper">${block}</ol>`);
  return notes.length > 0 ? [html`<h2 class="on-paper">Evidence</h2>`, ...blocks] : [];
}

function renderEndnote(
  claim: Claim,
  number: number,
  { citations, questions }: { citations: Citations; questions: Question[] },
): Html {
  const inputs = citations.find(claim.derivation?.inputs.flatMap((input) => input.claim ?? []) ?? []);
  const rows = listEvidenceRows(claim);
  const answer = rows[0]?.answer?.display;
  return html`<li value="${number}">
    <b>${formatSubject(claim, questions)}${claim.name && ` · ${claim.name}`}</b>${answer && `: ${answer}`}${citations.renderNotes(inputs)}
    ${rows.map(renderEvidenceRow)}
  </li>`;
}

function renderEvidenceRow({ text, source, doubt }: EvidenceRow): Html {
  const place = source && [formatCitation(source.name, source.location), source.url !== source.name && source.url];
  return html`<p>${text} ${place && html`<span class="quiet">${place.filter(Boolean).join(', ')}</span>`}</p>
    ${doubt && html`<p><b>In doubt:</b> ${doubt}</p>`}`;
}
