import {
  findMedian,
  findTurn,
  type PrintedPage,
  type Rect,
  type Size,
  type Span,
  type Turn,
  turnUpright,
} from './page/geometry.ts';

export interface RecognizedPage extends PrintedPage {
  /** Whether tesseract was unsure of much of the text. */
  isFaint: boolean;
}

interface Word extends Rect {
  text: string;
  /** From 0 to 100. */
  confidence: number;
}

interface OcrPage extends Size {
  /** What tesseract takes for one line may be a whole row of a table, or only one of its cells. */
  lines: Word[][];
}

/** The kinds of row in tesseract's TSV output. */
const LEVEL = { page: '1', line: '4', word: '5' };
/** What tesseract makes of a photograph or a signature has less confidence than this. */
const MIN_CONFIDENCE = 35;
const SURE_CONFIDENCE = 60;
const MAX_UNSURE_SHARE = 0.25;
/** The height of a capital letter, as a share of the font size. */
const CAP_HEIGHT = 0.72;
/** Pages are measured again so that their usual font size is this, as it would be in points. */
const BODY_SIZE = 10;
const DESCENDS = /[gjpqyQ,;()[\]$/]/;

/** Converts tesseract's TSV output into pages. */
export function parseOcrPages(tsv: string): RecognizedPage[] {
  const pages: OcrPage[] = [];
  for (const row of tsv.split(/\r?\n/)) {
    const fields = row.split('\t');
    const [left = 0, top = 0, width = 0, height = 0, confidence = 0] = fields.slice(6, 11).map(Number);
    const text = fields[11]?.trim() ?? '';
    const lines = pages.at(-1)?.lines;
    if (fields[0] === LEVEL.page) pages.push({ width, height, lines: [] });
    else if (fields[0] === LEVEL.line) lines?.push([]);
    // The rules of a table are read as bars and underscores.
    else if (fields[0] === LEVEL.word && /[^|_]/.test(text))
      lines?.at(-1)?.push({ text, confidence, left, top, right: left + width, bottom: top + height });
  }
  return pages.map((page, index) => ({
    ...measurePage(page),
    number: index + 1,
    rules: [],
    ocr: true,
    isFaint: isFaint(page),
  }));
}

function isFaint({ lines }: OcrPage): boolean {
  const words = lines.flat();
  return words.filter(({ confidence }) => confidence < SURE_CONFIDENCE).length > words.length * MAX_UNSURE_SHARE;
}

function measurePage(page: OcrPage): Size & { spans: Span[] } {
  const legible = page.lines.filter((words) => words.some(({ confidence }) => confidence >= MIN_CONFIDENCE));
  const turn = findPageTurn(legible);
  const lines = legible.map((words) => words.map((word) => ({ ...word, ...turnUpright(word, turn, page) })));
  const usual = findMedian(lines.flatMap((words) => words.flatMap(() => measureSize(words) ?? []))) ?? BODY_SIZE;
  const slope = findMedian(lines.flatMap((words) => measureSlope(words, usual) ?? [])) ?? 0;
  const scale = BODY_SIZE / usual;
  const spans = lines.flatMap((words) => {
    const measured = measureSize(words) ?? usual;
    // Sizes that are measured from ink vary from line to line, so only a clear difference counts.
    const size = measured > usual * 1.25 && /\p{L}{3}/u.test(words.map(({ text }) => text).join('')) ? measured : usual;
    const straighten = (word: Word): number =>
      word.bottom - slope * (word.left - page.width / 2) - (DESCENDS.test(word.text) ? size * 0.18 : 0);
    const standing = words.filter(({ text }) => /[\p{L}\p{N}]/u.test(text));
    const baseline = findMedian(standing.map(straighten)) ?? (words[0]?.bottom ?? 0) + size / 4;
    return joinWords(words, size).map(({ text, left, right }) => {
      const shift = slope * (baseline - page.height / 2);
      return {
        text,
        left: (left + shift) * scale,
        right: (right + shift) * scale,
        baseline: baseline * scale,
        size: size * scale,
        bold: false,
        turn,
      };
    });
  });
  return { width: page.width * scale, height: page.height * scale, spans };
}

/** Tesseract reads a page that was scanned sideways, but gives the places of its words as they lie in the image. */
function findPageTurn(lines: Word[][]): Turn {
  let [x, y] = [0, 0];
  for (const words of lines) {
    x += (words.at(-1)?.left ?? 0) - (words[0]?.left ?? 0);
    y += (words.at(-1)?.top ?? 0) - (words[0]?.top ?? 0);
  }
  return findTurn(x, y);
}

function measureSize(words: Word[]): number | undefined {
  const tall = words.filter(({ text }) => /[\p{Lu}\p{Lo}\dbdfhkl]/u.test(text));
  return findMedian(
    tall.map(
      ({ text, top, bottom }) => Math.max(1, bottom - top) / (DESCENDS.test(text) ? CAP_HEIGHT + 0.18 : CAP_HEIGHT),
    ),
  );
}

/** How much a line falls for each pixel to the right, because the page lay askew in the scanner. */
function measureSlope(words: Word[], size: number): number | undefined {
  const level = words.filter(({ text }) => /[\p{Lu}\dbdfhkl]/u.test(text));
  const [first, last] = [level[0], level.at(-1)];
  if (!first || !last || last.left - first.left < size * 10) return undefined;
  return (last.top - first.top) / (last.left - first.left);
}

function joinWords(words: Word[], size: number): Word[] {
  const joined: Word[] = [];
  for (const word of words) {
    const last = joined.at(-1);
    if (last && word.left - last.right < size * 0.8 && word.left >= last.left)
      Object.assign(last, { text: `${last.text} ${word.text}`, right: word.right });
    else joined.push({ ...word });
  }
  return joined;
}
