import { describe, expect, test } from 'vitest';
import { disagree, displayValue, readAmount } from '../../src/claims/amount.ts';
import { restorePassage } from '../../src/sources/format-1.ts';
import { readPlainText } from '../../src/sources/formats/plain-text.ts';
import { splitIntoPassages } from '../../src/sources/passages.ts';
import { checkAgainst } from '../support/check-claim.ts';

const INCOME = `(In millions, except per share data; shares in thousands)
 | Year Ended Jan 26, 2025 | Year Ended Jan 28, 2024
Revenue | $130,497 | $60,922
Cost of revenue | 32,639 | 16,621
Interest expense | (247) | (257)
Net income | $72,880 | $29,760
Gross margin | 75.0% | 72.7%
Net income per share: |  | 
Basic | $2.97 | $1.21
Diluted | $2.94 | $1.19
Weighted average shares used in per share computation: |  | 
Diluted | 24,804 | 24,940`;
const LOSSES = `(in thousands, except share and per share amounts)
 | Years ended December 31, | Years ended December 31,
 | 2023 | 2024
Net sales | 88,104 | 91,250
Net earnings (loss) | 1,204 | (5,310)
Net loss from discontinued operations | 310 | 420
Net earnings (loss) per share | 0.04 | (0.17)
Weighted average shares outstanding | 30,100,200 | 31,235,294`;
const [{ text: SPACED }] = splitIntoPassages(
  readPlainText(`Amounts in € millions
                2024      2023
Turnover       4,210     3,980
Net result      (112)      87`).blocks,
  '',
);
const PEOPLE = `Population total: 85,370 (2024 est.)
Population male: 43,652
Population female: 41,718
Capital: Andorra la Vella`;
const PROSE = `Orders fell 3% in 2024. The Team plan costs €49 per seat. We expect $5–7 million from the H100 line.
As of March 2023, the company had 1,200 customers. It runs three plants and has twenty-five thousand users.
Sales were $8.2 million in 2024, up from $6.1 million in 2023. Updated 14 February 2025.`;
const SEGMENTS = `(in millions) | Cloud | Devices | Total
Fiscal 2024 |  |  | 
Net sales | 310 | 200 | 510
Total revenues | 315 | 205 | 520`;
const GERMAN = 'Der Umsatz lag bei 1.234,5 Mio. € und die Marge bei 12,5 %. Es gibt 12.400 Kunden.';

function check(text, assertion, { more = '', ...where } = {}) {
  const passage = restorePassage({ id: 'p00000001', text });
  const source = { name: 'a.md', hash: '', passages: [passage, { id: 'p00000002', text: more }] };
  return checkAgainst(typeof assertion === 'string' ? { statement: assertion } : assertion, {
    passage,
    source,
    ...where,
  });
}

test.each([
  [{ statement: 'Team costs $49/user/mo.' }, true],
  [{ statement: 'Team costs $49 a month, billed each year.' }, true],
  [{ statement: 'Team costs $490 a year.', value: 490, unit: 'USD/year' }, true],
  [{ statement: 'Team costs $49 per user per year.' }, false],
  [{ statement: 'Team costs $49.', value: 49, unit: 'USD per user per year' }, false],
  [{ statement: 'Team costs $490.', value: '$490 a month' }, false],
  [{ statement: 'Team has 2024 users.' }, false],
])('a rate keeps its period, and a year is no count: %j', (assertion, supported) => {
  const text = 'In 2024, Team costs $49 per user per month, or $490 per year.';
  expect(check(text, assertion).supported).toBe(supported);
});

