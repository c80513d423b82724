import { isCurrencyCode } from '../text/currencies.ts';
import { quoteFigure } from './claimed-figures.ts';
import type { Place } from './context.ts';
import { toMagnitude } from './figures.ts';
import type { Mention } from './mentions.ts';
import { hasAmount, isRoundedFrom, nearlyEqual } from './rounding.ts';
import { FIGURE_RULES } from './rules/index.ts';
import type { FigureSubject } from './rules/subjects.ts';
import type { SourceFigure } from './source-figures.ts';
import { findDeclaredCurrency, listNearbyScales } from './source-units.ts';
import { applyRules, type Fault, pickLeastFaulty, refuse } from './verdict.ts';

/** A claimed figure and the printed one that it was taken for. With no such figure, `printed` is absent. */
export interface Match {
  claimed: Mention;
  printed?: SourceFigure;
  /** The scale at which the printed figure is read. */
  scale: number;
  faults: Fault[];
  /** How many of the candidates fit without a fault. */
  fitting: number;
}

const MAX_CANDIDATES = 100;
const OTHER_SCALES = [1e-3, 1e-2, 1, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e12];

/** Finds which of the candidates a claimed figure is, and what the rules have against that. */
export function matchFigure(
  claimed: Mention,
  candidates: SourceFigure[],
  subject: Omit<FigureSubject, 'claimed' | 'printed' | 'scale'>,
): Match {
  const { place, isPointed } = subject;
  const readings = listReadings(claimed, candidates, isPointed ? place : undefined).slice(0, MAX_CANDIDATES);
  const matches = readings.map(({ printed: own, scale }) => {
    const printed = inferCurrency(own, place);
    return { claimed, printed, scale, faults: applyRules(FIGURE_RULES, { ...subject, claimed, printed, scale }) };
  });
  const best = pickLeastFaulty(matches);
  if (best) {
    // Where code only doubts the scale, what is left to settle is the author's.
    const isScaleOpen = best.faults.some(({ rule }) => rule === 'scale') && best.printed.digits > 0;
    const scale = isScaleOpen ? 10 ** Math.round(Math.log10(toMagnitude(claimed) / best.printed.digits)) : best.scale;
    return { ...best, scale, fitting: matches.filter(({ faults }) => faults.length === 0).length };
  }

  const advice = isPointed ? 'the figure at the place that the claim points to. Check both.' : 'in the passage.';
  const faults = [{ rule: 'digits', ...refuse(`${quoteFigure(claimed)} is not ${advice}`) }];
  return { claimed, scale: 1, faults, fitting: 0 };
}

/** Lists the candidates that have the claimed amount or, failing those, its digits at another scale or in another unit. */
function listReadings(
  claimed: Mention,
  candidates: SourceFigure[],
  pointed: Place | undefined,
): { printed: SourceFigure; scale: number }[] {
  const readAt = (listScales: (printed: SourceFigure) => number[]): { printed: SourceFigure; scale: number }[] =>
    candidates.flatMap((printed) => {
      const scale = listScales(printed).find((one) => hasAmount(claimed, printed, one));
      return scale === undefined ? [] : [{ printed, scale }];
    });
  const isExact = ({ printed }: { printed: SourceFigure }): number =>
    Number(nearlyEqual(printed.digits, claimed.digits));
  const sized = readAt(({ scales }) => scales).sort((a, b) => isExact(b) - isExact(a));
  if (sized.length > 0) return sized;
  const inferred = pointed
    ? readAt((one) => (one.scaleStated ? [] : listNearbyScales(pointed.source, pointed.passage)))
    : [];
  if (inferred.length > 0) return inferred;
  return candidates
    .filter((printed) => !printed.yearLike && hasDigits(claimed, printed) && (pointed || !printed.spelled))
    .map((printed) => ({ printed, scale: printed.scales[0] ?? 1 }));
}

function hasDigits(claimed: Mention, { digits, percent }: SourceFigure): boolean {
  if (nearlyEqual(claimed.digits, digits)) return true;
  const fits = (scale: number): boolean =>
    isRoundedFrom({ ...claimed, scale: 1 }, digits / scale) || isRoundedFrom(claimed, digits * scale);
  return percent === claimed.percent && OTHER_SCALES.some(fits);
}

/** Gives a figure the currency that its source declares, if it has none or only a sign that several share. */
export function inferCurrency(printed: SourceFigure, { source }: Place): SourceFigure {
  if (isCurrencyCode(printed.currency) || printed.percent || printed.countsShares || printed.measure) return printed;
  const declaredCurrency = findDeclaredCurrency(source, printed.currency);
  return declaredCurrency ? { ...printed, declaredCurrency } : printed;
}
