import { scaleLinear } from 'd3-scale';
import { type Amount, getCurrencyPrefix } from '../../claims/format.ts';
import { isCurrencyCode } from '../../text/currencies.ts';

/** A chart places its marks in percent, so that it fits any width and its text keeps its size. */
export interface Axis {
  toPercent(value: number): number;
  ticks: { value: number; label: string }[];
}

const PLAIN = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 12 });
const COMPACT = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 12, notation: 'compact' });

/**
 * Builds an axis with round ticks for amounts that share a currency and a unit. Bars start at zero and use the whole
 * width. A line has a tick above it and below it.
 */
export function createAxis(amounts: Amount[], kind: 'bars' | 'line'): Axis {
  const values = [...amounts.map(({ value }) => value), ...(kind === 'bars' ? [0] : [])];
  const [least, most] = [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  const scale = scaleLinear([least, most], [0, 100]);
  const ticks = kind === 'bars' ? scale.ticks(4) : scale.nice(2).ticks(2);
  const format = Math.max(-least, most) < 100_000 ? PLAIN : COMPACT;
  const { currency, unit } = amounts[0] ?? {};
  const [prefix, suffix] = [currency ? getCurrencyPrefix(currency) : '', unit === '%' ? '%' : ''];
  const formatTick = (value: number): string =>
    value === 0 ? '0' : `${value < 0 ? '−' : ''}${prefix}${format.format(Math.abs(value))}${suffix}`;
  return {
    toPercent: (value) => Number(scale(value).toFixed(2)),
    ticks: ticks.map((value) => ({ value, label: formatTick(value) })),
  };
}

/** Says what an axis measures, for a question whose answers need several. */
export function describeAxis({ currency, unit }: Amount): string {
  if (!currency) return unit ? `In ${unit === '%' ? 'percent' : unit}` : 'With no unit or currency';
  const money = [currency, unit].filter(Boolean).join(' ');
  return isCurrencyCode(currency) ? `In ${money}` : `In ${money}, with no currency named`;
}
