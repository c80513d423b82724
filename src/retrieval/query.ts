import { findInitialsTerms } from './abbreviations.ts';
import type { Concept } from './bm25.ts';
import { type FinancialTerms, findFinancialTerms } from './financial-terms.ts';
import { listSynonyms } from './synonyms.ts';
import { extractKeywords, findPhrase, isQualifier, splitIntoWords, toPrefixTerm, toTerm } from './words.ts';

/** A question, as a search reads it. */
export interface Query extends FinancialTerms {
  concepts: Concept[];
  /** The question in its own keywords and in others, to compare with labels. */
  wordings: Wording[];
  /** What to embed: the sentences that ask, and the other words that were given. */
  gist: string;
}

interface Wording {
  keywords: string[];
  weight: number;
}

const MAX_QUERY = 2000;
const MAX_TERMS = 30;

/** What a term counts for, where a word of the question itself counts for 1. */
const WEIGHTS = { aside: 0.4, qualifier: 0.1, number: 0.5, prefix: 0.5, otherName: 0.15, rewording: 0.95 };

const sentences = new Intl.Segmenter('en', { granularity: 'sentence' });

/** Reads a query. If some of its sentences are questions, the others are asides, such as how to round the answer. */
export function parseQuery(written: string, otherWords: string[] = []): Query {
  const text = written.slice(0, MAX_QUERY);
  const others = otherWords.slice(0, MAX_TERMS).map((words) => words.slice(0, MAX_QUERY));
  const questions = [...sentences.segment(text)].map(({ segment }) => segment).filter((one) => /[?？؟]/.test(one));
  const asking = [questions.join('') || text, ...others];
  const asked = asking.map(extractKeywords);
  const keywords = extractKeywords(text);
  const financial = findFinancialTerms([keywords, ...asked.slice(1)].flatMap((terms) => [...terms, '']));

  const weights = new Map<string, number>();
  const weigh = (terms: string[], weight: number): void => {
    for (const term of terms) weights.set(term, Math.max(weights.get(term) ?? 0, weight * weighTerm(term)));
  };
  weigh(asked.flat(), 1);
  weigh(keywords, WEIGHTS.aside);
  // Stop words are searched for only if the query has nothing else.
  if (weights.size === 0) weigh(splitIntoWords(text).map(toTerm), 1);
  for (const [term, weight] of [...weights]) weigh([toPrefixTerm(term) ?? []].flat(), weight * WEIGHTS.prefix);
  const lines = [...financial.named.map(({ item }) => item), ...financial.inputs, ...financial.statements];
  weigh(
    lines.flatMap(({ names }) => names.flat()),
    WEIGHTS.otherName,
  );

  const initials = findInitialsTerms([text, ...others].join(' '));
  const concepts = [...weights].map(([term, weight]) => ({
    term,
    weight,
    synonyms: listSynonyms(term).concat(initials.get(term) ?? []),
  }));
  return {
    ...financial,
    concepts,
    wordings: listWordings(asked, financial),
    gist: asking.join(' ').slice(0, MAX_QUERY),
  };
}

function weighTerm(term: string): number {
  if (isQualifier(term)) return WEIGHTS.qualifier;
  return /^\d+$/.test(term) ? WEIGHTS.number : 1;
}

/** Adds the question as it would be with each other name of the line items that it mentions. */
function listWordings(asked: string[][], { named }: FinancialTerms): Wording[] {
  const [question = []] = asked;
  const reworded = named.flatMap(({ item, used }) => {
    const at = findPhrase(question, used);
    return at < 0 ? [] : item.names.map((name) => question.toSpliced(at, used.length, ...name));
  });
  return [
    ...asked.map((keywords) => ({ keywords: [...new Set(keywords)], weight: 1 })),
    ...reworded.map((keywords) => ({ keywords: [...new Set(keywords)], weight: WEIGHTS.rewording })),
  ];
}
