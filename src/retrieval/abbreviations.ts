import type { Passage } from '../boundary/passage.ts';
import { extractKeywords, findPhrase, toTerm } from './words.ts';

/** A short form that a document defines, as in "net promoter score (NPS)". Both forms are given as terms. */
export interface Abbreviation {
  short: string;
  long: string[];
}

const DEFINITION = /\((?:the )?["“]?(\p{Lu}[\p{Lu}&]{1,6})s?["”]?\)/gu;
const CAPITALS = /\b\p{Lu}[\p{Lu}&]{1,6}\b/gu;
const MAX_LONG_FORM = 120;
const MAX_INITIALS = 6;

/** Finds the abbreviations whose letters are the initials of the words before them. */
export function findAbbreviations(passages: Passage[]): Abbreviation[] {
  const found = new Map<string, Abbreviation>();
  for (const { text } of passages) {
    for (const { 1: written = '', index } of text.matchAll(DEFINITION)) {
      const letters = toLetters(written);
      const long = extractKeywords(text.slice(Math.max(0, index - MAX_LONG_FORM), index)).slice(-letters.length);
      if (joinInitials(long) === letters) found.set(letters, { short: toTerm(written.toLowerCase()), long });
    }
  }
  return [...found.values()];
}

/** For each abbreviation that a passage has in one form, lists the terms of the other. */
export function listOtherForms(keywords: string[], abbreviations: Abbreviation[]): string[] {
  const present = new Set(abbreviations.length > 0 ? keywords : []);
  return abbreviations.flatMap(({ short, long }) => {
    if (present.has(short)) return long;
    return long.every((term) => present.has(term)) && findPhrase(keywords, long) >= 0 ? [short] : [];
  });
}

/** The term under which a label is found by its initials, so that "SBC" finds the row "Stock-based compensation". */
export function toInitialsTerm(label: string): string | undefined {
  const keywords = extractKeywords(label.split(' > ').at(-1)?.split('(')[0] ?? '');
  return keywords.length > 1 && keywords.length <= MAX_INITIALS ? `${joinInitials(keywords)}.` : undefined;
}

/** Maps each word in capitals to the term of the labels that it may stand for. */
export function findInitialsTerms(query: string): Map<string, string> {
  return new Map(query.match(CAPITALS)?.map((word) => [toTerm(word.toLowerCase()), `${toLetters(word)}.`]));
}

function toLetters(abbreviation: string): string {
  return abbreviation.toLowerCase().replaceAll('&', '');
}

function joinInitials(keywords: string[]): string {
  return keywords.map(([first]) => first).join('');
}
