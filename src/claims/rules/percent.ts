import { quoteFigure } from '../claimed-figures.ts';
import { doubt, type Objection, refuse } from '../verdict.ts';
import type { FigureSubject } from './subjects.ts';

/** A percentage, a difference in percentage points and an amount are three different things. */
export function checkPercent({ claimed, printed }: FigureSubject): Objection | undefined {
  const figure = quoteFigure(claimed);
  if (!claimed.percent) return printed.percent ? refuse(`${figure} is a percentage in the source.`) : undefined;
  if (printed.percent) {
    const isRelative = claimed.points && !printed.points && printed.isCalculated;
    return isRelative
      ? refuse(`${figure} is in percentage points, but the formula gives a relative change.`)
      : undefined;
  }
  if (printed.maybePercent) return undefined;
  // A table may say "%" only in a title that is not in the passage.
  const isBare = printed.row && !printed.currency && !printed.scaleStated;
  return (isBare ? doubt : refuse)(`${figure} is no percentage in the source.`);
}
