import { writeFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { exportRun } from '../../api/library.ts';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import type { ExportFormat, OfficeFormat } from '../../report/export.ts';
import { replaceControlCharacters } from '../../report/text.ts';
import { printToStderr } from '../output.ts';

type Format = ExportFormat | OfficeFormat;

const FORMAT_BY_EXTENSION = new Map<string, Format>([
  ['.md', 'md'],
  ['.markdown', 'md'],
  ['.txt', 'md'],
  ['.html', 'html'],
  ['.htm', 'html'],
  ['.csv', 'csv'],
  ['.json', 'json'],
  ['.xlsx', 'xlsx'],
  ['.docx', 'docx'],
]);

export async function exportReport(
  name: string | undefined,
  { out, wide, format = inferFormat(out) }: { format?: Format; out?: string; wide?: boolean },
): Promise<undefined> {
  const isOffice = format === 'xlsx' || format === 'docx';
  const isShown = out === undefined && process.stdout.isTTY;
  if (isOffice && isShown)
    throw new BrieftreeError('bad-usage', `A terminal cannot show it. Add --out brief.${format}.`);
  const options = { format, wide };
  const content = isOffice
    ? await exportRun(name, { ...options, format })
    : await exportRun(name, { ...options, format });
  if (out === undefined) {
    return void process.stdout.write(
      isShown && typeof content === 'string' ? replaceControlCharacters(content) : content,
    );
  }
  await writeFile(out, content).catch((error) => {
    throw new BrieftreeError('bad-usage', `Cannot write ${out}: ${getErrorMessage(error)}`);
  });
  printToStderr(`Wrote ${out}`);
}

function inferFormat(file = ''): Format | undefined {
  const extension = extname(file).toLowerCase();
  if (extension === '' || FORMAT_BY_EXTENSION.has(extension)) return FORMAT_BY_EXTENSION.get(extension);
  const advice =
    'End its name in .md, .html, .docx, .xlsx, .csv or .json, or give --format. For a PDF, print the HTML file.';
  throw new BrieftreeError('bad-usage', `No format goes with ${file}. ${advice}`);
}
