import { setImmediate } from 'node:timers/promises';
import { BrieftreeError } from '../../boundary/errors.ts';
import { cleanText, type Document, parseMetadataDate, unreadableError } from '../document.ts';
import { FAINT_SCAN, findOcrFault, recognizePages } from '../ocr.ts';
import type { RecognizedPage } from '../ocr-layout.ts';
import { describePages } from '../page/describe-pages.ts';
import type { PrintedPage } from '../page/geometry.ts';
import { layOutPages } from '../page/lay-out.ts';
import { applyBookmarks } from '../page/sections.ts';
import { findPrintedTitle } from '../page/title.ts';
import { drawPage } from '../pdf/bitmap.ts';
import { readBookmarks } from '../pdf/bookmarks.ts';
import { readFields } from '../pdf/fields.ts';
import { readGraphics } from '../pdf/graphics.ts';
import { type Pdf, type PdfPage, readString, withPage, withPdf, writeKey } from '../pdf/pdfium.ts';
import { hasDamagedStream } from '../pdf/streams.ts';
import { readText, withText } from '../pdf/text.ts';

/** A page as its own text gives it, and whether it seems to show more than that. */
interface TextLayer extends PrintedPage {
  needsOcr: boolean;
}

const MAX_PAGES = 5000;
/** Tesseract is made for 300 dots to the inch, and a point is a 72nd of an inch. */
const OCR_SCALE = 300 / 72;
/** A scan may carry this much real text: a stamp, a page number or the line that a fax adds. */
const MAX_STAMP_LENGTH = 200;
const MIN_OUTLINED_LETTERS = 100;
const DAMAGED = 'the PDF is damaged. Download or save it again.';

export function readPdf(bytes: Uint8Array, signal?: AbortSignal): Promise<Document> {
  return withPdf(bytes, async (pdf) => {
    const { lib, document } = pdf;
    const count = lib._FPDF_GetPageCount(document);
    if (count > MAX_PAGES) throw unreadableError(`it has ${count} pages, and the limit is ${MAX_PAGES}. Split it.`);

    const pages: PrintedPage[] = [];
    /** The numbers of the pages that went unread, by the reason. */
    const unread = new Map<string, number[]>();
    const faint: number[] = [];
    const skip = (number: number, reason: string): void =>
      void unread.set(reason, [...(unread.get(reason) ?? []), number]);
    for (let number = 1; number <= count; number++) {
      await setImmediate();
      signal?.throwIfAborted();
      const layer = withPage(pdf, number, (page) => readTextLayer(page, number));
      if (!layer) skip(number, 'the PDF is damaged there. Download or save it again.');
      else if (!layer.needsOcr) pages.push(layer);
      else {
        const recognized = await recognizePage(pdf, layer, signal);
        if (typeof recognized === 'string') skip(number, `a scan has no text without OCR, and ${recognized}`);
        else if (recognized?.isFaint) faint.push(number);
        pages.push(typeof recognized === 'object' ? recognized : layer);
      }
    }

    const blocks = layOutPages(pages);
    applyBookmarks(blocks, readBookmarks(pdf));
    const isEncrypted = lib._FPDF_GetSecurityHandlerRevision(document) >= 0;
    const damage = !isEncrypted && hasDamagedStream(bytes) ? DAMAGED : undefined;
    if (blocks.length === 0) throw unreadableError(damage ?? [...unread.keys()][0] ?? 'the PDF has no text.');
    const readInfo = (key: string): string =>
      readString(pdf, (...out) => lib._FPDF_GetMetaText(document, writeKey(pdf, key), ...out));
    const warnings = [...unread].map(([reason, numbers]) => `${describePages(numbers)} not read: ${reason}`);
    if (damage) warnings.push(`Some text may be missing, because ${damage}`);
    if (faint.length > 0) warnings.push(`${describePages(faint)} ${FAINT_SCAN}`);
    const title = cleanText(readInfo('Title')) || (findPrintedTitle(pages) ?? null);
    return { title, date: parseMetadataDate(readInfo('CreationDate')), blocks, warnings };
  });
}

function readTextLayer(page: PdfPage, number: number): TextLayer {
  const { lib, document, width, height } = page;
  const { spans, isGarbled, isInvisible } = withText(page, readText);
  const { rules, imageShare, shapes } = readGraphics(page);
  const length = countCharacters({ spans });
  const isPicture =
    length < MAX_STAMP_LENGTH &&
    (imageShare > (length === 0 ? 0.02 : 0.3) || (length === 0 && shapes > MIN_OUTLINED_LETTERS));
  const label = cleanText(readString(page, (...out) => lib._FPDF_GetPageLabel(document, number - 1, ...out)));
  const isRecognized = isInvisible && imageShare > 0.3;
  return {
    number,
    width,
    height,
    label: label || undefined,
    spans: [...(isGarbled ? [] : spans), ...readFields(page)],
    rules,
    ocr: isRecognized || undefined,
    needsOcr: isGarbled || (isPicture && !isRecognized),
  };
}

/** Reads a page by OCR, or says why that failed. Returns undefined if the page's own text is better, as beside a photograph. */
async function recognizePage(
  pdf: Pdf,
  layer: TextLayer,
  signal?: AbortSignal,
): Promise<RecognizedPage | string | undefined> {
  const fault = await findOcrFault();
  if (fault) return fault;
  try {
    const image = withPage(pdf, layer.number, (page) => drawPage(page, OCR_SCALE));
    const [page] = image ? await recognizePages(image.png, { signal }) : [];
    const own = countCharacters(layer);
    // What little OCR makes of a chart is not worth the exact text of its title.
    const isBetter = page && countCharacters(page) > own * 1.3 + (page.isFaint && own > 0 ? MAX_STAMP_LENGTH : 0);
    return isBetter ? { ...page, number: layer.number, label: layer.label } : undefined;
  } catch (error) {
    if (error instanceof BrieftreeError && !signal?.aborted) return error.message;
    throw error;
  }
}

function countCharacters({ spans }: Pick<PrintedPage, 'spans'>): number {
  return spans.reduce((sum, { text }) => sum + text.length, 0);
}
