import { findMatches, maskMatches, type Span, sliceBefore, toSpan } from './spans.ts';

export interface DateParts {
  year?: number;
  month?: number;
  day?: number;
}

export interface WrittenDate extends DateParts, Span {}

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const MONTH =
  '(?<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|' +
  'oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\\.?';
const DAY = '(?<day>3[01]|[12]\\d|0?[1-9])(?:st|nd|rd|th)?';
const YEAR = '(?<year>1[6-9]\\d\\d|20\\d\\d)';
const GAP = '[^\\S\\n\\t]{1,2}';

/** The longest patterns come first, because text that one pattern matches is hidden from the later ones. */
const DATE_PATTERNS = [
  `${YEAR}[年년](?: ?(?<month>1[0-2]|0?[1-9])[月월](?: ?${DAY}[日일])?)?`,
  `${YEAR}[-/.](?<month>1[0-2]|0?[1-9])[-/.]${DAY}(?:T\\d\\d:[\\d:.]{2,12}(?:Z|[+-][\\d:]{4,5})?)?`,
  `(?<first>[0-3]?\\d)[-/.](?<second>[0-3]?\\d)[-/.]${YEAR}`,
  '(?<first>[0-3]?\\d)/(?<second>[0-3]?\\d)/(?<year>\\d\\d)',
  `${MONTH}${GAP}${DAY}(?:${GAP})?,?(?:${GAP})?(?<!\\d)${YEAR}`,
  `${DAY}(?:\\.?${GAP}(?:of )?|-)${MONTH}(?:,?${GAP}|-)${YEAR}`,
  `${MONTH}(?:,?${GAP}(?:of )?|-)${YEAR}`,
  `${MONTH}${GAP}${DAY}`,
  `${DAY}${GAP}(?!may [a-z])${MONTH}`,
  `${YEAR}-(?<month>1[0-2]|0[1-9])`,
  `(?<month>1[0-2]|0?[1-9])/${YEAR}`,
  `(?:FY|CY|[QH][1-4] ?(?:FY|')|[1-4]Q) ?'?(?<year>(?:19|20)?\\d\\d)`,
  `${YEAR}(?:[-–/]\\d\\d|-?Q[1-4])?`,
].map((spelling) => new RegExp(`(?<![\\p{LC}\\d$€£¥₹]|\\d[.,])${spelling}(?![\\p{LC}\\d%]|[.,]\\d)`, 'giu'));

const MONEY_BEFORE = /(?:[$€£¥₹]|\b(?:USD|EUR|GBP|JPY|CHF))\s?\(?$/;
const AMOUNT_AFTER =
  /^\s?(?:€(?![kmb]n?\b|['’]?000)|[万萬億亿円元人名]|(?:thousand|[mb]illion|percent|dollars|euros|USD|EUR)\b)/;

/** Finds every date and year in a text, in order. 03/04/2025 is returned both day first and month first. */
export function findDates(text: string): WrittenDate[] {
  const dates: WrittenDate[] = [];
  if (!/\d/.test(text)) return dates;
  let rest = text;
  for (const spelling of DATE_PATTERNS) {
    const matches = findMatches(rest, spelling);
    for (const match of matches) {
      const span = toSpan(match);
      if (/^\d{4}$/.test(match[0]) && isAmount(text, span)) continue;
      for (const parts of interpretMatch(match.groups ?? {})) dates.push({ ...span, ...parts });
    }
    if (matches.length > 0) rest = maskMatches(rest, spelling);
  }
  return dates.sort((a, b) => a.start - b.start);
}

function isAmount(text: string, { start, end }: Span): boolean {
  return MONEY_BEFORE.test(sliceBefore(text, start, 6)) || AMOUNT_AFTER.test(text.slice(end, end + 12));
}

function interpretMatch(groups: Record<string, string | undefined>): DateParts[] {
  const year = groups.year === undefined ? undefined : Number(groups.year.padStart(4, '20'));
  if (groups.first) {
    const [first, second] = [Number(groups.first), Number(groups.second)];
    const readings = [
      { year, month: first, day: second },
      { year, month: second, day: first },
    ];
    return readings.filter(({ month }) => month <= 12);
  }
  const month = groups.month && (Number(groups.month) || MONTHS.indexOf(groups.month.slice(0, 3).toLowerCase()) + 1);
  return [{ year, month: month || undefined, day: groups.day ? Number(groups.day) : undefined }];
}

export function parseDate(text: string | null | undefined): DateParts | undefined {
  return findDates(text ?? '').find(({ year }) => year !== undefined);
}

/** Formats a date as YYYY-MM-DD, without the parts that are unknown. */
export function formatDate({ year, month, day }: DateParts): string {
  const known = [year, month, day].filter((part) => part !== undefined);
  return known.map((part) => String(part).padStart(2, '0')).join('-');
}

const PARTS = ['year', 'month', 'day'] as const;

/** Tells whether `written` has every part that `claimed` has, with the same value. */
export function confirmsDate(written: DateParts, claimed: DateParts): boolean {
  return PARTS.every((part) => claimed[part] === undefined || claimed[part] === written[part]);
}

/** Tells whether two dates agree in every part that both have. */
export function areDatesCompatible(a: DateParts, b: DateParts): boolean {
  return PARTS.every((part) => a[part] === undefined || b[part] === undefined || a[part] === b[part]);
}
