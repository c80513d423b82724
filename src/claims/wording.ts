import { LRUCache } from 'lru-cache';
import type { SourceFigure } from './source-figures.ts';

const NEUTRAL = new Set(
  (
    'a an the of in on at to for from by with and or as is are was were be been it its their this that these what which ' +
    'how much many who when did does do has had have per total net consolidated overall all attributable common ' +
    'stockholder shareholder company inc year fiscal ended latest most recent text value amount change note reported ' +
    'million billion thousand usd dollar about approximately assuming'
  ).split(' '),
);

export const TOTAL = /\b(?:total|consolidated)\b/i;

const SHARE_OF = /\battributable\b/i;

const SYNONYMS = new Map(
  Object.entries({
    sale: 'revenue',
    turnover: 'revenue',
    earning: 'income',
    earned: 'income',
    profit: 'income',
    loss: 'income',
    losse: 'income',
    eps: 'income share',
    'r&d': 'research development',
    'sg&a': 'selling general administrative',
    cogs: 'cost revenue',
    capex: 'capital expenditure',
    operation: 'operating',
    pretax: 'before tax',
    dilution: 'diluted',
    taxe: 'tax',
    men: 'male',
    women: 'female',
    inhabitant: 'population',
    resident: 'population',
  }),
);

/** Words are cached because each figure of a table is compared with every label. */
const wordCache = new LRUCache<string, Set<string>>({ max: 2000, memoMethod: readWords });

/** Extracts the words that carry a text's meaning, with plurals and synonyms reduced to one form. */
export function extractContentWords(text: string): ReadonlySet<string> {
  return wordCache.memo(text);
}

function readWords(text: string): Set<string> {
  const plain = text
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/([a-z])([A-Z])/g, '$1 $2');
  const words = plain.toLowerCase().match(/\p{Ideographic}|\p{L}[\p{L}&\d]+/gu) ?? [];
  const meanings = words.flatMap((word) => {
    const singular = word.replace(/ies$/, 'y').replace(/(?<=.{2}[^s])s$/, '');
    if (NEUTRAL.has(word) || NEUTRAL.has(singular)) return [];
    return (SYNONYMS.get(word) ?? SYNONYMS.get(singular) ?? singular).split(' ');
  });
  return new Set(meanings);
}

/** Returns the fraction of a text's words that `other` also has, in any inflection. A text without words scores 1. */
export function measureWordOverlap(text: string, other: string, ignored = ''): number {
  const extractStems = (words: string): Set<string> =>
    new Set([...extractContentWords(words)].map((word) => word.slice(0, 5)));
  const [present, skipped] = [extractStems(other), extractStems(ignored)];
  const stems = [...extractStems(text)].filter((stem) => !skipped.has(stem));
  return stems.length === 0 ? 1 : stems.filter((stem) => present.has(stem)).length / stems.length;
}

/**
 * Finds a figure in a row that clearly fits `naming` better than this figure's row does. The other row must have every
 * word that this row shares with `naming` and add none of its own, so a paraphrase alone never causes a refusal.
 */
export function findBetterRow(
  figure: SourceFigure,
  all: SourceFigure[],
  naming: string,
  item = '',
): SourceFigure | undefined {
  if (!figure.row) return undefined;
  const named = extractContentWords(naming);
  const itemWords = extractContentWords(item);
  const label = extractContentWords(figure.row.label);
  const matched = [...extractContentWords(`${figure.row.heading} ${figure.row.label}`)].filter((word) =>
    named.has(word),
  );
  const ownMatched = matched.filter((word) => label.has(word));
  const unnamed = [...label].filter((word) => !named.has(word) && !itemWords.has(word));
  const passesForTotal = /\btotal\b/i.test(naming) && !TOTAL.test(figure.row.label);
  const seen = new Set([figure.row.label]);

  const rival = all.find(({ row, percent }) => {
    if (!row || percent !== figure.percent || seen.has(row.label)) return false;
    seen.add(row.label);
    const other = extractContentWords(row.label);
    const otherInFull = extractContentWords(`${row.heading} ${row.label}`);
    if (![...other].some((word) => named.has(word))) return false;
    if ([...other].some((word) => !named.has(word) && !label.has(word) && !itemWords.has(word))) return false;
    if (matched.some((word) => !otherInFull.has(word))) return false;
    if ([naming, figure.row?.label ?? ''].every((words) => SHARE_OF.test(words)) && !SHARE_OF.test(row.label))
      return false;
    if (unnamed.some((word) => !other.has(word))) return true;
    if (passesForTotal && ownMatched.length > 0 && /^total\b/i.test(row.label)) return true;
    return ownMatched.length > 0 && [...other].some((word) => named.has(word) && !matched.includes(word));
  });
  const agrees = all.some(({ row, digits }) => row?.label === rival?.row?.label && digits === figure.digits);
  return agrees ? undefined : rival;
}

/**
 * Finds the same row in the section or column that `naming` names, or in the total, if this figure is from another one.
 */
export function findBetterSectionOrColumn(
  figure: SourceFigure,
  all: SourceFigure[],
  naming: string,
): SourceFigure | undefined {
  const named = extractContentWords(naming);
  const { row } = figure;
  if (!row) return undefined;
  const fitsBetter = (own: string, other: string): boolean => {
    const [ownWords, otherWords] = [[...extractContentWords(own)], [...extractContentWords(other)]];
    const isNamed = otherWords.length > 0 ? otherWords.every((word) => named.has(word)) : TOTAL.test(other);
    return isNamed && ownWords.length > 0 && !ownWords.some((word) => named.has(word));
  };
  const rivals = all.filter(({ row: other, percent }) => {
    if (other?.label !== row.label || percent !== figure.percent) return false;
    return other.heading === row.heading
      ? fitsBetter(row.column, other.column)
      : fitsBetter(row.heading, other.heading);
  });
  return rivals.some(({ digits }) => digits === figure.digits) ? undefined : rivals[0];
}
