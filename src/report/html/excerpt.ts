import { formatLocation } from '../../boundary/citation.ts';
import { type Box, listHeaderRows, locateCell, type PassageTable, type TableRow } from '../../boundary/passage.ts';
import { findSentence } from '../../claims/owner.ts';
import { isFigure } from '../../sources/tables/cells.ts';
import { type Span, splitAt } from '../../text/spans.ts';
import { type Excerpt, overlap } from '../evidence/excerpts.ts';
import type { MarkedPage } from '../evidence/pages.ts';
import { type Content, type Html, html, renderWebLink } from './markup.ts';

export interface ExcerptOptions {
  /** Renders the picture of a page: an image from the viewer, or one that the exported file holds. */
  renderPageImage(page: MarkedPage): Html;
  /** In a popover, the marked place takes the focus. That scrolls it into view without a script. */
  isPopover?: boolean;
}

const ZOOM = html`<label class="zoom"><input type="checkbox"> Enlarge</label>`;

/** Renders a passage with its marks, under its citation and, for a PDF, under the page itself. */
export function renderExcerpt(excerpt: Excerpt, { renderPageImage, isPopover }: ExcerptOptions): Html {
  const { source, location, page } = excerpt;
  const place = formatLocation(location);
  const target = html`data-target ${isPopover && html`tabindex="-1" autofocus`}`;
  return html`<div class="excerpt">
    ${page && renderQuotation(excerpt)}
    <div class="source"><p class="origin">${source.url ? renderWebLink(source.url) : source.name}${place && `, ${place}`}</p>${page && ZOOM}</div>
    ${page && renderPage(page, renderPageImage(page), target)}
    ${page && html`<h4>As it was read</h4>`}
    <blockquote class="passage" tabindex="0">${renderPassage(excerpt, target)}</blockquote>
  </div>`;
}

/** The print of a page is small, so the sentences that matter are repeated above it. */
function renderQuotation(excerpt: Excerpt): Content {
  const { passage, found, quoted } = excerpt;
  const spans = quoted.length > 0 ? quoted : found.slice(0, 1);
  const [first, last] = [spans[0], spans.at(-1)];
  if (passage.table || !first || !last) return undefined;
  const start = findSentence(passage.text, first).start;
  const end = Math.max(last.end, findSentence(passage.text, { ...last, start: last.end - 1 }).end);
  const stop = /^[.!?]/.test(passage.text.slice(end)) ? 1 : 0;
  return html`<p class="quotation"><q>${highlightPiece(excerpt, { start, end: end + stop })}</q></p>`;
}

function renderPage({ ratio, boxes }: MarkedPage, image: Html, target: Html): Html {
  const percent = (fraction: number): string => `${(fraction * 100).toFixed(2)}%`;
  const renderBox = ([left, top, right, bottom]: Box, i: number): Html =>
    html`<i style="inset: ${[top, 1 - right, 1 - bottom, left].map(percent).join(' ')}" ${i === 0 && target}></i>`;
  return html`<div class="page-frame" tabindex="0"><div class="page" style="aspect-ratio: ${ratio.toFixed(4)}">${image}${boxes.map(renderBox)}</div></div>`;
}

function renderPassage(excerpt: Excerpt, target: Html): Content {
  const { text, table } = excerpt.passage;
  const highlight = (piece: Span): Content => highlightPiece(excerpt, piece, target);
  const firstRow = table && (listHeaderRows(table)[0] ?? table.rows[0]);
  const lines = splitAt(text.slice(0, firstRow?.start), /\n/g).filter(({ start, end }) => end > start);
  return [lines.map((line) => html`<p>${highlight(line)}</p>`), table && renderTable(table, excerpt.found, highlight)];
}

function renderTable(table: PassageTable, found: Span[], highlight: (piece: Span) => Content): Html {
  const isMarked = (row: TableRow, column: number): boolean =>
    found.some((span) => overlap(span, locateCell(row, column)));
  const columns = (table.rows[0]?.cells ?? []).map((_, i) => ({
    isMarked: i > 0 && table.rows.some((row) => isMarked(row, i)),
    isNumeric: i > 0 && table.rows.some(({ cells }) => isFigure(cells[i] ?? '')),
  }));

  // A heading that spans columns is stored in each of them.
  const renderHeader = (row: TableRow, level: number): Html => {
    const isSameAsLeft = (i: number): boolean =>
      i > 1 && level < table.header.length - 1 && row.cells[i] === row.cells[i - 1] && !isMarked(row, i);
    const starts = row.cells.flatMap((_, i) => (isSameAsLeft(i) ? [] : i));
    const cells = starts.map((start, n) => {
      const spanned = columns.slice(start, starts[n + 1]);
      const classes = [
        spanned.length > 1 ? 'spanning' : spanned[0]?.isNumeric && 'numeric',
        spanned.some((one) => one.isMarked) && 'leads',
      ];
      return html`<th colspan="${spanned.length || 1}" class="${classes.filter(Boolean).join(' ')}">${highlight(locateCell(row, start))}</th>`;
    });
    return html`<tr>${cells}</tr>`;
  };
  const renderRow = (row: TableRow): Html =>
    html`<tr>${row.cells.map((_, i) => html`<td${columns[i]?.isNumeric && html` class="numeric"`}>${highlight(locateCell(row, i))}</td>`)}</tr>`;
  return html`<table><thead>${listHeaderRows(table).map(renderHeader)}</thead><tbody>${table.rows.map(renderRow)}</tbody></table>`;
}

/** Renders one line or cell. What was found is marked, and the rest of a quotation is tinted. */
function highlightPiece({ passage: { text }, found, quoted }: Excerpt, piece: Span, target?: Html): Content {
  const inside = [...found, ...quoted]
    .flatMap(({ start, end }) => [start, end])
    .filter((at) => at > piece.start && at < piece.end && !found.some(({ start, end }) => at > start && at < end));
  const cuts = [...new Set([piece.start, ...inside, piece.end])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, i) => {
    const part = { start: cuts[i] as number, end };
    const words = text.slice(part.start, end);
    if (found.some((span) => overlap(span, part))) {
      const isTarget = found[0] && found[0].start >= part.start && found[0].start < end;
      return html`<mark ${isTarget && target}>${words}</mark>`;
    }
    return quoted.some((span) => overlap(span, part)) ? html`<span class="quoted">${words}</span>` : words;
  });
}
