import { scaleLinear } from 'd3-scale';
import { type Amount, getCurrencyPrefix } from '../../claims/format.ts';
import { isCurrencyCode } from '../../text/currencies.ts';

/** A chart places its marks in percent, so that it fits any width and its text keeps its size. */
export interface Axis {
  toPercent(value: number): number;
  ticks: { value: number; label: string }[];
}

/** Builds an axis with round ticks for amounts that share a currency and a unit. A bar's axis starts `fromZero`. */
export function createAxis(amounts: Amount[], { fromZero, ticks }: { fromZero: boolean; ticks: number }): Axis {
  const values = [...amounts.map(({ value }) => value), ...(fromZero ? [0] : [])];
  const [least, most] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const scale = scaleLinear([least, most], [0, 100]).nice(ticks);
  const { currency, unit } = amounts[0] ?? {};
  return {
    toPercent: (value) => Number(scale(value).toFixed(2)),
    ticks: scale.ticks(ticks).map((value) => ({ value, label: formatTick({ value, currency, unit }) })),
  };
}

const COMPACT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 10 });

function formatTick({ value, currency, unit }: Amount): string {
  if (value === 0) return '0';
  const size =
    Math.abs(value) < 10_000
      ? Math.abs(value).toLocaleString('en-US', { maximumSignificantDigits: 10 })
      : COMPACT.format(Math.abs(value));
  return `${value < 0 ? '−' : ''}${currency ? getCurrencyPrefix(currency) : ''}${size}${unit === '%' ? '%' : ''}`;
}

/** Says what an axis measures, for a question whose answers need several. */
export function describeAxis({ currency, unit }: Amount): string {
  if (!currency) return unit ? `In ${unit === '%' ? 'percent' : unit}` : 'With no unit or currency';
  const money = [currency, unit].filter(Boolean).join(' ');
  return isCurrencyCode(currency) ? `In ${money}` : `In ${money}, with no currency named`;
}
