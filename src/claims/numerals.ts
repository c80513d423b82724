import { findMatches, type Span, toSpan } from '../text/spans.ts';

/** An unsigned number as it is written, before any scale. */
export interface Numeral extends Span {
  digits: number;
  /** The place value of its last digit: 0.1 for "130.5". */
  step: number;
  spelled: boolean;
}

const COMMA_DECIMALS = /(?<![\d.,])\d{1,3}(?:\.\d{3}){0,5},\d{1,2}(?![\d]|[.,]\d)|\d\.\d{3}\.\d{3}|\b(?:Mio|Mrd)\b/;
const POINT_DECIMALS = /\d\.\d{1,2}(?![\d.])|\d,\d{3}[,.]\d/;
/** Matches scientific notation as spreadsheets and JSON write it. A bare 1e3 is left out because it may be a code. */
const EXPONENT = /\d(?:[.,](?<fraction>\d{1,20})[eE][+-]?|[eE][+-])\d{1,2}(?!\d)/;
const RUN = new RegExp(`${EXPONENT.source}|\\d+(?:[.,'’]\\d+)*|(?<![\\p{L}\\d.)])\\.\\d+`, 'gu');
const RUN_WITH_SPACES = new RegExp(
  `\\d{1,3}(?:[ \\u00a0\\u202f\\u2009]\\d{3}(?!\\d))+(?:[.,]\\d+)?|${RUN.source}`,
  'gu',
);
const POINT_FORM = /^(?<whole>\d*|[1-9]\d{0,2}(?:,\d{2})*(?:[,'’\s]\d{3})+)(?:\.(?<fraction>\d+))?$/;
const COMMA_FORM = /^(?<whole>\d+|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,(?<fraction>\d{1,3}))?$/;
const MAX_NUMERAL_LENGTH = 40;

/**
 * Finds the numbers in a text. Ambiguous ones, such as "1.234" and "130 497", follow the style of the rest of the text.
 */
export function findNumerals(text: string): Numeral[] {
  const commaFirst = COMMA_DECIMALS.test(text) && !POINT_DECIMALS.test(text);
  const forms = commaFirst ? [COMMA_FORM, POINT_FORM] : [POINT_FORM, COMMA_FORM];
  const groupsWithCommas = !commaFirst && /\d,\d{3}/.test(text);
  const written = [...text.matchAll(groupsWithCommas ? RUN : RUN_WITH_SPACES)];
  const numerals = written.flatMap((match) => parseDigitRun(match[0], match.index, forms));
  return [...numerals, ...findSpelledNumerals(text)].sort((a, b) => a.start - b.start);
}

function parseDigitRun(run: string, start: number, forms: RegExp[]): Numeral[] {
  const scientific = EXPONENT.exec(run);
  if (scientific) {
    const step = 10 ** (Number(run.split(/e/i)[1]) - (scientific.groups?.fraction?.length ?? 0));
    return [{ start, end: start + run.length, digits: Number(run.replace(',', '.')), step, spelled: false }];
  }
  const groups =
    run.length > MAX_NUMERAL_LENGTH ? undefined : forms.map((form) => form.exec(run)?.groups).find(Boolean);
  if (groups) {
    const fraction = groups.fraction ?? '';
    const digits = Number(`${groups.whole?.replace(/\D/g, '')}.${fraction}0`);
    return [{ start, end: start + run.length, digits, step: 10 ** -fraction.length, spelled: false }];
  }
  if (/^\d+$/.test(run)) return [{ start, end: start + run.length, digits: Number(run), step: 1, spelled: false }];
  // What remains is a list ("1,2,3") or a version ("1.2.3").
  if (!run.includes(',')) return [];
  return [...run.matchAll(/[^,]+/g)].flatMap((part) => parseDigitRun(part[0], start + part.index, forms));
}

const SMALL = (
  'zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen ' +
  'seventeen eighteen nineteen'
).split(' ');
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const BELOW_100 = `(?:(?:${TENS.join('|')})(?:[- ](?:${SMALL.slice(1, 10).join('|')}))?|${SMALL.join('|')})\\b`;
const BELOW_1000 = `(?:(?:a|${BELOW_100}) hundred(?: (?:and )?${BELOW_100})?|${BELOW_100})`;
const LARGE = '(?:thousand|[mb]illion|trillion)\\b';
const SPELLED = new RegExp(
  `\\b(?:${BELOW_1000}(?: thousand (?:and )?${BELOW_1000})?(?: and a half)?|(?:half a|a|per)(?= ${LARGE}))`,
  'gi',
);

function findSpelledNumerals(text: string): Numeral[] {
  return findMatches(text, SPELLED).map((match) => {
    const digits = parseSpelledNumber(match[0].toLowerCase());
    return { ...toSpan(match), digits, step: Number.isInteger(digits) ? 1 : 0.1, spelled: true };
  });
}

function parseSpelledNumber(words: string): number {
  if (words === 'half a') return 0.5;
  let thousands = 0;
  let rest = 0;
  for (const word of words.replace('and a half', 'half').split(/[- ]/)) {
    if (word === 'thousand') [thousands, rest] = [rest * 1000, 0];
    else if (word === 'hundred') rest *= 100;
    else if (word === 'half') rest += 0.5;
    else if (word === 'a' || word === 'per') rest += 1;
    else if (TENS.includes(word)) rest += 20 + 10 * TENS.indexOf(word);
    else if (SMALL.includes(word)) rest += SMALL.indexOf(word);
  }
  return thousands + rest;
}
