import { findTurn, type Rect, type Span, turnUpright } from '../page/geometry.ts';
import { type PdfPage, readFloats, toDisplayRect } from './pdfium.ts';

/** A page with its characters loaded. */
export interface TextPage extends PdfPage {
  text: number;
}

export interface PageText {
  spans: Span[];
  /** Whether much of the text is in fonts that do not say which letters they draw. */
  isGarbled: boolean;
  /** Whether the text is invisible, as is the text that an OCR program lays over a scan. */
  isInvisible: boolean;
}

// These distances are multiples of the font size.
const MIN_SPACE = 0.1;
const TWIN_GAP = 0.2;
const SURE_SPACE = 0.25;
const SPAN_GAP = 0.42;
/** The space of a typewriter font is wider than the gap that ends a span. */
const WIDEST_SPACE = 0.65;

/** PDFium puts this code in place of a hyphen at the end of a line. */
const LINE_END_HYPHEN = 2;
const SOFT_HYPHEN = 0xad;
const INVISIBLE_MODE = 3;
const MAX_FONT_NAME = 256;
/** Text that slants more than this from every edge of the page, as a watermark does, is left out. */
const MAX_SLOPE = 0.4;

export function withText<T>(page: PdfPage, use: (page: TextPage) => T): T {
  const text = page.lib._FPDFText_LoadPage(page.page);
  try {
    return use({ ...page, text });
  } finally {
    page.lib._FPDFText_ClosePage(text);
  }
}

/** Reads the page's characters into spans. This loop runs for every character, so it asks PDFium for little. */
export function readText(page: TextPage): PageText {
  const { lib, text } = page;
  const count = lib._FPDFText_CountChars(text);
  const isBold = createBoldTest(page);
  const spans: Span[] = [];
  let span: Span | undefined;
  let previous: Rect = { left: 0, top: 0, right: 0, bottom: 0 };
  let space: 'none' | 'guessed' | 'typed' = 'none';
  let unknown = 0;
  for (let index = 0; index < count; index++) {
    const code = lib._FPDFText_GetUnicode(text, index);
    if (isWhiteSpace(code)) {
      if (space !== 'typed') space = lib._FPDFText_IsGenerated(text, index) ? 'guessed' : 'typed';
      continue;
    }
    if (isUnknown(code)) unknown++;
    const shown = measureCharacter(page, index);
    if (shown.right < 0 || shown.left > page.width || shown.bottom < 0 || shown.top > page.height) continue;
    const rect = turnUpright(shown, span?.turn ?? 0, page);
    const gap = span ? (rect.left - span.right) / span.size : Infinity;
    const isNear = rect.left >= previous.left - 1 && gap < (space === 'typed' ? WIDEST_SPACE : SPAN_GAP);
    if (span && isNear && (isLevel(rect, previous) || hasSameBaseline(page, index, span))) {
      const lacksF =
        space === 'guessed' && gap < TWIN_GAP && span.text.endsWith('f') && followsDroppedTwin(page, index);
      if (lacksF) span.text += 'f';
      const isSpaced = !lacksF && (space === 'typed' || gap > (space === 'guessed' ? MIN_SPACE : SURE_SPACE));
      if (isSpaced) span.bold &&= isBold(index);
      // PDFium sorts by position, so the space before a figure that overlaps it comes after the first digit.
      const isLate = isSpaced && gap < MIN_SPACE / 2 && /[^\d ][\d$]$/.test(span.text.slice(-2));
      if (isLate) span.text = `${span.text.slice(0, -1)} ${span.text.slice(-1)}`;
      span.text += isSpaced && !isLate ? ` ${toCharacter(code)}` : toCharacter(code);
      span.right = Math.max(span.right, rect.right);
      previous = rect;
    } else {
      const place = placeCharacter(page, index);
      previous = turnUpright(shown, place?.turn ?? 0, page);
      span = place && {
        text: toCharacter(code),
        left: previous.left,
        right: previous.right,
        bold: isBold(index),
        ...place,
      };
      if (span) spans.push(span);
    }
    space = 'none';
  }
  const middle = count > 0 ? lib._FPDFText_GetTextObject(text, count >> 1) || lib._FPDFText_GetTextObject(text, 0) : 0;
  const isInvisible = middle !== 0 && lib._FPDFTextObj_GetTextRenderMode(middle) === INVISIBLE_MODE;
  return { spans, isGarbled: unknown > 20 && unknown > count / 4, isInvisible };
}

/** The rectangle, as displayed, that a character takes in its line. */
export function measureCharacter({ lib, text, scratch, toDisplay }: TextPage, index: number): Rect {
  lib._FPDFText_GetLooseCharBox(text, index, scratch);
  return toDisplayRect(toDisplay, lib.HEAPF32, scratch >>> 2);
}

