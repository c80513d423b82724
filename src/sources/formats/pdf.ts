import { setImmediate } from 'node:timers/promises';
import { getDocumentProxy } from 'unpdf';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import { cleanText, type Document, parseMetadataDate, unreadableError } from '../document.ts';
import { groupIntoBlocks, type Line } from '../layout.ts';
import type { Cell } from '../tables/table.ts';

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

/** A run of text, in points from the top left of the page as it is shown. */
interface TextRun extends Cell {
  baseline: number;
  size: number;
}

const MAX_PAGES = 5000;
// These distances are multiples of the font size.
const WORD_GAP = 0.15;
const CELL_GAP = 0.9;
const PARAGRAPH_GAP = 1.6;
const CELL_HEIGHT = 6;
/** The most characters that one line of a table cell is expected to have. */
const MAX_CELL_LINE = 40;

export async function readPdf(bytes: Uint8Array, signal?: AbortSignal): Promise<Document> {
  let pdf: Pdf | undefined;
  try {
    // PDF.js takes ownership of the buffer that it is given, so it gets a copy.
    pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
    if (pdf.numPages > MAX_PAGES) {
      throw unreadableError(`it has ${pdf.numPages} pages, and the limit is ${MAX_PAGES}. Split it.`);
    }
    const pages: TextRun[][] = [];
    for (let page = 1; page <= pdf.numPages; page++) {
      await setImmediate(undefined, { signal });
      pages.push(await readTextRuns(pdf, page));
    }
    const info = new Map<string, unknown>(Object.entries((await pdf.getMetadata()).info));
    const title = info.get('Title');
    return {
      title: typeof title === 'string' ? cleanText(title) : undefined,
      date: parseMetadataDate(info.get('CreationDate')),
      blocks: pages.flatMap((runs) => groupIntoBlocks(buildLines(runs))),
    };
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof BrieftreeError) throw error;
    if (error instanceof Error && error.name === 'PasswordException') {
      throw unreadableError('the PDF needs a password. Save a copy without one.');
    }
    throw unreadableError(`the PDF is damaged (${getErrorMessage(error)}). Save it again.`);
  } finally {
    await pdf?.loadingTask.destroy();
  }
}

async function readTextRuns(pdf: Pdf, number: number): Promise<TextRun[]> {
  const page = await pdf.getPage(number);
  const viewport = page.getViewport({ scale: 1 });
  const { items } = await page.getTextContent();
  page.cleanup();
  return items.flatMap((item) => {
    if (!('str' in item) || item.str.trim() === '') return [];
    const [start = 0, baseline = 0] = viewport.convertToViewportPoint(item.transform[4], item.transform[5]);
    return { text: item.str, start, end: start + Math.max(item.width, 1), baseline, size: item.height || 10 };
  });
}

/**
 * Groups runs into rows in the order drawn, which keeps the columns of an article apart. Only a short run may join a
 * row a few lines up, since a table whose cells have several lines is drawn cell by cell.
 */
function groupIntoRows(runs: TextRun[]): TextRun[][] {
  const rows: TextRun[][] = [];
  for (const run of runs) {
    const dropTo = (index: number): number => run.baseline - (rows[index]?.[0]?.baseline ?? Number.NaN);
    const near = (index: number): number => Math.max(run.size, rows[index]?.[0]?.size ?? 0) / 2;
    let index = rows.length - 1;
    if (run.text.length <= MAX_CELL_LINE && dropTo(index) > -run.size * CELL_HEIGHT) {
      while (index > rows.length - 2 * CELL_HEIGHT && dropTo(index) <= -near(index)) index--;
    }
    if (Math.abs(dropTo(index)) < near(index)) rows[index]?.push(run);
    else rows.splice(index + 1, 0, [run]);
  }
  return rows;
}

function buildLines(runs: TextRun[]): Line[] {
  const rows = groupIntoRows(runs);
  const usualSize = runs.map((run) => run.size).sort((a, b) => a - b)[runs.length >> 1] ?? 0;
  return rows.map((row, index) => {
    const cells = mergeIntoCells(row);
    const drop = Math.abs((row[0]?.baseline ?? 0) - (rows[index - 1]?.[0]?.baseline ?? 0));
    const isHeading =
      cells.length === 1 && /\p{L}/u.test(cells[0]?.text ?? '') && row.every((run) => run.size > usualSize * 1.15);
    return { cells, spaced: drop > (row[0]?.size ?? 0) * PARAGRAPH_GAP, level: isHeading ? 2 : undefined };
  });
}

function mergeIntoCells(row: TextRun[]): Cell[] {
  const cells: TextRun[] = [];
  for (const run of row.toSorted((a, b) => a.start - b.start)) {
    const last = cells.at(-1);
    const gap = last ? (run.start - last.end) / Math.max(run.size, last.size) : Infinity;
    if (!last || gap > CELL_GAP) {
      cells.push({ ...run });
      continue;
    }
    const isFootnote = run.size < last.size * 0.85 && run.baseline < last.baseline - 1 && /^\d/.test(run.text);
    if (isFootnote) last.text += '^';
    else if (gap > WORD_GAP) last.text += ' ';
    last.text += run.text;
    last.end = Math.max(last.end, run.end);
  }
  // Dot leaders run up to the next column, and are no part of the label.
  return cells.map(({ text, start, end }) => ({ text: cleanText(text.replace(/(?:\. ?){4,200}/g, ' ')), start, end }));
}
