import { format, getFormatInfo } from 'numfmt';
import { cleanText } from '../../document.ts';

const DAYS_FROM_1900_TO_1904 = 1462;
/** From here on, the General format would round a number to six digits. */
const MIN_SCIENTIFIC = 1e11;
const MAX_PATTERN = 255;
/** The marks by which a format asks for the date style of whichever computer opens the file. */
const SYSTEM_DATE = /^\[\$-(?:F800|x-sysdate)\]/i;
/** The country of a currency sign, as in `[$€-407]`. Excel takes no separators from it, but numfmt would: 4.200 €. */
const CURRENCY_LOCALE = /(?<=\[\$[^\]-]+)-[^\]]*/g;

/** Shows a stored number as its format does. With a format that cannot be parsed, it shows the number itself. */
export function formatCellNumber(stored: string, pattern = 'General', is1904 = false): string {
  const value = Number(stored);
  if (stored.trim() === '' || !Number.isFinite(value)) return cleanText(stored);
  const plain = (): string => String(Number(value.toPrecision(15)));
  if (pattern.length > MAX_PATTERN) return plain();
  if (/^(?:general|@|)$/i.test(pattern) && (Number.isInteger(value) || Math.abs(value) >= MIN_SCIENTIFIC))
    return plain();
  try {
    const shift = is1904 && showsDay(pattern) ? DAYS_FROM_1900_TO_1904 : 0;
    const shown = SYSTEM_DATE.test(pattern) ? 'yyyy-mm-dd' : pattern.replace(CURRENCY_LOCALE, '');
    return cleanText(format(shown || 'General', value + shift));
  } catch {
    return plain();
  }
}

/** A time of day or a duration is the same in both date systems. */
function showsDay(pattern: string): boolean {
  return ['date', 'datetime'].includes(getFormatInfo(pattern).type);
}
