import Papa from 'papaparse';
import type { Claim } from '../boundary/claim.ts';
import { isObject, type Json } from '../boundary/json.ts';
import { createSubjectFinder } from '../boundary/scope.ts';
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
] as const;

type Row = Partial<Record<(typeof COLUMNS)[number], Json>>;

/** Matches text that a spreadsheet would run as a formula. A negative number does not match. */
const FORMULA = /^(?!-\d[\d.,]*$)\s*[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]/;

/** Writes one row for each claim, each field of a custom return, and each unresolved entry. */
export function renderCsv(report: Report): string {
  const conflicting = new Set(
    report.rows.flatMap(({ cells }) => cells.flatMap((cell) => (cell.conflict ? cell.claims : []))),
  );
  const rows = [
    ...report.claims.map((claim) => buildClaimRow(claim, conflicting.has(claim))),
    ...report.items.flatMap(({ name, value }) => buildFieldRows(name, value, '')),
    ...(report.output === undefined ? [] : buildFieldRows(null, report.output, '')),
    ...buildUnresolvedRows(report),
  ];
  const data = rows.map((row) => COLUMNS.map((column) => sanitiseCell(row[column])));
  // Without the byte-order mark, Excel reads UTF-8 as a local code page.
  return `\ufeff${Papa.unparse([[...COLUMNS], ...data], { escapeFormulae: FORMULA })}\r\n`;
}

function sanitiseCell(value: Json | undefined): Json {
  return typeof value === 'string' ? replaceControlCharacters(value) : (value ?? '');
}

function buildClaimRow({ id, item, question, value, unit, asOf, statement, source }: Claim, conflict: boolean): Row {
  const status = conflict ? 'found in source, in conflict' : 'found in source';
  return {
    item,
    question,
    status,
    value,
    unit,
    as_of: asOf,
    statement,
    source: source.name,
    url: source.redirectedTo ?? source.url,
    claim: id,
  };
}

function buildFieldRows(item: string | null, value: Json, path: string): Row[] {
  if (Array.isArray(value)) return value.flatMap((inner, i) => buildFieldRows(item, inner, `${path}[${i}]`));
  if (!isObject(value)) return [{ item, question: path, status: 'returned', value }];
  return Object.entries(value).flatMap(([key, inner]) =>
    path === '' && RUNTIME_FIELDS.has(key) ? [] : buildFieldRows(item, inner, path ? `${path}.${key}` : key),
  );
}

function buildUnresolvedRows({ unresolved, scope, questions }: Report): Row[] {
  const findItem = createSubjectFinder(scope);
  const findQuestion = createSubjectFinder(questions.map(({ id }) => id));
  return unresolved.map((statement) => {
    const item = findItem(statement);
    const question = item && findQuestion(statement.slice(item.length + 1));
    return { item, question, status: 'unresolved', statement };
  });
}
