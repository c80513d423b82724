import type { Source } from '../boundary/claim.ts';
import type { Passage } from '../boundary/passage.ts';
import type { ItemMention, ItemNames } from '../text/item-names.ts';
import { sliceBefore } from '../text/spans.ts';

/** What a document says about the items of a job. */
export interface Subjects {
  /** The items that the document as a whole is about. A survey of many has none, and nor has a general text. */
  about: string[];
  /** A document declares its items in its name, its title or a field. Otherwise the evidence is how often it names them. */
  evidence?: 'declared' | 'strong' | 'weak';
  /** The items that it names anywhere. */
  named: Set<string>;
  /** The items that a passage names, in its text or in a heading above it. A passage that names none has no entry. */
  mentions: Map<Passage, string[]>;
}

/** How many times as often as any other a document must name an item to be about it, and for the evidence to be strong. */
const DOMINANCE = { weak: 2, strong: 4 };
/** Unless the document opens with that item, at least this share of its passages must name it. */
const MIN_SPREAD = 0.1;
/** The label of a field such as "Company name: ". An entry of a list, as in "rivals[0] > name: ", is not one. */
const NAME_LABEL = /(?:^|\n)[^\n:[]*(?:\b|_)name\b[^\n:[]*: $/i;
const MAX_LABEL = 120;

/**
 * Finds what a document is about: by its file or folder name, else by its title, else by its name field, else by whom it
 * names most. `path` is the part of its path or URL that tells it from the other shared sources.
 */
export function findSubjects(source: Source, path: string, names: ItemNames): Subjects {
  const mentions = new Map<Passage, string[]>();
  const counts = new Map<string, number>();
  const inNameFields = new Set<string>();
  for (const passage of source.passages) {
    const { section, sheet, attachment } = passage.location ?? {};
    const above = [section, sheet, attachment].filter((name) => name && !passage.text.includes(name));
    const text = [...above, passage.text].join('\n');
    for (const mention of names.findInText(text)) {
      const { item } = mention;
      mentions.set(passage, [...(mentions.get(passage) ?? []), item]);
      counts.set(item, (counts.get(item) ?? 0) + 1);
      if (fillsNameField(text, mention)) inNameFields.add(item);
    }
  }
  const named = new Set(counts.keys());
  const declared = [
    findItemsInPath(path, names),
    findItemsInTitle(source, names),
    inNameFields.size === 1 ? [...inNameFields] : [],
  ].find((items) => items.length > 0);
  if (declared) return { about: declared, evidence: 'declared', named, mentions };

  const [[item, count] = ['', 0], [, runnerUp] = ['', 0]] = [...counts].sort(([, a], [, b]) => b - a);
  const naming = source.passages.filter((passage) => mentions.get(passage)?.includes(item));
  const isSpread = naming[0] === source.passages[0] || naming.length >= MIN_SPREAD * source.passages.length;
  if (count === 0 || count < DOMINANCE.weak * runnerUp || !isSpread) return { about: [], named, mentions };
  const isStrong = count > 1 && count >= DOMINANCE.strong * runnerUp;
  return { about: [item], evidence: isStrong ? 'strong' : 'weak', named, mentions };
}

/** Finds the items that a file's name and its folders' names hold. */
export function findItemsInPath(path: string, names: ItemNames): string[] {
  const parts = path.replace(/\.[a-z][a-z\d]{0,4}$/i, '').split('/');
  return [...new Set(parts.flatMap((part) => names.findInFileName(part)))];
}

/** A title that is only the first heading of a survey, which has a heading for each item, does not count. */
function findItemsInTitle({ title = '', passages }: Source, names: ItemNames): string[] {
  const items = [...new Set(names.findInText(title).map(({ item }) => item))];
  if (items.length === 0) return [];
  const headings = new Set(
    passages.flatMap(({ location, marks = [] }) => [location, ...marks].map((at) => at?.section)),
  );
  const isOfAnotherItem = (heading = ''): boolean =>
    names.findInText(heading).some(({ item, start }) => start === 0 && !items.includes(item));
  return headings.has(title) && [...headings].some(isOfAnotherItem) ? [] : items;
}

function fillsNameField(text: string, { start, end }: ItemMention): boolean {
  return /^[).]?(?:\n|$)/.test(text.slice(end, end + 2)) && NAME_LABEL.test(sliceBefore(text, start, MAX_LABEL));
}
