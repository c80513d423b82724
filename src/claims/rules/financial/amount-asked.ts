import { quoteFigure } from '../../claimed-figures.ts';
import { doubt } from '../../verdict.ts';
import { type FigureSubject, getAskedText } from '../subjects.ts';
import { ASKS_MORE } from './per-share.ts';

const ASKS_TOTAL =
  /^what (?:was|were|is|are) (?:the |total |net )*(?:revenues?|sales|income|earnings)(?: in | for |\?)/i;

/** Revenue or income was asked for, and the figure is a percentage. */
export function checkAmountAsked(subject: FigureSubject): ReturnType<typeof doubt> | undefined {
  const asked = getAskedText(subject);
  if (!subject.claimed.percent || !ASKS_TOTAL.test(asked) || ASKS_MORE.test(asked)) return undefined;
  return doubt(`${quoteFigure(subject.claimed)} is a percentage, but an amount was asked for.`);
}
