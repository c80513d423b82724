import { cleanText } from '../document.ts';
import type { Span } from '../page/geometry.ts';
import { type PdfPage, readFloats, readString, toDisplayRect, writeKey } from './pdfium.ts';

const ANNOTATION = { freeText: 3, widget: 20 };
const FIELD = { checkBox: 2, radioButton: 3, comboBox: 4, listBox: 5, text: 6 };
/** The flags Hidden and NoView. */
const NOT_SHOWN = 0b100010;
const PASSWORD = 1 << 13;
const FONT_SIZE = 10;

/** Reads what was filled into a form or typed onto the page, as text at the place of its box. */
export function readFields(page: PdfPage): Span[] {
  const { lib } = page;
  const spans: Span[] = [];
  for (let index = 0, count = lib._FPDFPage_GetAnnotCount(page.page); index < count; index++) {
    const annotation = lib._FPDFPage_GetAnnot(page.page, index);
    const text = lib._FPDFAnnot_GetFlags(annotation) & NOT_SHOWN ? '' : cleanText(readValue(page, annotation));
    if (text && lib._FPDFAnnot_GetRect(annotation, page.scratch)) {
      const { left, top, right, bottom } = toDisplayRect(page.toDisplay, readFloats(page, 4));
      const baseline = top + Math.min((bottom - top) / 2, FONT_SIZE * 1.2) + FONT_SIZE / 3;
      const end = Math.min(right, left + (text.length * FONT_SIZE) / 2);
      spans.push({ text, left, right: end, baseline, size: FONT_SIZE, bold: false, turn: 0 });
    }
    lib._FPDFPage_CloseAnnot(annotation);
  }
  return spans;
}

function readValue(page: PdfPage, annotation: number): string {
  const { lib, form } = page;
  const subtype = lib._FPDFAnnot_GetSubtype(annotation);
  const readKey = (key: string): string =>
    readString(page, (...out) => lib._FPDFAnnot_GetStringValue(annotation, writeKey(page, key), ...out));
  if (subtype === ANNOTATION.freeText) return readKey('Contents');
  if (subtype !== ANNOTATION.widget) return '';
  const readStored = (): string =>
    readString(page, (...out) => lib._FPDFAnnot_GetFormFieldValue(form, annotation, ...out));
  switch (lib._FPDFAnnot_GetFormFieldType(form, annotation)) {
    case FIELD.checkBox:
    case FIELD.radioButton:
      // FPDFAnnot_IsChecked knows only pages that are on show, so the state that the box is drawn in is read.
      return (readKey('AS') || readKey('V') || 'Off') === 'Off' ? '☐' : '☒';
    case FIELD.comboBox:
    case FIELD.listBox:
      return listChosenOptions(page, annotation).join(', ') || readStored();
    case FIELD.text:
      return lib._FPDFAnnot_GetFormFieldFlags(form, annotation) & PASSWORD ? '' : readStored();
    default:
      return '';
  }
}

/** A list stores a code for its choice, and shows a label. */
function listChosenOptions(page: PdfPage, annotation: number): string[] {
  const { lib, form } = page;
  return Array.from({ length: lib._FPDFAnnot_GetOptionCount(form, annotation) }, (_, index) => index)
    .filter((index) => lib._FPDFAnnot_IsOptionSelected(form, annotation, index))
    .map((index) => readString(page, (...out) => lib._FPDFAnnot_GetOptionLabel(form, annotation, index, ...out)));
}
