import type { Source } from '../boundary/claim.ts';
import type { Passage } from '../boundary/passage.ts';
import { currenciesAgree, findCurrency, isCurrencyCode } from '../text/currencies.ts';
import { findStatedScale } from '../text/scales.ts';
import { splitAt } from '../text/spans.ts';
import type { Place } from './context.ts';
import { SENTENCE_END } from './mentions.ts';

// A source often states its currency or its scale once, far from the figures. What is found here is never certain.

const DECLARES_CURRENCY =
  /\b(?:amounts|figures|statements|prices|results)\b[^.\n]{0,60}\b(?:are|is|presented|expressed|stated|reported|shown|given) in\b[^.,\n]{1,40}|\ball (?:\w+ )?(?:amounts|figures|prices) in\b[^.,\n]{1,40}|\b(?:reporting|presentation) currency[^.\n]{1,60}|所有金[額额][^。\n]{1,30}/gi;
const REACH = 3;

const currencies = new WeakMap<Source, string[]>();

/** Finds the currency that a source declares for its amounts, among those that a sign such as `$` may stand for. */
export function findDeclaredCurrency(source: Source, sign: string | undefined): string | undefined {
  const declared =
    currencies.get(source) ??
    source.passages
      .flatMap(({ text }) => text.match(DECLARES_CURRENCY) ?? [])
      .filter((words) => !/\d/.test(words.replace(/000|\d{4}/g, '')))
      .map(findCurrency)
      .filter(isCurrencyCode);
  currencies.set(source, declared);
  const fitting = new Set(declared.filter((currency) => currenciesAgree(currency, sign)));
  return fitting.size === 1 ? [...fitting][0] : undefined;
}

/** A table prints its currency on only some rows, which may lie in another passage. The claim must name the same one. */
export function findNearbyCurrency({ source, passage }: Place, claimed: string | undefined): string | undefined {
  const near = claimed ? listNeighbours(source, passage).map(({ text }) => findCurrency(text)) : [];
  return near.find((currency) => currency && currenciesAgree(currency, claimed));
}

/** Lists a passage and those around it, nearest first. */
function listNeighbours({ passages }: Source, passage: Passage): Passage[] {
  const index = passages.findIndex(({ id }) => id === passage.id);
  const near = Array.from({ length: REACH }, (_, i) => [passages[index - i - 1], passages[index + i + 1]]).flat();
  return [passage, ...near.filter((one) => one !== undefined)];
}

/** Lists the scales that the passages around one state, nearest first. */
export function listNearbyScales(source: Source, passage: Passage): number[] {
  const sentences = listNeighbours(source, passage).flatMap(({ text }) =>
    splitAt(text, SENTENCE_END).map(({ start, end }) => text.slice(start, end)),
  );
  return [...new Set(sentences.flatMap((sentence) => findStatedScale(sentence) ?? []))];
}
