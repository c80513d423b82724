import { isCurrencyCode, markCurrencies, parseCurrency } from '../text/currencies.ts';
import { findDates, type WrittenDate } from '../text/dates.ts';
import { once } from '../text/once.ts';
import { getScalePattern, parseScale, parseScaleLetter } from '../text/scales.ts';
import { maskMatches, type Span, sliceBefore } from '../text/spans.ts';
import { type Measure, POINTS, parseMeasure } from '../text/units.ts';
import { findNumerals, type Numeral } from './numerals.ts';

/** A number with its currency, scale and sign. Its span includes them. */
export interface Figure extends Numeral {
  text: string;
  scale?: number;
  currency?: string;
  percent: boolean;
  /** Whether it is a difference between percentages, in percentage points or basis points. */
  points?: boolean;
  measure?: Measure;
  /** Whether it has a minus sign, or the parentheses that mark a negative amount in accounts. */
  minus: boolean;
  /** The approximation that precedes it, such as "about", "more than" or "nearly". */
  hedge?: 'about' | 'over' | 'under';
  /** Whether the number is part of a unit, as in "per 1M tokens". */
  denominator?: boolean;
}

export interface FiguresAndDates {
  figures: Figure[];
  dates: WrittenDate[];
}

const NON_FIGURE_PATTERNS = [
  /\bhttps?:\/\/\S+/g,
  /\[(?:c[0-9a-f]{10}|p[0-9a-f]{8})\]|\[\^?\d{1,3}\]/g,
  /\b(?:Item|Note|Form|Section|Part|Table|Figure|Exhibit|[Pp]age|Rule|Topic|ASC|ISO|SOC|Fortune|S&P) \d[\d.]{0,6}\b/g,
  /(?:\b(?:clause|section|article|paragraph|schedule|annex|appendix)s?|§) ?\d[\d.]{0,6}\b(?:\(\w{1,3}\))*(?!%|,\d)/gi,
  /\b\d{1,2}-[A-Z]\b|\b10[KQ](?= (?:filing|report))|\b\d{1,2}:\d\d(?::\d\d)?\b|\b24\/7\b|\b401\(k\)/g,
  /(?<![$€£\d.,])\b3M(?=['’]s| Company| (?:had|has|was|is|[a-z]{2,20}ed)\b)/g,
  /\b(?:\d\d?|three|six|nine|twelve)[- ](?:month|week)s?(?= (?:ended|ending|period))/gi,
];

/** Each full-width character has an ASCII form of the same length, so normalising them keeps offsets valid. */
const FULL_WIDTH = /[０-９＄％]+(?:[．，][０-９％]+)*/g;

/** Arabic, Persian, Devanagari, Bengali and Thai digits, and the Arabic decimal and thousands marks. */
const OTHER_DIGITS = /[٠-٩۰-۹०-९০-৯๐-๙٫٬]/g;

// These two patterns run on text in which each currency has been overwritten with ¤.
const FIGURE_PREFIX =
  /(?<outer>\( ?)?(?<dash>(?<![\p{LC}\d%)¤])[-−–]|[△▲] ?)?(?:(?:(?<!\p{L})(?<letter>[mkt]))?(?<currency>¤+) {0,3})?(?<inner>\( ?|(?<![\p{LC}\d%)])[-−])?$/diu;
const getFigureSuffix = once(
  () =>
    new RegExp(
      `^(?<closed> ?\\))?(?:(?<gap>[\\s-]?)(?<scale>${getScalePattern()})(?![\\p{LC}\\d²³/&]|-[A-Z])(?:(?<=mio|mrd|tsd|тыс)\\.)?` +
        '|(?<eastern>[万萬億亿兆만억조])(?=\\d))?' +
        '(?:(?<percent>\\s?(?:%(?:[- ]?points?\\b)?|per ?cent(?:age[- ]points?)?\\b|pct\\b|pp\\b|pts\\b))|(?<basis>\\s?(?:bps|basis points?)\\b)|' +
        "(?<cents>\\s?(?:cents?\\b|¢))|\\s?(?:de |d['’])?(?<currency>¤+)(?![¤a-z]| {0,3}\\(?\\d))?(?<closedLate> ?\\))?",
      'diu',
    ),
);
export const HEADCOUNT_NOUN = /^ (?:people|employees|staff|customers|users|stores)\b(?! \w+s\b)/;
const HEDGES = [
  ['over', /\b(?:over|more than|above|at least|exceed(?:s|ed|ing)?|in excess of|upwards of) $/i],
  ['under', /\b(?:nearly|almost|under|less than|fewer than|below|shy of) $/i],
  ['about', /(?:\b(?:about|around|approximately|approx\.?|roughly|some|circa|close to|estimated(?: at)?) |[~≈] ?)$/i],
] as const;

/** Reads the figures and dates of a text. Digits in `names`, in codes (H100, 10-K) and in dates are not figures. */
export function readFiguresAndDates(text: string, names: string[] = []): FiguresAndDates {
  const plain = hideNames(text, names).replace(FULL_WIDTH, (run) => run.normalize('NFKC'));
  const visible = NON_FIGURE_PATTERNS.reduce(maskMatches, plain.replace(OTHER_DIGITS, toAsciiDigit));
  const dates = findDates(visible).filter((date) => !isHeadcount(visible, date));
  const undated = hideSpans(visible, dates);
  const numerals = findNumerals(undated);
  const marked = numerals.length > 0 ? markCurrencies(undated) : '';
  const figures = joinFigures(
    numerals.flatMap((numeral) => parseFigure(numeral, undated, marked) ?? []),
    text,
  );
  for (const [i, figure] of figures.entries()) shareRangeUnits(figure, figures[i + 1], text);
  return { figures, dates };
}

/** In "it has 2050 employees", the number only looks like a year. */
function isHeadcount(text: string, { start, end }: Span): boolean {
  return (
    end - start === 4 &&
    HEADCOUNT_NOUN.test(text.slice(end, end + 24)) &&
    /\b(?:has|had|have|employs|employed|about|over) $/.test(sliceBefore(text, start))
  );
}

function toAsciiDigit(digit: string): string {
  if (digit === '٫' || digit === '٬') return digit === '٫' ? '.' : ',';
  const zero = [...'٠۰०০๐'].findLast((other) => other <= digit) ?? digit;
  return String(digit.charCodeAt(0) - zero.charCodeAt(0));
}

const JOINS_NEXT = /(?:[\p{L}\d$€£]|\d[.,])$/u;
const JOINS_PREVIOUS = /^(?:[\p{L}\d%]|[.,]\d)/u;

function hideNames(text: string, names: string[]): string {
  let visible = text;
  const lower = text.toLowerCase();
  for (const name of names) {
    if (!/\d/.test(name) || !lower.includes(name.toLowerCase())) continue;
    // The edges are tested apart from the name, since a pattern with classes of letters is slow to compile.
    visible = visible.replace(new RegExp(name.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'), 'gi'), (match, at: number) => {
      const end = at + match.length;
      const isPart = JOINS_NEXT.test(sliceBefore(visible, at, 2)) || JOINS_PREVIOUS.test(visible.slice(end, end + 2));
      return isPart ? match : '\0'.repeat(match.length);
    });
  }
  return visible;
}

function hideSpans(text: string, spans: Span[]): string {
  if (spans.length === 0) return text;
  const characters = text.split('');
  for (const { start, end } of spans) characters.fill('\0', start, end);
  return characters.join('');
}

function parseFigure(numeral: Numeral, text: string, marked: string): Figure | undefined {
  const before = sliceBefore(marked, numeral.start, 24);
  const after = marked.slice(numeral.end, numeral.end + 48);
  const opening = FIGURE_PREFIX.exec(before);
  const closing = getFigureSuffix().exec(after);
  const open = opening?.groups ?? {};
  const close = closing?.groups ?? {};
  if (!open.currency && !numeral.spelled && isCode(before, after, close.scale)) return undefined;

  const readCurrency = (match: RegExpExecArray | null, offset: number): string | undefined => {
    const [from, to] = match?.indices?.groups?.currency ?? [0, 0];
    return from === to ? undefined : parseCurrency(text.slice(offset + from, offset + to));
  };
  const currencies = [readCurrency(opening, numeral.start - before.length), readCurrency(closing, numeral.end)];
  const currency = currencies.find(isCurrencyCode) ?? currencies.find(Boolean);
  const scale = parseScaleSuffix(close, currency) ?? (open.letter ? parseScaleLetter(open.letter) : undefined);
  const opened = Boolean(open.outer ?? open.inner?.startsWith('('));
  const enclosed = opened && Boolean(close.closed ?? close.closedLate);
  const start = numeral.start - (opening?.[0].length ?? 0) + (enclosed ? 0 : (open.outer?.length ?? 0));
  const strayParenthesis = enclosed ? 0 : (close.closedLate ?? close.closed ?? '').length;
  const ignored = close.scale && !scale;
  const end = numeral.end + (ignored ? 0 : (closing?.[0].length ?? 0) - strayParenthesis);
  const lead = sliceBefore(text, start);
  const dashed = Boolean(open.dash ?? open.inner?.match(/[-−]/));
  const afterCurrency = Boolean(open.currency && open.inner);
  const beforeScale = Boolean(close.closed && (scale || close.percent));
  return {
    ...numeral,
    start,
    end,
    text: text.slice(start, end),
    scale: close.cents || close.basis ? 0.01 : scale,
    currency,
    percent: Boolean(close.percent ?? close.basis),
    points: POINTS.test(close.percent ?? close.basis ?? ''),
    measure: currency || close.percent ? undefined : parseMeasure(text.slice(end, end + 24)),
    minus:
      dashed ||
      (enclosed && (afterCurrency || beforeScale || !isAside(lead, text.slice(start, end), text.slice(end, end + 8)))),
    denominator: /\bper $/i.test(lead) || /^per$/i.test(text.slice(numeral.start, numeral.end)),
    hedge: HEDGES.find(([, pattern]) => pattern.test(lead))?.[0],
  };
}

/** Whether a number is part of a code or ordinal, such as H100, COVID-19, 5G or 21st. "80GB" and "2x" are figures. */
function isCode(before: string, after: string, scale: string | undefined): boolean {
  if (/[\p{Script=Latin}_#]$|[A-Z]{2}-$/u.test(before)) return true;
  return !scale && /^(?:st|nd|rd|th|[AD-HJNPQ-SUYZ])\b|^\p{Script=Latin}{1,3}\d/u.test(after);
}

/** "5 m" and "5t" are metres and tonnes, unless they are money. */
function parseScaleSuffix(suffix: Record<string, string | undefined>, currency?: string): number | undefined {
  const { scale = suffix.eastern, gap } = suffix;
  if (!scale) return undefined;
  if (gap && suffix.currency && /^t$/i.test(scale)) return parseScaleLetter(scale);
  const measure = /^(?:mm|t)$/.test(scale) || (gap !== '' && /^[mb]$/.test(scale));
  return measure && !currency ? undefined : parseScale(scale);
}

/** In "revenue ($5 million) rose" and in "29 (9.0%)", the parentheses hold an aside. */
function isAside(before: string, figure: string, after: string): boolean {
  if (/(?<![%\d])\d[\d,]* ?$/.test(before) && figure.endsWith('%)')) return true;
  if (/(?:\b(?:of|was|were|is|are|to|at|and|from)|[:|=,]) ?$|(?:^|\n|\t|\s\s)$/.test(before)) return false;
  const endsRow = /^\s*$|^ *[\n\t(\d$]/.test(after);
  return !endsRow || /(?:%|illion) $/.test(before);
}

/** Joins the numbers that are one figure: "thirty (30) days", and "1億2,000万円". */
function joinFigures(figures: Figure[], text: string): Figure[] {
  const joined: Figure[] = [];
  for (const figure of figures) {
    const last = joined.at(-1);
    const repeats = last?.spelled && last.digits === figure.digits && /^ ?$/.test(text.slice(last.end, figure.start));
    const continues = last?.scale && last.end === figure.start && /\p{Lo}$/u.test(last.text) && !last.currency;
    if (!last || !(repeats || continues)) {
      joined.push(figure);
      continue;
    }
    const digits = repeats ? figure.digits : toMagnitude(last) / (figure.scale ?? 1) + figure.digits;
    const { start, minus, hedge } = last;
    joined[joined.length - 1] = { ...figure, start, minus, hedge, digits, text: text.slice(start, figure.end) };
  }
  return joined;
}

/** Copies units between the two ends of a range, as in "$5–7 million" and "3 to 4%". */
function shareRangeUnits(low: Figure, high: Figure | undefined, text: string): void {
  if (!high || low.percent || high.start - low.end > 5) return;
  const link = text.slice(low.end, high.start);
  const between = link === ' and ' && /between $/i.test(sliceBefore(text, low.start));
  if (!between && !/^(?: ?[-–—] ?| to )$/.test(link)) return;
  low.measure ??= high.measure;
  if (!high.percent) high.currency ??= low.currency;
  if (low.scale !== undefined || (low.digits > high.digits && link === ' to ' && low.currency)) return;
  if (high.percent && low.currency) return;
  low.scale = high.scale;
  low.percent = high.percent;
  low.currency ??= high.currency;
}

/** Returns a figure's unsigned amount in whole units. */
export function toMagnitude({ digits, scale }: Pick<Figure, 'digits' | 'scale'>): number {
  return Number((digits * (scale ?? 1)).toPrecision(15));
}

/** Whether a figure has no currency, scale or percent sign, and so may be a count. */
export function isUnitless(figure: Figure): boolean {
  return !figure.currency && !figure.scale && !figure.percent;
}

/** Whether a number is only a turn of phrase and not a reported amount: "one of the two largest", "per million". */
export function isIncidental(figure: Figure): boolean {
  return Boolean(figure.denominator) || (figure.spelled && isUnitless(figure) && figure.digits <= 12);
}

/** Whether a number is part of a name, as in "the Halden 7200". */
export function isName(figure: Figure, text: string): boolean {
  const isBare = isUnitless(figure) && !figure.measure && /^\d+$/.test(figure.text);
  return isBare && /\S \p{Lu}[\p{L}&]+ $/u.test(sliceBefore(text, figure.start));
}
