import type { Task } from '../agent/context.ts';
import type { ShownPassages } from '../boundary/claim.ts';
import type { Constraint } from '../boundary/constraint.ts';
import type { Question } from '../boundary/contract.ts';
import type { Scope } from '../boundary/scope.ts';
import type { Section } from '../boundary/transcript.ts';
import { findForbiddingConstraint } from '../claims/constraints.ts';
import { interleave } from '../retrieval/interleave.ts';
import type { LocatedPassage, SourceLibrary, StoredSource } from '../retrieval/source-library.ts';
import type { VectorSource } from '../retrieval/vectors.ts';
import { getSourceUri } from '../sources/uri.ts';
import { estimateSectionTokens } from './sections.ts';

/** How many passages to show for each question. A small model gets fewer, because more would distract it. */
const TOP = { large: 5, small: 2 };
const SMALL_WINDOW = 16_384;

export function listPassages(stored: StoredSource[]): LocatedPassage[] {
  return stored.flatMap((one) => one.source.passages.map((passage) => ({ ...one, passage })));
}

export interface FittedPassages {
  sections: Section[];
  shown: ShownPassages[];
}

/** Makes sections of as many passages as fit whole. The first passage is always included. */
export function fitPassages(located: LocatedPassage[], tokens: number): FittedPassages {
  const sections: Section[] = [];
  const shown = new Map<ShownPassages['source'], string[]>();
  let left = tokens;
  for (const { ref, source, passage } of located) {
    const { attachment, page, sheet, slide } = passage.location ?? {};
    const optional = Object.entries({ date: source.date, attachment, page, sheet, slide });
    const attributes = {
      id: passage.id,
      source: getSourceUri(source),
      ...Object.fromEntries(optional.flatMap(([name, value]) => (value ? [[name, String(value)]] : []))),
    };
    const section: Section = { tag: 'passage', attributes, text: passage.text };
    left -= estimateSectionTokens([section]);
    if (left < 0 && sections.length > 0) break;
    sections.push(section);
    shown.set(ref, [...(shown.get(ref) ?? []), passage.id]);
  }
  return { sections, shown: [...shown].map(([source, passages]) => ({ source, passages })) };
}

/** The root owns every item, so it prefers none. */
export function getSearchScope({ above, brief }: Task): Scope | undefined {
  return above.length > 0 ? brief.scope : undefined;
}

interface PassageQuery {
  questions: Question[];
  /** The items to prefer where the sources are about other items too. */
  scope?: Scope;
  constraints: Constraint[];
  contextTokens: number;
  vectors?: VectorSource;
}

/** Selects the best passages for each question. */
export async function selectBestPassages(
  library: SourceLibrary,
  stored: StoredSource[],
  { questions, scope, constraints, contextTokens, vectors }: PassageQuery,
): Promise<LocatedPassage[]> {
  const top = contextTokens > SMALL_WINDOW ? TOP.large : TOP.small;
  const all = stored.reduce((sum, { source }) => sum + source.passages.length, 0);
  if (all <= top * questions.length) return listPassages(stored);

  const ranked: LocatedPassage[][] = [];
  for (const { id, ask, terms } of questions) {
    // Excluded sources are searched apart, so that they cannot crowd out the others. Their best passage lets the agent
    // say why it has no answer.
    const excluded = new Set(stored.filter(({ source }) => findForbiddingConstraint(source, constraints, id)));
    const allowed = excluded.size > 0 ? stored.filter((one) => !excluded.has(one)) : stored;
    const best = await library.search(allowed, ask, { top, terms, scope, vectors });
    const bestExcluded = await library.search([...excluded], ask, { top: 1, terms, scope });
    ranked.push([...best, ...bestExcluded.slice(0, 1)]);
  }
  const best = interleave(ranked);
  return best.length > 0 ? best : listPassages(stored.slice(0, top)).slice(0, top);
}
