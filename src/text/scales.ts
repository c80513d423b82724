import { markCurrencies } from './currencies.ts';
import { once } from './once.ts';

/** The English words come first, and win where another language has the same word for another size. */
const WORDS: [scale: number, words: string][] = [
  [1e3, 'thousand thousands tsd tys тыс miles milliers migliaia milhares 千'],
  [1e5, 'lakh lakhs'],
  [1e6, 'million millions mio mln млн 百万 百萬 백만'],
  [1e7, 'crore crores 千万'],
  [1e9, 'billion billions mrd mld млрд 十億'],
  [1e12, 'trillion trillions'],
];
/** These are scales only beside a number or a currency. */
const ABBREVIATIONS: [scale: number, words: string][] = [
  [1e3, 'k'],
  [1e6, 'm mm mn mil mill'],
  [1e7, 'cr'],
  [1e9, 'b bn bil bln'],
  [1e12, 't tn trn'],
];
const LOCALES = ['de', 'fr', 'es', 'it', 'pt', 'nl', 'sv', 'pl', 'ru', 'ja', 'zh', 'zh-TW', 'ko'];

function* listForeignWords(): Generator<[word: string, scale: number]> {
  for (const locale of LOCALES) {
    const format = new Intl.NumberFormat(locale, { notation: 'compact', compactDisplay: 'long', useGrouping: false });
    // Three multiples of each size bring out every plural form.
    for (const amount of [3, 4, 6, 8, 9, 12].flatMap((power) => [1, 2, 5].map((times) => times * 10 ** power))) {
      const [, digits, word] = /^(\d+)\s*(\D+)$/.exec(format.format(amount)) ?? [];
      if (word) yield [word.toLowerCase(), amount / Number(digits)];
    }
  }
}

const listEntries = (table: typeof WORDS): [string, number][] =>
  table.flatMap(([scale, words]) => words.split(' ').map((word): [string, number] => [word, scale]));

const toPattern = (words: Iterable<string>): string => [...words].sort((a, b) => b.length - a.length).join('|');

const loadScales = once(() => {
  const short = new Map(listEntries(ABBREVIATIONS));
  const all = new Map([...listForeignWords(), ...listEntries(WORDS), ...short]);
  const word = `(${toPattern([...all.keys()].filter((one) => !short.has(one)))})`;
  const start = '(?:^|[(（|,:：] ?)';
  const stated = [
    `${start}in ${word} of\\b`,
    // The lookahead excludes phrases such as "sold in thousands of stores", which state no scale.
    `\\b(?:in|en|em) (?:¤+ ?)?(?!miles\\b(?! de))${word}(?!\\p{L})(?! of (?!(?:\\S+ ){0,2}(?:¤|shares|pounds)))`,
    `${start}(?:¤+ ?)?(?!miles\\b(?! de))${word}\\.?(?: ?(?:of |de |d['’])?¤| ?[)）,|]|$)`,
    // A number before the currency makes it an amount, unless it is the year of a header such as "2026 €m".
    `(?<![a-z¤]|(?<!\\b(?:19|20)\\d)\\d ?)¤+ ?['’]?(?:${word}|(mm|mn|bn|cr|[kmb]))(?![\\p{L}\\d])`,
    '(?<![\\p{L}\\d]|\\d )([mkt])¤+(?!¤| ?\\d)',
    `(?<!(?<!\\b(?:19|20)\\d)[\\d,.] ?)(?:['’(¤]|in |¤ )(000)['’]?s?(?![\\d,])`,
    `(?<!\\d)\\b[a-z]{2,30} (?!miles)${word}:`,
  ];
  // Beside a number, "miles" is a distance.
  const suffixes = toPattern([...all.keys()].filter((one) => one !== 'miles'));
  return { all, suffixes, stated: stated.map((pattern) => new RegExp(pattern, 'iu')) };
});

/** Returns the source of a pattern that matches any scale after a number. */
export function getScalePattern(): string {
  return loadScales().suffixes;
}

export function parseScale(word: string): number | undefined {
  return loadScales().all.get(word.toLowerCase());
}

/** Reads the letter before a currency, as in MSEK and T€, where T is a thousand. */
export function parseScaleLetter(letter: string): number | undefined {
  return /^t$/i.test(letter) ? 1e3 : parseScale(letter);
}

/** Finds the scale that a caption or heading states for other figures: "(in millions)", "€m", "$'000", "MSEK". */
export function findStatedScale(text: string): number | undefined {
  if (text === '') return undefined;
  const marked = markCurrencies(text);
  for (const pattern of loadScales().stated) {
    const word = pattern.exec(marked)?.slice(1).find(Boolean);
    if (word) return word === '000' ? 1e3 : parseScaleLetter(word);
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
  const words = counted.match(/\p{L}+/gu)?.filter((word) => /^(?:bn|mn|(?!miles$).{3,})$/i.test(word)) ?? [];
  const named = words.find(parseScale) ?? /^([KMB])(?:$|[ $€£])/.exec(counted)?.[1];
  return named ? parseScale(named) : findStatedScale(counted);
}

/** Returns the English word for a scale, or an empty text if it has none. */
export function formatScale(scale: number): string {
  return WORDS.find(([size]) => size === scale)?.[1].split(' ')[0] ?? '';
}
