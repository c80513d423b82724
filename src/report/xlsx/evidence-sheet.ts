import type { WriteSheet } from 'hucre/xlsx';
import { formatLocation } from '../../boundary/citation.ts';
import type { Answer } from '../../boundary/claim.ts';
import type { Question } from '../../boundary/contract.ts';
import { toAmount } from '../../claims/format.ts';
import { type EvidenceRow, listEvidenceRows, STATUS_LABELS } from '../evidence-rows.ts';
import { COLOURS, formatColumnHeading } from '../office.ts';
import type { Report, ReportCell } from '../report.ts';
import {
  buildTableSheet,
  createFill,
  createHeading,
  createLink,
  createTextCell,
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
const WIDTHS = {
  Item: 20,
  Question: 22,
  Status: 14,
  Value: 24,
  'As of': 16,
  Quotation: 58,
  Source: 26,
  Location: 22,
  Note: 40,
  Claim: 16,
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
  const sheet = buildTableSheet({ name: NAME, headings, widths: Object.values(WIDTHS), rows: lines, frozenColumns: 2 });
  return { sheet, links };
}

/** A correction comes first, and then the answer that it replaced. */
function listEntries(cell: ReportCell): Entry[] {
  const { status, reason, value } = cell;
  const own = { text: '', status: STATUS_LABELS[status], note: reason };
  const isCorrected = status === 'corrected';
  const entries = cell.evidence.flatMap(listEvidenceRows).map((row, index) => ({
    ...row,
    status: row.isInput ? 'Input' : isCorrected ? 'Replaced' : own.status,
    note: index === 0 && !isCorrected ? reason : row.doubt,
  }));
  if (isCorrected) return [{ ...own, answer: { ...cell, value: Array.isArray(value) ? null : value } }, ...entries];
  return entries.length > 0 ? entries : [own];
}

function buildLine(cell: ReportCell, question: Question, entry: Entry): SheetCell[] {
  const { name, status, answer, text, source, note, claim = '' } = entry;
  const url = source?.url && source.url.length <= MAX_URL ? source.url : undefined;
  return [
    createTextCell(cell.item),
    createTextCell([formatColumnHeading(question), name].filter(Boolean).join(': ')),
    createTextCell(status, {
      fill: cell.status === 'review' ? createFill(COLOURS.review) : undefined,
    }),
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
  if (type === 'date') return createDateCell(String(answer.value));
  return createTextCell(answer.display, { alignment: { horizontal: answer.display.length < 20 ? 'right' : 'left' } });
}
