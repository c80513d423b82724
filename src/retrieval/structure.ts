import type { Passage } from '../boundary/passage.ts';
import type { LineItem } from './financial-terms.ts';
import { type ScoredHit, sortByScore } from './hit.ts';
import { scoreLabelMatch, weighLabel } from './label-match.ts';
import type { Query } from './query.ts';

/** How many of the best matches by words are scored again. */
const CANDIDATES = 500;
/** What each sign adds to a passage's score, where the best match by words alone has 1. */
const WEIGHTS = {
  label: 2,
  /** A label counts for more in the financial statement that defines it. In a note it may refer to just one segment. */
  statementLabel: 3.5,
  namedStatement: 0.5,
  figures: 0.1,
  /** A part of a table shares in the score of the table's best part. */
  sameTable: 0.1,
};
/** A row whose label matches a line item less well than this is another line. */
const MIN_LINE_MATCH = 0.3;
/** Between rows that match a line item almost equally, the score for the whole query decides. */
const TIE_BREAK = 0.1;
const FIGURE = /\d[,.]\d|\p{Sc} ?\d|\d ?%/gu;
const ENOUGH_FIGURES = 5;

const weighedLabels = new WeakMap<Passage, Map<string, number>[]>();

/** Scores the best matches by words again, by their labels, titles and figures. */
export function scoreByStructure(hits: ScoredHit[], query: Query): ScoredHit[] {
  const best = hits[0]?.score ?? 1;
  const candidates = hits.filter(({ passage }, rank) => rank < CANDIDATES || isInWantedStatement(passage, query));
  const tables = new Map<string, number>();
  const scored = candidates.map(({ source, passage, score }) => {
    const label = Math.max(0, ...query.wordings.map(({ keywords, weight }) => weight * matchLabels(passage, keywords)));
    const definesLine = query.named.some(({ item }) => hasTitle(passage, item.title));
    const figures = Math.min(passage.text.match(FIGURE)?.length ?? 0, ENOUGH_FIGURES) / ENOUGH_FIGURES;
    const table = passage.table?.caption.length
      ? [source.hash, passage.table.caption, passage.table.header].join()
      : '';
    if (table && !tables.has(table)) tables.set(table, score / best);
    const signs = [
      label * (definesLine ? WEIGHTS.statementLabel : WEIGHTS.label),
      query.statements.some(({ title }) => hasTitle(passage, title)) ? WEIGHTS.namedStatement : 0,
      figures * WEIGHTS.figures,
      (tables.get(table) ?? score / best) * WEIGHTS.sameTable,
    ];
    return { source, passage, score: signs.reduce((a, b) => a + b, score / best) };
  });
  return sortByScore(scored);
}

/**
 * Puts the row of each line item that the query needs right after the best passage. Otherwise the many passages about
 * one input of a ratio would crowd out the other.
 */
export function promoteLineItems(ranked: ScoredHit[], query: Query): ScoredHit[] {
  const rows = listLineItems(query).flatMap((item) => findRow(ranked, item) ?? []);
  const statements = query.statements.flatMap(
    ({ title }) => [...rows, ...ranked].find(({ passage }) => hasTitle(passage, title)) ?? [],
  );
  return [...new Set([...ranked.slice(0, 1), ...rows, ...statements, ...ranked])];
}

function findRow(ranked: ScoredHit[], { title, names }: LineItem): ScoredHit | undefined {
  const rows = ranked
    .filter(({ passage }) => hasTitle(passage, title))
    .map((hit) => ({ hit, match: Math.max(...names.map((name) => matchLabels(hit.passage, name))) }))
    .filter(({ match }) => match > MIN_LINE_MATCH);
  return rows.sort((a, b) => b.match - a.match + TIE_BREAK * (b.hit.score - a.hit.score))[0]?.hit;
}

function listLineItems({ named, inputs }: Query): LineItem[] {
  return [...new Set([...named.map(({ item }) => item), ...inputs])];
}

function isInWantedStatement(passage: Passage, query: Query): boolean {
  if (!passage.table) return false;
  return [...query.statements, ...listLineItems(query)].some(({ title }) => hasTitle(passage, title));
}

function hasTitle({ table, location }: Passage, title: RegExp): boolean {
  return (
    table !== undefined &&
    [...table.caption, location?.section, location?.sheet].some((name) => name && title.test(name))
  );
}

function matchLabels(passage: Passage, keywords: string[]): number {
  const labels = weighedLabels.get(passage) ?? (passage.labels ?? []).map(weighLabel);
  weighedLabels.set(passage, labels);
  return labels.reduce((best, label) => Math.max(best, scoreLabelMatch(label, keywords)), 0);
}
