import type { Source } from '../boundary/claim.ts';
import type { Passage } from '../boundary/passage.ts';
import { type Database, openDatabase } from '../journal/driver.ts';
import { scoreLabelMatch, weighLabel } from './label-match.ts';
import { findRewordings } from './synonyms.ts';
import { extractKeywords, isQualifier, isStopWord, normalizeForSearch, splitIntoWords } from './words.ts';

export interface Hit {
  source: Source;
  passage: Passage;
}

export interface TextSearchOptions {
  top: number;
  /** Other words for what the query asks. */
  terms?: string[];
  /** Only these sources are searched. */
  within?: Source[];
}

/** A row's id is its source's number times this, plus its passage's number. */
const ROWS_PER_SOURCE = 2 ** 24;
/** How many of the best matches by BM25 are ranked again by their labels and figures. */
const CANDIDATES = 500;
const MAX_QUERY = 2000;
const MAX_TERMS = 30;
const LABEL_WEIGHT = 2;
/** A label counts for more in the financial statement that defines it. In a note it may refer to just one segment. */
const STATEMENT_LABEL_WEIGHT = 3.5;
const FIGURE_WEIGHT = 0.3;
const SYNONYM_DISCOUNT = 0.95;
const FIGURE = /\d[,.]\d|\p{Sc} ?\d|\d ?%/gu;

/** Ranks the passages of some sources for a question. Close it to free its memory. */
export class SourceIndex {
  readonly #sources: Source[];
  readonly #numbers: Map<Source, number>;
  readonly #database: Database = openDatabase(':memory:');
  #closed = false;

  constructor(sources: Source[]) {
    this.#sources = sources;
    this.#numbers = new Map(sources.map((source, number) => [source, number]));
    this.#database.exec(`
      BEGIN;
      CREATE VIRTUAL TABLE passages USING fts5(
        text, labels, content = '', tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M* Co'"
      )`);
    const insert = this.#database.prepare('INSERT INTO passages (rowid, text, labels) VALUES (?, ?, ?)');
    for (const [number, { passages }] of sources.entries()) {
      for (const [at, { text, labels = [] }] of passages.entries()) {
        insert.run(number * ROWS_PER_SOURCE + at, normalizeForSearch(text), normalizeForSearch(labels.join('\n')));
      }
    }
    this.#database.exec('COMMIT');
  }

  /** Returns the best passages first, or none if no word matches. */
  search(query: string, options: TextSearchOptions): Hit[] {
    const terms = (options.terms ?? []).slice(0, MAX_TERMS);
    const texts = [query, ...terms].map((text) => text.slice(0, MAX_QUERY));
    const asked = texts.map((text) => [...new Set(extractKeywords(text))]);
    const { synonyms, title } = findRewordings(asked[0] ?? []);
    const phrases = [...pickSearchWords(texts.join(' ')), ...synonyms.map(({ name }) => name)];
    const candidates = this.#match(phrases, Math.max(CANDIDATES, options.top), options.within);

    const matches = new Map<string, number>();
    const scoreLabel = (label: string): number => {
      const known = matches.get(label);
      if (known !== undefined) return known;
      const words = weighLabel(label);
      const match = Math.max(
        ...asked.map((keywords) => scoreLabelMatch(words, keywords)),
        ...synonyms.map(({ keywords }) => SYNONYM_DISCOUNT * scoreLabelMatch(words, keywords)),
      );
      matches.set(label, match);
      return match;
    };
    const best = candidates[0]?.relevance ?? 1;
    const ranked = candidates.map(({ hit, relevance }) => {
      const label = Math.max(0, ...(hit.passage.labels ?? []).map(scoreLabel));
      const figures = Math.min(hit.passage.text.match(FIGURE)?.length ?? 0, 5) / 5;
      const weight = title?.test(hit.passage.text) ? STATEMENT_LABEL_WEIGHT : LABEL_WEIGHT;
      return { hit, score: relevance / best + weight * label + FIGURE_WEIGHT * figures };
    });
    ranked.sort((a, b) => b.score - a.score);
    return ranked.slice(0, Math.max(options.top, 0)).map(({ hit }) => hit);
  }

  close(): void {
    if (!this.#closed) this.#database.close();
    this.#closed = true;
  }

  #match(phrases: string[], limit: number, within?: Source[]): { hit: Hit; relevance: number }[] {
    if (phrases.length === 0) return [];
    // A phrase never contains a quotation mark, so quoting it keeps all of it from being read as FTS syntax.
    const expression = phrases.map((phrase) => `"${phrase}"`).join(' OR ');
    const numbers = within?.flatMap((source) => this.#numbers.get(source) ?? []).sort((a, b) => a - b);
    // The range lets SQLite skip the other sources' rows, so that a narrow search of a large index is quick.
    const filter = numbers
      ? `AND rowid >= ${(numbers[0] ?? 0) * ROWS_PER_SOURCE} AND rowid < ${((numbers.at(-1) ?? 0) + 1) * ROWS_PER_SOURCE}
         AND rowid / ${ROWS_PER_SOURCE} IN (${numbers.join()})`
      : '';
    const rows: { rowid: number; score: number }[] = this.#database
      .prepare(
        `SELECT rowid, bm25(passages) AS score FROM passages WHERE passages MATCH ? ${filter}
         ORDER BY score, rowid LIMIT ?`,
      )
      .all(expression, Math.min(Math.ceil(limit), 2 ** 31));
    return rows.flatMap(({ rowid, score }) => {
      const source = this.#sources[Math.floor(rowid / ROWS_PER_SOURCE)];
      const passage = source?.passages[rowid % ROWS_PER_SOURCE];
      return source && passage ? [{ hit: { source, passage }, relevance: -score }] : [];
    });
  }
}

/** Picks the words to search for. Qualifiers, and then stop words, are used only if the query has nothing better. */
function pickSearchWords(text: string): string[] {
  const words = [...new Set(splitIntoWords(text))];
  const meaningful = words.filter((word) => !isStopWord(word));
  const naming = meaningful.filter((word) => !isQualifier(word));
  return [naming, meaningful, words].find((choice) => choice.length > 0) ?? [];
}
