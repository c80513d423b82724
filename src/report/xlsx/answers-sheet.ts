import type { ConditionalRule, WriteSheet } from 'hucre/xlsx';
import { isSettled } from '../../cells/cell.ts';
import { listNames } from '../../claims/formulas/parse.ts';
import { formatMark, hasRivalAnswers, listAnswers } from '../evidence-rows.ts';
import { COLOURS, formatColumnHeading, STATUS_FILLS } from '../office.ts';
import type { Report, ReportCell } from '../report.ts';
import { type Column, layOutColumns, readAmount } from './columns.ts';
import { type FormulaOperand, translateFormula } from './formula.ts';
import {
  buildTableSheet,
  createFill,
  createHeading,
  createTextCell,
  FONT,
  fitWidth,
  LINK,
  QUIET,
  type SheetCell,
} from './sheet.ts';
import { createDateCell, createNumberCell } from './values.ts';

/** The cells of one item, by the ids of their questions, and the number of its row. */
interface Row {
  number: number;
  entries: Map<string, { column: Column; cell: ReportCell }>;
}

const LINK_WIDTH = 12;

export function buildAnswersSheet(report: Report, links: Map<ReportCell, SheetCell['hyperlink']>): WriteSheet {
  const columns = layOutColumns(report);
  const items = report.rows.map(({ item }) => item);
  const gaps = report.rows.map(({ cells }) => countGaps(cells));
  const rows = report.rows.map(({ item, cells }, index) => {
    const pairs = columns.map((column, at) => ({ column, cell: cells[at] as ReportCell }));
    const row = { number: index + 2, entries: new Map(pairs.map((pair) => [pair.cell.question, pair])) };
    return [
      createTextCell(item, { font: { ...FONT, bold: true } }),
      ...pairs.flatMap(({ column, cell }) => {
        const [answer, hyperlink] = [createAnswerCell(cell, column, row), links.get(cell)];
        return column.hasLinksBeside
          ? [answer, { ...createTextCell('open', LINK), hyperlink }]
          : { ...answer, hyperlink };
      }),
      createTextCell(gaps[index] ?? '', QUIET),
    ];
  });
  const headings = columns.flatMap(({ question, isNumeric, hasLinksBeside }) => [
    createHeading(formatColumnHeading(question), isNumeric ? 'right' : 'left'),
    ...(hasLinksBeside ? [createHeading('Evidence')] : []),
  ]);
  const widths = columns.flatMap(({ width, hasLinksBeside }) => (hasLinksBeside ? [width, LINK_WIDTH] : width));
  const sheet = buildTableSheet({
    name: 'Answers',
    headings: [createHeading('Item'), ...headings, createHeading('To check')],
    widths: [fitWidth(items, 14, 36), ...widths, fitWidth(gaps, 14, 44)],
    rows,
    frozenColumns: 1,
  });
  return { ...sheet, conditionalRules: createGapRules(`B2:${columns.at(-1)?.letter}${rows.length + 1}`) };
}

/** Gaps are styled by rules, so that a figure that is typed over one looks like any other. */
function createGapRules(range: string): ConditionalRule[] {
  return Object.entries({ missing: COLOURS.quiet, failed: COLOURS.failed }).map(([status, rgb], index) => ({
    type: 'cellIs',
    operator: 'equal',
    priority: index + 1,
    range,
    formula: `"${status}"`,
    style: { font: { italic: true, color: { rgb } } },
  }));
}

function createAnswerCell(cell: ReportCell, column: Column, row: Row): SheetCell {
  const written = createValueCell(cell, column);
  const formula = writeFormula(cell, column, row);
  const colour = STATUS_FILLS[cell.status];
  return {
    ...written,
    ...(formula && { formula, formulaResult: written.value }),
    style: { ...written.style, fill: colour ? createFill(colour) : undefined },
  };
}

function createValueCell(cell: ReportCell, { question, precision, usual, isNumeric }: Column): SheetCell {
  const { status, value } = cell;
  const mark = formatMark(cell);
  const amount = readAmount(cell);
  if (amount) return createNumberCell(amount, precision, mark);
  const isDate = question.type === 'date';
  if (isDate && typeof value === 'string' && !hasRivalAnswers(cell)) return createDateCell(value, mark);
  const style = { alignment: { horizontal: isNumeric || question.formula ? 'right' : 'left' } } as const;
  const answers = listAnswers(cell);
  if (answers.length > 0) return createTextCell(answers.join('\n') + mark, style);
  const takesFigure = (isNumeric && !isDate) || usual.unit === '%';
  return createTextCell(status, {
    ...style,
    numFmt: takesFigure ? createNumberCell(usual, precision).style?.numFmt : undefined,
  });
}

/** Returns the live formula for a cell, unless it would show something other than the run's own answer. */
function writeFormula(own: ReportCell, { expression, question, usual }: Column, row: Row): string | undefined {
  if (!expression) return undefined;
  const inputs = listNames(expression).flatMap((name) => row.entries.get(name) ?? []);
  const result = readAmount(own);
  // A spreadsheet would calculate with a figure that is in doubt, and with two currencies.
  const isInDoubt = inputs.some(({ cell }) => readAmount(cell) && !isSettled(cell));
  if (isInDoubt || (!result && inputs.every(({ cell }) => readAmount(cell)))) return undefined;
  const operands = inputs.map(({ cell, column }): [string, FormulaOperand] => {
    const { currency, unit } = readAmount(cell) ?? column.usual;
    // Any clash of currencies is ruled out above, so one sign stands for them all.
    const isMoney = currency !== undefined || (column.question.type === 'money' && !readAmount(cell));
    return [cell.question, { address: column.letter + row.number, currency: isMoney ? '$' : undefined, unit }];
  });
  return translateFormula(expression, new Map(operands), {
    asPercent: question.type === 'percent',
    isPercent: (result ?? usual).unit === '%',
  });
}

/** Counts the cells of a row that are not settled, so that the sheet can be filtered by them. */
function countGaps(cells: ReportCell[]): string {
  const counts = (['review', 'missing', 'failed'] as const).map((status) => {
    const count = cells.filter((cell) => cell.status === status).length;
    return count > 0 && `${count} ${status === 'review' ? 'to review' : status}`;
  });
  return counts.filter(Boolean).join(', ');
}
