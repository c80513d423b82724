import { asksForFigure } from '../boundary/contract.ts';
import { findAnswerDate } from './answer.ts';
import type { Comparison } from './compare.ts';
import type { Place } from './context.ts';
import { isIncidental } from './figures.ts';
import { matchFigure } from './match.ts';
import type { Mention } from './mentions.ts';
import { joinPassages } from './passage-figures.ts';
import { readPlaceFigures } from './pointers/locate.ts';
import { findQuotation } from './pointers/quotation.ts';
import type { StatementSubject } from './rules/subjects.ts';
import { doubt, type Fault } from './verdict.ts';
import { measureWordOverlap } from './wording.ts';

// This module finds the place of a claim that has no pointer.

/**
 * Orders what a claim cites from the likeliest passage down. If its figures are spread over several passages, those are
 * also tried joined into one.
 */
export function listLikelyPlaces({ assertion, context, values, stated }: StatementSubject): Place[] {
  if (context.cited.length <= 1) return context.cited;
  const ranked = context.cited
    .map((place) => ({ place, shared: measureWordOverlap(assertion.statement, place.passage.text, context.item) }))
    .sort((a, b) => b.shared - a.shared)
    .map(({ place }) => place);
  const holds = (place: Place, claimed: Mention): boolean => {
    const subject = { assertion, context, place, isPointed: false, isAnswer: false };
    return matchFigure(claimed, readPlaceFigures(place), subject).faults.length === 0;
  };
  const figures = [...values.map(({ merged }) => merged), ...stated.filter((figure) => !isIncidental(figure))];
  const holding = [...new Set(figures.flatMap((figure) => ranked.find((place) => holds(place, figure)) ?? []))];
  const [first] = holding;
  const isSpread = first && holding.length > 1 && !first.spans;
  const joined = isSpread
    ? [{ source: first.source, passage: joinPassages(holding.map(({ passage }) => passage)) }]
    : [];
  return [...new Set([...holding, ...ranked, ...joined])];
}

/** Under a typed question, a claim may do without a pointer only if exactly one place fits it. */
export function checkPointerFound(
  { assertion, context }: StatementSubject,
  place: Place,
  { readings, faults }: Comparison,
): Fault[] {
  const { question } = context;
  if (!question?.type || faults.length > 0) return [];
  const quotations = [assertion.statement, question.type === 'text' ? String(assertion.value ?? '') : ''];
  const fitsOnce = asksForFigure(question)
    ? readings.every(({ fitting }) => fitting === 1)
    : (question.type === 'date' && findAnswerDate(assertion, place)) ||
      quotations.some((words) => findQuotation(words, [place]).length === 1);
  if (fitsOnce) return [];
  const reason = 'The claim does not say where its answer stands. Give a quote, or a row and a column.';
  return [{ rule: 'no-pointer', ...doubt(reason) }];
}
