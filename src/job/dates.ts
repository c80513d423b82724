import { quote } from '../text/suggestions.ts';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');

type Day = [year: number, month: number, day: number];

/**
 * Converts an unambiguous date to YYYY-MM-DD, and reports any other. With `allowPartial`, a year or a month alone means
 * its first day.
 */
export function parseJobDate(
  value: string | Date,
  report: (message: string) => void,
  allowPartial = false,
): string | undefined {
  const text = typeof value === 'string' ? value.trim() : String(value.toJSON());
  const [date, other] = new Set(listInterpretations(text, allowPartial).flatMap(toIsoDate));
  if (date && !other) return date;
  report(
    other
      ? `${quote(text)} can mean ${date} or ${other}. Write one of those.`
      : `${quote(text)} is not a date. Write YYYY-MM-DD.`,
  );
  return undefined;
}

function listInterpretations(text: string, allowPartial: boolean): Day[] {
  if (text.length > 60) return [];
  const withoutTime = text.toLowerCase().replace(/[t ]\d\d?:\d\d.*$/, '');
  const spaced = withoutTime.replace(/^(\d{4})(\d\d)(\d\d)$/, '$1 $2 $3').replace(/(?<=\d)(?:st|nd|rd|th)\b/, '');
  const parts: string[] = spaced.match(/\d+|\p{L}+/gu) ?? [];
  const yearIndex = parts.findIndex((part) => /^\d{4}$/.test(part));
  if (yearIndex !== 0 && yearIndex !== parts.length - 1) return [];

  const year = Number(parts[yearIndex]);
  const rest = parts.toSpliced(yearIndex, 1);
  const [first = '1', second = '1'] = rest;
  if (rest.length > 2 || (rest.length < 2 && !allowPartial)) return [];
  const monthFirst: Day = [year, parseMonth(first), Number(second)];
  const dayFirst: Day = [year, parseMonth(second), Number(first)];
  return yearIndex === 0 || rest.length < 2 ? [monthFirst] : [dayFirst, monthFirst];
}

function parseMonth(part: string): number {
  const index = part.length >= 3 ? MONTHS.findIndex((month) => month.startsWith(part)) : -1;
  return index >= 0 ? index + 1 : Number(part);
}

function toIsoDate([year, month, day]: Day): string[] {
  const date = new Date(Date.UTC(year, month - 1, day));
  const exists = date.getUTCFullYear() === year && date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  return exists ? [date.toISOString().slice(0, 10)] : [];
}
