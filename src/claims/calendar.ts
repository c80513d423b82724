import type { Source } from '../boundary/claim.ts';
import { areDatesCompatible, confirmsDate, type DateParts, findDates, formatDate, parseDate } from '../text/dates.ts';

interface Calendar {
  dates: DateParts[];
  /** Whether the source names a fiscal year by its start, so that "fiscal 2024" ends early in 2025. */
  namesYearByStart: boolean;
}

const EARLY_END = '(?:January|February|March|Jan\\.?|Feb\\.?)\\s\\d\\d?,\\s(?<end>\\d{4})';
const NAME = 'fiscal\\s(?:year\\s)?(?<name>\\d{4})';
const YEAR_NAMINGS = [
  new RegExp(`${NAME}["”]?[,\\s(]{1,3}(?:[a-z\\d-]{1,12}\\s){0,7}?end(?:ed|ing|s)\\s(?:on\\s)?${EARLY_END}`, 'gi'),
  new RegExp(`${EARLY_END}\\s\\(["“]?${NAME}`, 'gi'),
];

const calendars = new WeakMap<Source, Calendar>();

function readCalendar(source: Source): Calendar {
  const known = calendars.get(source);
  if (known) return known;
  const text = [source.title ?? '', ...source.passages.map((passage) => passage.text)].join('\n');
  const namings = YEAR_NAMINGS.flatMap((pattern) => [...text.matchAll(pattern)]);
  const byStart = namings.filter(({ groups }) => Number(groups?.end) === Number(groups?.name) + 1);
  const calendar = {
    dates: [...new Map(findDates(text).map((date) => [formatDate(date), date])).values()],
    namesYearByStart: byStart.length * 2 > namings.length,
  };
  calendars.set(source, calendar);
  return calendar;
}

export function sourceHasDate(source: Source, date: DateParts): boolean {
  const own = parseDate(source.date);
  return (
    (own !== undefined && confirmsDate(own, date)) ||
    readCalendar(source).dates.some((written) => confirmsDate(written, date))
  );
}

/** Whether two dates can name one period, in the way that this source names its fiscal years. */
export function isSamePeriod(a: DateParts, b: DateParts, source: Source): boolean {
  const [name, end] = a.month === undefined ? [a, b] : [b, a];
  const endsEarly = name.month === undefined && end.month !== undefined && end.month <= 3;
  if (endsEarly && readCalendar(source).namesYearByStart) return end.year === (name.year ?? 0) + 1;
  return areDatesCompatible(a, b);
}
