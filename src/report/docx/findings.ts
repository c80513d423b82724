import { BookmarkEnd, BookmarkStart, InternalHyperlink, Paragraph, type ParagraphChild } from 'docx';
import type { Question } from '../../boundary/contract.ts';
import { isSettled } from '../../cells/cell.ts';
import { isOverruled } from '../../cells/settle.ts';
import {
  explainStatus,
  formatMark,
  hasRivalAnswers,
  listAnswers,
  listEvidenceRows,
  STATUS_LABELS,
} from '../evidence-rows.ts';
import { formatDay } from '../html/labels.ts';
import { formatColumnHeading, STATUS_FILLS } from '../office.ts';
import type { Report, ReportCell } from '../report.ts';
import { createTable, type TableColumn, type TableContent } from './table.ts';
import {
  createBullet,
  createLines,
  createParagraph,
  createRun,
  createSubheading,
  type DocumentBlock,
  renderEvidence,
} from './text.ts';

/** About this many characters of a table fit across the page. */
const LINE_LENGTH = 100;
const BOLD_WIDTH = 1.3;
/** The evidence for more cells than this would fill a hundred pages. */
const MAX_CELLS_WITH_EVIDENCE = 2000;

/** Renders the table of answers. One that is too wide for the page is cut into several, each with the items. */
export function renderFindings(report: Report): DocumentBlock[] {
  const { questions, rows } = report;
  if (rows.length === 0) return [];
  const names = rows.map(({ item }) => item);
  const items: TableColumn = { heading: 'Item', weight: measure('Item', names) * BOLD_WIDTH };
  const columns = questions.map((question, index) => {
    const cells = rows.flatMap((row) => row.cells[index] ?? []);
    const heading = formatColumnHeading(question);
    const weight = measure(
      heading,
      cells.flatMap((cell) => formatValues(cell, question)),
    );
    return { heading, weight, isNumeric: cells.some(({ value }) => typeof value === 'number'), question, index };
  });
  const isLinked = hasEvidence(report);
  const note = isLinked
    ? 'Each answer is a link to its evidence, which is at the end.'
    : 'This table is too large to print its evidence. The workbook has it: export with --format xlsx.';
  return splitToFit(columns, LINE_LENGTH - items.weight).flatMap((part, at, parts) => [
    createTable(
      [items, ...part],
      rows.map(({ item, cells }, row) => [
        { children: [createRun(item, { bold: true })] },
        ...part.map(({ question, index }) =>
          renderCell(cells[index] as ReportCell, question, isLinked ? nameBookmark(row, index) : undefined),
        ),
      ]),
    ),
    createParagraph(at === parts.length - 1 ? note : '', 'TableNote'),
  ]);
}

/** Lists the cells that are not settled, with the reason. Cells of one item that share a reason share a line. */
export function renderOpenCells({ questions, rows }: Report): Paragraph[] {
  return rows.flatMap(({ item, cells }) => {
    const failure = cells.find(({ status }) => status === 'failed');
    if (failure && !cells.some(({ display, decision }) => display || decision))
      return renderOpenLine(item, `Failed. ${failure.reason}`);
    const labels = new Map<string, string[]>();
    for (const [index, cell] of cells.entries()) {
      const reason = `${STATUS_LABELS[cell.status]}. ${cell.reason ?? ''}`;
      if (!isSettled(cell))
        labels.set(reason, [...(labels.get(reason) ?? []), formatColumnHeading(questions[index] as Question)]);
    }
    return [...labels].map(([reason, names]) => renderOpenLine(`${item} · ${names.join(', ')}`, reason));
  });
}

function renderOpenLine(subject: string, reason: string): Paragraph {
  return createBullet([createRun(`${subject}: `, { bold: true }), createRun(reason)]);
}

/** Renders the evidence for each cell, item by item. A footnote for each would leave no room on a page for the table. */
export function renderCellEvidence(report: Report): Paragraph[] {
  if (!hasEvidence(report)) return [];
  return report.rows.flatMap(({ item, cells }, row) => {
    const paragraphs = cells.flatMap((cell, index) => {
      if (listAnswers(cell).length === 0) return [];
      const question = report.questions[index] as Question;
      const asOf = cell.asOf ? `, as of ${formatDate(cell.asOf)}` : '';
      const value = formatValues(cell, question).join('; ') + asOf + (isSettled(cell) ? '' : formatMark(cell));
      const replaced = isOverruled(cell) && cell.evidence.length > 0 && 'The earlier answer rested on:';
      // The library's Bookmark gives every bookmark the same number.
      const number = row * cells.length + index;
      const children = [
        new BookmarkStart(nameBookmark(row, index), number),
        createRun(`${formatColumnHeading(question)}: `, { bold: true }),
        new BookmarkEnd(number),
        createRun(`${[value.replace(/\.?$/, '.'), explainStatus(cell), replaced].filter(Boolean).join(' ')} `),
        ...renderEvidence(cell.evidence.flatMap(listEvidenceRows)),
      ];
      return new Paragraph({ style: 'Evidence', children });
    });
    return paragraphs.length > 0 ? [createSubheading(item), ...paragraphs] : [];
  });
}

function hasEvidence({ rows, questions }: Report): boolean {
  return rows.length * questions.length <= MAX_CELLS_WITH_EVIDENCE;
}

function nameBookmark(row: number, column: number): string {
  return `_Evidence_${row}_${column}`;
}

function formatValues(cell: ReportCell, { type }: Question): string[] {
  return type === 'date' && !hasRivalAnswers(cell) ? listAnswers(cell).map(formatDate) : listAnswers(cell);
}

function formatDate(date: string): string {
  return /^\d{4}-(?:0[1-9]|1[0-2])$/.test(date) ? formatDay(`${date}-01`).replace(/^1 /, '') : formatDay(date);
}

function renderCell(cell: ReportCell, question: Question, anchor: string | undefined): TableContent {
  if (listAnswers(cell).length === 0) return { children: [createRun(cell.status, { style: 'Quiet', italics: true })] };
  const lines = createLines(formatValues(cell, question));
  const value: ParagraphChild[] = anchor ? [new InternalHyperlink({ anchor, children: lines })] : lines;
  return { children: [...value, createRun(formatMark(cell), { italics: true })], fill: STATUS_FILLS[cell.status] };
}

/** Estimates a column's width in characters. A heading or a long text may wrap. */
function measure(heading: string, texts: string[]): number {
  const longest = [...heading.split(' '), ...texts].reduce((most, text) => Math.max(most, text.length), 8);
  return (longest > 60 ? 40 : Math.min(longest, 22)) + 3;
}

/** Splits columns into the fewest parts that fit, of about equal width. */
function splitToFit<T extends TableColumn>(columns: T[], room: number): T[][] {
  const total = columns.reduce((sum, { weight }) => sum + weight, 0);
  const share = total / Math.ceil(total / room);
  const parts: T[][] = [];
  let used = 0;
  for (const column of columns) {
    const at = Math.floor((used + column.weight / 2) / share);
    parts[at] = [...(parts[at] ?? []), column];
    used += column.weight;
  }
  // A very wide column can pass over a part, which leaves a hole.
  return parts.filter(Boolean);
}
