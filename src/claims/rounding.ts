import { type Figure, toMagnitude } from './figures.ts';

const MAX_ERROR = 0.05;
const MAX_HEDGED_ERROR = 0.15;

export function nearlyEqual(a: number, b: number): boolean {
  return Math.abs(a - b) <= 1e-13 * Math.max(Math.abs(a), Math.abs(b));
}

/** Whether a figure is a fair rounding of an unsigned amount, at the precision that the figure shows. */
export function isRoundedFrom(figure: Figure, exact: number): boolean {
  const size = toMagnitude(figure);
  if (nearlyEqual(size, exact)) return true;
  const error = Math.abs(size - exact);
  const wholePercent = figure.percent && size >= 1 && figure.digits < 10;
  if (!wholePercent && error > exact * (figure.hedge ? MAX_HEDGED_ERROR : MAX_ERROR)) return false;
  const step = inferPrecision(figure) * (figure.scale ?? 1);
  if (figure.hedge === 'over') return exact > size && error < step;
  if (figure.hedge === 'under') return exact < size && error < step;
  return error <= (step / 2) * (1 + 1e-9);
}

/** Trailing zeros count as rounding in "85,000" and "about 50", but as significant digits in "$50" and "5,560". */
function inferPrecision({ digits, step, hedge }: Figure): number {
  if (step < 1 || digits === 0) return step;
  let zeros = 0;
  while (zeros < 20 && digits % 10 ** (zeros + 1) === 0) zeros++;
  if (hedge) return 10 ** zeros;
  const length = Math.floor(Math.log10(digits)) + 1;
  const dropped = Math.min(zeros, length - 2);
  return dropped >= 3 || (dropped === 2 && length >= 5) ? 10 ** dropped : 1;
}

/** Whether either figure is a rounding of the other. */
export function agreeWithinRounding(a: Figure, b: Figure): boolean {
  const factor = getConversion(b, a);
  return isRoundedFrom(a, toMagnitude(b) * factor) || isRoundedFrom(b, toMagnitude(a) / factor);
}

/** Returns the factor that turns one figure's unit of measure into another's, or 1 if they do not convert. */
export function getConversion({ measure: from }: Figure, { measure: to }: Figure): number {
  return from && to && from.dimension === to.dimension ? from.factor / to.factor : 1;
}

/** Whether a claimed figure is a fair rounding of a printed one, read at a scale. */
export function hasAmount(claimed: Figure, printed: Figure & { yearLike?: boolean }, scale: number): boolean {
  if (printed.yearLike) return toMagnitude(claimed) === printed.digits;
  const factor = getConversion(printed, claimed);
  const isCopied = claimed.text === printed.text && (claimed.scale ?? 1) === scale && factor === 1;
  return isCopied || isRoundedFrom(claimed, toMagnitude({ digits: printed.digits, scale }) * factor);
}
