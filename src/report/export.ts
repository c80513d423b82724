import { BrieftreeError } from '../boundary/errors.ts';
import { buildReport, type Report } from './report.ts';
import type { StoredRun } from './stored-run.ts';

/** The formats in which a run can be exported as text. */
export type ExportFormat = 'md' | 'html' | 'csv' | 'json';

/** The formats in which a run can be exported as bytes. */
export type OfficeFormat = 'xlsx' | 'docx';

type Exporter = (run: StoredRun, options?: { wide?: boolean }) => Promise<string | Uint8Array<ArrayBuffer>>;

/** The exporter for each format. Each imports its code on first use. */
export const EXPORTERS: Record<ExportFormat | OfficeFormat, Exporter> = {
  md: async (run) => (await import('./markdown.ts')).renderMarkdown(await buildReport(run)),
  html: async (run) => (await import('./html/file.ts')).renderHtmlReport(run),
  csv: async (run, { wide } = {}) =>
    wide
      ? (await import('./wide-csv.ts')).renderWideCsv(await buildTableReport(run))
      : (await import('./csv.ts')).renderCsv(await buildReport(run)),
  json: async (run) => `${JSON.stringify(await (await import('./recording.ts')).buildRecording(run), null, 2)}\n`,
  xlsx: async (run) =>
    new Uint8Array(await (await import('./xlsx/workbook.ts')).renderWorkbook(await buildTableReport(run))),
  docx: async (run) => new Uint8Array(await (await import('./docx/brief.ts')).renderWordBrief(await buildReport(run))),
};

async function buildTableReport(run: StoredRun): Promise<Report> {
  const report = await buildReport(run);
  if (report.rows.length > 0) return report;
  const advice = 'The format csv, without wide, has a row for each thing that it returned.';
  throw new BrieftreeError('bad-usage', `Run ${report.runId} has no table of questions and answers. ${advice}`);
}
