import { cleanText } from '../document.ts';
import { isFigure } from '../tables/cells.ts';
import { type Extent, measureExtent, type Rect, type Span } from './geometry.ts';

/** The text between two wide gaps of a line. */
export interface Cell extends Extent {
  text: string;
  /** A table whose columns stand close together may have to part these again. */
  spans: Span[];
}

export interface Line extends Extent {
  cells: Cell[];
  text: string;
  baseline: number;
  size: number;
  bold: boolean;
}

// These distances are multiples of the font size.
const WORD_GAP = 0.12;
const CELL_GAP = 0.9;
const SAME_LINE = 0.45;
const ASCENT = 0.85;
const DESCENT = 0.25;

const DOT_LEADER = /(?:[.·…_] ?){4,200}/g;
const LEADER_ALONE = /^[.·…_ ]+$/;
const LIST_MARKER =
  /^(?:[^\p{L}\p{N}\p{Sc}]{1,3}|o|\(?(?:\d{1,2}|[a-z]|[ivx]{1,5})[.)]|\d{1,2}(?:\.\d{1,2})+\.?|(?:item|note|section|article) \d[\w.]{0,5})$/iu;
const OPENER = /^(?:\(?[A-Z]{0,2}\p{Sc} ?\(?|\()$/u;
const CLOSER = /^(?:\) ?%?|% ?\)?|pts?|bps)$/;
const NIL = /^\(?\p{Sc}? ?(?:[—–−-]{1,3}|n\/?[am]|n\.[am]\.|nil|\*{1,2}) ?%?\)?$/iu;
const NOTE_MARK = /(?: ?\(\w{1,2}\)|\^[\d,]+| ?(?:pts?|bps|pp))+$/;

/** Groups the spans of one direction into lines, from the top. */
export function buildLines(spans: Span[]): Line[] {
  const rows: { main: Span; spans: Span[] }[] = [];
  for (const span of spans.toSorted((a, b) => a.baseline - b.baseline)) {
    const row = rows.at(-1);
    const reach = row && Math.min(Math.max(span.size, row.main.size), 1.6 * Math.min(span.size, row.main.size));
    if (
      row &&
      reach &&
      span.baseline - row.main.baseline < reach * SAME_LINE * (span.size > row.main.size * 1.1 ? 1.3 : 1)
    ) {
      row.spans.push(span);
      if (span.size > row.main.size * 1.1) row.main = span;
    } else rows.push({ main: span, spans: [span] });
  }
  return rows.flatMap(
    (row) => createLine(splitIntoCells(dropOverprints(row.spans.sort((a, b) => a.left - b.left)))) ?? [],
  );
}

export function createLine(cells: Cell[]): Line | undefined {
  const spans = cells.flatMap((cell) => cell.spans);
  if (spans.length === 0) return undefined;
  const { baseline, size } = spans.reduce((main, span) =>
    span.text.length * span.size ** 3 > main.text.length * main.size ** 3 ? span : main,
  );
  const bold = spans.every((span) => span.bold || span.size < size * 0.85 || !/[\p{L}\p{N}]/u.test(span.text));
  const { left, right } = measureExtent(cells);
  return { cells, text: cells.map(({ text }) => text).join(' '), left, right, baseline, size, bold };
}

/** Some programs make text bold, or give it a shadow, by drawing it again a little to one side. */
function dropOverprints(spans: Span[]): Span[] {
  const kept: Span[] = [];
  for (const span of spans) {
    const last = kept.at(-1);
    const isInside =
      last && span.right < last.right + span.size * 0.15 && span.left < last.right - (span.right - span.left) / 2;
    if (!isInside || !last.text.includes(span.text)) kept.push(span);
  }
  return kept;
}

function splitIntoCells(spans: Span[]): Cell[] {
  const printed = spans.length > 4 ? spans.filter((span) => !LEADER_ALONE.test(span.text)) : spans;
  const widest = isJustified(printed) ? Infinity : CELL_GAP;
  const groups: Span[][] = [];
  for (const [index, span] of printed.entries()) {
    const last = printed[index - 1];
    const gap = last ? (span.left - last.right) / Math.max(span.size, last.size) : Infinity;
    const opensFigure = gap > WORD_GAP && index < printed.length - 1 && OPENER.test(span.text);
    const partsFigures = last && gap > 0.3 && isValue(span.text) && span.size > last.size * 0.85 && isValue(last.text);
    if (!last || gap > widest || (widest < Infinity && (opensFigure || partsFigures))) groups.push([span]);
    else groups.at(-1)?.push(span);
  }
  return joinSigns(
    groups
      .map(createCell)
      .flatMap(splitAtLeader)
      .filter(({ text }) => text !== ''),
  );
}

/** Whether a line is prose that was stretched to the margin, so that all its gaps are wide and alike. */
function isJustified(spans: Span[]): boolean {
  if (spans.length < 4 || spans.filter(({ text }) => /^\p{Ll}+[,.]?$/u.test(text)).length < spans.length / 3)
    return false;
  const gaps = spans.slice(1).map((span, index) => (span.left - (spans[index]?.right ?? 0)) / span.size);
  const [narrowest = 0, ...others] = gaps.filter((gap) => gap > WORD_GAP).sort((a, b) => a - b);
  return narrowest < 2.5 && others.every((gap) => gap < narrowest + 0.25);
}

export function createCell(spans: Span[]): Cell {
  let text = '';
  for (const [index, span] of spans.entries()) {
    const last = spans[index - 1];
    const isRaised = last && span.size < last.size * 0.9 && span.baseline < last.baseline - last.size * 0.15;
    // The number of a footnote must not pass for one more digit of a figure.
    if (isRaised && /^\d/.test(span.text)) text += '^';
    else if (last && span.left - last.right > Math.min(span.size, last.size) * WORD_GAP) text += ' ';
    text += span.text;
  }
  const { left, right } = measureExtent(spans);
  return { text: cleanText(text), left, right, spans };
}

/** Dots that lead from a label to its figure stand for a gap. The widths of the two parts are estimates. */
function splitAtLeader(cell: Cell): Cell[] {
  const parts = cell.text.split(DOT_LEADER).map((part) => part.trim());
  const [first] = cell.spans;
  if (parts.length === 1 || !first) return [cell];
  const [label, last] = [parts.slice(0, -1).join(' ').trim(), parts.at(-1) ?? ''];
  const measure = (text: string): number =>
    Math.min(
      (text.length * first.size) / 2,
      ((cell.right - cell.left) * text.length) / (label.length + last.length + 2),
    );
  return [
    { ...first, text: label, left: cell.left, right: cell.left + measure(label) },
    { ...first, text: last, left: cell.right - measure(last), right: cell.right },
  ].map((span) => createCell([span]));
}

/** Joins `$`, `(`, `)` and `%` to their figure. A currency sign is often printed nearer to the figure before it. */
function joinSigns(cells: Cell[]): Cell[] {
  const joined: Cell[] = [];
  for (const [index, cell] of cells.entries()) {
    const last = joined.at(-1);
    const opens = last && OPENER.test(last.text) && /^[-−–—(.\d]/.test(cell.text);
    const closes =
      last &&
      CLOSER.test(cell.text) &&
      /[\d)—–-]$/.test(last.text) &&
      cell.left - last.right < 2.5 * (cell.spans[0]?.size ?? 0);
    const next = cells[index + 1];
    const [sign, ...rest] =
      next && !/\p{Sc}/u.test(next.text) && isValue(next.text)
        ? (/^(.*[\d)%—–-]) ?(\$)$/.exec(cell.text)?.slice(1).reverse() ?? [])
        : [];
    const own = sign ? { ...cell, text: rest.join(''), right: cell.right - (cell.spans[0]?.size ?? 0) * 0.7 } : cell;
    if (last && (opens || closes)) {
      joined[joined.length - 1] = {
        text: last.text + (/^\p{L}/u.test(own.text) ? ' ' : '') + own.text,
        left: last.left,
        right: own.right,
        spans: [...last.spans, ...own.spans],
      };
    } else joined.push(own);
    if (sign) joined.push({ text: sign, left: own.right + 1, right: cell.right, spans: [] });
  }
  return joined.map((cell) =>
    isValue(cell.text) ? { ...cell, text: cell.text.replace(/(?<=[\p{Sc}(]) | (?=[)%])/gu, '') } : cell,
  );
}

/** Whether a cell holds a figure, or one of the marks that stand in a table for no figure. */
export function isValue(text: string): boolean {
  return text.length < 40 && (isFigure(text) || NIL.test(text) || isFigure(text.replace(NOTE_MARK, '')));
}

export function isListMarker(text: string): boolean {
  return LIST_MARKER.test(text);
}

/** The distance between the baselines of two lines, as a multiple of the font size. */
export function measureDrop(above: Line, below: Line): number {
  return (below.baseline - above.baseline) / Math.max(above.size, below.size);
}

export function measureLines(lines: Line[]): Rect {
  const top = lines.reduce((least, line) => Math.min(least, line.baseline - line.size * ASCENT), Infinity);
  const bottom = lines.reduce((most, line) => Math.max(most, line.baseline + line.size * DESCENT), -Infinity);
  return { ...measureExtent(lines), top, bottom };
}

/** Whether the first word of `next` would have passed the margin, had it been put at the end of `text`. */
export function isFull(text: Extent & { text: string }, next: string, margin: number): boolean {
  const word = /^[^\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]*/u.exec(next)?.[0] ?? '';
  return text.right + ((word.length + 3) * (text.right - text.left)) / text.text.length > margin;
}
