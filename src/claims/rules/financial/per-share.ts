import { quoteFigure } from '../../claimed-figures.ts';
import { doubt } from '../../verdict.ts';
import { type FigureSubject, getAskedText } from '../subjects.ts';

const ASKS_PER_SHARE = /\b(?:earnings|income|loss|dividends?) per (?:\w+ )?share\b|\bEPS\b/i;
/** Matches a question that may ask for another kind of quantity, or for more than one. */
export const ASKS_MORE = /\b(?:and|or|shares|growth|change|compared|percent(?:age)?)\b|%/i;

/** An amount per share was asked for, and the figure is a total. */
export function checkPerShare(subject: FigureSubject): ReturnType<typeof doubt> | undefined {
  const { claimed, printed } = subject;
  const asked = getAskedText(subject);
  const isTotal = printed.countsShares || printed.scales.every((scale) => scale >= 1e6);
  if (!isTotal || !ASKS_PER_SHARE.test(asked) || ASKS_MORE.test(asked)) return undefined;
  return doubt(`${quoteFigure(claimed)} looks like a total, but an amount per share was asked for.`);
}
