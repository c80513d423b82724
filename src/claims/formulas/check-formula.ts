import type { Assertion, Derivation, DerivationInput, FormulaInput } from '../../boundary/claim.ts';
import { locateOffset } from '../../boundary/passage.ts';
import { formatDate } from '../../text/dates.ts';
import { hasPointer } from '../assertion.ts';
import type { ClaimContext, Place } from '../context.ts';
import { isIncidental, readFiguresAndDates, toMagnitude } from '../figures.ts';
import { type Amount, formatAmount, formatDigits } from '../format.ts';
import { inferCurrency } from '../match.ts';
import { locatePointer, readPlaceFigures } from '../pointers/locate.ts';
import { checkEllipsis } from '../rules/ellipsis.ts';
import { checkOtherItem } from '../rules/other-item.ts';
import type { SourceFigure } from '../source-figures.ts';
import { listNearbyScales } from '../source-units.ts';
import { applyRules, doubt, type Fault, refuse } from '../verdict.ts';
import { calculate, isDifference } from './calculate.ts';
import { writeDerivation } from './derivation.ts';
import { type Expression, hasSubtraction, listConstants, listNames, parseFormula } from './parse.ts';

interface Input {
  name: string;
  place: Place;
  figure: SourceFigure;
}

/** A formula whose inputs were found. It has one result for each way in which they can fairly be read. */
export interface Calculation {
  inputs: Input[];
  results: { figure: SourceFigure; derive(result?: string): Derivation }[];
  doubts: Fault[];
}

const MAX_INPUTS = 50;
/** Small whole numbers cover counts of periods, and these the days in a year. */
const MAX_FREE_CONSTANT = 31;
const CALENDAR_CONSTANTS = [52, 60, 90, 360, 365, 366];

/** Reads a formula's inputs at their places, and calculates it. */
export function calculateClaim(assertion: Assertion, context: ClaimContext, asPercent: boolean): Calculation | Fault[] {
  const formula = assertion.formula ?? '';
  const fail = (reason: string): Fault[] => [
    { rule: 'formula', ...refuse(`The formula cannot be calculated. ${reason}.`) },
  ];
  const expression = parseFormula(formula);
  if ('error' in expression) return fail(expression.error);
  const names = listNames(expression);
  if (names.length === 0) return fail('It has no inputs: name each figure, and point to it in inputs');
  if (names.length > MAX_INPUTS) return fail(`It has more than ${MAX_INPUTS} inputs`);

  const read = names.map((name) => readInput(name, assertion.inputs ?? [], context));
  const faults = read.filter((one) => 'rule' in one);
  if (faults.length > 0) return faults;
  const inputs = read as Input[];

  const results: Calculation['results'] = [];
  for (const scales of listScaleChoices(inputs)) {
    const amounts = toAmounts(inputs, scales, asPercent);
    const result = calculate(expression, amounts, { asPercent });
    if ('error' in result) return fail(result.error);
    const shown = describeInputs(inputs, amounts, scales, result);
    const derive = (display = formatAmount(result)): Derivation =>
      writeDerivation({ formula, expression, inputs: shown, result: display });
    results.push({ figure: toFigure(result, expression, inputs), derive });
  }
  return {
    inputs,
    results,
    doubts: [...checkConstants(expression, context), ...checkInputs(inputs, assertion, context)],
  };
}

function readInput(name: string, given: FormulaInput[], context: ClaimContext): Input | Fault {
  const fail = (rule: string, reason: string): Fault => ({ rule, ...refuse(`Input "${name}": ${reason}`) });
  const [input, repeated] = given.filter((one) => one.name.trim() === name);
  if (repeated) return fail('formula', 'Two inputs have this name.');
  if (!input || !hasPointer(input)) return fail('formula', 'It needs a quote, or a row and a column, in inputs.');

  const sources = context.sources ?? [...new Set(context.cited.map(({ source }) => source))];
  const cited = sources.flatMap((source) =>
    source.passages.filter(({ id }) => id === input.passage?.trim()).map((passage) => ({ source, passage })),
  );
  const place = locatePointer(input, { ...context, cited: cited.length > 0 ? cited : context.cited });
  if ('rule' in place) return fail(place.rule, place.reason);

  const all = readPlaceFigures(place).filter((figure) => !figure.denominator);
  const [figure, other] =
    [all.filter((one) => !one.yearLike && !isIncidental(one)), all].find(({ length }) => length > 0) ?? [];
  // A cell such as "74 (23.1%)" stands for its first figure.
  if (figure && (!other || place.pointer.column)) return { name, place, figure: inferCurrency(figure, place) };
  return fail(
    'formula',
    figure
      ? 'Its quotation holds several figures. Quote only the words around one.'
      : 'There is no figure at its place.',
  );
}

