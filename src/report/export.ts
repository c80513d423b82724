import { buildReport } from './report.ts';
import type { StoredRun } from './stored-run.ts';

/** The formats in which a run can be exported. */
export type ExportFormat = 'md' | 'html' | 'csv' | 'json';

/** The exporter for each format. Each imports its code on first use. */
export const EXPORTERS: Record<ExportFormat, (run: StoredRun) => Promise<string>> = {
  md: async (run) => (await import('./markdown.ts')).renderMarkdown(await buildReport(run)),
  html: async (run) => (await import('./html/file.ts')).renderHtmlReport(run),
  csv: async (run) => (await import('./csv.ts')).renderCsv(await buildReport(run)),
  json: async (run) => `${JSON.stringify(await (await import('./recording.ts')).buildRecording(run), null, 2)}\n`,
};
