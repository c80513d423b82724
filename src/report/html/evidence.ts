import type { Evidence, EvidenceInput } from '../evidence/evidence.ts';
import type { ClaimExplanation, Crossing } from '../explain-claim.ts';
import { type ExcerptOptions, renderExcerpt } from './excerpt.ts';
import { formatDay } from './labels.ts';
import { type Content, type Html, html, renderDefinitionList } from './markup.ts';

export interface EvidenceOptions extends ExcerptOptions {
  /** Renders the control that opens an input of a calculation. */
  renderInput(input: EvidenceInput, content: Content): Content;
  renderBoundary?(id: string): Content;
}

const ACTION_LABELS: Record<Crossing['action'], string> = {
  made: 'made the claim; code found it in the passage',
  kept: 'kept it, unchanged',
  carried: 'was not accepted; code carried it up',
  dropped: 'left it out; it stays within reach',
};

/** Renders what a figure says, what it rests on, and how it came up the tree. */
export function renderEvidence(evidence: Evidence, options: EvidenceOptions): Html {
  const { claim, display, correction } = evidence;
  // A claim that points may leave its figure out of its statement, for code to read.
  const lacksAnswer = claim?.answer && typeof claim.answer.value === 'number' && !/\d/.test(claim.statement);
  const notes = [
    lacksAnswer && claim.statement,
    claim?.asOf && `As of ${formatDay(claim.asOf)}`,
    claim?.reviewed && 'Read by the reviewer',
  ];
  const statement = claim && !lacksAnswer ? claim.statement : display;
  return html`<div class="evidence">
    ${statement && html`<p class="statement">${statement}<small>${notes.filter(Boolean).join(' · ')}</small></p>`}
    ${correction && html`<p class="notice"><b>Corrected since.</b> Its cell is now ${correction}.</p>`}
    ${claim?.doubt && html`<p class="notice"><b>In doubt.</b> ${claim.doubt.reason}</p>`}
    ${renderGrounds(evidence, options)}
    ${claim && renderTrail(claim, options)}
  </div>`;
}

/** Renders the calculation and the passages that a figure rests on. */
export function renderGrounds({ calculation, excerpts }: Evidence, options: EvidenceOptions): Content {
  return [
    calculation && renderCalculation(calculation.text, calculation.inputs, options),
    excerpts.map((excerpt) => renderExcerpt(excerpt, options)),
  ];
}

function renderCalculation(text: string, inputs: EvidenceInput[], options: EvidenceOptions): Html {
  const places = inputs.flatMap((input) => input.at.map((at) => ({ ...at, input }))).sort((a, b) => a.start - b.start);
  const pieces = places.map(({ start, end, input }, i) => [
    text.slice(places[i - 1]?.end ?? 0, start),
    options.renderInput(input, text.slice(start, end)),
  ]);
  return html`<p class="formula">${pieces}${text.slice(places.at(-1)?.end ?? 0)}</p>${renderInputs(inputs, options)}`;
}

export function renderInputs(inputs: EvidenceInput[], { renderInput }: EvidenceOptions): Html {
  const lines = inputs.map(
    (input) =>
      html`<li><span>${input.label}<small>${input.origin}</small></span> ${renderInput(input, input.display)}</li>`,
  );
  return html`<ul class="lines inputs">${lines}</ul>`;
}

/** Renders the boundaries that a claim crossed, and the record of its source. A formula column has neither. */
export function renderTrail(claim: ClaimExplanation, { renderBoundary = (id) => id }: EvidenceOptions): Content {
  const { id, source, readAt, boundaries } = claim;
  if (boundaries.length === 0) return undefined;
  const crossings = boundaries.map(
    ({ id, action }) =>
      html`<li class="${action}"><code>${renderBoundary(id)}</code> <span>${ACTION_LABELS[action]}</span></li>`,
  );
  return html`<div class="trail">
    <h4>Boundaries crossed</h4>
    <ol class="crossings">${crossings}</ol>
    <h4>Record</h4>
    ${renderDefinitionList('fields', [
      ['File', source.url && source.url !== source.name && source.name],
      ['Redirected to', source.redirectedTo],
      ['Source dated', source.date && formatDay(source.date)],
      ['Read', readAt && `${formatDay(readAt.slice(0, 10))}, ${readAt.slice(11, 16)} UTC`],
      ['SHA-256', html`<code>${source.hash}</code>`],
      ['Claim', html`<code>${id}</code>`],
    ])}
  </div>`;
}