/** Where a scale is not certain, the inputs are tried at each scale that the source suggests. */
function listScaleChoices(inputs: Input[]): number[][] {
  const options = inputs.map(({ figure, place }) =>
    figure.scaleStated
      ? figure.scales
      : [...new Set([...figure.scales, ...listNearbyScales(place.source, place.passage)])],
  );
  const most = Math.max(...options.map(({ length }) => length));
  return Array.from({ length: most }, (_, i) => options.map((scales) => scales[i] ?? scales[0] ?? 1));
}

function toAmounts(inputs: Input[], scales: number[], asPercent: boolean): Map<string, Amount> {
  const allPercent = inputs.every(({ figure }) => figure.percent || figure.maybePercent);
  const anyPercent = asPercent || inputs.some(({ figure }) => figure.percent);
  // A table prints its currency sign on only some rows.
  const findSign = ({ place, figure }: Input): string | undefined =>
    figure.countsShares
      ? undefined
      : inputs.find((one) => one.place.passage === place.passage && one.figure.row && one.figure.currency)?.figure
          .currency;
  return new Map(
    inputs.map((input, i): [string, Amount] => {
      const { figure } = input;
      const sign = figure.minus || (figure.tone === 'loss' && !figure.row) ? -1 : 1;
      if (figure.percent || (allPercent && anyPercent))
        return [input.name, { value: sign * toMagnitude(figure), unit: '%' }];
      const value = sign * toMagnitude({ digits: figure.digits, scale: scales[i] });
      const own = figure.currency ?? findSign(input);
      return [input.name, { value, currency: own && (figure.declaredCurrency ?? own), unit: figure.measure?.name }];
    }),
  );
}

/** A ratio of figures in one scale is shown with them as printed. Anything else needs their scales to be followed. */
function describeInputs(
  inputs: Input[],
  amounts: Map<string, Amount>,
  scales: number[],
  result: Amount,
): Omit<DerivationInput, 'at'>[] {
  const asPrinted = new Set(scales).size === 1 && !result.currency && (result.unit === '%' || scales[0] === 1);
  return inputs.map(({ name, figure, place: { source, passage } }) => {
    const amount = amounts.get(name) ?? { value: 0 };
    const isBare = asPrinted && !amount.unit;
    const display = isBare ? formatDigits(amount.value < 0 ? -figure.digits : figure.digits) : formatAmount(amount);
    const evidence = {
      source: source.name,
      hash: source.hash,
      passage: { id: passage.id, text: passage.text },
      location: locateOffset(passage, figure.start),
      found: { start: figure.start, end: figure.end },
    };
    return { name, value: amount.value || 0, display, evidence };
  });
}

function toFigure({ value, currency, unit }: Amount, expression: Expression, inputs: Input[]): SourceFigure {
  const [first, second] = inputs.map(({ figure }) => figure.periods.map(formatDate).join());
  // "Earlier minus later" is positive when the figure fell.
  const isReversed = first && second && first < second && hasSubtraction(expression);
  return {
    ...{ start: 0, end: 0, text: '', step: 0, spelled: false, periods: [], scales: [1] },
    digits: Math.abs(value),
    minus: value < 0,
    currency,
    percent: unit === '%',
    points: isDifference(expression),
    measure: inputs.find(({ figure }) => unit && figure.measure?.name === unit)?.figure.measure,
    subject: [
      isReversed && value > 0 ? 'fell' : '',
      ...inputs.map(({ figure }) => figure.row?.label ?? figure.subject),
    ].join(' '),
    scaleStated: unit === '%' || inputs.every(({ figure }) => figure.scaleStated),
    isCalculated: true,
  };
}

/** A constant is a figure that no source vouches for. */
export function findStrayConstant(expression: Expression, given: string): number | undefined {
  const asked = readFiguresAndDates(given).figures.flatMap((figure) => [
    toMagnitude(figure),
    ...(figure.percent ? [figure.digits / 100] : []),
  ]);
  return listConstants(expression).find((constant) => {
    const isSmall = Number.isInteger(constant) && constant <= MAX_FREE_CONSTANT;
    return (
      !isSmall &&
      !Number.isInteger(Math.log10(constant)) &&
      constant !== 0.5 &&
      ![...CALENDAR_CONSTANTS, ...asked].includes(constant)
    );
  });
}

function checkConstants(expression: Expression, { question }: ClaimContext): Fault[] {
  const stray = findStrayConstant(expression, question?.ask ?? '');
  if (stray === undefined) return [];
  return [
    { rule: 'constant', ...doubt(`The formula holds "${stray}", which no source vouches for. Make it an input.`) },
  ];
}

function checkInputs(inputs: Input[], assertion: Assertion, context: ClaimContext): Fault[] {
  return inputs.flatMap(({ place, figure }) => {
    const placed = { assertion, context, place, isPointed: true };
    const read = { claimed: figure, printed: figure, scale: 1, isAnswer: true };
    return [
      ...applyRules({ 'other-item': checkOtherItem }, { ...placed, ...read }),
      ...applyRules({ ellipsis: checkEllipsis }, { ...placed, found: [figure], answers: [figure] }),
    ];
  });
}
