import type { Rect } from '../page/geometry.ts';
import { type PdfPage, toDisplayRect } from './pdfium.ts';

export interface PageGraphics {
  /** The thin lines, which show how far a table's headers reach. */
  rules: Rect[];
  /** The share of the page that images cover, from 0 to 1. */
  imageShare: number;
  /** The number of drawn shapes other than rules. Text that was converted to outlines has one for each letter. */
  shapes: number;
}

const OBJECT = { path: 2, image: 3, group: 5 };
const MAX_RULE_THICKNESS = 3;
const MAX_RULES = 5000;
const MAX_GROUP_DEPTH = 8;

export function readGraphics({ lib, page, scratch, toDisplay, width, height }: PdfPage): PageGraphics {
  const holdsImage = (group: number, depth: number): boolean => {
    for (let index = lib._FPDFFormObj_CountObjects(group) - 1; index >= 0 && depth < MAX_GROUP_DEPTH; index--) {
      const object = lib._FPDFFormObj_GetObject(group, index);
      const type = lib._FPDFPageObj_GetType(object);
      if (type === OBJECT.image || (type === OBJECT.group && holdsImage(object, depth + 1))) return true;
    }
    return false;
  };
  const graphics: PageGraphics = { rules: [], imageShare: 0, shapes: 0 };
  for (let index = lib._FPDFPage_CountObjects(page) - 1; index >= 0; index--) {
    const object = lib._FPDFPage_GetObject(page, index);
    const type = lib._FPDFPageObj_GetType(object);
    if (type < OBJECT.path || !lib._FPDFPageObj_GetBounds(object, scratch, scratch + 4, scratch + 8, scratch + 12))
      continue;
    const rect = toDisplayRect(toDisplay, lib.HEAPF32, scratch >>> 2);
    const [across, down] = [rect.right - rect.left, rect.bottom - rect.top];
    if (type === OBJECT.image || (type === OBJECT.group && holdsImage(object, 0))) {
      graphics.imageShare = Math.min(1, graphics.imageShare + (across * down) / (width * height));
    } else if (type === OBJECT.group) graphics.shapes += lib._FPDFFormObj_CountObjects(object);
    else if (Math.min(across, down) > MAX_RULE_THICKNESS) graphics.shapes++;
    else if (graphics.rules.length < MAX_RULES) graphics.rules.push(rect);
  }
  return graphics;
}
