import { currenciesAgree } from '../../text/currencies.ts';
import { findDates } from '../../text/dates.ts';
import { quoteFigure } from '../claimed-figures.ts';
import { isIncidental, isName, isUnitless, toMagnitude } from '../figures.ts';
import { isNegative, type Mention } from '../mentions.ts';
import { type Objection, refuse } from '../verdict.ts';
import type { StatementSubject } from './subjects.ts';

/** The value and the statement must give one amount. */
export function checkRestatement(subject: StatementSubject): Objection | undefined {
  const reasons = subject.values.map(({ given, restated }) =>
    restated ? compare(given, restated) : findOtherAmount(given, subject),
  );
  const reason = reasons.find(Boolean);
  return reason === undefined ? undefined : refuse(reason);
}

function findOtherAmount(
  value: Mention,
  { assertion: { statement }, stated, values }: StatementSubject,
): string | undefined {
  const other = stated.find(
    (figure) =>
      !isIncidental(figure) &&
      !isName(figure, statement) &&
      !values.some(({ restated }) => restated === figure) &&
      figure.percent === value.percent &&
      (!isUnitless(figure) || !value.currency),
  );
  const isYear = findDates(statement).some(({ year }) => year === toMagnitude(value));
  if (!other || (isYear && isUnitless(other))) return undefined;
  return `The value ${quoteFigure(value)} differs from the statement's ${quoteFigure(other)}; give one amount in both, the value in whole units unless the unit names a scale.`;
}

function compare(value: Mention, restated: Mention): string | undefined {
  if (!currenciesAgree(value.currency, restated.currency))
    return `The unit is ${value.currency}, but the statement has ${quoteFigure(restated)}.`;
  if (value.minus && (restated.tone === 'profit' || restated.tone === 'rise') && !restated.minus)
    return `The value ${quoteFigure(value)} is negative, but the statement gives it as positive.`;
  if (!isNegative(value) && restated.minus)
    return `The statement gives ${quoteFigure(restated)} as negative, so the value must be negative too.`;
  return undefined;
}
