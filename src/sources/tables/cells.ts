// These functions tell a cell's role in a table from its text.

const YEAR = /(?<![\d,.$])(?:19|20)\d\d(?![\d%]|[,.]\d)|\bFY ?'?\d\d\b/i;
const DATE = /^(?:(?:19|20)\d\d(?:[-/]\d{1,4}){0,2}|\d\d?([-/.])\d\d?\1\d{2,4})(?: ?\(\w\)|\*+)?$/;
const FIGURE = /^[-−–+(\s]*(?:[A-Z]{0,2}\p{Sc})?[-−(\s]*\.?\d[\d,.'’\s]*[)%\s]*(?:\p{Sc}|[kmbx]|bn)?(?:\(\w\)|\*+)?$/iu;
const SCALE =
  /(?:\b(?:in|of)|\p{Sc}|\(|\b(?:USD|EUR|GBP|CHF|JPY|RMB)) ?(?:\p{Sc} ?)?(?:thousand|million|billion|crore|lakh)s?\b(?! of (?!\S* ?(?:dollars|euros|pounds|yen|shares|USD|EUR)))|(?<!\d)['’$(]000['’]?s?\b|\p{Sc}(?:m|bn)\b/iu;

export function isFigure(text: string): boolean {
  return text.length < 40 && FIGURE.test(text) && !DATE.test(text);
}

export function namesYear(text: string): boolean {
  return text.length < 120 && YEAR.test(text);
}

/** Whether a text states a scale, as in "(In millions, except per share data)", "$000s" or "€m". */
export function statesScale(text: string): boolean {
  return SCALE.test(text);
}

/** Whether a row only names the rows below it, as "Earnings per share:" does. */
export function isSectionRow(row: string[]): boolean {
  return row.length > 1 && row.every((cell, column) => (column === 0) === (cell !== ''));
}

/** Replaces the bar, which separates the cells in a passage's text. */
export function escapeCell(text: string): string {
  return text.replaceAll('|', '¦');
}
