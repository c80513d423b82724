import { colToLetter } from 'hucre/xlsx';
import type { Question } from '../../boundary/contract.ts';
import { type Amount, toAmount } from '../../claims/format.ts';
import { type Expression, parseFormula } from '../../claims/formulas/parse.ts';
import { formatMark, hasRivalAnswers, listAnswers } from '../evidence-rows.ts';
import { formatColumnHeading } from '../office.ts';
import type { Report, ReportCell } from '../report.ts';
import { fitWidth } from './sheet.ts';
import { choosePrecision, type Precision } from './values.ts';

/** How one question is laid out in the sheet of answers. */
export interface Column {
  question: Question;
  letter: string;
  width: number;
  precision: Precision;
  /** The units of a cell that has no figure of its own, so that one that is typed in is shown like the others. */
  usual: Amount;
  isNumeric: boolean;
  /** LibreOffice does not wrap text that is a link, so a column of long answers has its links beside it. */
  hasLinksBeside: boolean;
  expression?: Expression;
}

const MAX_TEXT_WIDTH = 48;

export function layOutColumns({ questions, rows }: Report): Column[] {
  let position = 1;
  return questions.map((question, index) => {
    const cells = rows.flatMap((row) => row.cells[index] ?? []);
    const column = describeColumn(question, cells, colToLetter(position));
    position += column.hasLinksBeside ? 2 : 1;
    return column;
  });
}

/** Returns a cell's value if it is one figure. */
export function readAmount(cell: ReportCell): Amount | undefined {
  return Array.isArray(cell.value) || hasRivalAnswers(cell) ? undefined : toAmount({ ...cell, value: cell.value });
}

function describeColumn(question: Question, cells: ReportCell[], letter: string): Column {
  const amounts = cells.flatMap((cell) => readAmount(cell) ?? []);
  const [first] = amounts;
  const currency = amounts.every((amount) => amount.currency === first?.currency) ? first?.currency : undefined;
  const parsed = question.formula ? parseFormula(question.formula) : undefined;
  const { decimals, isInMillions } = choosePrecision(amounts, { mayScale: true });
  // A formula's result may change, so it keeps a decimal place even where today's are whole.
  const precision = { isInMillions, decimals: Math.max(decimals, parsed ? 1 : 0) };
  const texts = cells.map((cell) => estimateText(cell, precision));
  const needed = fitWidth(texts, Math.min(Math.max(formatColumnHeading(question).length + 5, 13), 24), Infinity);
  return {
    question,
    letter,
    width: Math.min(needed, amounts.length > 0 ? 2 * MAX_TEXT_WIDTH : MAX_TEXT_WIDTH),
    precision,
    usual: { value: 0, currency, unit: first?.unit ?? (question.type === 'percent' ? '%' : undefined) },
    isNumeric: amounts.length > 0 || (question.type === 'date' && !question.many),
    hasLinksBeside: needed > MAX_TEXT_WIDTH || texts.some((text) => text.includes('\n')),
    expression: parsed && !('error' in parsed) ? parsed : undefined,
  };
}

/** A number that does not fit its column is shown as ###, so this errs on the long side. */
function estimateText(cell: ReportCell, { decimals, isInMillions }: Precision): string {
  const amount = readAmount(cell);
  if (!amount) return `${listAnswers(cell).join('\n')} ${formatMark(cell)}`;
  const digits = (amount.value / (isInMillions ? 1e6 : 1)).toFixed(decimals).replace(/\B(?=(?:\d{3})+\b)/g, ',');
  return [amount.currency, digits, isInMillions && 'million', amount.unit].filter(Boolean).join(' ') + formatMark(cell);
}
