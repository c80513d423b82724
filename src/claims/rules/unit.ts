import { quoteFigure } from '../claimed-figures.ts';
import { readFiguresAndDates } from '../figures.ts';
import { hasAmount } from '../rounding.ts';
import { type Objection, refuse } from '../verdict.ts';
import type { ClaimSubject, FigureSubject } from './subjects.ts';

/** A unit of measure must be the source's or be converted rightly, and a rate keeps its period. */
export function checkUnit({ claimed, printed, scale }: FigureSubject): Objection | undefined {
  const figure = quoteFigure(claimed);
  if (claimed.per && printed.per && claimed.per !== printed.per)
    return refuse(`${figure} is per ${printed.per} in the source, not per ${claimed.per}.`);
  const [ours, theirs] = [claimed.measure, printed.measure];
  if (!ours || !theirs) return undefined;
  const agrees =
    ours.dimension === theirs.dimension && (ours.factor === theirs.factor || hasAmount(claimed, printed, scale));
  return agrees ? undefined : refuse(`${figure} is in ${theirs.name} in the source, not in ${ours.name}.`);
}

/** A report prints the unit beside the value, so a figure in it needs support too. A round one, as in "per 1,000", does not. */
export function checkUnitFigure({ assertion, place }: ClaimSubject): Objection | undefined {
  const stray = readFiguresAndDates(assertion.unit ?? '').figures.find(
    (figure) =>
      !figure.spelled &&
      (figure.percent || !/^(?:0|10*)$/.test(String(figure.digits))) &&
      !place.passage.text.includes(figure.text),
  );
  return (
    stray &&
    refuse(`The unit holds "${stray.text}", which is not in the passage; give only a unit, such as "USD millions".`)
  );
}
