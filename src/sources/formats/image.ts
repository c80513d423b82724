import { type Document, unreadableError } from '../document.ts';
import { findOcrFault, recognizePages } from '../ocr.ts';
import { layOutPages } from '../page/lay-out.ts';

/** A TIFF file may hold many pages, and OCR is given time for one more with each of these. */
const BYTES_PER_PAGE = 200_000;

/** Reads a scan or a photograph of text. */
export async function readImage(bytes: Uint8Array, signal?: AbortSignal): Promise<Document> {
  const fault = await findOcrFault();
  if (fault) throw unreadableError(`an image has no text without OCR, and ${fault}`);
  const blocks = layOutPages(await recognizePages(bytes, { signal, pages: Math.ceil(bytes.length / BYTES_PER_PAGE) }));
  if (blocks.length === 0) throw unreadableError('OCR found no text in the image.');
  return { blocks };
}
