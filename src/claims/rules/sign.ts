import { quoteFigure } from '../claimed-figures.ts';
import { isNegative } from '../mentions.ts';
import { doubt, type Objection, refuse } from '../verdict.ts';
import { measureWordOverlap } from '../wording.ts';
import { isOutflow } from './financial/outflow.ts';
import type { FigureSubject } from './subjects.ts';

/** A printed sign is certain. One that comes from words such as "loss" or "fell" is only suspected. */
export function checkSign({ claimed, printed }: FigureSubject): Objection | undefined {
  if (printed.digits === 0 || isNegative(claimed) === isNegative(printed)) return undefined;
  const figure = quoteFigure(claimed);
  if (isNegative(claimed)) {
    const word = claimed.tone === 'fall' ? /\b(?:declin|decreas|reduc|fell|drop)/i : /\b(?<!\()loss/i;
    const isSaidElsewhere =
      !printed.tone && word.test(printed.subject) && (printed.isCalculated || !/\(|\bincome\b/i.test(printed.subject));
    if (isSaidElsewhere && !claimed.minus) return undefined;
    const isCertain = claimed.minus && !isSaidElsewhere && !isOutflow(printed);
    return (isCertain ? refuse : doubt)(
      `${figure} is given as a loss, fall or negative, but it is positive in the source.`,
    );
  }
  if (isOutflow(printed) && isOutflow(claimed)) return undefined;
  if (!printed.minus && !claimed.tone && measureWordOverlap(claimed.subject, 'loss fall decline change') > 0)
    return undefined;
  const isCertain = printed.minus && !isOutflow(printed);
  return (isCertain ? refuse : doubt)(`${figure} has the wrong sign: it is a loss, fall or negative in the source.`);
}
