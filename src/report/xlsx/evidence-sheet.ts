import type { WriteSheet } from 'hucre/xlsx';
import { formatLocation } from '../../boundary/citation.ts';
import type { Answer } from '../../boundary/claim.ts';
import type { Question } from '../../boundary/contract.ts';
import { isOverruled } from '../../cells/settle.ts';
import { toAmount } from '../../claims/format.ts';
import { type EvidenceRow, explainStatus, listEvidenceRows, STATUS_LABELS } from '../evidence-rows.ts';
import { formatColumnHeading, STATUS_FILLS } from '../office.ts';
import type { Report, ReportCell } from '../report.ts';
import {
  buildTableSheet,
  createFill,
  createHeading,
  createLink,
  createTextCell,
  fitWidth,
  LINK,
  QUIET,
  type SheetCell,
} from './sheet.ts';
import { choosePrecision, createDateCell, createNumberCell } from './values.ts';

interface Entry extends EvidenceRow {
  status: string;
  note?: string | null;
}

const NAME = 'Evidence';
/** The least and the most that each column takes. */
const WIDTHS: Record<string, [number, number]> = {
  Item: [12, 28],
  Question: [14, 28],
  Status: [12, 14],
  Value: [22, 30],
  'As of': [14, 14],
  Quotation: [30, 60],
  Source: [14, 40],
  Location: [14, 28],
  Note: [14, 44],
  Claim: [16, 16],
};
const RIGHT_ALIGNED = ['Value', 'As of'];
/** Excel refuses a link with a longer address. */
const MAX_URL = 2000;

/** Builds a row for each piece of evidence, and one for each cell that has none. `links` leads to a cell's first row. */
export function buildEvidenceSheet({ questions, rows }: Report): {
  sheet: WriteSheet;
  links: Map<ReportCell, SheetCell['hyperlink']>;
} {
  const lines: SheetCell[][] = [];
  const links = new Map<ReportCell, SheetCell['hyperlink']>();
  for (const { cells } of rows) {
    for (const [index, cell] of cells.entries()) {
      links.set(cell, createLink(NAME, lines.length + 2));
      for (const entry of listEntries(cell)) lines.push(buildLine(cell, questions[index] as Question, entry));
    }
  }
  const headings = Object.keys(WIDTHS).map((name) =>
    createHeading(name, RIGHT_ALIGNED.includes(name) ? 'right' : 'left'),
  );
  const widths = Object.values(WIDTHS).map(([min, max], column) => {
    const texts = lines.map((line) => line[column]?.value).filter((value) => typeof value === 'string');
    return fitWidth(texts, min, max);
  });
  const sheet = buildTableSheet({ name: NAME, headings, widths, rows: lines, frozenColumns: 2 });
  return { sheet, links };
}

/** A correction comes first, and then the answer that it replaced. */
function listEntries(cell: ReportCell): Entry[] {
  const { status, value } = cell;
  const own = { text: '', status: STATUS_LABELS[status], note: explainStatus(cell) };
  const isCorrected = isOverruled(cell);
  const entries = cell.evidence.flatMap(listEvidenceRows).map((row, index) => ({
    ...row,
    status: row.isInput ? 'Input' : isCorrected ? 'Replaced' : own.status,
    note: index === 0 && !isCorrected ? own.note : row.doubt,
  }));
  if (isCorrected) return [{ ...own, answer: { ...cell, value: Array.isArray(value) ? null : value } }, ...entries];
  return entries.length > 0 ? entries : [own];
}

function buildLine(cell: ReportCell, question: Question, entry: Entry): SheetCell[] {
  const { name, status, answer, text, source, note, claim = '' } = entry;
  const colour = status === STATUS_LABELS[cell.status] && STATUS_FILLS[cell.status];
  const url = source?.url && source.url.length <= MAX_URL ? source.url : undefined;
  return [
    createTextCell(cell.item),
    createTextCell([formatColumnHeading(question), name].filter(Boolean).join(': ')),
    createTextCell(status, { fill: colour ? createFill(colour) : undefined }),
    answer ? createAnswerCell(answer, question) : createTextCell(''),
    createDateCell(answer?.asOf ?? null),
    createTextCell(text),
    { ...createTextCell(source?.name ?? '', url ? LINK : {}), hyperlink: url ? { target: url } : undefined },
    createTextCell(formatLocation(source?.location ?? {})),
    createTextCell(note ?? ''),
    createTextCell(claim, QUIET),
  ];
}

function createAnswerCell(answer: Answer, { type }: Question): SheetCell {
  const amount = toAmount(answer);
  if (amount) {
    const cell = createNumberCell(amount, choosePrecision([amount], { mayScale: false }));
    return { ...cell, style: { ...cell.style, alignment: { ...cell.style?.alignment, shrinkToFit: true } } };
  }
  if (type === 'date' && answer.value) return createDateCell(String(answer.value));
  return createTextCell(answer.display, { alignment: { horizontal: answer.display.length < 20 ? 'right' : 'left' } });
}
