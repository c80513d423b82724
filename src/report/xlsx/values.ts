// A figure or a date goes into a cell as a number, and its format says what it is.
import type { Answer } from '../../boundary/claim.ts';
import { type Amount, getCurrencyPrefix, PERCENTAGE_POINTS } from '../../claims/format.ts';
import { parseDate } from '../../text/dates.ts';
import { toXmlText } from '../office.ts';
import { toSingleLine } from '../text.ts';
import { createTextCell, type SheetCell } from './sheet.ts';

/** How the figures of one column are shown, so that their digits line up. */
export interface Precision {
  decimals: number;
  isInMillions: boolean;
}

const MILLION = 1e6;
const MAX_DECIMALS = 10;
/** A figure with more digits than this was calculated, and is rounded for display. */
const MAX_EXACT_DIGITS = 12;
const MAX_UNIT = 40;
/** Excel has no dates before 1900, and counts a day too many in that year. */
const MIN_YEAR = 1901;

export function choosePrecision(amounts: Amount[], { mayScale }: { mayScale: boolean }): Precision {
  const sizes = amounts.filter(({ value }) => value !== 0).map(({ value }) => Math.abs(value));
  const isMoney = amounts.some(({ currency }) => currency);
  const isInMillions = mayScale && isMoney && sizes.length > 0 && sizes.every((size) => size >= MILLION);
  const decimals = sizes.reduce((most, size) => Math.max(most, countDecimals(isInMillions ? size / MILLION : size)), 0);
  if (isInMillions) return { decimals: Math.min(decimals, 2), isInMillions };
  return { decimals: isMoney && decimals === 1 ? 2 : decimals, isInMillions };
}

function countDecimals(size: number): number {
  const isExact = Number(size.toPrecision(MAX_EXACT_DIGITS)) === size;
  const [digits = '', exponent] = (isExact ? size.toExponential() : size.toExponential(2)).split('e');
  return Math.min(Math.max(digits.replace(/^\d\.?/, '').length - Number(exponent), 0), MAX_DECIMALS);
}

/** A spreadsheet keeps 12.5% as 0.125. */
export function toStoredNumber({ value, unit }: Amount): number {
  return unit === '%' ? Number((value / 100).toPrecision(15)) : value;
}

/** `mark` is shown after the figure, which stays a number. */
export function createNumberCell(amount: Amount, { decimals, isInMillions }: Precision, mark = ''): SheetCell {
  const { currency, unit = '' } = amount;
  const digits = `#,##0${decimals > 0 ? '.' : ''}${'0'.repeat(decimals)}${isInMillions ? ',,' : ''}`;
  const name = unit === PERCENTAGE_POINTS ? 'points' : unit === '%' || unit.length > MAX_UNIT ? '' : unit;
  const words = [isInMillions && 'million', toSingleLine(name)].filter(Boolean).map((word) => ` ${word}`);
  const numFmt = [
    toLiteral(currency ? getCurrencyPrefix(currency) : ''),
    unit === '%' ? `${digits}%` : digits,
    toLiteral(words.join('') + mark),
  ].join('');
  return { value: toStoredNumber(amount), style: { numFmt, alignment: { horizontal: 'right' } } };
}

/** A month or a year is stored as its first day, and shown without the part that is not known. */
export function createDateCell(date: Answer['asOf'], mark = ''): SheetCell {
  const { year = 0, month, day } = parseDate(date) ?? {};
  if (year < MIN_YEAR) return createTextCell(date ? date + mark : '', { alignment: { horizontal: 'right' } });
  const numFmt = (day ? 'd mmm yyyy' : month ? 'mmm yyyy' : 'yyyy') + toLiteral(mark);
  const value = new Date(Date.UTC(year, (month ?? 1) - 1, day ?? 1));
  return { value, style: { numFmt, alignment: { horizontal: 'right' } } };
}

function toLiteral(text: string): string {
  return text && `"${toXmlText(text).replace(/["\\]/g, '')}"`;
}
