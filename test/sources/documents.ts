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

export { pdf } from './pdf-files.ts';
