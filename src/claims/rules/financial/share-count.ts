import { quoteFigure } from '../../claimed-figures.ts';
import { doubt } from '../../verdict.ts';
import type { FigureSubject } from '../subjects.ts';

/** A number of shares is given as money. */
export function checkShareCount({ claimed, printed }: FigureSubject): ReturnType<typeof doubt> | undefined {
  if (!claimed.currency || !printed.countsShares) return undefined;
  return doubt(`${quoteFigure(claimed)} looks like a number of shares, not money.`);
}
