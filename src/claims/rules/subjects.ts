import type { Assertion } from '../../boundary/claim.ts';
import type { ClaimedFigures } from '../claimed-figures.ts';
import type { ClaimContext, Place } from '../context.ts';
import type { Mention } from '../mentions.ts';
import type { SourceFigure } from '../source-figures.ts';

/** What a rule sees of a claim before its source is read. */
export interface StatementSubject extends ClaimedFigures {
  assertion: Assertion;
  context: ClaimContext;
}

interface PlacedSubject {
  assertion: Assertion;
  context: ClaimContext;
  place: Place;
  /** Whether the claim named the place itself. Otherwise code searched its passage. */
  isPointed: boolean;
}

/** A claimed figure, beside a printed or calculated one that has its digits. */
export interface FigureSubject extends PlacedSubject {
  claimed: Mention;
  printed: SourceFigure;
  /** The scale at which the printed figure is read. */
  scale: number;
  /** Whether the claimed figure is the answer, and not one that the statement mentions beside it. */
  isAnswer: boolean;
}

/** A whole claim at its place. */
export interface ClaimSubject extends PlacedSubject {
  /** The printed figures that the claim was matched to, with the answer's first. */
  found: SourceFigure[];
  /** The figures of the answer. A range has two. */
  answers: SourceFigure[];
}

/** Returns the text of the question, if the figure is meant to answer it. */
export function getAskedText({ context, isAnswer }: FigureSubject): string {
  return (isAnswer && context.question?.ask) || '';
}
