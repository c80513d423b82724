import { formatScale } from '../../text/scales.ts';
import { quoteFigure } from '../claimed-figures.ts';
import { getConversion, hasAmount } from '../rounding.ts';
import { doubt, type Objection, refuse } from '../verdict.ts';
import type { FigureSubject } from './subjects.ts';

/** The digits are the source's, but the amount is not. That is certain only where the place states its scale. */
export function checkScale({ claimed, printed, scale }: FigureSubject): Objection | undefined {
  if (hasAmount(claimed, printed, scale) || getConversion(printed, claimed) !== 1) return undefined;
  const word = formatScale(scale);
  const given = word ? `in ${word}s` : scale > 1 ? `in units of ${scale.toLocaleString('en-US')}` : 'with no scale';
  return printed.scaleStated
    ? refuse(`${quoteFigure(claimed)} has the wrong scale: the source gives that figure ${given}.`)
    : doubt(`${quoteFigure(claimed)} may have the wrong scale: the source seems to give that figure ${given}.`);
}
