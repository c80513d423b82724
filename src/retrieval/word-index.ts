import type { Passage } from '../boundary/passage.ts';
import { findAbbreviations, listOtherForms, toInitialsTerm } from './abbreviations.ts';
import { isStopWord, splitIntoWords, toPrefixTerm, toTerm } from './words.ts';

/** The inverted index of one source. */
export interface WordIndex {
  /** For each term, the position of a passage once for every time that the term is in it. */
  positions: Map<string, number[]>;
  /** The number of words in each passage. */
  lengths: number[];
  totalLength: number;
}

/** A word in these scripts may be a single character, which no pair would match. */
const WORD_CHARACTER = /[\p{sc=Han}\p{sc=Hangul}]/gu;

const indexes = new WeakMap<Passage[], WordIndex>();

/** Indexes a source's passages on first use. The index serves every search that has the source, and goes when it does. */
export function getWordIndex(passages: Passage[]): WordIndex {
  const index = indexes.get(passages) ?? buildIndex(passages);
  indexes.set(passages, index);
  return index;
}

function buildIndex(passages: Passage[]): WordIndex {
  const index: WordIndex = { positions: new Map(), lengths: [], totalLength: 0 };
  const abbreviations = findAbbreviations(passages);
  for (const [position, passage] of passages.entries()) {
    const add = (term: string | undefined): void => {
      if (term === undefined) return;
      const positions = index.positions.get(term);
      if (positions) positions.push(position);
      else index.positions.set(term, [position]);
    };
    const text = addContext(passage);
    const words = splitIntoWords(text);
    const keywords: string[] = [];
    for (const word of words) {
      const term = toTerm(word);
      add(term);
      add(toPrefixTerm(term));
      if (!isStopWord(word)) keywords.push(term);
    }
    for (const term of listOtherForms(keywords, abbreviations)) add(term);
    for (const character of text.match(WORD_CHARACTER) ?? []) add(character);
    for (const label of passage.labels ?? []) add(toInitialsTerm(label));
    index.lengths.push(words.length);
    index.totalLength += words.length;
  }
  return index;
}

/** Adds the names of the parts that a passage lies in. Its labels are in its text already, so they count twice. */
function addContext({ text, labels = [], location: { section, sheet, attachment } = {} }: Passage): string {
  const above = [section, sheet, attachment].filter((name) => name && !text.includes(name));
  return [...above, text, ...labels].join('\n');
}