describe('what documents and models really write is accepted', () => {
  test.each([
    [INCOME, 'Revenue was $130.5 billion in fiscal 2025.'],
    [INCOME, 'Revenue was $130,497 million for the year ended January 26, 2025.'],
    [INCOME, 'FY2025 revenue: 130.5B, per the 10-K (Item 8).'],
    [INCOME, 'Revenue was more than $130 billion.'],
    [INCOME, 'Revenue was $130,497 (in millions).'],
    [INCOME, 'In fiscal 2025 revenue was $130.5 billion, up from $60.9 billion.'],
    [INCOME, 'Revenue grew from $60.9 billion in 2024 to $130.5 billion in 2025.'],
    [INCOME, 'Revenue was $130.5 billion and net income was $72.9 billion, or $2.94 per diluted share.'],
    [INCOME, 'Revenue and net income were $130.5 billion and $72.9 billion, respectively.'],
    [INCOME, 'Gross margin was 75 percent.'],
    [INCOME, 'Interest expense was $247 million.'],
    [INCOME, 'There were 24.8 million diluted shares.'],
    [INCOME, { statement: 'Revenue was $130.5 billion.', value: 130497, unit: 'USD millions', asOf: '2025-01-26' }],
    [INCOME, { statement: 'Revenue was $130.5 billion.', value: 130500000000, unit: 'USD', asOf: '2025-01' }],
    [INCOME, { statement: 'Revenue was $130.5 billion.', value: '130,497', unit: '$M' }],
    [LOSSES, { statement: 'Net sales were $91.25 million.', value: 91250000, asOf: '2024-12-31' }],
    [LOSSES, { statement: 'It had a net loss of $5.3 million in 2024.', value: -5310000 }],
    [LOSSES, 'Net earnings were $(5,310) thousand.'],
    [LOSSES, 'Net earnings were $1.2 million in 2023.'],
    [LOSSES, 'It had a net loss of $5.3 million, or $0.17 per share.'],
    [LOSSES, 'The loss from discontinued operations was $420,000.'],
    [LOSSES, 'It had 31.2 million shares outstanding.'],
    [SPACED, 'Turnover was €4.21 billion in 2024.'],
    [SPACED, 'It lost €112 million in 2024.'],
    [PEOPLE, { statement: 'About 85,000 people live there.', value: 85370, asOf: '2024' }],
    [PEOPLE, { statement: 'The capital is Andorra la Vella.', value: 'Andorra la Vella' }],
    [PROSE, { statement: 'Orders declined by 3%.', value: -3, unit: '%' }],
    [PROSE, { statement: 'The Team plan is 49 euros a seat.', value: 49, unit: 'EUR per seat', asOf: '2025-02-14' }],
    [PROSE, 'The H100 line should bring $5 million to $7 million.'],
    [PROSE, 'It is one of the few with 25,000 users and 3 plants.'],
    ['It charges $15 per million output tokens.', 'Output costs $15 per 1M tokens.'],
    ['(in millions) Revenue $ 130,497 $ 60,922 Net income 72,880 29,760', 'Revenue was $130.5 billion.'],
    [SEGMENTS, 'Cloud had net sales of $310 million in 2024.'],
    [GERMAN, 'Revenue was €1.23 billion, with a 12.5% margin and 12,400 customers.'],
    ['Le chiffre est de 130 497 €.', 'It is EUR 130,497.'],
    ['revenue_usd_millions: 512\nemployees: 2015', { statement: 'Revenue is $512 million, with 2,015 employees.' }],
  ])('case %#', (text, assertion) => {
    expect(check(text, assertion)).toMatchObject({ supported: true, found: expect.any(Array) });
  });

  test("digits in the item's name are no figure", () => {
    expect(check(INCOME, 'Studio 54 had revenue of $130.5 billion.', { item: 'Studio 54' }).supported).toBe(true);
  });

  test("the value's place in the passage comes first", () => {
    const { found } = check(INCOME, {
      statement: 'On revenue of $130.5 billion, net income was $72.9 billion.',
      value: 72880e6,
    });
    expect(found.map(({ start, end }) => INCOME.slice(start, end))).toEqual(['$72,880', '$130,497']);
  });
});

