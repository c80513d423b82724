import type { ItemMention, ItemNames } from '../text/item-names.ts';
import { type Span, splitAt } from '../text/spans.ts';
import { SENTENCE_END } from './mentions.ts';

// This module decides which item a figure belongs to. It names an owner only when the wording is unambiguous, because a
// wrong owner would refuse a correct claim.

const MAX_HEADING_LENGTH = 60;

const OPENS_CLAUSE = /(?:^\W*|, |: |\b(?:while|whereas|but|followed by) |(?:,|\d[^,]{0,80}) and )$/i;
const LISTED = /^(?:,|,? and|,? or| &) $/;
/** Any of these between a name and a figure may introduce a different owner. */
const CHANGES_SUBJECT =
  /, |[(—]| and (?!.* of $)|\b(?:than|compared|versus|vs|against|while|whereas|but|unlike|behind|ahead|above|below|from|between|rivals?|competitors?|peers?|others?|rest|next|second|former|latter|that|which|who|whose|where|when|its|their|followed|(?:rang|trail|beat|exceed|match|top|undercut)\w*)\b|\b(?:the|an?) (?!(?:net|loss|profit|population|price|total|record|fiscal|year|quarter)\b|[A-Z])/;
/** In a sentence with one of these words, the figure may belong to several parties or to the writer. */
const AMBIGUOUS_OWNER =
  /\b(?:respectively|each|both|together|combined|[Ww]e|[Oo]ur|us|[Tt]he Company['’]s|paid|pays?|bought|buys?|sold|(?:acquir|invest|account|owe)\w*)\b/;
const POSSESSES = /^(?:['’]s? (?:(?:\p{L}+ ){1,3}(?:of|was|were|is) )?| \()$/u;
const BELONGS_TO = /^ (?:for|at) $/;
const PRONOUN = /^\s*(?:Its?|The company) /;

/** Finds the item that a figure's own sentence clearly attributes it to. */
export function findOwnerInSentence(text: string, figure: Span, items: ItemNames): string | undefined {
  const { start, end } = findSentence(text, figure);
  const sentence = text.slice(start, end);
  if (AMBIGUOUS_OWNER.test(sentence)) return undefined;
  const names = items.findInText(sentence);
  const areListed = (first?: ItemMention, second?: ItemMention): boolean =>
    Boolean(first && second && LISTED.test(sentence.slice(first.end, second.start)));

  const before = names.findLast((name) => start + name.end <= figure.start);
  const after = names.find((name) => start + name.start >= figure.end);
  const owners = new Set<string>();
  if (before && !areListed(names[names.indexOf(before) - 1], before)) {
    const between = text.slice(start + before.end, figure.start) + (text[figure.start] === '(' ? '(' : '');
    const isSubject =
      OPENS_CLAUSE.test(sentence.slice(0, before.start)) &&
      !/^(?:-| \p{Lu})/u.test(between) &&
      !CHANGES_SUBJECT.test(between);
    if (isSubject || POSSESSES.test(between)) owners.add(before.item);
  }
  if (after && BELONGS_TO.test(text.slice(figure.end, start + after.start))) {
    const follows = names[names.indexOf(after) + 1];
    if (!areListed(after, follows)) owners.add(after.item);
  }
  return pickIfOnly(owners);
}

/**
 * Finds the item that a passage clearly attributes a figure to, by its row or column, its sentence, the previous
 * sentence or the heading above.
 */
export function findOwnerInPassage(
  text: string,
  figure: Span & { row?: { label: string; column: string } },
  items: ItemNames,
): string | undefined {
  const findItems = (words: string): Set<string> => new Set(items.findInText(words).map(({ item }) => item));
  if (findItems(text).size === 0) return undefined;

  const lines = splitAt(text, /\n/g).filter(({ start }) => start <= figure.start);
  const [line = '', ...above] = lines.map(({ start, end }) => text.slice(start, end)).reverse();
  const cells = line.split(/[|\t]/).map((cell) => cell.trim());
  const isName = (cell: string): boolean =>
    items.findInText(cell).some(({ start, end }) => end - start === cell.length);
  const labels = figure.row
    ? findItems([figure.row.label, figure.row.column, ...cells.filter(isName)].join('\n; '))
    : undefined;
  if (labels?.size) return pickIfOnly(labels);

  const [own, previous] = splitAt(text, SENTENCE_END)
    .filter(({ start }) => start <= figure.start)
    .map(({ start, end }) => text.slice(start, end))
    .reverse();
  if (findItems(own ?? '').size > 0) return findOwnerInSentence(text, figure, items);
  if (AMBIGUOUS_OWNER.test(own ?? '')) return undefined;
  if (PRONOUN.test(own ?? '') && items.findInText(previous ?? '')[0]?.start === 0)
    return pickIfOnly(findItems(previous ?? ''));

  const nearest = findItems(line).size > 0 ? undefined : above.find((words) => findItems(words).size > 0);
  const isHeading = nearest !== undefined && nearest.length <= MAX_HEADING_LENGTH && !/[.|\t]|: ./.test(nearest);
  return isHeading ? pickIfOnly(findItems(nearest)) : undefined;
}

/**
 * Tells apart items that have the same figure, each of which is at one of `figures`. Those that the sentence clearly
 * attributes are settled first, and the others go to the remaining names in order: "$20 and $20 respectively".
 */
export function findOwnerAmongEquals(
  text: string,
  figure: Span,
  { figures, items }: { figures: Span[]; items: ItemNames },
): string | undefined {
  const sentence = findSentence(text, figure);
  const equal = figures.filter(({ start }) => start >= sentence.start && start < sentence.end);
  const owners = equal.map((one) => findOwnerInSentence(text, one, items));
  const named = new Set(items.findInText(text.slice(sentence.start, sentence.end)).map(({ item }) => item));
  const free = [...named].filter((item) => !owners.includes(item));
  const open = equal.filter((_, i) => owners[i] === undefined);
  const isFigure = ({ start }: Span): boolean => start === figure.start;
  return (
    owners[equal.findIndex(isFigure)] ?? (free.length === open.length ? free[open.findIndex(isFigure)] : undefined)
  );
}

export function findSentence(text: string, figure: Span): Span {
  return splitAt(text, SENTENCE_END).findLast(({ start }) => start <= figure.start) ?? figure;
}

function pickIfOnly(items: Set<string>): string | undefined {
  return items.size === 1 ? [...items][0] : undefined;
}
