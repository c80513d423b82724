import { findStatedScale } from '../../text/scales.ts';

// These functions tell a cell's role in a table from its text.

const YEAR = /(?<![\d,.$])(?:19|20)\d\d(?![\d%]|[,.]\d)|\bFY ?'?\d\d\b/i;
const DATE = /^(?:(?:19|20)\d\d(?:[-/]\d{1,4}){0,2}|\d\d?([-/.])\d\d?\1\d{2,4})(?: ?\(\w\)|\*+)?$/;
const FIGURE =
  /^[-−–+(△▲\s]*(?:[A-Z]{0,2}\p{Sc})?[-−(\s]*\.?\d[\d,.'’\s]*[)%\s]*(?:\p{Sc}|[kmbx]|bn)?(?:\(\w\)|\*+)?$/iu;
/** Every line of a document is asked whether it states a scale, and this rules most of them out cheaply. */
const MAY_STATE_SCALE =
  /thousand|[mb]il[lijh]|trill|miles de|migliaia|mio\b|mrd|t[au]+sen|tsd|duizend|tys|lakh|crore|000(?<![\d,.]000)|[千万萬億亿천만억]|тыс|млн|млрд|миллион|\p{Sc} ?['’]?[kmb]|[mkt]\p{Sc}/iu;
const CODE_WITH_SCALE = /\b[MKTmk][A-Z]{3}\b|\b[A-Z]{3} ?(?:m|k|bn|mn)\b/;

export function isFigure(text: string): boolean {
  return text.length < 40 && FIGURE.test(text) && !DATE.test(text);
}

export function namesYear(text: string): boolean {
  return text.length < 120 && YEAR.test(text);
}

/** Whether a text states a scale, as in "(In millions, except per share data)", "$000s" or "€m". */
export function statesScale(text: string): boolean {
  return (MAY_STATE_SCALE.test(text) || CODE_WITH_SCALE.test(text)) && findStatedScale(text) !== undefined;
}

/** Whether a row only names the rows below it, as "Earnings per share:" does. */
export function isSectionRow(row: string[]): boolean {
  return row.length > 1 && row.every((cell, column) => (column === 0) === (cell !== ''));
}

/** Replaces the bar, which separates the cells in a passage's text. */
export function escapeCell(text: string): string {
  return text.replaceAll('|', '¦');
}
