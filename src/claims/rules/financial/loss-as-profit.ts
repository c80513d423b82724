import { quoteFigure } from '../../claimed-figures.ts';
import { readPolarity } from '../../mentions.ts';
import { doubt } from '../../verdict.ts';
import { type FigureSubject, getAskedText } from '../subjects.ts';

/** Income was asked for, and a loss is given as a positive value. With a pointer, code supplies the sign itself. */
export function checkLossAsProfit(subject: FigureSubject): ReturnType<typeof doubt> | undefined {
  const { claimed, assertion, isPointed } = subject;
  const isPositive = typeof assertion.value === 'number' && assertion.value > 0;
  if (isPointed || !isPositive || claimed.tone !== 'loss' || readPolarity(getAskedText(subject)) !== 'profit')
    return undefined;
  return doubt(`The statement gives ${quoteFigure(claimed)} as a loss, so the value must be negative too.`);
}
