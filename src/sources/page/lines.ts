import { isCurrencyCode } from '../../text/currencies.ts';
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
const SAME_GAP = 0.15;
const MAX_STRETCHED_SPACE = 4;
const MAX_NOTE_GAP = 2;
const SAME_LINE = 0.45;
const ASCENT = 0.85;
const DESCENT = 0.25;

const DOT_LEADER = /(?:[.·…_] ?){4,200}/g;
const LEADER_ALONE = /^[.·…_ ]+$/;
const LIST_MARKER =
  /^(?:[^\p{L}\p{N}\p{Sc}]{1,3}|o|\(?(?:\d{1,2}|[a-z]|[ivx]{1,5})[.)]|\d{1,2}(?:\.\d{1,2})+\.?|(?:item|note|section|article) \d[\w.]{0,5})$/iu;
const OPENER = /^(?:\(?[A-Z]{0,2}\p{Sc} ?\(?|\()$/u;
const CLOSER = /^(?:\) ?%?|% ?\)?|pts?|bps)$/;
const NIL = /^\(?\p{Sc}? ?(?:[—–−-]{1,3}|n\/?[am]|n\.[am]\.|nil|[☐☒]|\*{1,2}) ?%?\)?$/iu;
const END_OF_DATE = /^\d\d?, (?:19|20)\d\d$/;
const CODE = /^[A-Z]{3} (?!['’]?000$)| [A-Z]{3}$/;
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
  const gaps = printed.map((span, index) => {
    const last = printed[index - 1];
    return last ? (span.left - last.right) / Math.max(span.size, last.size) : Infinity;
  });
  const stretched = findStretchedSpaces(printed, gaps);
  const groups: Span[][] = [];
  for (const [index, span] of printed.entries()) {
    const [last, gap = 0] = [printed[index - 1], gaps[index]];
    const opensFigure = gap > WORD_GAP && index < printed.length - 1 && OPENER.test(span.text);
    const partsFigures = last && gap > 0.3 && isValue(span.text) && span.size > last.size * 0.85 && isValue(last.text);
    const isNoteMark = last && gap < MAX_NOTE_GAP && isRaised(span, last) && /^\(\w{1,2}\)$/.test(span.text);
    const isApart = (gap > CELL_GAP && !isNoteMark) || opensFigure || partsFigures;
    if (isApart && !stretched.has(index)) groups.push([span]);
    else groups.at(-1)?.push(span);
  }
  return joinSigns(
    groups
      .map(createCell)
      .flatMap(splitAtLeader)
      .filter(({ text }) => text !== ''),
  );
}

/** Finds the gaps of prose that was stretched to its margin. They follow each other, are alike, and part plain words. */
function findStretchedSpaces(spans: Span[], gaps: number[]): Set<number> {
  const stretched = new Set<number>();
  const wide = [...gaps.keys()].filter((index) => (gaps[index] ?? 0) > WORD_GAP);
  for (let start = 0, end = 1; start < wide.length; end++) {
    const [first = 0, next] = [wide[start], wide[end]];
    const width = gaps[first] ?? Infinity;
    if (next !== undefined && Math.abs((gaps[next] ?? 0) - width) < SAME_GAP) continue;
    if (end - start >= 2 && width < MAX_STRETCHED_SPACE) {
      const words = spans.slice(first - 1, next);
      const plain = words.filter(({ text }) => /(?:^| )\p{Ll}{2,}[,.;:]?$/u.test(text)).length;
      const isProse =
        end - start > 2
          ? plain >= Math.max(2, words.length / 3)
          : plain >= 2 && words.every(({ text }) => !text.includes(' '));
      if (isProse) for (const index of wide.slice(start, end)) stretched.add(index);
    }
    start = end;
  }
  return stretched;
}

function isRaised(span: Span, last: Span): boolean {
  return span.size < last.size * 0.9 && span.baseline < last.baseline - last.size * 0.15;
}

export function createCell(spans: Span[]): Cell {
  let text = '';
  for (const [index, span] of spans.entries()) {
    const last = spans[index - 1];
    // The number of a footnote must not pass for one more digit of a figure.
    if (last && isRaised(span, last) && /^\d/.test(span.text)) text += '^';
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
  if (text.length >= 40 || END_OF_DATE.test(text)) return false;
  if (isFigure(text) || NIL.test(text)) return true;
  return (
    /\d/.test(text) &&
    isFigure(text.replace(NOTE_MARK, '').replace(CODE, (code) => (isCurrencyCode(code.trim()) ? '' : code)))
  );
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
