import { cleanText } from '../document.ts';
import type { Bookmark } from '../page/sections.ts';
import { type Pdf, readFloats, readString } from './pdfium.ts';

const MAX_BOOKMARKS = 20_000;
const MAX_DEPTH = 6;

/** Lists the bookmarks that lead to a page of the document. */
export function readBookmarks(pdf: Pdf): Bookmark[] {
  const { lib, document } = pdf;
  const bookmarks: Bookmark[] = [];
  // The links of a damaged outline can form a loop.
  const seen = new Set<number>();
  const visit = (parent: number, level: number): void => {
    let item = lib._FPDFBookmark_GetFirstChild(document, parent);
    for (
      ;
      item && !seen.has(item) && seen.size < MAX_BOOKMARKS;
      item = lib._FPDFBookmark_GetNextSibling(document, item)
    ) {
      seen.add(item);
      const title = cleanText(readString(pdf, (...out) => lib._FPDFBookmark_GetTitle(item, ...out)));
      const destination = lib._FPDFBookmark_GetDest(document, item);
      const page = lib._FPDFDest_GetDestPageIndex(document, destination) + 1;
      if (title && page > 0) bookmarks.push({ title, level, page, top: findTop(pdf, destination, page) });
      if (level < MAX_DEPTH) visit(item, level + 1);
    }
  };
  visit(0, 1);
  return bookmarks;
}

function findTop(pdf: Pdf, destination: number, page: number): number {
  const { lib, document, scratch } = pdf;
  const [hasY, y, size] = [scratch + 16, scratch + 8, scratch];
  const unused = scratch + 32;
  const isPlaced = lib._FPDFDest_GetLocationInPage(destination, unused, hasY, unused, unused, y, unused);
  if (!isPlaced || !lib.HEAP32[hasY >>> 2] || !lib._FPDF_GetPageSizeByIndexF(document, page - 1, size)) return 0;
  const [, height = 1, fromBottom = 0] = readFloats(pdf, 3);
  return 1 - fromBottom / height;
}
