import { type Amount, PERCENTAGE_POINTS } from '../../claims/format.ts';
import { calculate, takesFractions } from '../../claims/formulas/calculate.ts';
import { type Expression, type FunctionName, listNames, type Operator } from '../../claims/formulas/parse.ts';

/** Another cell of the row, with the units of what it holds. */
export interface FormulaOperand extends Omit<Amount, 'value'> {
  address: string;
}

/**
 * Part of a formula. A spreadsheet keeps a percentage as a fraction, so its result is the job's divided by 100 to the
 * power of `hundreds`. Counting them lets `income / revenue * 100` come out as `C2/B2`.
 */
interface Term {
  text: string;
  hundreds: number;
  precedence: number;
}

const PRECEDENCE: Record<Operator, number> = { '+': 1, '-': 1, '*': 2, '/': 2, '^': 3 };
const ATOM = 4;
const FUNCTIONS: Record<FunctionName, string> = { abs: 'ABS', min: 'MIN', max: 'MAX', sum: 'SUM', avg: 'AVERAGE' };

/**
 * Translates a column's formula for one row. It gives "missing" unless every input is a number, since a spreadsheet
 * would count an empty cell as zero. Returns undefined if the units must be converted, which the cells cannot show.
 */
export function translateFormula(
  expression: Expression,
  operands: Map<string, FormulaOperand>,
  { asPercent, isPercent }: { asPercent: boolean; isPercent: boolean },
): string | undefined {
  const units = new Map(
    [...operands].map(([name, one]) => [name, one.unit === PERCENTAGE_POINTS ? { ...one, unit: '%' } : one]),
  );
  const implied = countImpliedHundreds(expression, units, asPercent);
  if (implied === undefined) return undefined;
  // Where the job takes a percentage as a fraction, it is a hundred times smaller there too.
  const asFractions = takesFractions(expression, [...units.values()]);
  const toTerm = ([name, { address, unit }]: [string, FormulaOperand]): [string, Term] => {
    const hundreds = (unit === '%' ? 1 : 0) - (asFractions && units.get(name)?.unit === '%' ? 1 : 0);
    return [name, { text: address, hundreds, precedence: ATOM }];
  };
  const { text } = rescale(translate(expression, new Map([...operands].map(toTerm))), (isPercent ? 1 : 0) - implied);
  const addresses = listNames(expression).map((name) => operands.get(name)?.address);
  return addresses.length === 0 ? text : `IF(COUNT(${addresses})=${addresses.length},${text},"missing")`;
}

/** Finds what the units add to the plain arithmetic, by calculating with and without them on sample values. */
function countImpliedHundreds(
  expression: Expression,
  operands: Map<string, FormulaOperand>,
  asPercent: boolean,
): number | undefined {
  const samples = [...operands].map(([name, units], index) => ({ name, units, value: Math.sqrt(2 + 5 * index) }));
  const plain = calculate(expression, new Map(samples.map(({ name, value }) => [name, { value }])));
  const percent = takesFractions(expression, [...operands.values()]) ? 100 : 1;
  const amounts = new Map(
    samples.map(({ name, units, value }) => [name, { ...units, value: units.unit === '%' ? value * percent : value }]),
  );
  const real = calculate(expression, amounts, { asPercent });
  if ('error' in plain || 'error' in real) return undefined;
  const hundreds = [0, 1].find(
    (power) => Math.abs(plain.value * 100 ** power - real.value) <= 1e-9 * Math.abs(real.value),
  );
  return real.value === 0 && asPercent ? undefined : hundreds;
}

function translate(node: Expression, operands: Map<string, Term>): Term {
  switch (node.kind) {
    case 'constant':
      return { text: String(node.value), hundreds: 0, precedence: ATOM };
    case 'name':
      return operands.get(node.name) as Term;
    case 'negation': {
      const operand = translate(node.operand, operands);
      return { ...operand, text: `-${bracket(operand, ATOM)}`, precedence: 0 };
    }
    case 'call': {
      const terms = align(node.operands.map((operand) => translate(operand, operands)));
      const text = `${FUNCTIONS[node.name]}(${terms.map((term) => term.text)})`;
      return { text, hundreds: terms[0]?.hundreds ?? 0, precedence: ATOM };
    }
    case 'operation':
      return operate(node.operator, translate(node.left, operands), translate(node.right, operands));
  }
}

function operate(operator: Operator, left: Term, right: Term): Term {
  if (operator === '^') return join('^', rescale(left, 0), rescale(right, 0), 0);
  if (operator === '+' || operator === '-') {
    const [a = left, b = right] = align([left, right]);
    return join(operator, a, b, a.hundreds);
  }
  const sign = operator === '*' ? 1 : -1;
  const hundreds = left.hundreds + sign * right.hundreds;
  if (right.text === '100') return { ...left, hundreds: hundreds + sign };
  if (left.text === '100' && operator === '*') return { ...right, hundreds: hundreds + 1 };
  return join(operator, left, right, hundreds);
}

/** Terms can be added or compared only on one scale. */
function align(terms: Term[]): Term[] {
  return terms.every(({ hundreds }) => hundreds === terms[0]?.hundreds) ? terms : terms.map((term) => rescale(term, 0));
}

function rescale(term: Term, hundreds: number): Term {
  const excess = term.hundreds - hundreds;
  if (excess === 0) return term;
  const factor = { text: String(100 ** Math.abs(excess)), hundreds: 0, precedence: ATOM };
  return join(excess > 0 ? '*' : '/', term, factor, hundreds);
}

function join(operator: Operator, left: Term, right: Term, hundreds: number): Term {
  const precedence = PRECEDENCE[operator];
  const text = bracket(left, operator === '^' ? ATOM : precedence) + operator + bracket(right, precedence + 1);
  return { text, hundreds, precedence };
}

function bracket({ text, precedence }: Term, needed: number): string {
  return precedence < needed ? `(${text})` : text;
}
