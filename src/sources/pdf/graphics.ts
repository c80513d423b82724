import type { Rect } from '../page/geometry.ts';
import { type Matrix, type PdfPage, readFloats, toDisplayRect } from './pdfium.ts';

export interface PageGraphics {
  /** The thin lines, which show a table's cells or how far its headers reach. */
  rules: Rect[];
  /** The share of the page that images cover, from 0 to 1. */
  imageShare: number;
  /** The number of drawn shapes other than rules. Text that was converted to outlines has one for each letter. */
  shapes: number;
}

const OBJECT = { path: 2, image: 3, group: 5 };
const STRAIGHT_SEGMENT = 0;
const MAX_RULE_THICKNESS = 3;
const MAX_RULES = 5000;
const MAX_SEGMENTS = 2000;
const MAX_GROUP_DEPTH = 8;

export function readGraphics(page: PdfPage): PageGraphics {
  const { lib, scratch, width, height } = page;
  const graphics: PageGraphics = { rules: [], imageShare: 0, shapes: 0 };
  const visit = (object: number, matrix: Matrix, depth: number): void => {
    const type = lib._FPDFPageObj_GetType(object);
    if (type === OBJECT.group && depth < MAX_GROUP_DEPTH) {
      const inner = applyOwnMatrix(page, object, matrix);
      for (let index = lib._FPDFFormObj_CountObjects(object) - 1; index >= 0; index--)
        visit(lib._FPDFFormObj_GetObject(object, index), inner, depth + 1);
    }
    if (type !== OBJECT.path && type !== OBJECT.image) return;
    if (!lib._FPDFPageObj_GetBounds(object, scratch, scratch + 4, scratch + 8, scratch + 12)) return;
    const rect = toDisplayRect(matrix, lib.HEAPF32, scratch >>> 2);
    if (type === OBJECT.image) {
      const share = ((rect.right - rect.left) * (rect.bottom - rect.top)) / (width * height);
      graphics.imageShare = Math.min(1, graphics.imageShare + share);
      return;
    }
    if (!isThin(rect)) graphics.shapes++;
    if (graphics.rules.length >= MAX_RULES) return;
    graphics.rules.push(...(isThin(rect) ? [rect] : listStrokes(page, object, matrix)));
  };
  for (let index = lib._FPDFPage_CountObjects(page.page) - 1; index >= 0; index--)
    visit(lib._FPDFPage_GetObject(page.page, index), page.toDisplay, 0);
  return graphics;
}

function isThin({ left, top, right, bottom }: Rect): boolean {
  return Math.min(right - left, bottom - top) <= MAX_RULE_THICKNESS;
}

/** The level and upright lines of an outline. One path may draw the border of a cell, or a whole grid. */
function listStrokes(page: PdfPage, path: number, outer: Matrix): Rect[] {
  const { lib, scratch } = page;
  const isStroked = lib._FPDFPath_GetDrawMode(path, scratch, scratch + 4) && lib.HEAP32[(scratch + 4) >>> 2];
  const count = isStroked ? lib._FPDFPath_CountSegments(path) : 0;
  if (count === 0 || count > MAX_SEGMENTS) return [];
  const matrix = applyOwnMatrix(page, path, outer);
  const strokes: Rect[] = [];
  let from: number[] = [];
  for (let index = 0; index < count; index++) {
    const segment = lib._FPDFPath_GetPathSegment(path, index);
    lib._FPDFPathSegment_GetPoint(segment, scratch, scratch + 4);
    const to = [...readFloats(page, 2)];
    if (index > 0 && lib._FPDFPathSegment_GetType(segment) === STRAIGHT_SEGMENT)
      strokes.push(toDisplayRect(matrix, [...from, ...to]));
    from = to;
  }
  return strokes.filter(isThin);
}

/** Returns the matrix from the coordinates within an object to the displayed page. */
function applyOwnMatrix(page: PdfPage, object: number, outer: Matrix): Matrix {
  if (!page.lib._FPDFPageObj_GetMatrix(object, page.scratch)) return outer;
  const [a = 1, b = 0, c = 0, d = 1, e = 0, f = 0] = readFloats(page, 6);
  const turn = (x: number, y: number): [number, number] => [outer[0] * x + outer[2] * y, outer[1] * x + outer[3] * y];
  const [x, y] = turn(e, f);
  return [...turn(a, b), ...turn(c, d), x + outer[4], y + outer[5]];
}
