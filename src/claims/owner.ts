import { type Span, splitAt, toSpan } from '../text/spans.ts';
import { SENTENCE_END } from './mentions.ts';

// This module decides which item a figure belongs to. It names an owner only when the wording is unambiguous, because a
// wrong owner would refuse a correct claim.

interface ItemMention extends Span {
  item: string;
}

const WORD = /[\p{L}\p{N}][\p{L}\p{M}\p{N}+#]*/gu;
const MAX_NAME_WORDS = 8;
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

const indexes = new WeakMap<string[], Map<string, string>>();

/** Finds the items that a text names, in order. The longest name wins, so "Papua New Guinea" does not name Guinea. */
export function findItemMentions(text: string, items: string[]): ItemMention[] {
  const index = indexes.get(items) ?? indexItems(items);
  indexes.set(items, index);
  const words = [...text.matchAll(WORD)];
  const named: ItemMention[] = [];
  for (const [i, first] of words.entries()) {
    if (first.index < (named.at(-1)?.end ?? 0)) continue;
    let longest: ItemMention | undefined;
    let key = '';
    for (const word of words.slice(i, i + MAX_NAME_WORDS)) {
      key += ` ${word[0].toLowerCase()}`;
      const item = index.get(key);
      // "Target" is a company, and "target" is not.
      const isName = item !== undefined && (/^\P{Ll}/u.test(first[0]) || item.startsWith(first[0]));
      if (isName) longest = { item, start: first.index, end: toSpan(word).end };
    }
    if (longest) named.push(longest);
  }
  return named;
}

/** Indexes items by their words. Names of one letter or only digits are skipped, since they look like ordinary text. */
function indexItems(items: string[]): Map<string, string> {
  const toKey = (item: string): string => ` ${item.toLowerCase().match(WORD)?.join(' ')}`;
  return new Map(items.filter((item) => item.length > 1 && /\p{L}/u.test(item)).map((item) => [toKey(item), item]));
}

/** Finds the item that a figure's own sentence clearly attributes it to. */
export function findOwnerInSentence(text: string, figure: Span, items: string[]): string | undefined {
  const { start, end } = splitAt(text, SENTENCE_END).findLast(({ start }) => start <= figure.start) ?? figure;
  const sentence = text.slice(start, end);
  if (AMBIGUOUS_OWNER.test(sentence)) return undefined;
  const names = findItemMentions(sentence, items);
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
 * sentence or the heading above. If the passage names no item, `about` (the source's name and title) decides.
 */
export function findOwnerInPassage(
  text: string,
  figure: Span & { row?: { label: string; column: string } },
  { items, about }: { items: string[]; about: string },
): string | undefined {
  const findItems = (words: string): Set<string> => new Set(findItemMentions(words, items).map(({ item }) => item));
  if (findItems(text).size === 0) return pickIfOnly(findItems(about));

  const lines = splitAt(text, /\n/g).filter(({ start }) => start <= figure.start);
  const [line = '', ...above] = lines.map(({ start, end }) => text.slice(start, end)).reverse();
  const cells = line.split(/[|\t]/).map((cell) => cell.trim());
  const isName = (cell: string): boolean =>
    findItemMentions(cell, items).some(({ start, end }) => end - start === cell.length);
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
  if (PRONOUN.test(own ?? '') && findItemMentions(previous ?? '', items)[0]?.start === 0)
    return pickIfOnly(findItems(previous ?? ''));

  const nearest = findItems(line).size > 0 ? undefined : above.find((words) => findItems(words).size > 0);
  const isHeading = nearest !== undefined && nearest.length <= MAX_HEADING_LENGTH && !/[.|\t]|: ./.test(nearest);
  return isHeading ? pickIfOnly(findItems(nearest)) : undefined;
}

function pickIfOnly(items: Set<string>): string | undefined {
  return items.size === 1 ? [...items][0] : undefined;
}
