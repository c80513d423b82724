import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { type Functions, init } from '@embedpdf/pdfium';
import { LOOKUP_BASE } from '../../this-package.ts';
import { unreadableError } from '../document.ts';

/** PDFium's C functions and memory. They are called directly, as the package's wrappers cost more than most calls. */
export type Pdfium = { [Name in keyof Functions as `_${Name}`]: (...args: number[]) => number } & {
  _malloc(size: number): number;
  _free(pointer: number): void;
  HEAPU8: Uint8Array;
  HEAP32: Int32Array;
  HEAPF32: Float32Array;
  HEAPF64: Float64Array;
};

/** An open document. The numbers are pointers into PDFium's memory. */
export interface Pdf {
  lib: Pdfium;
  document: number;
  /** The environment in which the document's form fields are read and drawn. */
  form: number;
  /** Room for the results of one call. */
  scratch: number;
}

export interface PdfPage extends Pdf {
  page: number;
  /** The size in points of the page as it is displayed. */
  width: number;
  height: number;
  /** The matrix from the page's own coordinates to points from the top left corner as displayed. */
  toDisplay: Matrix;
}

export type Matrix = [a: number, b: number, c: number, d: number, e: number, f: number];

const SCRATCH_BYTES = 1024;
const PASSWORD_ERROR = 4;
const SECURITY_ERROR = 5;

let loading: Promise<Pdfium> | undefined;

async function loadPdfium(): Promise<Pdfium> {
  const wasmBinary = await readFile(createRequire(LOOKUP_BASE).resolve('@embedpdf/pdfium/pdfium.wasm'));
  const ignore = (): void => {};
  const lib = (await init({ wasmBinary, print: ignore, printErr: ignore })).pdfium as unknown as Pdfium;
  lib._PDFiumExt_Init();
  return lib;
}

/** Opens a PDF for as long as `use` runs. Throws `bad-source` with the cause. */
export async function withPdf<T>(bytes: Uint8Array, use: (pdf: Pdf) => T | Promise<T>): Promise<T> {
  loading ??= loadPdfium();
  const lib = await loading;
  const scratch = lib._malloc(SCRATCH_BYTES + bytes.length);
  if (!scratch) throw unreadableError('there is not enough memory to open the PDF. Split it.');
  lib.HEAPU8.set(bytes, scratch + SCRATCH_BYTES);
  const cleanups = [(): void => lib._free(scratch)];
  try {
    const document = lib._FPDF_LoadMemDocument(scratch + SCRATCH_BYTES, bytes.length, 0);
    if (!document) throw unreadableError(describeOpenError(lib._FPDF_GetLastError()));
    const formInfo = lib._PDFiumExt_OpenFormFillInfo();
    const form = lib._PDFiumExt_InitFormFillEnvironment(document, formInfo);
    cleanups.unshift(() => {
      lib._PDFiumExt_ExitFormFillEnvironment(form);
      lib._PDFiumExt_CloseFormFillInfo(formInfo);
      lib._FPDF_CloseDocument(document);
    });
    return await use({ lib, document, form, scratch });
  } catch (error) {
    if (!(error instanceof Error) || error.name !== 'RuntimeError') throw error;
    // After a trap in WebAssembly its memory cannot be trusted, so the next document gets a new instance.
    loading = undefined;
    cleanups.length = 0;
    throw unreadableError('the PDF is damaged, or too complex to read. Print it to a new PDF.');
  } finally {
    for (const cleanUp of cleanups) cleanUp();
  }
}

function describeOpenError(code: number): string {
  if (code === PASSWORD_ERROR) return 'the PDF needs a password. Save a copy without one.';
  if (code === SECURITY_ERROR) return 'the PDF is locked by rights management. Save a copy without it.';
  return 'the PDF is damaged or incomplete. Download or save it again.';
}

/** Loads a page, numbered from 1, for as long as `use` runs. Returns undefined if the page is damaged or absent. */
export function withPage<T>(pdf: Pdf, number: number, use: (page: PdfPage) => T): T | undefined {
  const { lib } = pdf;
  const page = lib._FPDF_LoadPage(pdf.document, number - 1);
  if (!page) return undefined;
  try {
    const [width, height] = [lib._FPDF_GetPageWidthF(page), lib._FPDF_GetPageHeightF(page)];
    lib._FPDF_GetPageBoundingBox(page, pdf.scratch);
    const [left = 0, top = 0, right = 0, bottom = 0] = readFloats(pdf, 4);
    const byRotation: Matrix[] = [
      [1, 0, 0, -1, -left, top],
      [0, 1, 1, 0, -bottom, -left],
      [-1, 0, 0, 1, right, -bottom],
      [0, -1, -1, 0, top, right],
    ];
    const toDisplay = byRotation[lib._FPDFPage_GetRotation(page)] ?? [1, 0, 0, -1, -left, top];
    return use({ ...pdf, page, width, height, toDisplay });
  } finally {
    lib._FPDF_ClosePage(page);
  }
}

/** The floats that the last call wrote to `scratch`. The next call overwrites them. */
export function readFloats({ lib, scratch }: Pdf, count: number): Float32Array {
  return lib.HEAPF32.subarray(scratch >>> 2, (scratch >>> 2) + count);
}

/** Calls a function that returns the size of a UTF-16 string, and writes the string if it is given room. */
export function readString({ lib }: Pdf, write: (buffer: number, size: number) => number): string {
  const size = write(0, 0);
  if (size <= 2) return '';
  const buffer = lib._malloc(size);
  write(buffer, size);
  const text = Buffer.from(lib.HEAPU8.buffer, buffer, size - 2).toString('utf16le');
  lib._free(buffer);
  return text;
}

/** Writes the name of a dictionary's key to `scratch`, and returns the pointer. */
export function writeKey({ lib, scratch }: Pdf, key: string): number {
  lib.HEAPU8.set(Buffer.from(`${key}\0`), scratch);
  return scratch;
}

/** The bounds, as displayed, of a rectangle that is given by two opposite corners in the page's own coordinates. */
export function toDisplayRect(
  [a, b, c, d, e, f]: Matrix,
  corners: ArrayLike<number>,
  at = 0,
): { left: number; top: number; right: number; bottom: number } {
  const x1 = corners[at] ?? 0;
  const y1 = corners[at + 1] ?? 0;
  const x2 = corners[at + 2] ?? 0;
  const y2 = corners[at + 3] ?? 0;
  return {
    left: Math.min(a * x1 + c * y1, a * x2 + c * y2) + e,
    top: Math.min(b * x1 + d * y1, b * x2 + d * y2) + f,
    right: Math.max(a * x1 + c * y1, a * x2 + c * y2) + e,
    bottom: Math.max(b * x1 + d * y1, b * x2 + d * y2) + f,
  };
}
