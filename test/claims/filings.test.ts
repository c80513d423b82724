import { expect, test } from 'vitest';
import { measureChecker } from '../../eval/checker.ts';
import { measureRetrieval } from '../../eval/retrieval.ts';
import { parseSource } from '../../src/sources/read.ts';
import { checkAgainst } from '../support/check-claim.ts';
import { folder } from '../support/folder.ts';
import { FILINGS, filingFiles, filingText } from './filings.ts';

function dataDir() {
  const profile = { People: { 'Population growth rate': '1.2% (2025 est.)', Population: '4,812,337 (2025 est.)' } };
  return folder({
    ...filingFiles(),
    'countries.csv': 'country,file\nVeloria,v.json',
    'factbook/v.json': JSON.stringify(profile),
    'factbook-truth.json': JSON.stringify({ Veloria: { population: 4_812_337, year: 2025 } }),
  });
}

test('the figure is found in every layout, whatever its row is called', async () => {
  const { filings, countries } = await measureRetrieval(dataDir());
  expect(filings).toMatchObject({ questions: 24, top5: 24 });
  expect(filings.top1).toBeGreaterThanOrEqual(23);
  expect(countries).toMatchObject({ questions: 1, top1: 1 });
});

test('in every layout, right statements pass and changed ones do not', async () => {
  const { right, changed, year } = (await measureChecker(dataDir())).filings;
  expect(right).toEqual({ statements: 960, accepted: 960 });
  expect(changed.accepted / changed.statements).toBeLessThan(0.002);
  expect(year.accepted).toBe(0);
});

const REVENUE = 'What was total revenue in the latest fiscal year?';
const INCOME = 'What was net income in the latest fiscal year?';
const EPS = 'What was diluted earnings per share in the latest fiscal year?';

async function check(name, question, statement, value) {
  const item = Object.keys(FILINGS).find((each) => each.startsWith(name));
  const { style, truth } = FILINGS[item];
  const source = await parseSource({ path: `filing.${style.extension}` }, Buffer.from(filingText(item)));
  const passage = source.passages.find(({ text }) => text.includes(truth[0]));
  return checkAgainst({ statement, value }, { passage, source, item, question });
}

test.each([
  ['Orchard', REVENUE, 'Total net sales were $84.3 billion in fiscal 2024, up from $83.3 billion.', 84317e6],
  ['Orchard', undefined, 'Orchard had 4.03 billion diluted shares in 2024.'],
  ['Quillon', INCOME, 'Quillon had a net loss of $212.9 million in 2024.', -212906e3],
  ['Quillon', INCOME, 'Net loss was $(212,906) thousand for the year ended December 31, 2024.', -212906e3],
  ['Quillon', undefined, 'Net loss widened to $212.9 million in 2024 from $185.6 million in 2023.'],
  ['Quillon', undefined, 'Quillon lost $3.41 per share in 2024.'],
  ['Quillon', EPS, 'Diluted net loss per share was $3.41 in 2024.', -3.41],
  ['Quillon', undefined, 'Weighted-average shares were 62.4 million in 2024.'],
  ['Harlow', REVENUE, 'Net sales were $7.32 billion for the 52 weeks ended February 1, 2025.', 7318442e3],
  ['Harlow', undefined, 'Harlow had 65.8 million diluted shares in 2025.'],
  ['Brennock', INCOME, 'Net income attributable to Brennock was $5,274 million in 2024.', 5274e6],
  ['Brennock', EPS, 'Earnings per share, assuming dilution, were $7.63.', 7.63],
  ['Wexcombe', REVENUE, 'Sales to customers were $23.9 billion in 2024.', 23871e6],
  ['Wexcombe', EPS, 'Diluted EPS was $2.78 for the year ended December 29, 2024.', 2.78],
  ['Tolliver', INCOME, 'Tolliver reported a net loss of $87.3 million for the year ended June 30, 2024.', -87.3e6],
  ['Tolliver', EPS, 'Diluted loss per share was 94 cents in 2024.', -0.94],
  ['Minnow', INCOME, 'Minnow had a net loss of $1.9 million in 2024.', -1906254],
])('%s: a right answer in a model’s words passes (%#)', async (name, question, statement, value?) => {
  expect(await check(name, question, statement, value)).toMatchObject({ supported: true, found: expect.any(Array) });
});

test.each([
  ['Orchard', REVENUE, 'Total revenue was $61,208 million in 2024.', 61208e6, 'wrong row'],
  ['Orchard', REVENUE, 'Total revenue was $46,345 million in 2024.', 46345e6, 'wrong row'],
  ['Orchard', EPS, 'Diluted EPS was $4.91 in 2024.', 4.91, 'wrong row'],
  ['Orchard', EPS, 'Diluted EPS was $4.42.', 4.42, 'latest'],
  ['Quillon', INCOME, 'Net income was $212.9 million in 2024.', 212906e3, 'wrong sign'],
  ['Quillon', INCOME, 'The net loss was $228.1 million in 2024.', -228114e3, 'wrong row'],
  ['Quillon', REVENUE, 'Total revenue was $48,733 million in 2024.', 48733e6, 'wrong scale'],
  ['Quillon', REVENUE, 'Total revenue was $31.4 million in 2024.', 31420e3, 'wrong row'],
  ['Harlow', INCOME, 'Net income was $531.0 million.', 531026e3, 'wrong row'],
  ['Brennock', EPS, 'Diluted EPS was $7.66 in 2024.', 7.66, 'wrong row'],
  ['Brennock', EPS, 'Diluted EPS was $12.', 12, 'not in the passage'],
  ['Brennock', INCOME, 'Net income was $187 million in 2024.', 187e6, 'wrong row'],
  ['Wexcombe', REVENUE, 'Revenue was $21,337 million.', 21337e6, 'latest'],
  ['Wexcombe', EPS, 'Diluted EPS was $2.81 in 2024.', 2.81, 'wrong row'],
  ['Wexcombe', EPS, 'Diluted EPS was $2.74 in 2024.', 2.74, 'wrong row'],
  ['Tolliver', EPS, 'Diluted EPS was $0.94 in 2024.', 0.94, 'wrong sign'],
  ['Minnow', INCOME, 'Net income was $1,906,254 in 2024.', 1906254, 'wrong sign'],
  ['Minnow', REVENUE, 'Revenue was $3.48 billion in 2024.', 3482917e3, 'wrong scale'],
])('%s: a likely mistake is refused (%#)', async (name, question, statement, value, reason) => {
  const verdict = await check(name, question, statement, value);
  expect(verdict).toMatchObject({ supported: false, reason: expect.stringContaining(reason) });
});

test.each([
  [REVENUE, 'Revenue | 100% | 100%', 'Revenue was 100%.', 'an amount was asked for'],
  [EPS, 'Net income | $6,197 | $4,136', 'Net income was $6,197 million.', 'an amount per share was asked for'],
  [
    EPS,
    'Diluted shares outstanding | 974 | 984',
    'Diluted shares were 974 million.',
    'an amount per share was asked for',
  ],
])('%s is not answered by %s', async (question, row, statement, reason) => {
  const source = await parseSource({ path: 'a.txt' }, Buffer.from(`(in millions)\n\n | 2024 | 2023\n${row}`));
  const where = { passage: source.passages[0], source };
  expect(checkAgainst({ statement }, where).supported).toBe(true);
  expect(checkAgainst({ statement }, { ...where, question }).reason).toContain(reason);
});
