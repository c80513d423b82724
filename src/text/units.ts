const SCALES: [number, string][] = [
  [1e3, 'thousands?|tsd|k'],
  [1e5, 'lakhs?'],
  [1e6, 'million(?:s|en|es)?|mio|mill?|mln|mm|mn|m'],
  [1e7, 'crores?'],
  [1e9, 'billions?|milliard(?:s|en?)?|mrd|bln|bil|bn|b'],
  [1e12, 'trillions?|trn|tn|t'],
];

const CURRENCIES: [string, string][] = [
  ['USD', 'US ?\\$|USD|U\\.?S\\.? dollars?'],
  ['CAD', 'CA?\\$|CAD|Canadian dollars?'],
  ['AUD', 'AU?\\$|AUD|Australian dollars?'],
  ['HKD', 'HK\\$|HKD|Hong Kong dollars?'],
  ['TWD', 'NT\\$|TWD'],
  ['SGD', 'S\\$|SGD'],
  ['BRL', 'R\\$|BRL|reais'],
  ['$', '\\$|dollars?'],
  ['EUR', '€|EUR|euros?'],
  ['GBP', '£|GBP|pounds? sterling'],
  ['JPY', 'JPY|yen'],
  ['CNY', 'CNY|RMB|yuan'],
  ['¥', '¥'],
  ['INR', '₹|INR|Rs\\.?|rupees?'],
  ['KRW', '₩|KRW'],
  ['CHF', 'CHF|Swiss francs?'],
  ['SEK', 'SEK'],
  ['NOK', 'NOK'],
  ['DKK', 'DKK'],
];

/** The signs that several currencies share. */
const SHARED_SIGNS = new Map([
  ['$', ['USD', 'CAD', 'AUD', 'HKD', 'TWD', 'SGD']],
  ['¥', ['JPY', 'CNY']],
]);

export const SCALE = SCALES.map(([, spellings]) => spellings).join('|');
export const CURRENCY = CURRENCIES.map(([, spellings]) => spellings).join('|');
export const PERCENT = /%|\bper ?cent(?:age)?\b|\bpct\b/i;

function createLookup<T>(table: [T, string][]): (word: string) => T | undefined {
  const patterns = table.map(([meaning, spellings]) => ({ meaning, pattern: new RegExp(`^(?:${spellings})$`, 'i') }));
  return (word) => patterns.find(({ pattern }) => pattern.test(word))?.meaning;
}

export const parseScale = createLookup(SCALES);
export const parseCurrency = createLookup(CURRENCIES);

const ANY_CURRENCY = new RegExp(`(?<![a-z])(?:${CURRENCY})(?:(?<![a-z])|(?![a-z]))`, 'gi');

/** Returns the currency that a text names, unless it names several. */
export function findCurrency(text: string): string | undefined {
  const named = [...new Set(text.match(ANY_CURRENCY))].map(parseCurrency);
  const best = named.find((currency) => currency && !SHARED_SIGNS.has(currency)) ?? named[0];
  return named.every((currency) => currenciesAgree(currency, best)) ? best : undefined;
}

/** An unstated currency agrees with any. */
export function currenciesAgree(a: string | undefined, b: string | undefined): boolean {
  if (a === undefined || b === undefined || a === b) return true;
  return Boolean(SHARED_SIGNS.get(a)?.includes(b) || SHARED_SIGNS.get(b)?.includes(a));
}

const WORD = '(thousands?|million(?:s|en)?|billions?|trillions?|lakhs?|crores?|mio|mrd)';
const SHORT = '(mm|mn|bn|[kmb])';
const STATED_SCALES = [
  `(?:^|[(|,] ?)in ${WORD} of\\b`,
  // The lookahead excludes phrases such as "sold in thousands of stores", which state no scale.
  `\\bin (?:(?:${CURRENCY}) ?)?${WORD}\\b(?! of (?!(?:\\S+ ){0,2}(?:${CURRENCY}|shares|pounds)))`,
  `(?:^|[(|,] ?)(?:(?:${CURRENCY}) ?)?${WORD}(?: (?:of )?(?:${CURRENCY})| ?[),|]|$)`,
  `(?<![a-z]|\\d ?)(?:${CURRENCY}) ?(?:${WORD}|${SHORT})\\b`,
  `(?<![\\d,.] ?)(?:['’($€£]|in )(000)['’]?s?(?![\\d,])`,
  `(?<!\\d)\\b[a-z]{2,30} ${WORD}:`,
].map((pattern) => new RegExp(pattern, 'i'));

/** Finds the scale that a caption or heading states for other figures: "(in millions)", "€m", "$'000". */
export function findStatedScale(text: string): number | undefined {
  for (const pattern of STATED_SCALES) {
    const word = pattern.exec(text)?.slice(1).find(Boolean);
    if (word) return word === '000' ? 1e3 : parseScale(word);
  }
  return undefined;
}

/** The scale of a table's money, from a line such as "In millions, except shares, which are in thousands". */
export function findTableScale(line: string): number | undefined {
  return findStatedScale(line.replace(/,? (?:except|and shares).*/i, ')')) ?? findStatedScale(line);
}

/** Reads the scale in an assertion's `unit`. A lone "m" or "t" means metres or tonnes. */
export function parseUnitScale(unit: string): number | undefined {
  const [counted = ''] = unit.replaceAll('_', ' ').split(/\bper\b|\//i);
  const word = new RegExp(`\\b(?:${WORD}|bn|mn)\\b`, 'i').exec(counted)?.[0];
  const letter = /^([KMB])(?:$|[ $€£])/.exec(counted)?.[1];
  const named = word ?? letter;
  if (named) return parseScale(named);
  return findStatedScale(counted);
}

const PER = ',? ?(?:per |/ ?|an? |each )';
const RATE = new RegExp(`^(?:${PER}\\w+){0,2}?${PER}(hour|hr|day|week|month|mo|year|yr|annum)\\b`, 'i');
const PERIODS: Record<string, string> = { hr: 'hour', mo: 'month', yr: 'year', annum: 'year' };

/** Reads the period of a rate from the words after its figure: "month" for " per user per month". */
export function parseRatePeriod(words: string): string | undefined {
  const period = RATE.exec(words)?.[1]?.toLowerCase();
  return period && (PERIODS[period] ?? period);
}

export function formatScale(scale: number): string {
  return SCALES.find(([size]) => size === scale)?.[1].match(/^[a-z]+?(?=s\?|\()/)?.[0] ?? '';
}
