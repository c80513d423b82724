import { getLabel } from '../boundary/contract.ts';
import type { Json } from '../boundary/json.ts';
import { formatCsv } from './csv.ts';
import { hasRivalAnswers } from './evidence-rows.ts';
import type { Report, ReportCell } from './report.ts';

interface Column {
  heading: string;
  read(cell: ReportCell): Json;
}

/** Writes a row for each item and a column for each question. The units, dates and statuses follow all the values. */
export function renderWideCsv({ questions, rows }: Report): string {
  const columns = [
    (label: string): Column => ({ heading: label, read: readValue }),
    (label: string): Column => ({ heading: `${label} unit`, read: readUnit }),
    (label: string): Column => ({ heading: `${label} as of`, read: ({ asOf }) => asOf }),
    (label: string): Column => ({ heading: `${label} status`, read: ({ status }) => status }),
  ].flatMap((create) => questions.map((question, index) => ({ ...create(getLabel(question)), index })));
  return formatCsv([
    ['item', ...columns.map(({ heading }) => heading)],
    ...rows.map(({ item, cells }) => [item, ...columns.map(({ read, index }) => read(cells[index] as ReportCell))]),
  ]);
}

function readValue(cell: ReportCell): Json {
  return Array.isArray(cell.value) || hasRivalAnswers(cell) ? cell.display : cell.value;
}

function readUnit({ currency, sign, unit }: ReportCell): string {
  return [currency ?? sign, unit].filter(Boolean).join(' ');
}
