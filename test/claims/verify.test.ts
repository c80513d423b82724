import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { verifyClaims } from '../../src/claims/verify.ts';
import { readSource } from '../../src/sources/read.ts';

const dir = mkdtempSync(join(tmpdir(), 'verify-'));
afterAll(() => rmSync(dir, { recursive: true }));
writeFileSync(
  join(dir, 'results.md'),
  '# Results\n\n(in thousands)\n\n| | 2024 | 2023 |\n|---|---|---|\n| Net sales | $91,250 | $88,104 |\n| Net loss | (5,310) | (1,204) |\n',
);

function verify(text) {
  writeFileSync(join(dir, 'claims.jsonl'), text);
  return verifyClaims(join(dir, 'claims.jsonl'));
}

test('claims are checked in order, by id, by quotation or against the whole source', async () => {
  const { passages } = await readSource({ path: 'results.md' }, { baseDir: dir });
  const { id } = passages.find(({ text }) => text.includes('91,250'));
  const right = { statement: 'Net sales were $91.25 million.', source: 'results.md' };
  const cases = [
    [{ ...right, passage: id }, /^found in source/],
    [{ ...right, passage: 'net sales $91,250' }, /^found in source/],
    [right, /^found in source/],
    [{ ...right, as_of: 2023 }, /is for 2024/],
    [{ ...right, passage: 'Net loss (5,310)' }, /not in the passage/],
    [{ ...right, passage: 'Net sales $91.25 million' }, /quotation is not in/],
    [{ ...right, passage: 'p00000000' }, /no passage/],
    [{ ...right, source: 'gone.md' }, /Cannot read/],
  ];
  const results = await verify(`\uFEFF${cases.map(([line]) => JSON.stringify(line)).join('\r\n\r\n')}`);
  expect(results).toMatchObject(
    cases.map(([, reason], i) => ({ supported: i < 3, reason: expect.stringMatching(reason) })),
  );
});

test.each([
  ['\n{oops', /line 2: not JSON/],
  ['{"statement": "x"}', /line 1: source/],
  ['\n', /no claims/],
  ['[\n{"statement": "x", "source": "a"}]', /line 1: this is a JSON list/],
  [Buffer.from('{"statement": "£5", "source": "a"}', 'latin1'), /not in UTF-8/],
])('a malformed file is bad usage: %j', async (text, message) => {
  await expect(verify(text)).rejects.toMatchObject({ code: 'bad-usage', message: expect.stringMatching(message) });
});
