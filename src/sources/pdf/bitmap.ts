import { crc32, deflateSync } from 'node:zlib';
import { unreadableError } from '../document.ts';
import type { Size } from '../page/geometry.ts';
import type { PdfPage } from './pdfium.ts';

export interface PageImage extends Size {
  png: Buffer;
}

const MAX_PIXELS = 25_000_000;
const MAX_SIDE = 20_000;
const THREE_BYTES_A_PIXEL = 2;
const WHITE = 0xffffffff;
/** The flags that draw annotations, and that order the bytes as red, green and blue. */
const RENDER_FLAGS = 0x01 | 0x10;
const PNG_SIGNATURE = Buffer.from('89504e470d0a1a0a', 'hex');

/** Draws a page as it is displayed, at `scale` pixels to the point or as near to that as the limit on pixels allows. */
export function drawPage(shown: PdfPage, scale: number): PageImage {
  const { lib, page, form } = shown;
  const most = Math.min(
    Math.sqrt(MAX_PIXELS / (shown.width * shown.height)),
    MAX_SIDE / Math.max(shown.width, shown.height),
  );
  const width = Math.max(1, Math.round(shown.width * Math.min(scale, most)));
  const height = Math.max(1, Math.round(shown.height * Math.min(scale, most)));
  const bitmap = lib._FPDFBitmap_CreateEx(width, height, THREE_BYTES_A_PIXEL, 0, 0);
  if (!bitmap) throw unreadableError('there is not enough memory to draw a page of the PDF.');
  lib._FORM_OnAfterLoadPage(page, form);
  lib._FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
  lib._FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, RENDER_FLAGS);
  lib._FPDF_FFLDraw(form, bitmap, page, 0, 0, width, height, 0, RENDER_FLAGS);
  lib._FORM_OnBeforeClosePage(page, form);

  const [pixels, stride] = [lib._FPDFBitmap_GetBuffer(bitmap), lib._FPDFBitmap_GetStride(bitmap)];
  // Each row of a PNG starts with a byte that names its filter, and 0 is none.
  const rows = Buffer.alloc((1 + width * 3) * height);
  for (let row = 0; row < height; row++) {
    const start = pixels + row * stride;
    rows.set(lib.HEAPU8.subarray(start, start + width * 3), row * (1 + width * 3) + 1);
  }
  lib._FPDFBitmap_Destroy(bitmap);
  return { png: encodePng(rows, { width, height }), width, height };
}

function encodePng(rows: Buffer, { width, height }: Size): Buffer {
  const toBytes = (value: number): Buffer => Buffer.from([value >>> 24, value >>> 16, value >>> 8, value]);
  const chunk = (type: string, ...data: Buffer[]): Buffer[] => {
    const body = Buffer.concat([Buffer.from(type), ...data]);
    return [toBytes(body.length - type.length), body, toBytes(crc32(body))];
  };
  const eightBitColour = Buffer.from([8, 2, 0, 0, 0]);
  return Buffer.concat([
    PNG_SIGNATURE,
    ...chunk('IHDR', toBytes(width), toBytes(height), eightBitColour),
    ...chunk('IDAT', deflateSync(rows, { level: 3 })),
    ...chunk('IEND'),
  ]);
}
