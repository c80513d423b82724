import { formatCitation } from '../../boundary/citation.ts';
import type { Claim } from '../../boundary/claim.ts';
import { getCellKey } from '../../cells/cell.ts';
import { isOverruled } from '../../cells/settle.ts';
import { type EvidenceRow, explainStatus, listEvidenceRows } from '../evidence-rows.ts';
import type { Report } from '../report.ts';
import type { Citations } from './citations.ts';
import { formatSubject } from './labels.ts';
import { type Html, html, splitIntoBlocks } from './markup.ts';

/** Renders the notes that stand in for the evidence panels on paper. Call it once all that cites them is rendered. */
export function renderEndnotes({ questions, rows }: Report, citations: Citations): Html[] {
  const settled = rows.flatMap(({ cells }) => cells.filter(({ decision }) => decision?.was !== undefined));
  const decided = new Map(settled.map((cell) => [getCellKey(cell), cell]));
  const renderEndnote = (claim: Claim, number: number): Html => {
    const inputs = citations.find(claim.derivation?.inputs.flatMap((input) => input.claim ?? []) ?? []);
    const [evidence, cell] = [listEvidenceRows(claim), decided.get(getCellKey(claim))];
    const answer = cell && isOverruled(cell) ? cell.display : evidence[0]?.answer?.display;
    const doubt = !cell && claim.doubt?.reason;
    return html`<li value="${number}">
      <b>${formatSubject(claim, questions)}${claim.name && ` · ${claim.name}`}</b>${answer && `: ${answer}`}${citations.renderNotes(inputs)}
      ${cell && html`<p>${explainStatus(cell)} ${isOverruled(cell) && 'The earlier answer rested on:'}</p>`}
      ${evidence.map(renderEvidenceRow)}
      ${doubt && html`<p><b>In doubt:</b> ${doubt}</p>`}
    </li>`;
  };
  const notes: Html[] = [];
  // A calculation cites its inputs, which adds to the map while it is being read.
  for (const [claim, number] of citations.numbers) notes.push(renderEndnote(claim, number));
  const blocks = splitIntoBlocks(notes).map((block) => html`<ol class="endnotes on-paper">${block}</ol>`);
  return notes.length > 0 ? [html`<h2 class="on-paper">Evidence</h2>`, ...blocks] : [];
}

function renderEvidenceRow({ text, source, isInput, answer }: EvidenceRow): Html {
  const place = source && [formatCitation(source.name, source.location), source.url !== source.name && source.url];
  return html`<p>${isInput && `${answer?.display} is from `}${text} ${place && html`<span class="quiet">${place.filter(Boolean).join(', ')}</span>`}</p>`;
}
