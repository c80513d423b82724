import { writeFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { exportRun } from '../../api/library.ts';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import type { ExportFormat } from '../../report/export.ts';
import { replaceControlCharacters } from '../../report/text.ts';
import { printToStderr } from '../output.ts';

const FORMAT_BY_EXTENSION = new Map<string, ExportFormat>([
  ['', 'md'],
  ['.md', 'md'],
  ['.markdown', 'md'],
  ['.txt', 'md'],
  ['.html', 'html'],
  ['.htm', 'html'],
  ['.csv', 'csv'],
  ['.json', 'json'],
]);

export async function exportReport(
  name: string | undefined,
  { format, out }: { format?: ExportFormat; out?: string },
): Promise<undefined> {
  const text = await exportRun(name, { format: format ?? inferFormat(out) });
  if (out === undefined) return void process.stdout.write(process.stdout.isTTY ? replaceControlCharacters(text) : text);
  await writeFile(out, text).catch((error) => {
    throw new BrieftreeError('bad-usage', `Cannot write ${out}: ${getErrorMessage(error)}`);
  });
  printToStderr(`Wrote ${out}`);
}

function inferFormat(file = ''): ExportFormat {
  const format = FORMAT_BY_EXTENSION.get(extname(file).toLowerCase());
  if (format) return format;
  const advice = 'End its name in .md, .html, .csv or .json, or give --format. For a PDF, print the HTML file.';
  throw new BrieftreeError('bad-usage', `No format goes with ${file}. ${advice}`);
}
