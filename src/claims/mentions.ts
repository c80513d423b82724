import type { DateParts, WrittenDate } from '../text/dates.ts';
import { filterWithinSpan, type Span, sliceBefore, splitAt, toSpan } from '../text/spans.ts';
import { parseRatePeriod } from '../text/units.ts';
import type { Figure, FiguresAndDates } from './figures.ts';

/** What the words around a figure say about its sign. */
export type Polarity = 'loss' | 'fall' | 'profit' | 'rise';

/** A figure together with what its sentence says about it. */
export interface Mention extends Figure {
  /** The words that say what it measures. */
  subject: string;
  tone?: Polarity;
  /** The period of a rate, such as "month" for an amount per month. */
  per?: string;
  /** The periods that the figure may belong to. The list is empty if the text does not tell. */
  periods: DateParts[];
}

export const SENTENCE_END = /(?<!\b(?:Inc|Corp|Co|Ltd|vs|approx|est|[A-Z]))[.!?] +(?=[A-Z])|[;\n]/g;
const COMPARISON =
  /\b(?:(?:from|against) (?=(?:an? [a-z ]{1,16} of |about |roughly )?[-($€£\d])|compared (?:to|with)|versus|vs\b|but\b|while|whereas|now\b)(?:(?! to [-($€£\da]|, [a-z]).){0,160}/gi;
const NO_PERIOD =
  /\b(?:since|founded|established|incorporated|launched|introduced|acquired|by|until|through|before|after|than|from|over|versus|vs\.?|compared (?:to|with)|filed|published|released|dated|reported on|due|expir\w+)(?: (?:in|on|the|fiscal|year))* $/i;

const PROFIT_OR_LOSS =
  /\((?:loss|losses|deficit|income|gain|benefit)\)|(?:income|profit|gains?) ?(?:\/|or|and) ?loss(?:es)?/gi;
const RESULT_WORDS =
  /\b(?:(?<loss>loss(?:es)?|lost|deficit|negative|minus)|profit(?!s? (?:was|were) a loss)|surplus|gain|earned|positive|eps|(?:income|earnings)(?! tax))\b/gi;
const UNIT_AFTER = /^ (?!(?:in|for|per|and|compared|versus|vs|was|on|from|to|during|at|as|or|net|loss)\b)\p{L}/u;
const FALL =
  'f[ae]ll(?:en|s|ing)?|(?:decreas|declin|reduc)\\w+|drop(?:ped|s)?|down|lower|shr[aiu]nk|contract(?:ed|ion)|slid|slipped|cut';
const RISE = 'r[oi]sen?|increas\\w+|gr[eo]w(?:th|n|ing|s)?|up|higher|jump(?:ed)?|climbed|surged|gained';
const MOVE = `(?:(?<fall>${FALL})|${RISE})`;
const MOVE_BEFORE = new RegExp(
  `\\b${MOVE}(?: (?:by|of|was|rate|is|about|roughly|nearly|approximately|around|over|more than))*:? $`,
  'i',
);
const MOVE_AFTER = new RegExp(`^ (?:year-over-year |annual )?(?!up|down)${MOVE}\\b`, 'i');

/**
 * Reads whether a label or clause names a loss or a profit. The last such word decides, and "income (loss)" is neither.
 */
export function readPolarity(words: string): Polarity | undefined {
  if (words.search(PROFIT_OR_LOSS) >= 0) return undefined;
  const last = [...words.matchAll(RESULT_WORDS)].at(-1);
  if (!last) return undefined;
  return last.groups?.loss ? 'loss' : 'profit';
}

/** Reads each figure in prose with the subject, polarity and period that its own sentence gives it. */
export function readMentions(
  text: string,
  reading: FiguresAndDates,
  within: Span = { start: 0, end: text.length },
): Mention[] {
  return splitAt(text.slice(within.start, within.end), SENTENCE_END).flatMap(({ start, end }) => {
    const sentence = { start: within.start + start, end: within.start + end };
    return readSentence(text, sentence, reading);
  });
}

function readSentence(text: string, sentence: Span, reading: FiguresAndDates): Mention[] {
  const figures = filterWithinSpan(reading.figures, sentence);
  if (figures.length === 0) return [];
  const periods = assignPeriods(text, sentence, reading);
  const listed = /\brespectively\b/.test(text.slice(sentence.start, sentence.end));
  let inherited: Polarity | undefined;
  return figures.map((figure, i): Mention => {
    const before = text.slice(Math.max(figures[i - 1]?.end ?? sentence.start, figure.start - 200), figure.start);
    const following = text.slice(figure.end, Math.min(figures[i + 1]?.start ?? sentence.end, figure.end + 80));
    const [after = ''] = following.split(/[,(]|\b(?:and|on|with|from|versus|compared|against|while|but|or|after)\b/);
    const lead = i === 0 ? before : (before.split(/,|\b(?:and|on|while|but)\b/).at(-1) ?? '');
    const move = MOVE_BEFORE.exec(sliceBefore(before, before.length)) ?? MOVE_AFTER.exec(after);
    const result = readPolarity(after.split(' ', 4).join(' ')) ?? readPolarity(lead);
    const continues = /^[\s,]*(?:(?:in \S+ )?(?:and|or|to|(?:up |down )?from|compared (?:to|with)) )?$/.test(before);
    inherited = result ?? (continues && inherited === 'loss' ? inherited : undefined);
    // A weight loss of 4 kg is a positive quantity. Only money is negative when it is called a loss.
    const isQuantity = !figure.currency && !figure.scale && (figure.measure || UNIT_AFTER.test(following));
    let tone = isQuantity || (figure.percent && inherited === 'profit') ? undefined : inherited;
    if (move) tone = move.groups?.fall ? 'fall' : 'rise';
    const per = figure.percent ? undefined : parseRatePeriod(following);
    return { ...figure, subject: listed ? '' : `${lead} ${after}`, tone, per, periods: periods.get(figure) ?? [] };
  });
}

/**
 * Assigns a sentence's dates to its figures. A comparison such as "up from $4 in 2023" is a separate clause: its dates
 * apply only to its own figures, and no other dates apply to them.
 */
function assignPeriods(text: string, sentence: Span, reading: FiguresAndDates): Map<Figure, DateParts[]> {
  const words = text.slice(sentence.start, sentence.end);
  const comparisons = [...words.matchAll(COMPARISON)].map(toSpan);
  const clauseIndexes = new Map<Span, number>();
  for (const [i, { start, end }] of comparisons.entries()) {
    const clause = { start: sentence.start + start, end: sentence.start + end };
    for (const span of [...filterWithinSpan(reading.figures, clause), ...filterWithinSpan(reading.dates, clause)])
      clauseIndexes.set(span, i + 1);
  }
  const clauses = [sentence, ...comparisons].map(() => ({ figures: [] as Figure[], dates: [] as WrittenDate[] }));
  for (const figure of filterWithinSpan(reading.figures, sentence))
    clauses[clauseIndexes.get(figure) ?? 0]?.figures.push(figure);
  for (const date of filterWithinSpan(reading.dates, sentence)) {
    if (date.year && !NO_PERIOD.test(sliceBefore(text, date.start)))
      clauses[clauseIndexes.get(date) ?? 0]?.dates.push(date);
  }
  const periods = new Map<Figure, DateParts[]>();
  for (const { figures, dates } of clauses) {
    const paired = figures.length === dates.length && canPairInOrder(figures, dates);
    for (const [i, figure] of figures.entries()) periods.set(figure, paired ? dates.slice(i, i + 1) : dates);
  }
  return periods;
}

/**
 * Equal numbers of figures and dates can be paired in order if the figures are of one kind and the dates all differ.
 */
function canPairInOrder(figures: Figure[], dates: WrittenDate[]): boolean {
  const kinds = new Set(figures.map(({ percent, currency }) => `${percent} ${currency}`));
  const monthly = dates.every(({ month }) => month);
  const periods = new Set(dates.map(({ year, month }) => `${year} ${monthly && month}`));
  const readings = new Set(dates.map(({ start }) => start));
  return kinds.size === 1 && periods.size === dates.length && readings.size === dates.length;
}

export function isNegative({ minus, tone }: Mention): boolean {
  return minus || tone === 'loss' || tone === 'fall';
}
