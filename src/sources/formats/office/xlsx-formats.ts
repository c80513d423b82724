import { findChild, listChildren, parseCount, type XmlElement } from './xml.ts';

const ISO_DATE = 'yyyy-mm-dd';

/**
 * The formats that a file names by number alone. Where the computer that opens the file chooses the style, a date is
 * written as YYYY-MM-DD and money has no currency sign, because the file does not say which its author saw.
 */
const BUILT_IN: [ids: number[], pattern: string][] = [
  [[1], '0'],
  [[2], '0.00'],
  [[3], '#,##0'],
  [[4], '#,##0.00'],
  [[5, 6, 37, 38, 41, 42], '#,##0;(#,##0)'],
  [[7, 8, 39, 40, 43, 44], '#,##0.00;(#,##0.00)'],
  [[9], '0%'],
  [[10], '0.00%'],
  [[11], '0.00E+00'],
  [[12], '# ?/?'],
  [[13], '# ??/??'],
  [[14, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 55, 56, 57, 58], ISO_DATE],
  [[15], 'd-mmm-yy'],
  [[16], 'd-mmm'],
  [[17], 'mmm-yy'],
  [[18], 'h:mm AM/PM'],
  [[19], 'h:mm:ss AM/PM'],
  [[20, 32, 34], 'h:mm'],
  [[21, 33, 35], 'h:mm:ss'],
  [[22], `${ISO_DATE} hh:mm`],
  [[45], 'mm:ss'],
  [[46], '[h]:mm:ss'],
  [[47], 'mm:ss.0'],
  [[48], '##0.0E+0'],
];

/** Lists the number format of each style, in the order by which cells refer to them. */
export function readNumberFormats(styles: XmlElement | undefined): (string | undefined)[] {
  const patterns = new Map<number, string | undefined>(
    BUILT_IN.flatMap(([ids, pattern]) => ids.map((id) => [id, pattern])),
  );
  for (const { attributes } of listChildren(findChild(styles, 'numFmts'))) {
    patterns.set(parseCount(attributes.numFmtId, -1), attributes.formatCode);
  }
  return listChildren(findChild(styles, 'cellXfs')).map(({ attributes }) =>
    patterns.get(parseCount(attributes.numFmtId, 0)),
  );
}
