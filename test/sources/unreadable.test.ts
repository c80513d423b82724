import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSource } from '../../src/sources/read.ts';
import { folder } from '../support/folder.ts';
import { cause, pdf, source, texts } from './documents.ts';

test.each([
  ['a.md', '', 'it is empty'],
  ['a.txt', '\uFEFF \n', 'it is empty'],
  ['a.html', '<div id="app"></div><script>draw()</script>', 'it holds no text. If it is a page that scripts draw'],
  ['a.json', '{"a": []}', 'it holds no text.'],
  ['a.bin', '\u0003\u0004\u0014\0\0\0', 'it is a binary file'],
  ['a.csv', Buffer.from('Name\nCafé', 'latin1'), 'it is not in UTF-8'],
  ['a.csv', 'a,b\n1,2\n"3,4\n', 'line 3 has a broken quote'],
  ['a.json', '{"a": 1,}', 'it is not valid JSON'],
  ['a.jsonl', '{"a": 1}\n{"a": }', 'it is not valid JSON (line 2'],
  ['a.pdf', '%PDF-1.4 and no more', 'the PDF is damaged'],
  ['a.pdf', pdf([[]]), 'the PDF has no text'],
  ['a.html', 'MIME-Version: 1.0\nContent-Type: multipart/related', 'it is a web archive'],
  ['a.html', '<div>'.repeat(100_000), 'its elements are nested more than 10,000 deep'],
  ['a.json', `${'['.repeat(100_000)}${']'.repeat(100_000)}`, 'its JSON is nested more than 100 deep'],
  ['a.md', `Intro\n\n${'> '.repeat(200)}Deep`, 'its lists or quotations are nested'],
  ['a.csv', `${'a,'.repeat(3000)}\n${'1\n'.repeat(2000)}`, 'it has a table of more than 5,000,000 cells'],
  ['a.txt', 'a\n'.repeat(2_000_001), 'it has more than 2,000,000 lines'],
  ['a.json', `[${'1,'.repeat(2_000_000)}1]`, 'it has more than 2,000,000 values'],
  ['a.md', '|a|b|\n'.repeat(300_000), 'it has more than 1,000,000 lines and table cells'],
  ['a.pdf', pdf(Array(5001).fill([])), 'it has 5001 pages, and the limit is 5000'],
])('%s (%#) gives its name and the cause', async (path, content, expected) => {
  expect(await cause(source(path, content))).toContain(`Cannot read ${path}: ${expected}`);
});

test('a missing file, a folder and a file past the limit are refused unread', async () => {
  const baseDir = folder({ 'docs/huge.txt': '' });
  truncateSync(join(baseDir, 'docs/huge.txt'), 2 ** 30);
  const read = (path) => cause(readSource({ path }, { baseDir }));
  expect(await read('none.md')).toContain('Cannot read none.md: there is no such file');
  expect(await read('docs')).toContain('it is not a file');
  expect(await read('docs/huge.txt')).toContain('it has 1024 MB, and the limit is 64 MB');
});

test('spans that promise a million cells cost no more than the cells that exist', async () => {
  const row = '<tr><td colspan="999999">Sales</td><td colspan="999999" rowspan="0">1,200</td></tr>';
  expect(await texts('a.html', `<table>${row.repeat(2)}</table>`)).toEqual(['Sales | 1,200\nSales | 1,200']);
});

test('cancelling is no fault of the source', async () => {
  const signal = AbortSignal.abort(new Error('stop'));
  await expect(source('a.pdf', pdf([[[50, 50, 'Hello']]]), { signal })).rejects.toThrow(/^stop$/);
});
