import Papa from 'papaparse';
import { formatLocation } from '../boundary/citation.ts';
import type { Claim } from '../boundary/claim.ts';
import { getLabel } from '../boundary/contract.ts';
import { isObject, type Json } from '../boundary/json.ts';
import { createSubjectFinder } from '../boundary/scope.ts';
import { getCellKey } from '../cells/cell.ts';
import { getAnswer } from '../claims/answer.ts';
import { RUNTIME_FIELDS } from './markdown.ts';
import type { Report } from './report.ts';
import { replaceControlCharacters } from './text.ts';

const COLUMNS = [
  'item',
  'question',
  'status',
  'value',
  'unit',
  'as_of',
  'statement',
  'source',
  'url',
  'claim',
  'label',
  'name',
  'cell_status',
  'cell_value',
  'currency',
  'display',
  'location',
  'quote',
  'calculation',
  'reason',
] as const;

type Row = Partial<Record<(typeof COLUMNS)[number], Json>>;
type CellRow = Row & { item?: string | null; question?: string | null };

const FOUND = 'found in source';

/** Matches text that a spreadsheet would run as a formula. A negative number does not match. */
const FORMULA = /^(?!-\d[\d.,]*$)\s*[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]/;

/** Writes one row for each claim, each field of a custom return, and each unresolved entry. */
export function renderCsv(report: Report): string {
  const cells = new Map(report.rows.flatMap((row) => row.cells).map((cell) => [getCellKey(cell), cell]));
  const labels = new Map(report.questions.map((question) => [question.id, getLabel(question)]));
  const addCell = (row: CellRow): Row => {
    const cell = cells.get(getCellKey({ item: row.item ?? null, question: row.question ?? null }));
    if (!cell) return row;
    const status = cell.conflict && row.status === FOUND ? `${FOUND}, in conflict` : row.status;
    const { value, currency, display, decision } = cell;
    const decided = decision?.was !== undefined && {
      cell_value: Array.isArray(value) ? display : value,
      currency,
      display,
    };
    return {
      ...row,
      status,
      label: labels.get(cell.question),
      cell_status: cell.status,
      reason: cell.reason ?? decision?.note,
      ...decided,
    };
  };
  const rows = [
    ...[...report.claims, ...report.doubted].map(buildClaimRow).map(addCell),
    ...[...cells.values()]
      .filter(({ decision, claims }) => decision?.was !== undefined && claims.length === 0)
      .map(({ item, question, status }) => addCell({ item, question, status })),
    ...report.items.flatMap(({ name, value }) => buildFieldRows(name, value, '')),
    ...(report.output === undefined ? [] : buildFieldRows(null, report.output, '')),
    ...buildUnresolvedRows(report).map(addCell),
  ];
  return formatCsv([[...COLUMNS], ...rows.map((row) => COLUMNS.map((column) => row[column]))]);
}

export function formatCsv(rows: (Json | undefined)[][]): string {
  const data = rows.map((cells) => cells.map(sanitiseCell));
  // Without the byte-order mark, Excel reads UTF-8 as a local code page.
  return `\ufeff${Papa.unparse(data, { escapeFormulae: FORMULA })}\r\n`;
}

function sanitiseCell(value: Json | undefined): Json {
  return typeof value === 'string' ? replaceControlCharacters(value) : (value ?? '');
}

function buildClaimRow(claim: Claim): CellRow {
  const { id, item, question, value, unit, asOf, statement, source, derivation, doubt } = claim;
  const answer = getAnswer(claim);
  return {
    item,
    question,
    status: doubt ? 'needs review' : derivation ? 'calculated' : FOUND,
    value,
    unit,
    as_of: asOf,
    statement,
    source: source.name,
    url: source.redirectedTo ?? source.url,
    claim: id,
    name: claim.name,
    cell_value: answer.value,
    currency: answer.currency,
    display: answer.display,
    location: formatLocation(claim.location ?? {}),
    quote: claim.quote,
    calculation: derivation?.text,
  };
}

function buildFieldRows(item: string | null, value: Json, path: string): Row[] {
  if (Array.isArray(value)) return value.flatMap((inner, i) => buildFieldRows(item, inner, `${path}[${i}]`));
  if (!isObject(value)) return [{ item, question: path, status: 'returned', value }];
  return Object.entries(value).flatMap(([key, inner]) =>
    path === '' && RUNTIME_FIELDS.has(key) ? [] : buildFieldRows(item, inner, path ? `${path}.${key}` : key),
  );
}

function buildUnresolvedRows({ unresolved, scope, questions }: Report): CellRow[] {
  const findItem = createSubjectFinder(scope);
  const findQuestion = createSubjectFinder(questions.map(({ id }) => id));
  return unresolved.map((statement) => {
    const item = findItem(statement);
    const question = item && findQuestion(statement.slice(item.length + 1));
    return { item, question, status: 'unresolved', statement };
  });
}
