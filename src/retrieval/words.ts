import { stemmer } from 'stemmer';

const toWordSet = (list: string): Set<string> => new Set(list.split(' '));

const STOP_WORDS = toWordSet(
  'a about all also am an and any anything are as at be been being between but by can could did do does each for from ' +
    'give had has have here how i if in into is it its like many me much my of on or our please s should so some such ' +
    'tell than that the their them then there these they this those to us was we were what when where whether which ' +
    'who whom whose why will with would you your',
);

/** Words that qualify what is asked without naming it, or that say how to answer. They count for little. */
const QUALIFIERS = new Set(
  (
    'total latest last most recent current fiscal financial fy year annual company reported consolidated overall ' +
    'common attributable text value amount usd million billion thousand ' +
    'answer question respond explain describe mention calculate compute round decimal'
  )
    .split(' ')
    .map(stemmer),
);

/** Scripts written without spaces, or with endings joined on. Their words are found as pairs of characters. */
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+/gu;
/** A word may hold an ampersand, as "R&D" does, and a number may hold separators. */
const WORD = /[\p{L}\p{N}\p{M}]+(?:[.,]\d+|&\p{L}{1,2}\b)*/gu;
const CAMEL_CASE = /\b[a-z]{2,30}(?:[A-Z][a-z]{1,30}){1,6}\b/g;
const FISCAL_YEAR = /\b(FY|Q[1-4])['’]?((?:19|20)\d\d|\d\d)\b/g;
const PREFIX_LENGTH = 6;
const MAX_REMEMBERED_STEMS = 100_000;

const stems = new Map<string, string>();

/**
 * Splits text into lower-case words, in their order. `netIncome` is two words, and `FY23` is `fy` and `2023`. In a
 * script without spaces, each pair of adjacent characters is a word.
 */
export function splitIntoWords(text: string): string[] {
  const spaced = text
    .normalize('NFKC')
    .replace(CAMEL_CASE, (name) => name.replace(/(?<=[a-z]{2})(?=[A-Z][a-z])/g, ' '))
    .replace(FISCAL_YEAR, (_, period: string, year: string) => `${period} ${year.padStart(4, '20')}`)
    .replace(UNSPACED, (run) => ` ${pairCharacters(run).join(' ')} `);
  return spaced.toLowerCase().match(WORD) ?? [];
}

function pairCharacters(run: string): string[] {
  const characters = [...run];
  return characters.length === 1 ? characters : characters.slice(1).map((last, index) => characters[index] + last);
}

/**
 * The start of a long word, as a term of its own. It joins the forms that the English stemmer does not: those of other
 * languages, compounds, and pairs such as "California" and "Californian".
 */
export function toPrefixTerm(term: string): string | undefined {
  return term.length >= PREFIX_LENGTH && !/\d/.test(term) ? `${term.slice(0, PREFIX_LENGTH)}*` : undefined;
}

/** Reduces a word to the form that its variants share: without accents, and without an English ending. */
export function toTerm(word: string): string {
  let term = stems.get(word);
  if (term === undefined) {
    if (stems.size >= MAX_REMEMBERED_STEMS) stems.clear();
    term = stemmer(
      word
        .normalize('NFD')
        .replace(/[\u0300-\u036f]/g, '')
        .normalize('NFC'),
    );
    stems.set(word, term);
  }
  return term;
}

/** Extracts the terms that carry the meaning of a label or a question. */
export function extractKeywords(text: string): string[] {
  return splitIntoWords(text)
    .filter((word) => !isStopWord(word))
    .map(toTerm);
}

export function isStopWord(word: string): boolean {
  return STOP_WORDS.has(word);
}

export function isQualifier(term: string): boolean {
  return QUALIFIERS.has(term);
}

/** Finds where a run of terms starts within another, or returns -1. */
export function findPhrase(terms: string[], phrase: string[]): number {
  return terms.findIndex((_, start) => phrase.every((term, offset) => terms[start + offset] === term));
}
