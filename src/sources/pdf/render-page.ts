import type { Box, Passage } from '../../boundary/passage.ts';
import type { Span as TextRange } from '../../text/spans.ts';
import { unreadableError } from '../document.ts';
import { drawPage, type PageImage } from './bitmap.ts';
import { locateQuotation } from './locate-quotation.ts';
import { withPage, withPdf } from './pdfium.ts';
import { withText } from './text.ts';

export interface RenderOptions {
  /** The position of the page in the file, from 1. It defaults to the page of `passage`. */
  page?: number;
  /** Pixels to the point. */
  scale?: number;
  passage?: Passage;
  /** Offsets in the text of `passage`. */
  quotation?: TextRange;
}

export interface RenderedPage extends PageImage {
  pageCount: number;
  /** One box for each paragraph or row of the passage. */
  passageBoxes: Box[];
  /** One box for each line of the quotation. Where its letters cannot be found, as in a scan, its paragraph or row. */
  quotationBoxes: Box[];
}

/** Draws a page of a PDF as a PNG, and finds a passage and a quotation on it. Throws `bad-source` with the cause. */
export function renderPdfPage(bytes: Uint8Array, options: RenderOptions = {}): Promise<RenderedPage> {
  const { page: number = options.passage?.location?.page ?? 1, scale = 2, quotation } = options;
  const passage = options.passage?.location?.page === number ? options.passage : undefined;
  const boxes = new Map(passage?.marks?.flatMap(({ box }) => (box ? [[`${box}`, box]] : [])));
  return withPdf(bytes, (pdf) => {
    const pageCount = pdf.lib._FPDF_GetPageCount(pdf.document);
    if (!Number.isInteger(number) || number < 1 || number > pageCount) {
      throw unreadableError(`The PDF has no page ${number}. Its last page is ${pageCount}.`);
    }
    const rendered = withPage(pdf, number, (page) => ({
      ...drawPage(page, scale),
      pageCount,
      passageBoxes: [...boxes.values()],
      quotationBoxes: passage && quotation ? withText(page, (text) => locateQuotation(text, passage, quotation)) : [],
    }));
    if (!rendered) throw unreadableError(`Page ${number} of the PDF is damaged.`);
    return rendered;
  });
}
