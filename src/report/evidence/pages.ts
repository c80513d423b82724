import { LRUCache } from 'lru-cache';
import { BrieftreeError } from '../../boundary/errors.ts';
import type { Box, Passage } from '../../boundary/passage.ts';
import { loadOriginal } from '../../journal/originals.ts';
import type { Store } from '../../journal/store.ts';
import type { RenderedPage, RenderOptions } from '../../sources/pdf/render-page.ts';
import type { Span } from '../../text/spans.ts';

/** Names one page of a stored PDF. */
export interface PageAddress {
  hash: string;
  number: number;
}

/** A page of a PDF, and the places on it that a claim rests on. */
export interface MarkedPage extends PageAddress {
  /** Its width divided by its height. */
  ratio: number;
  /** One box for each printed line of what was found, with the answer first. */
  boxes: Box[];
}

/** Finding a place needs the page's shape but not its picture, so it is drawn this small. */
const MEASURING_SCALE = 0.25;
const MAX_MARKED_SPANS = 8;

/** Many claims cite one file, and reading it means unpacking and hashing it. */
const originals = new LRUCache<string, Buffer>({ maxSize: 2 ** 27, sizeCalculation: (bytes) => bytes.length || 1 });

/** Finds some of a passage's text on its page. There is no page unless the source is a PDF whose file was kept. */
export async function markPage(
  store: Store,
  { hash, passage, spans }: { hash: string; passage: Passage; spans: Span[] },
): Promise<MarkedPage | undefined> {
  const { page: number, attachment } = passage.location ?? {};
  if (!number || attachment) return undefined;
  const page: MarkedPage = { hash, number, ratio: 1, boxes: [] };
  for (const quotation of spans.length > 0 ? spans.slice(0, MAX_MARKED_SPANS) : [undefined]) {
    const drawn = await drawOriginal(store, hash, { passage, quotation, scale: MEASURING_SCALE });
    if (!drawn) return undefined;
    page.ratio = drawn.width / drawn.height;
    page.boxes.push(...(quotation ? drawn.quotationBoxes : drawn.passageBoxes));
  }
  return page;
}

/** Draws a page as a PNG, at `scale` pixels to the point. */
export async function drawSourcePage(
  store: Store,
  { hash, number }: PageAddress,
  scale: number,
): Promise<Buffer | undefined> {
  return (await drawOriginal(store, hash, { page: number, scale }))?.png;
}

/** A page that cannot be drawn is left out, since the passage's text is shown anyway. */
async function drawOriginal(store: Store, hash: string, options: RenderOptions): Promise<RenderedPage | undefined> {
  const bytes = originals.get(hash) ?? (await loadOriginal(store, { hash }));
  if (!bytes) return undefined;
  originals.set(hash, bytes);
  const { renderPdfPage } = await import('../../sources/pdf/render-page.ts');
  try {
    return await renderPdfPage(bytes, options);
  } catch (error) {
    if (error instanceof BrieftreeError && error.code === 'bad-source') return undefined;
    throw error;
  }
}
