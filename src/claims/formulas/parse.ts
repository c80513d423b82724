import jsep from 'jsep';
import { getErrorMessage } from '../../boundary/errors.ts';

export type Operator = '+' | '-' | '*' | '/' | '^';
export type FunctionName = (typeof FUNCTIONS)[number];

export type Expression =
  | { kind: 'constant'; value: number }
  | { kind: 'name'; name: string }
  | { kind: 'negation'; operand: Expression }
  | { kind: 'operation'; operator: Operator; left: Expression; right: Expression }
  | { kind: 'call'; name: FunctionName; operands: Expression[] };

const FUNCTIONS = ['abs', 'min', 'max', 'sum', 'avg'] as const;
const OPERATORS: Record<string, Operator> = { '+': '+', '-': '-', '*': '*', '/': '/', '**': '^' };
const SYMBOLS: Record<string, string> = { '^': '**', '×': '*', '÷': '/', '−': '-', '–': '-', '[': '(', ']': ')' };
const ALLOWED = `A formula has names, numbers, brackets, + - * / ^ and the functions ${FUNCTIONS.join(', ')}`;
const MAX_LENGTH = 1000;
/** Among a function's arguments, "1,000" would be read as 1 and 0. */
const GROUPED_NUMBER = /\b\d+,0\d\d\b/;

/** Parses arithmetic. Nothing in the text is ever run as code. */
export function parseFormula(formula: string): Expression | { error: string } {
  if (formula.length > MAX_LENGTH) return { error: `It is over ${MAX_LENGTH} characters long` };
  if (GROUPED_NUMBER.test(formula)) return { error: 'Write its numbers without thousands separators' };
  try {
    return convert(jsep(formula.replace(/^\s*=/, '').replace(/[\^×÷−–[\]]/g, (symbol) => SYMBOLS[symbol] ?? symbol)));
  } catch (error) {
    return { error: getErrorMessage(error) };
  }
}

function convert(parsed: jsep.Expression): Expression {
  const node = parsed as jsep.CoreExpression;
  if (node.type === 'Identifier') return { kind: 'name', name: node.name };
  if (node.type === 'Literal' && Number.isFinite(node.value)) return { kind: 'constant', value: Number(node.value) };
  if (node.type === 'UnaryExpression' && node.operator === '+') return convert(node.argument);
  if (node.type === 'UnaryExpression' && node.operator === '-')
    return { kind: 'negation', operand: convert(node.argument) };
  const operator = node.type === 'BinaryExpression' && OPERATORS[node.operator];
  if (operator) return { kind: 'operation', operator, left: convert(node.left), right: convert(node.right) };
  if (node.type === 'CallExpression' && node.callee.type === 'Identifier') {
    const name = FUNCTIONS.find((known) => known === String(node.callee.name).toLowerCase());
    const count = node.arguments.length;
    if (name && count > 0 && (name !== 'abs' || count === 1))
      return { kind: 'call', name, operands: node.arguments.map(convert) };
  }
  throw new Error(ALLOWED);
}

/** Lists what an expression works on directly, from left to right. */
export function listOperands(expression: Expression): Expression[] {
  switch (expression.kind) {
    case 'negation':
      return [expression.operand];
    case 'operation':
      return [expression.left, expression.right];
    case 'call':
      return expression.operands;
    default:
      return [];
  }
}

/** Lists an expression and all of its parts, with its names and constants from left to right. */
function listParts(expression: Expression): Expression[] {
  return [expression, ...listOperands(expression).flatMap(listParts)];
}

export function listNames(expression: Expression): string[] {
  return [...new Set(listParts(expression).flatMap((part) => (part.kind === 'name' ? [part.name] : [])))];
}

export function listConstants(expression: Expression): number[] {
  return listParts(expression).flatMap((part) => (part.kind === 'constant' ? [part.value] : []));
}

export function hasSubtraction(expression: Expression): boolean {
  return listParts(expression).some((part) => part.kind === 'operation' && part.operator === '-');
}
