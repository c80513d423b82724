import type { Box } from '../boundary/passage.ts';
import type { Line } from './layout.ts';
import type { Cell } from './tables/table.ts';

/** A word or a run of words, in pixels from the top left of the page. */
interface Span extends Cell {
  top: number;
  bottom: number;
}

/** What tesseract takes for one line. It may be a whole row of a table, or only one of its cells. */
interface OcrLine {
  top: number;
  bottom: number;
  words: Span[];
}

interface OcrPage {
  width: number;
  height: number;
  lines: OcrLine[];
}

/** The kinds of row in tesseract's TSV output. */
const LEVEL = { page: '1', line: '4', word: '5' };
// These distances are multiples of a line's height.
const CELL_GAP = 1.2;
const PARAGRAPH_GAP = 0.9;
/** Lines of more words than this are prose, which stays in its own column. */
const MAX_CELL_WORDS = 4;

/** Converts tesseract's TSV output into the lines of each page. */
export function parseOcrPages(tsv: string): Line[][] {
  const pages: OcrPage[] = [];
  for (const row of tsv.split(/\r?\n/)) {
    const fields = row.split('\t');
    const [start = 0, top = 0, width = 0, height = 0] = fields.slice(6, 10).map(Number);
    const text = fields[11]?.trim() ?? '';
    const lines = pages.at(-1)?.lines;
    if (fields[0] === LEVEL.page) pages.push({ width, height, lines: [] });
    else if (fields[0] === LEVEL.line) lines?.push({ top, bottom: top + height, words: [] });
    // The rules of a table are read as bars and underscores.
    else if (fields[0] === LEVEL.word && /[^|_]/.test(text))
      lines?.at(-1)?.words.push({ text, start, end: start + width, top, bottom: top + height });
  }
  return pages.map(layOutPage);
}

function layOutPage(page: OcrPage): Line[] {
  const rows = joinRows(page.lines.filter(({ words }) => words.length > 0));
  return rows.map((row, index) => {
    const height = row.bottom - row.top;
    const gap = row.top - (rows[index - 1]?.bottom ?? -Infinity);
    return {
      cells: mergeIntoCells(row.words, height),
      spaced: gap > height * PARAGRAPH_GAP,
      box: measureBox(row, page),
    };
  });
}

/** Tesseract often reads a table column by column, so a short line joins the earlier line that it stands beside. */
function joinRows(lines: OcrLine[]): OcrLine[] {
  const rows: OcrLine[] = [];
  for (const line of lines) {
    const middle = (line.top + line.bottom) / 2;
    const beside = isProse(line) ? undefined : rows.findLast((row) => row.top < middle && middle < row.bottom);
    if (beside) beside.words.push(...line.words);
    else rows.push(line);
  }
  return rows;
}

function isProse({ words }: OcrLine): boolean {
  return words.filter(({ text }) => /\p{L}/u.test(text)).length > MAX_CELL_WORDS;
}

function mergeIntoCells(words: Span[], height: number): Cell[] {
  const cells: Cell[] = [];
  for (const { text, start, end } of words.toSorted((a, b) => a.start - b.start)) {
    const last = cells.at(-1);
    if (last && start - last.end <= height * CELL_GAP) Object.assign(last, { text: `${last.text} ${text}`, end });
    else cells.push({ text, start, end });
  }
  return cells;
}

function measureBox({ words, top, bottom }: OcrLine, { width, height }: OcrPage): Box {
  const left = Math.min(...words.map(({ start }) => start));
  const right = Math.max(...words.map(({ end }) => end));
  const toFraction = (pixels: number, size: number): number => Number((pixels / size).toFixed(4));
  return [toFraction(left, width), toFraction(top, height), toFraction(right, width), toFraction(bottom, height)];
}
