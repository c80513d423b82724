export const PERCENT = /%|\bper ?cent(?:age)?\b|\bpct\b/i;
export const POINTS = /\bpoints?\b|\b(?:pp|ppts?|pts|bps)\b/i;

/** A unit of measure. Amounts of one dimension can be compared once each is multiplied by its `factor`. */
export interface Measure {
  /** The unit as it was written. */
  name: string;
  dimension: string;
  factor: number;
}

/** Each dimension's units, with their factor, symbols and names. Months are apart from days, as they vary in length. */
const UNITS: Record<string, [factor: number, symbols: string, names?: string][]> = {
  mass: [
    [1e-6, 'µg μg mcg', 'microgram'],
    [1e-3, 'mg', 'milligram'],
    [1, 'g', 'gram'],
    [28.349523125, 'oz', 'ounce'],
    [453.59237, 'lb lbs'],
    [1e3, 'kg', 'kilogram'],
    [1e6, 't', 'tonne'],
  ],
  length: [
    [1e-3, 'mm', 'millimetre millimeter'],
    [1e-2, 'cm', 'centimetre centimeter'],
    [1, 'm', 'metre meter'],
    [1e3, 'km', 'kilometre kilometer'],
    [0.3048, 'ft', 'foot feet'],
    [1609.344, 'mi', 'mile'],
  ],
  volume: [
    [1e-3, 'ml mL', 'millilitre milliliter'],
    [1, 'l L', 'litre liter'],
  ],
  time: [
    [1e-3, 'ms', 'millisecond'],
    [1, 'sec', 'second'],
    [60, 'min', 'minute'],
    [3600, 'h hr hrs', 'hour'],
    [86_400, '', 'day'],
    [604_800, '', 'week'],
  ],
  calendar: [
    [1, '', 'month'],
    [12, 'yr yrs', 'year'],
  ],
  power: listMultiples('W'),
  energy: listMultiples('Wh'),
  data: listMultiples('B').slice(1),
};

function listMultiples(symbol: string): [number, string][] {
  return ['', 'k', 'M', 'G', 'T'].map((prefix, power) => [1000 ** power, prefix + symbol]);
}

const MEASURES = new Map(
  Object.entries(UNITS).flatMap(([dimension, units]) =>
    units.flatMap(([factor, symbols, names = '']) =>
      [...symbols.split(' '), ...names.split(' ').flatMap((name) => (name ? [name, `${name}s`] : []))]
        .filter(Boolean)
        .map((name) => [name, { dimension, factor }] as const),
    ),
  ),
);

/** Reads the unit of measure that a text begins with, such as the words after a number. Symbols keep their case. */
export function parseMeasure(text: string): Measure | undefined {
  const [, name = '', word = ''] =
    /^[\s-]?((?:(?:calendar|business|working) )?(\p{L}+))(?![\p{L}\d²³·])/iu.exec(text) ?? [];
  const unit = MEASURES.get(word) ?? (word.length > 2 ? MEASURES.get(word.toLowerCase()) : undefined);
  return unit && { name, ...unit };
}

const PER = ',? ?(?:per |/ ?|an? |each )';
const RATE = new RegExp(`^(?:${PER}\\w+){0,2}?${PER}(hour|hr|day|week|month|mo|year|yr|annum)\\b`, 'i');
const PERIODS: Record<string, string> = { hr: 'hour', mo: 'month', yr: 'year', annum: 'year' };

/** Reads the period of a rate from the words after its figure: "month" for " per user per month". */
export function parseRatePeriod(words: string): string | undefined {
  const period = RATE.exec(words)?.[1]?.toLowerCase();
  return period && (PERIODS[period] ?? period);
}
