import type { ShownPassages } from '../boundary/claim.ts';
import type { Constraint } from '../boundary/constraint.ts';
import type { Question } from '../boundary/contract.ts';
import type { Section } from '../boundary/transcript.ts';
import { findForbiddingConstraint } from '../claims/constraints.ts';
import type { LocatedPassage, SourceLibrary, StoredSource } from '../retrieval/source-library.ts';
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

interface PassageQuery {
  questions: Question[];
  /** Added to each query when the sources are about other items too. */
  item?: string;
  constraints: Constraint[];
  contextTokens: number;
}

/** Selects the best passages for each question. */
export function selectBestPassages(
  library: SourceLibrary,
  stored: StoredSource[],
  wanted: PassageQuery,
): LocatedPassage[] {
  const top = wanted.contextTokens > SMALL_WINDOW ? TOP.large : TOP.small;
  const all = stored.reduce((sum, { source }) => sum + source.passages.length, 0);
  if (all <= top * wanted.questions.length) return listPassages(stored);

  const ranked = wanted.questions.map(({ id, ask, terms }) => {
    const query = wanted.item === undefined ? ask : `${wanted.item} ${ask}`;
    const allowed = stored.filter(({ source }) => !findForbiddingConstraint(source, wanted.constraints, id));
    // Excluded sources are searched apart, so that they cannot crowd out the others. Their best passage lets the agent
    // say why it has no answer.
    const excluded = stored.filter((one) => !allowed.includes(one));
    return [...library.search(allowed, query, { top, terms }), ...library.search(excluded, query, { top: 1, terms })];
  });
  const best = interleavePassages(ranked);
  return best.length > 0 ? best : listPassages(stored).slice(0, top);
}

/** Merges rankings without repeats, so that each has its best passage before any has its second. */
export function interleavePassages(rankings: LocatedPassage[][]): LocatedPassage[] {
  const length = Math.max(0, ...rankings.map((list) => list.length));
  const inTurns = Array.from({ length }, (_, rank) => rankings.flatMap((list) => list[rank] ?? [])).flat();
  return [...new Map(inTurns.map((located) => [located.passage.id, located])).values()];
}
