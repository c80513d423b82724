const toWordSet = (list: string): Set<string> => new Set(list.split(' '));

const STOP_WORDS = toWordSet(
  'a about all an and any are as at be been by can could did do does each for from give had has have how i if in into ' +
    'is it its many me much of on or our s tell than that the their them there these they this those to was we ' +
    'were what when where which who whom whose why will with would you your',
);

/** Words that qualify what is asked without naming it. They count for little. */
const QUALIFIERS = toWordSet(
  'total latest last most recent current fiscal financial year annual company reported consolidated overall ' +
    'common attributable text value amount',
);

/** Scripts written without spaces, or with endings joined on. Each character is indexed as a word. */
const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+/gu;
const WORD = /[\p{L}\p{N}\p{M}]+(?:[.,]\d+)*/gu;

/** Normalises text for the search index. A name such as `netIncome` is indexed both whole and as two words. */
export function normalizeForSearch(text: string): string {
  return text
    .normalize('NFKC')
    .replace(UNSPACED, (run) => ` ${[...run].join(' ')} `)
    .replace(/\b[a-z]{2,30}(?:[A-Z][a-z]{1,30}){1,6}\b/g, (name) => `${name} ${splitCamelCase(name)}`);
}

function splitCamelCase(name: string): string {
  return name.replace(/(?<=[a-z]{2})(?=[A-Z][a-z])/g, ' ');
}

/**
 * Splits text into lower-case words. In a script without spaces, each pair of adjacent characters is one word, written
 * with a space between the two.
 */
export function splitIntoWords(text: string): string[] {
  const pairs: string[] = [];
  const rest = text.normalize('NFKC').replace(UNSPACED, (run) => {
    const characters = [...run];
    if (characters.length === 1) pairs.push(run);
    for (let index = 1; index < characters.length; index++) pairs.push(`${characters[index - 1]} ${characters[index]}`);
    return ' ';
  });
  return [...(rest.toLowerCase().match(WORD) ?? []), ...pairs];
}

/** Extracts the words that carry the meaning of a label or a question, in the singular. */
export function extractKeywords(text: string): string[] {
  return splitIntoWords(splitCamelCase(text))
    .filter((word) => !isStopWord(word))
    .map((word) => word.replace(/(?<=..)ies$/, 'y').replace(/(?<=..[^su])s$/, ''));
}

export function isStopWord(word: string): boolean {
  return STOP_WORDS.has(word);
}

export function isQualifier(word: string): boolean {
  return QUALIFIERS.has(word);
}
