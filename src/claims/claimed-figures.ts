import type { Assertion } from '../boundary/claim.ts';
import { formatScale } from '../text/scales.ts';
import { findRestatement, mergeRestatement, readStatementFigures, readValueFigures } from './amount.ts';
import type { Mention } from './mentions.ts';

/** The figures that an assertion gives, before any is looked for in the source. */
export interface ClaimedFigures {
  /** Each figure of the value, alone and with what the statement adds to it. */
  values: { given: Mention; restated?: Mention; merged: Mention }[];
  /** Every figure of the statement. */
  stated: Mention[];
}

export function readClaimedFigures(assertion: Assertion, item: string | undefined): ClaimedFigures {
  const names = [item, assertion.name].filter((name) => typeof name === 'string');
  const stated = readStatementFigures(assertion.statement, names);
  const values = readValueFigures(assertion, names).map((given) => {
    const restated = findRestatement(given, stated);
    return { given, restated, merged: mergeRestatement(given, restated) };
  });
  return { values, stated };
}

/** Quotes a claimed figure in a message, with its scale if its own text lacks that. */
export function quoteFigure({ text, scale }: Mention): string {
  const showsScale = /\p{L}/u.test(text.replace(/^\D+/, ''));
  return `"${showsScale || !scale ? text : `${text} ${formatScale(scale)}`.trim()}"`;
}
