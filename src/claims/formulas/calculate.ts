import { Decimal } from 'decimal.js';
import { currenciesAgree, isCurrencyCode } from '../../text/currencies.ts';
import { type Measure, parseMeasure } from '../../text/units.ts';
import type { Amount } from '../format.ts';
import { type Expression, type FunctionName, listConstants, listNames, listOperands, type Operator } from './parse.ts';

/** A value, with the power to which each unit is in it. A ratio of two amounts in one unit has none left. */
interface Quantity {
  value: Decimal;
  units: Map<string, number>;
}

const Precise = Decimal.clone({ precision: 34 });
const MONEY = 'money';
const PERCENT = '%';

const OPERATIONS = { '+': 'plus', '-': 'minus', '*': 'times', '/': 'div', '^': 'pow' } as const;
const FUNCTIONS: Record<FunctionName, (values: Decimal[]) => Decimal> = {
  abs: (values) => Precise.sum(...values).abs(),
  min: (values) => Precise.min(...values),
  max: (values) => Precise.max(...values),
  sum: (values) => Precise.sum(...values),
  avg: (values) => Precise.sum(...values).div(values.length),
};

/**
 * Calculates in decimal arithmetic, and works out the result's unit. Under `asPercent`, a ratio may be written with or
 * without `* 100`.
 */
export function calculate(
  expression: Expression,
  inputs: Map<string, Amount>,
  { asPercent = false } = {},
): Amount | { error: string } {
  const used = listNames(expression).flatMap((name) => inputs.get(name) ?? []);
  const currencies = used.flatMap(({ currency }) => currency ?? []);
  const currency = currencies.find(isCurrencyCode) ?? currencies[0];
  const other = currencies.find((one) => !currenciesAgree(one, currency));
  if (other) return { error: `It mixes two currencies, ${currency} and ${other}` };

  const measures = used.flatMap(({ unit }) => parseMeasure(unit ?? '') ?? []);
  const scalesItself = listConstants(expression).includes(100);
  // Beside other figures, a percentage is a plain factor: 90% of a price is 0.9 times it, unless the formula divides by 100.
  const isFactor = ({ unit }: Amount): boolean => unit === PERCENT && used.some((other) => other.unit !== PERCENT);
  const toFactor = ({ value }: Amount): Quantity => ({
    value: new Precise(value).div(takesFractions(expression, used) ? 100 : 1),
    units: new Map(),
  });
  const quantities = new Map(
    [...inputs].map(([name, amount]) => [name, isFactor(amount) ? toFactor(amount) : toQuantity(amount, measures)]),
  );
  const result = evaluate(expression, quantities);
  if (typeof result === 'string') return { error: result };

  const units = [...result.units].filter(([, power]) => power !== 0);
  const isRatio = units.length === 0;
  const value = result.value
    .times(asPercent && isRatio && !scalesItself ? 100 : 1)
    .toSignificantDigits(15)
    .toNumber();
  if (!Number.isFinite(value)) return { error: 'Its result is too large' };
  if (result.units.get(MONEY) === 1 && (currency || !asPercent)) return { value: value || 0, currency };
  const [[only = '', power = 0] = [], ...more] = units;
  const unit = asPercent ? PERCENT : power === 1 && more.length === 0 ? only : undefined;
  return { value: value || 0, unit: unit || undefined };
}

/** Whether the percentages among a formula's inputs count as fractions, as 90% does in `price * share`. */
export function takesFractions(expression: Expression, inputs: Pick<Amount, 'unit'>[]): boolean {
  return inputs.some(({ unit }) => unit !== PERCENT) && !listConstants(expression).includes(100);
}

/** An amount is converted to the first unit of its dimension among the inputs, so that grams and kilograms add up. */
function toQuantity({ value, currency, unit }: Amount, measures: Measure[]): Quantity {
  const own = parseMeasure(unit ?? '');
  const first = measures.find(({ dimension }) => dimension === own?.dimension);
  const converted = own && first ? new Precise(value).times(own.factor).div(first.factor) : new Precise(value);
  return { value: converted, units: new Map([[currency ? MONEY : (first?.name ?? unit ?? ''), 1]]) };
}

function evaluate(expression: Expression, inputs: Map<string, Quantity>): Quantity | string {
  if (expression.kind === 'constant') return { value: new Precise(expression.value), units: new Map() };
  if (expression.kind === 'name') return inputs.get(expression.name) ?? `It has no input named "${expression.name}"`;

  const operands: Quantity[] = [];
  for (const part of listOperands(expression)) {
    const operand = evaluate(part, inputs);
    if (typeof operand === 'string') return operand;
    operands.push(operand);
  }
  const [left, right] = operands as [Quantity, Quantity];
  if (expression.kind === 'negation') return { ...left, value: left.value.neg() };
  if (expression.kind === 'operation') return operate(expression.operator, left, right);
  return { value: FUNCTIONS[expression.name](operands.map(({ value }) => value)), units: pickUnits(operands) };
}

function operate(operator: Operator, left: Quantity, right: Quantity): Quantity | string {
  if (operator === '/' && right.value.isZero()) return 'It divides by zero';
  if (operator === '^' && right.value.abs().gt(1000)) return 'Its result is too large';
  const value = left.value[OPERATIONS[operator]](right.value);
  if (!value.isFinite()) return 'It has no result';
  if (operator === '+' || operator === '-') return { value, units: pickUnits([left, right]) };
  if (operator === '^') {
    const powers = [...left.units].map(([unit, power]) => [unit, power * right.value.toNumber()] as const);
    return { value, units: new Map(powers) };
  }
  const [ours, theirs] = adoptUnits(left.units, right.units, operator);
  const units = new Map(ours);
  for (const [unit, power] of theirs) units.set(unit, (units.get(unit) ?? 0) + (operator === '*' ? power : -power));
  return { value, units: new Map([...units].filter(([, power]) => power !== 0)) };
}

/** Two counts that are named differently, such as "employees" and "people", still divide into a ratio. */
function adoptUnits(
  left: Quantity['units'],
  right: Quantity['units'],
  operator: Operator,
): [Quantity['units'], Quantity['units']] {
  const isCount = (units: Quantity['units']): boolean =>
    units.size === 1 &&
    [...units].every(([unit, power]) => power === 1 && unit !== MONEY && unit !== PERCENT && !parseMeasure(unit));
  return operator === '/' && isCount(left) && isCount(right) ? [left, left] : [left, right];
}

/** A sum is in the unit of its terms. A table may print its currency on only some of them. */
function pickUnits(terms: Quantity[]): Quantity['units'] {
  const named =
    terms.find(({ units }) => units.has(MONEY)) ?? terms.find(({ units }) => units.size > 0 && !units.has(''));
  return (named ?? terms.find(({ units }) => units.size > 0))?.units ?? new Map();
}

/** Whether a formula's last step, apart from any constant factor, subtracts or adds two figures. */
export function isDifference(expression: Expression): boolean {
  if (expression.kind === 'negation') return isDifference(expression.operand);
  if (expression.kind === 'call') return expression.operands.every(isDifference);
  if (expression.kind !== 'operation') return false;
  const variable = [expression.left, expression.right].filter((side) => listNames(side).length > 0);
  if (expression.operator === '+' || expression.operator === '-') return variable.length === 2;
  return variable.length === 1 && variable.every(isDifference);
}
