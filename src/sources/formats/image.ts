import { type Document, unreadableError } from '../document.ts';
import { FAINT_SCAN, findOcrFault, recognizePages } from '../ocr.ts';
import { describePages } from '../page/describe-pages.ts';
import { layOutPages } from '../page/lay-out.ts';

/** A TIFF file may hold many pages, and OCR is given time for one more with each of these. */
const BYTES_PER_PAGE = 200_000;

/** Reads a scan or a photograph of text. */
export async function readImage(bytes: Uint8Array, signal?: AbortSignal): Promise<Document> {
  const fault = await findOcrFault();
  if (fault) throw unreadableError(`an image has no text without OCR, and ${fault}`);
  const pages = await recognizePages(bytes, { signal, pages: Math.ceil(bytes.length / BYTES_PER_PAGE) });
  const blocks = layOutPages(pages);
  if (blocks.length === 0) throw unreadableError('OCR found no text in the image.');
  const faint = pages.filter(({ isFaint }) => isFaint).map(({ number }) => number);
  return { blocks, warnings: faint.length > 0 ? [`${describePages(faint)} ${FAINT_SCAN}`] : [] };
}