export function toCharacter(code: number): string {
  if (code === LINE_END_HYPHEN || code === SOFT_HYPHEN) return '-';
  if (code < 0x20 || code > 0x10ffff) return '';
  // Fonts of symbols put their bullets among the codes for private use.
  if (code >= 0xf000 && code <= 0xf0ff) return '•';
  const character = String.fromCodePoint(code);
  const isLigature = code >= 0xfb00 && code <= 0xfb06;
  const isRadical = code >= 0x2f00 && code <= 0x2fdf;
  return isLigature || isRadical ? character.normalize('NFKC') : character;
}

/**
 * Whether PDFium dropped a copy of the letter before this one. Where each letter is drawn alone, it takes the second of
 * two overlapping italic f's for overprinting, and guesses a space there.
 */
function followsDroppedTwin(page: TextPage, index: number): boolean {
  const { lib, text, scratch } = page;
  const [first, next] = [lib._FPDFText_GetTextObject(text, index - 2), lib._FPDFText_GetTextObject(text, index)];
  const measure = (object: number): { left: number; width: number } => {
    lib._FPDFPageObj_GetBounds(object, scratch, scratch + 4, scratch + 8, scratch + 12);
    const [left = 0, , right = 0] = readFloats(page, 3);
    return { left, width: right - left };
  };
  if (first === next) return false;
  for (let at = lib._FPDFPage_CountObjects(page.page) - 3; at >= 0; at--) {
    if (lib._FPDFPage_GetObject(page.page, at) !== first) continue;
    if (lib._FPDFPage_GetObject(page.page, at + 2) !== next) return false;
    const [own, twin] = [measure(first), measure(lib._FPDFPage_GetObject(page.page, at + 1))];
    return Math.abs(twin.width - own.width) < 0.01 && twin.left - own.left > own.width / 4;
  }
  return false;
}

function isWhiteSpace(code: number): boolean {
  return (
    code === 0x20 ||
    code === 0xa0 ||
    code === 0x0a ||
    code === 0x0d ||
    code === 0x09 ||
    (code >= 0x2000 && code <= 0x200a)
  );
}

function isUnknown(code: number): boolean {
  return code < 0x20 || code === 0xfffd || (code >= 0xe000 && code <= 0xf8ff);
}

function isLevel(a: Rect, b: Rect): boolean {
  return Math.abs(a.top - b.top) + Math.abs(a.bottom - b.bottom) < 0.1;
}

function hasSameBaseline(page: TextPage, index: number, { baseline, size, turn }: Span): boolean {
  const place = placeCharacter(page, index);
  return place?.turn === turn && Math.abs(place.baseline - baseline) < size * 0.15 && place.size < size * 1.5;
}

function placeCharacter(page: TextPage, index: number): Pick<Span, 'baseline' | 'size' | 'turn'> | undefined {
  const { lib, text, scratch, toDisplay } = page;
  lib._FPDFText_GetMatrix(text, index, scratch);
  const at = scratch >>> 2;
  const [a = 1, b = 0, c = 0, d = 1] = [lib.HEAPF32[at], lib.HEAPF32[at + 1], lib.HEAPF32[at + 2], lib.HEAPF32[at + 3]];
  if (Math.min(Math.abs(a / b), Math.abs(b / a)) > MAX_SLOPE) return undefined;
  const fontSize = lib._FPDFText_GetFontSize(text, index) || 1;
  const [x, y] = [toDisplay[0] * a + toDisplay[2] * b, toDisplay[1] * a + toDisplay[3] * b];
  const turn = findTurn(x * fontSize, y * fontSize);
  const size = Math.abs((fontSize * (a * d - b * c)) / Math.sqrt(a * a + b * b));
  if (!(size > 0)) return undefined;
  lib._FPDFText_GetCharOrigin(text, index, scratch, scratch + 8);
  const [originX = 0, originY = 0] = [lib.HEAPF64[at >>> 1], lib.HEAPF64[(at >>> 1) + 1]];
  const origin = turnUpright(toDisplayRect(toDisplay, [originX, originY, originX, originY]), turn, page);
  return { baseline: origin.top, size, turn };
}

/** A font's name tells its weight more reliably than the weight that it declares. */
function createBoldTest({ lib, text, scratch }: TextPage): (index: number) => boolean {
  const known = new Map<number, boolean>();
  return (index) => {
    const font = lib._FPDFTextObj_GetFont(lib._FPDFText_GetTextObject(text, index));
    let isBold = known.get(font);
    if (isBold === undefined) {
      const length = Math.min(lib._FPDFFont_GetBaseFontName(font, scratch, MAX_FONT_NAME), MAX_FONT_NAME);
      isBold = /bold|black|heavy|demi|-bd|-medi\b|cmbx/i.test(
        Buffer.from(lib.HEAPU8.buffer, scratch, length).toString(),
      );
      known.set(font, isBold);
    }
    return isBold;
  };
}
