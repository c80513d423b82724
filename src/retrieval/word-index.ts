import type { Source } from '../boundary/claim.ts';
import type { Passage } from '../boundary/passage.ts';
import { findAbbreviations, listOtherForms, toInitialsTerm } from './abbreviations.ts';
import { runInTurns } from './turns.ts';
import { isStopWord, splitIntoWords, toPrefixTerm, toTerm } from './words.ts';

/** The inverted index of one source. */
export interface WordIndex {
  /**
   * For each term, the position of a passage once for every time that the term is in it. Most terms occur once, and
   * a list for each of those would double the memory.
   */
  positions: Map<string, number | number[]>;
  /** The number of words in each passage. */
  lengths: number[];
  totalLength: number;
}

/** A word in these scripts may be a single character, which no pair would match. */
const WORD_CHARACTER = /[\p{sc=Han}\p{sc=Hangul}]/gu;

const indexes = new WeakMap<Passage[], WordIndex>();

/** Indexes the sources that have no index yet. An index serves every search that has its source, and goes when it does. */
export async function loadWordIndexes(sources: Source[]): Promise<WordIndex[]> {
  const missing = sources.filter(({ passages }) => !indexes.has(passages));
  if (missing.length > 0) await runInTurns(buildIndexes(missing));
  return sources.map(({ passages }) => indexes.get(passages) as WordIndex);
}

/** Another search may have built some of them while this one waited for its turn. */
function* buildIndexes(sources: Source[]): Generator<void> {
  for (const { passages } of sources) if (!indexes.has(passages)) indexes.set(passages, yield* buildIndex(passages));
}

function* buildIndex(passages: Passage[]): Generator<void, WordIndex> {
  const index: WordIndex = { positions: new Map(), lengths: [], totalLength: 0 };
  const abbreviations = findAbbreviations(passages);
  for (const [position, passage] of passages.entries()) {
    const add = (term: string | undefined): void => {
      if (term === undefined) return;
      const positions = index.positions.get(term);
      if (Array.isArray(positions)) positions.push(position);
      else index.positions.set(term, positions === undefined ? position : [positions, position]);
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
    yield;
  }
  return index;
}

/** Adds the names of the parts that a passage lies in. Its labels are in its text already, so they count twice. */
function addContext({ text, labels = [], location: { section, sheet, attachment } = {} }: Passage): string {
  const above = [section, sheet, attachment].filter((name) => name && !text.includes(name));
  return [...above, text, ...labels].join('\n');
}
