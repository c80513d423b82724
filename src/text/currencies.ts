import { once } from './once.ts';

/** The signs and short names that `Intl` does not give. A sign that several currencies share stands for itself. */
const SPELLINGS: Record<string, string[]> = {
  $: ['$', 'dollar', 'peso'],
  '¥': ['¥', '￥', '元'],
  kr: ['kr', 'kronor', 'kroner'],
  USD: ['US$', 'U.S. dollar', '美元', '米ドル'],
  CAD: ['C$', 'CA$', 'CDN$'],
  AUD: ['A$', 'AU$'],
  NZD: ['NZ$'],
  HKD: ['HK$', '港元'],
  TWD: ['NT$', '新台幣'],
  SGD: ['S$'],
  MXN: ['MX$'],
  BRL: ['R$', 'reais'],
  EUR: ['€'],
  GBP: ['£', 'pound sterling', 'pounds sterling'],
  JPY: ['yen', '円'],
  CNY: ['RMB', 'yuan', 'renminbi', '人民币', '人民幣'],
  INR: ['₹', 'Rs.', 'Rs', 'rupee'],
  KRW: ['₩', '원'],
  SEK: ['Swedish kronor'],
  NOK: ['Norwegian kroner'],
  DKK: ['Danish kroner'],
  ILS: ['₪'],
  NGN: ['₦'],
  PHP: ['₱'],
  PLN: ['zł'],
  RUB: ['₽', 'руб.'],
  THB: ['฿'],
  TRY: ['₺'],
  VND: ['₫'],
};

const SHARED_SIGNS = new Map([
  ['$', ['USD', 'CAD', 'AUD', 'NZD', 'HKD', 'TWD', 'SGD', 'MXN', 'ARS', 'CLP', 'COP']],
  ['¥', ['JPY', 'CNY', 'TWD']],
  ['kr', ['SEK', 'NOK', 'DKK', 'ISK']],
]);

/** These codes are far more often a word or an abbreviation, even in capitals. */
const NOT_CODES = new Set(['ALL', 'AMD', 'BOB', 'CUP', 'GEL', 'MOP', 'SOS', 'SSP', 'SAR', 'SDG', 'TOP']);
const CODES_IN_ANY_CASE = new Set(['USD', 'EUR', 'GBP', 'JPY', 'CNY', 'CHF', 'CAD', 'AUD', 'INR', 'SEK', 'NOK', 'DKK']);
const CODES = new Set(Intl.supportedValuesOf('currency').filter((code) => !NOT_CODES.has(code)));

/** Stands for each character of a currency in a marked text. */
export const CURRENCY_MARK = '¤';

const toKey = (name: string): string => name.toLowerCase().replace(/ (?=\$)/, '');

const loadNames = once(() => {
  const english = new Intl.DisplayNames('en', { type: 'currency' });
  const byName = new Map([...CODES].map((code) => [toKey(english.of(code) ?? code), code]));
  for (const [currency, names] of Object.entries(SPELLINGS))
    for (const name of names) byName.set(toKey(name), currency);
  const names = [...byName.keys()]
    .sort((a, b) => b.length - a.length)
    .map(
      (name) =>
        name.replace(/[$.()]/g, '\\$&').replace('us\\$', 'us ?\\$') + (/[a-z]$/.test(name) ? 's?(?![a-z])' : ''),
    );
  const isWord = (name: string): boolean => /^[a-z]/.test(name);
  // The words share one lookbehind, since one for each would be tried at every character.
  const patterns = [`(?<![a-z])(?:${names.filter(isWord).join('|')})`, ...names.filter((name) => !isWord(name))];
  // A code may have its scale attached, as in MSEK and EURm.
  const code = '(?<=(?:^|[^a-z])[mkt]?)[a-z]{3}(?=(?:m|k|bn|mn)?(?![a-z]))';
  return { byName, pattern: new RegExp(`${patterns.join('|')}|${code}`, 'gi') };
});

/** Reads a code, sign or name as an ISO code, or as a sign such as `$` if several currencies share it. */
export function parseCurrency(word: string): string | undefined {
  if (CODES.has(word) || CODES_IN_ANY_CASE.has(word.toUpperCase())) return word.toUpperCase();
  const { byName } = loadNames();
  return byName.get(toKey(word)) ?? byName.get(toKey(word).replace(/s$/, ''));
}

function findMentions(text: string): { start: number; end: number; currency: string }[] {
  const { pattern } = loadNames();
  const mentions = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
    const currency = parseCurrency(match[0]);
    if (currency) mentions.push({ start: match.index, end: pattern.lastIndex, currency });
    // "MSE" is no code, but the "SEK" that begins inside it is.
    else pattern.lastIndex = match.index + 1;
  }
  return mentions;
}

/** Overwrites each currency with marks, so that a pattern can match any of them and every offset stays the same. */
export function markCurrencies(text: string): string {
  let marked = '';
  for (const { start, end } of findMentions(text))
    marked += text.slice(marked.length, start) + CURRENCY_MARK.repeat(end - start);
  return marked + text.slice(marked.length);
}

/** Returns the currency that a text names, unless it names several. */
export function findCurrency(text: string): string | undefined {
  const named = findMentions(text).map(({ currency }) => currency);
  const best = named.find(isCurrencyCode) ?? named[0];
  return named.every((currency) => currenciesAgree(currency, best)) ? best : undefined;
}

export function isCurrencyCode(currency: string | null | undefined): currency is string {
  return CODES.has(currency ?? '');
}

/** An unstated currency agrees with any. */
export function currenciesAgree(a: string | null | undefined, b: string | null | undefined): boolean {
  if (!a || !b || a === b) return true;
  return Boolean(SHARED_SIGNS.get(a)?.includes(b) || SHARED_SIGNS.get(b)?.includes(a));
}
