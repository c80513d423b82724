import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Source } from '../src/boundary/claim.ts';
import type { Passage } from '../src/boundary/passage.ts';
import { withSourceReader } from '../src/cli/read-sources.ts';
import { rankPassages } from '../src/retrieval/ranker.ts';
import type { VectorSource } from '../src/retrieval/vectors.ts';
import { type Recall, recallOf } from './retrieval.ts';

/** A line of `outside/SET/questions.jsonl`. It has the `pages` that the answer needs, or `spans` of which one will do. */
interface Case {
  source: string;
  question: string;
  pages?: number[];
  spans?: string[];
  /** The question's language and the document's, such as "en on de". */
  kind?: string;
}

/** How often the evidence is in the first passages, for the cases of one public set that `isWanted` accepts. */
export async function measureEvidence(
  folder: string,
  { vectors, isWanted = () => true }: { vectors?: VectorSource; isWanted?: (one: Case) => boolean } = {},
): Promise<Recall> {
  const lines = (await readFile(join(folder, 'questions.jsonl'), 'utf8')).trim().split('\n');
  const cases = lines.map((line): Case => JSON.parse(line)).filter(isWanted);
  const read = new Map<string, Source>();
  const ranks: number[] = [];
  for (const one of cases) {
    const path = join(folder, one.source);
    const source = read.get(path) ?? (await withSourceReader((readSource) => readSource({ path })));
    read.set(path, source);
    const hits = await rankPassages([source], one.question, { top: 5, vectors });
    ranks.push(
      rankEvidence(
        one,
        hits.map(({ passage }) => passage),
      ),
    );
  }
  return recallOf(ranks);
}

export function isAcrossLanguages({ kind = '' }: Case): boolean {
  return new Set(kind.split(' on ')).size > 1;
}

export function isInOwnLanguage(one: Case): boolean {
  return !isAcrossLanguages(one);
}

/** How many passages must be read to have all of the evidence. */
function rankEvidence({ pages, spans = [] }: Case, passages: Passage[]): number {
  const rank = (holds: (passage: Passage) => boolean): number => passages.findIndex(holds) + 1 || Infinity;
  if (pages) return Math.max(...pages.map((page) => rank(({ location }) => location?.page === page)));
  return rank(({ text }) => spans.some((span) => flatten(text).includes(flatten(span))));
}

function flatten(text: string): string {
  return text
    .normalize('NFKC')
    .replace(/[\s|]+/g, ' ')
    .trim();
}
