import { formatLocation } from '../../boundary/citation.ts';
import { type Span, splitAt } from '../../text/spans.ts';
import type { ClaimExplanation, Crossing } from '../explain-claim.ts';
import { formatDay, formatHeading } from './labels.ts';
import { type Content, type Html, html, renderDefinitionList, renderWebLink } from './markup.ts';

const ACTION_LABELS: Record<Crossing['action'], string> = {
  made: 'made the claim; code found it in the passage',
  kept: 'kept it, unchanged',
  carried: 'was not accepted; code carried it up',
  dropped: 'left it out; it stays within reach',
};

/** Renders a claim with its passage, its source and the boundaries that it crossed. */
export function renderEvidence(why: ClaimExplanation, boundary: (id: string) => Content = (id) => id): Html {
  const { id, statement, asOf, passage, found, source, readAt, boundaries } = why;
  const place = formatLocation(why.location ?? {});
  const crossings = boundaries.map(
    ({ id, action }) =>
      html`<li class="${action}"><code>${boundary(id)}</code> <span>${ACTION_LABELS[action]}</span></li>`,
  );
  return html`<div class="evidence">
    <p class="statement">${statement}${asOf && html`<small>As of ${formatDay(asOf)}</small>`}</p>
    <h4>Found in source</h4>
    <blockquote class="passage">${renderPassage(passage.text, found)}</blockquote>
    <p class="origin">${source.url ? renderWebLink(source.url) : source.name}${place && `, ${place}`}</p>
    <div class="trail">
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
    </div>
  </div>`;
}

export function formatSubject({ item, question }: Pick<ClaimExplanation, 'item' | 'question'>): string {
  return [item, question && formatHeading(question)].filter(Boolean).join(' · ') || 'Claim';
}

/** Renders the passage as the model saw it, but turns its table rows back into an HTML table. */
function renderPassage(text: string, found: Span[]): Html[] {
  const spans = found.toSorted((a, b) => a.start - b.start);
  const groups: Span[][][] = [];
  for (const line of splitAt(text, /\n/g)) {
    const cells = splitAt(text.slice(line.start, line.end), /(?<=^| )\|(?= |$)/g).map(({ start, end }) => ({
      start: line.start + start,
      end: line.start + end,
    }));
    const last = groups.at(-1);
    if (last && cells.length > 1 && (last[0]?.length ?? 0) > 1) last.push(cells);
    else groups.push([cells]);
  }
  const highlight = (piece: Span): Content[] => highlightSpans(text, piece, spans);
  const renderRow = (cells: Span[]): Html => html`<tr>${cells.map((cell) => html`<td>${highlight(cell)}</td>`)}</tr>`;
  return groups.map((rows) =>
    rows[0]?.length === 1 ? html`<p>${rows[0].map(highlight)}</p>` : html`<table>${rows.map(renderRow)}</table>`,
  );
}

function highlightSpans(text: string, piece: Span, spans: Span[]): Content[] {
  const pieces: Content[] = [];
  let at = piece.start;
  for (const span of spans) {
    const [start, end] = [Math.max(span.start, at), Math.min(span.end, piece.end)];
    if (start >= end) continue;
    pieces.push(text.slice(at, start), html`<mark>${text.slice(start, end)}</mark>`);
    at = end;
  }
  return [...pieces, text.slice(at, piece.end)];
}
