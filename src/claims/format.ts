import { Decimal } from 'decimal.js';
import type { Answer } from '../boundary/claim.ts';
import { isCurrencyCode } from '../text/currencies.ts';
import { once } from '../text/once.ts';
import { formatScale } from '../text/scales.ts';

// Every figure that a reader sees in a cell, a calculation or a sentence is written here.

/** A signed number in whole units. */
export interface Amount {
  value: number;
  /** An ISO code, or a sign such as `$` that several currencies share. */
  currency?: string;
  /** `%`, a unit of measure, or what is counted. For money it is a rate, such as "per share". */
  unit?: string;
}

export const PERCENTAGE_POINTS = 'percentage points';

const LARGE_SCALES = [1e12, 1e9, 1e6];
const SCALED_DIGITS = 4;
/** A number with more digits than this was calculated, and is rounded for display. */
const MAX_PRINTED_DIGITS = 12;

const getPlainFormat = once(() => new Intl.NumberFormat('en-US', { maximumFractionDigits: 12 }));
const prefixes = new Map<string, string>();

export function formatDigits(value: number): string {
  return getPlainFormat().format(value).replace('-', '−');
}

export function formatAmount({ value, currency, unit }: Amount): string {
  const isPercent = unit === '%' || unit === PERCENTAGE_POINTS;
  const size = Math.abs(value);
  // A figure that was printed in full, such as a price or a population, is shown in full.
  const isExact = Number.isInteger(size) && size % 1000 !== 0;
  const scale = isPercent || isExact ? undefined : LARGE_SCALES.find((one) => size >= one);
  let digits = scale ? `${formatScaled(size / scale)} ${formatScale(scale)}` : formatSize(size, isPercent);
  if (currency && /\.\d$/.test(digits)) digits += '0';
  const suffix = unit === '%' ? '%' : unit ? ` ${unit}` : '';
  return `${value < 0 ? '−' : ''}${currency ? getCurrencyPrefix(currency) : ''}${digits}${suffix}`;
}

/** A figure that is rounded keeps its last zeros, so that 637,959 million does not read as a round 638 billion. */
function formatScaled(size: number): string {
  if (size >= 1000 || round(size, SCALED_DIGITS) === size) return formatDigits(round(size, SCALED_DIGITS));
  return new Decimal(size).toPrecision(SCALED_DIGITS);
}

function formatSize(size: number, isPercent: boolean): string {
  if (Number.isInteger(size) || round(size, MAX_PRINTED_DIGITS) === size) return formatDigits(size);
  if (isPercent) return formatDigits(size >= 10 ? Number(size.toFixed(1)) : round(size, 3));
  return formatDigits(size >= 1000 ? Math.round(size) : size >= 1 ? Number(size.toFixed(2)) : round(size, 3));
}

function round(size: number, digits: number): number {
  return Number(size.toPrecision(digits));
}

export function getCurrencyPrefix(currency: string): string {
  if (!prefixes.has(currency)) {
    const format = isCurrencyCode(currency)
      ? new Intl.NumberFormat('en-US', { style: 'currency', currency })
      : undefined;
    const sign = format?.formatToParts(1).find(({ type }) => type === 'currency')?.value ?? currency;
    prefixes.set(currency, /\p{L}$/u.test(sign) ? `${sign} ` : sign);
  }
  return prefixes.get(currency) ?? '';
}

export function toAnswer(amount: Amount, asOf: string | null): Answer {
  const { value, currency, unit = null } = amount;
  const money = isCurrencyCode(currency) ? { currency } : { currency: null, ...(currency ? { sign: currency } : {}) };
  return { value, unit, ...money, asOf, display: formatAmount(amount) };
}

/** Returns an answer's amount, if it is a figure. */
export function toAmount({ value, currency, sign, unit }: Omit<Answer, 'asOf' | 'display'>): Amount | undefined {
  return typeof value === 'number' ? { value, currency: currency ?? sign, unit: unit ?? undefined } : undefined;
}
