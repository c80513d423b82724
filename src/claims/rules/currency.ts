import { currenciesAgree } from '../../text/currencies.ts';
import { quoteFigure } from '../claimed-figures.ts';
import { doubt, type Objection, refuse } from '../verdict.ts';
import type { FigureSubject } from './subjects.ts';

/** A currency is certain where the figure, its row, its column or its caption names it. */
export function checkCurrency({ claimed, printed }: FigureSubject): Objection | undefined {
  const figure = quoteFigure(claimed);
  if (!currenciesAgree(claimed.currency, printed.currency))
    return refuse(`${figure} has the wrong currency: the source gives it in ${printed.currency}.`);
  if (currenciesAgree(claimed.currency, printed.declaredCurrency)) return undefined;
  const reason = `${figure} may have the wrong currency: the source says that its amounts are in ${printed.declaredCurrency}.`;
  return { ...doubt(reason), isQuiet: true };
}
