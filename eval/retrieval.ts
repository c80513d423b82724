import type { Source } from '../src/boundary/claim.ts';
import { rankPassages } from '../src/retrieval/ranker.ts';
import { readSource } from '../src/sources/read.ts';
import { countriesIn, FILING_QUESTIONS, filingsIn, METRICS, POPULATION_QUESTION } from './data.ts';

export interface Recall {
  questions: number;
  top1: number;
  top3: number;
  top5: number;
}

const DIGITS = /\d+(?:[,.]\d+)*/g;

/** How often the right figure, as the document prints it, is in the first passages. No search terms are given. */
export async function measureRetrieval(dataDir: string): Promise<{ filings: Recall; countries: Recall }> {
  const filings: number[] = [];
  for (const filing of await filingsIn(dataDir)) {
    const source = await readSource({ path: filing.path }, { baseDir: '.' });
    for (const metric of METRICS) filings.push(await rankOf(source, FILING_QUESTIONS[metric], filing[metric].printed));
  }
  const countries: number[] = [];
  for (const { path, population } of await countriesIn(dataDir)) {
    const source = await readSource({ path }, { baseDir: '.' });
    countries.push(await rankOf(source, POPULATION_QUESTION, population.toLocaleString('en')));
  }
  return { filings: recallOf(filings), countries: recallOf(countries) };
}

/** From 1, and infinite beyond the fifth. */
async function rankOf(source: Source, question: string, printed: string): Promise<number> {
  const hits = await rankPassages([source], question, { top: 5 });
  const [digits = printed] = printed.match(DIGITS) ?? [];
  return hits.findIndex(({ passage }) => passage.text.match(DIGITS)?.includes(digits)) + 1 || Infinity;
}

export function recallOf(ranks: number[]): Recall {
  const within = (top: number): number => ranks.filter((rank) => rank <= top).length;
  return { questions: ranks.length, top1: within(1), top3: within(3), top5: within(5) };
}
