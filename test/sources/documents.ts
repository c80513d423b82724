import { expect } from 'vitest';
import { parseSource } from '../../src/sources/read.ts';

export function source(path, content, options?) {
  return parseSource({ path }, Buffer.from(content), options);
}

export async function texts(path, content) {
  return (await source(path, content)).passages.map(({ text }) => text);
}

/** The message of a source that cannot be read. */
export async function cause(reading) {
  const error = await reading.then(
    () => undefined,
    (thrown) => thrown,
  );
  expect(error).toMatchObject({ code: 'bad-source' });
  return error.message;
}

export function table(...rows) {
  const cellsOf = (row) => row.split('|').map((cell) => `<td>${cell}</td>`);
  return `<table>${rows.map((row) => `<tr>${cellsOf(row).join('')}</tr>`).join('')}</table>`;
}

/** A PDF whose pages each hold runs of `[x, y, text, size]`, with y from the top. */
export function pdf(pages, info = '') {
  const draw = ([x, y, text, size = 10]) =>
    `BT /F ${size} Tf ${x} ${792 - y} Td (${text.replace(/[()\\]/g, '\\$&')}) Tj ET`;
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, i) => `${5 + 2 * i} 0 R`).join(' ')}] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>',
    `<< ${info} >>`,
    ...pages.flatMap((runs, i) => {
      const stream = runs.map(draw).join('\n');
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents ${6 + 2 * i} 0 R /Resources << /Font << /F 3 0 R >> >> >>`,
        `<< /Length ${stream.length} >>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  let file = '%PDF-1.4\n';
  let index = '0000000000 65535 f \n';
  for (const [i, object] of objects.entries()) {
    index += `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file += `${i + 1} 0 obj\n${object}\nendobj\n`;
  }
  const size = objects.length + 1;
  return `${file}xref\n0 ${size}\n${index}trailer\n<< /Size ${size} /Root 1 0 R /Info 4 0 R >>\nstartxref\n${file.length}\n%%EOF`;
}