describe('a wrong figure does not pass, and its fault names no other figure', () => {
  test.each([
    [INCOME, 'Revenue was $130,497.', /wrong scale.*in millions/],
    [INCOME, 'Revenue was $130.5 million.', /wrong scale/],
    [INCOME, 'Revenue was $130.4 billion.', /not in the passage/],
    [INCOME, 'Revenue was $130,490 million.', /not in the passage/],
    [INCOME, 'Revenue was $0.1 trillion.', /not in the passage|wrong scale/],
    [INCOME, 'Revenue was €130.5 billion.', /currency/],
    [INCOME, 'Diluted EPS was $2.94 million.', /wrong scale/],
    [INCOME, 'There were 24.8 billion diluted shares.', /wrong scale/],
    [INCOME, 'It had a net loss of $72.9 billion.', /positive/],
    [INCOME, 'Revenue was $60.9 billion in fiscal 2025.', /is for 2024-01-28/],
    [INCOME, 'Revenue was $130.5 billion in fiscal 2024.', /is for 2025-01-26/],
    [INCOME, 'Revenue grew from $130.5 billion in 2024 to $60.9 billion in 2025.', /is for/],
    [INCOME, { statement: 'Revenue was $60.9 billion.', asOf: '2025-01-26' }, /is for 2024/],
    [INCOME, 'Revenue was $32.6 billion.', /wrong row/],
    [INCOME, 'Cost of revenue was $130.5 billion.', /wrong row/],
    [INCOME, 'Diluted EPS was $2.97.', /wrong row/],
    [INCOME, { statement: 'Revenue was $130.5 billion.', value: 60922e6 }, /differs/],
    [LOSSES, 'Net earnings were $5.31 million.', /wrong sign/],
    [LOSSES, 'Discontinued operations made a profit of $420,000.', /wrong sign/],
    [LOSSES, 'Net sales were $88.1 million in 2024.', /is for 2023/],
    [SPACED, 'Turnover was €3.98 billion in 2024.', /is for 2023/],
    [SPACED, 'Turnover was $4.21 billion.', /currency/],
    [PEOPLE, 'The population is 43,652.', /wrong row/],
    [PEOPLE, 'The population was 85,370 in 2025.', /is for 2024/],
    [PEOPLE, { statement: 'The capital is Encamp.', value: 'Encamp' }, /not in the passage/],
    [PEOPLE, 'Tourism drives exports.', /little in common/],
    [PROSE, 'Orders rose 3%.', /wrong sign/],
    [PROSE, 'The Team plan costs €50.', /not in the passage/],
    [PROSE, 'The Team plan cost €49 in 2019.', /date "2019"/],
    [PROSE, 'It runs five plants.', /five/],
    [PROSE, 'Sales were $6.1 million in 2024.', /is for 2023/],
    [PROSE, { statement: 'It has 1,200 customers.', value: 1200, asOf: '2025-02-14' }, /is for 2023-03/],
    [PROSE, { statement: 'The plan is €49.', value: 49, asOf: '2025-06-01' }, /as-of date/],
    ['It charges $15 per thousand tokens.', 'It charges $15 per 1M tokens.', /1M/],
    [SEGMENTS, 'Net sales were $310 million.', /wrong part/],
    [SEGMENTS, 'Total revenue was $510 million.', /wrong row/],
    [SEGMENTS, 'Net sales were $510 million in 2023.', /is for 2024/],
    ['(in millions)\nNet income for diluted EPS | $4,100', 'Net income was $4,100.', /wrong scale/],
    [GERMAN, 'The margin was 125%.', /not in the passage/],
  ])('case %#', (text, assertion, reason) => {
    const verdict = check(text, assertion);
    expect(verdict).toMatchObject({ supported: false, reason: expect.stringMatching(reason) });
    const named = verdict.reason.match(/\d+,\d{3}/g) ?? [];
    expect(
      named.filter((figure) => !JSON.stringify(assertion).includes(figure) && !verdict.rules.includes('wording')),
    ).toEqual(assertion.value === 60922e6 ? named : []);
  });

  test.each([
    [INCOME, 'What was revenue in the latest year?', { statement: 'It was $60.9 billion.', value: 60922e6 }, /latest/],
    [INCOME, 'What was diluted EPS?', { statement: 'Basic EPS was $2.97.', value: 2.97 }, /wrong row/],
    [PEOPLE, 'What is the total population?', { statement: 'Population estimate', value: 2024 }, /only a date/],
    [LOSSES, 'What was net income?', { statement: 'The net loss was $5.31 million.', value: 5310000 }, /negative too/],
  ])('%#: a true statement that does not answer the question', (text, question, assertion, reason) => {
    expect(check(text, assertion, { question }).reason).toMatch(reason);
  });
});

test('a year that ends in January is named as its source names it', () => {
  const more = 'Fiscal 2024 ended January 26, 2025.';
  expect(check(INCOME, 'Revenue was $130.5 billion in fiscal 2024.', { more }).supported).toBe(true);
  expect(check(INCOME, 'Revenue was $60.9 billion in fiscal 2024.', { more }).supported).toBe(false);
});

test('figures spread over a source are joined, each at its own scale', () => {
  const passages = [INCOME, PEOPLE, LOSSES].map((text, i) => ({ id: `p0000000${i}`, text }));
  const where = { passages, source: { name: 'a.md', hash: '', passages } };
  const support = checkAgainst({ statement: 'Revenue was $130.5 billion and the population is 85,370.' }, where);
  expect(support.found.map(({ start, end }) => support.place.passage.text.slice(start, end))).toEqual([
    '$130,497',
    '85,370',
  ]);
  expect(checkAgainst({ statement: 'The population is 85,370 million.' }, where).reason).toMatch(/wrong scale/);
});

test('answers disagree only beyond rounding and spelling', () => {
  const exact = { statement: 'Revenue', value: 130497, unit: 'USD millions' };
  expect(readAmount(exact)).toBe(130497e6);
  expect(readAmount({ statement: 'A net loss of $5 million.' })).toBe(-5e6);
  expect(disagree(exact, { statement: 'Revenue was $130.5B.' })).toBe(false);
  expect(disagree(exact, { statement: 'Revenue was $131.5B.' })).toBe(true);
  expect(disagree(exact, { ...exact, unit: 'EUR millions' })).toBe(true);
  expect(disagree({ statement: '', value: '$20' }, { statement: '', value: '$20.40' })).toBe(true);
  expect(disagree({ statement: '', value: 'Paris' }, { statement: '', value: ' paris.' })).toBe(false);
});

test.each([
  [{ statement: 's', value: 130497000000, unit: 'USD' }, '130,497,000,000 USD'],
  [{ statement: 's', value: '$130,497', unit: 'USD millions' }, '$130,497 millions'],
  [{ statement: 's', value: 0.00125, unit: '%' }, '0.00125%'],
  [{ statement: 'Founded in 1993.', value: 1993 }, '1993'],
  [{ statement: 'A loss of $5 million.', value: 5e6 }, 'A loss of $5 million.'],
  [{ statement: 'It is private.', value: null }, 'It is private.'],
])('a table cell is faithful: %j', (assertion, shown) => {
  expect(displayValue(assertion)).toBe(shown);
});
