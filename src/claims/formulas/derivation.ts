import type { Answer, Derivation, DerivationInput } from '../../boundary/claim.ts';
import { type Amount, formatAmount, formatDigits, PERCENTAGE_POINTS, toAmount } from '../format.ts';
import { calculate, isDifference } from './calculate.ts';
import { type Expression, hasSubtraction, type Operator } from './parse.ts';

const SYMBOLS: Record<Operator, string> = { '+': '+', '-': '−', '*': '×', '/': '÷', '^': '^' };
const PRECEDENCE: Record<Operator, number> = { '+': 1, '-': 1, '*': 2, '/': 2, '^': 3 };

interface Calculation {
  formula: string;
  expression: Expression;
  inputs: Omit<DerivationInput, 'at'>[];
  /** The formatted result. */
  result: string;
}

/** An answer that goes into a calculation under a name. */
export interface Operand {
  name: string;
  answer: Answer;
  claim?: string;
}

/** Calculates with answers that are already established, as a formula column or a sentence does. */
export function derive({
  formula,
  expression,
  operands,
  asPercent,
}: {
  formula: string;
  expression: Expression;
  operands: Operand[];
  asPercent: boolean;
}): { amount: Amount; derivation: Derivation } | { error: string } {
  const amounts = new Map<string, Amount>();
  for (const { name, answer } of operands) {
    const amount = toAmount(answer);
    if (!amount) return { error: `${name} is not a figure` };
    amounts.set(name, amount.unit === PERCENTAGE_POINTS ? { ...amount, unit: '%' } : amount);
  }
  const result = calculate(expression, amounts, { asPercent });
  if ('error' in result) return result;
  const isInPoints =
    result.unit === '%' &&
    hasSubtraction(expression) &&
    isDifference(expression) &&
    [...amounts.values()].every(({ unit }) => unit === '%');
  const amount = isInPoints ? { ...result, unit: PERCENTAGE_POINTS } : result;
  const inputs = operands.map(({ name, answer, claim }) => ({
    name,
    value: Number(answer.value),
    display: answer.display,
    claim,
  }));
  return { amount, derivation: writeDerivation({ formula, expression, inputs, result: formatAmount(amount) }) };
}

/** Writes a calculation out with its figures, and notes where each input stands so that a page can link it. */
export function writeDerivation({ formula, expression, inputs: given, result }: Calculation): Derivation {
  const inputs = given.map((input): DerivationInput => ({ ...input, at: [] }));
  let text = '';

  const writeInput = (name: string, bindsTightly: boolean): void => {
    const input = inputs.find((one) => one.name === name);
    const isBracketed = (bindsTightly || !/(?:^|\(|, )$/.test(text)) && (input?.value ?? 0) < 0;
    const start = text.length + (isBracketed ? 1 : 0);
    const shown = input?.display ?? name;
    input?.at.push({ start, end: start + shown.length });
    text += isBracketed ? `(${shown})` : shown;
  };

  const write = (node: Expression, binding: number): void => {
    if (node.kind === 'constant') text += formatDigits(node.value);
    else if (node.kind === 'name') writeInput(node.name, binding > PRECEDENCE['^']);
    else if (node.kind === 'negation') {
      // As in a spreadsheet, "-a ^ 2" is the square of -a. The brackets show a reader that.
      const isBracketed = binding > PRECEDENCE['^'];
      text += isBracketed ? '(−' : '−';
      write(node.operand, 4);
      if (isBracketed) text += ')';
    } else if (node.kind === 'call') {
      for (const [i, operand] of node.operands.entries()) {
        text += i === 0 ? `${node.name}(` : ', ';
        write(operand, 0);
      }
      text += ')';
    } else {
      const own = PRECEDENCE[node.operator];
      if (own < binding) text += '(';
      write(node.left, node.operator === '^' ? own + 1 : own);
      text += ` ${SYMBOLS[node.operator]} `;
      write(node.right, own + 1);
      if (own < binding) text += ')';
    }
  };

  write(expression, 0);
  return { formula, text: `${text} = ${result}`, inputs };
}
