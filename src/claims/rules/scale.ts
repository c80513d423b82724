import { formatScale } from '../../text/scales.ts';
import { quoteFigure } from '../claimed-figures.ts';
import { getConversion, hasAmount } from '../rounding.ts';
import { doubt, type Objection, refuse } from '../verdict.ts';
import type { FigureSubject } from './subjects.ts';

/** The digits are the source's, but the amount is not. That is certain only where the place states its scale. */
export function checkScale({ claimed, printed, scale, assertion }: FigureSubject): Objection | undefined {
  if (hasAmount(claimed, printed, scale) || getConversion(printed, claimed) !== 1) return undefined;
  const word = formatScale(scale);
  const given = word ? `in ${word}s` : scale > 1 ? `in units of ${scale.toLocaleString('en-US')}` : 'with no scale';
  // A table that is stated in thousands of some currency may have a row that counts people or things.
  const isCount =
    printed.currency && !claimed.currency && !claimed.scale && Boolean(assertion.unit) && !/\p{Sc}/u.test(printed.text);
  return printed.scaleStated && !isCount
    ? refuse(`${quoteFigure(claimed)} has the wrong scale: the source gives that figure ${given}.`)
    : doubt(`${quoteFigure(claimed)} may have the wrong scale: the source seems to give that figure ${given}.`);
}
