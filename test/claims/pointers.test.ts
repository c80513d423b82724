import { describe, expect, it } from 'vitest';
import { checkClaim } from '../../src/claims/check-claim.ts';
import { listPlaces } from '../../src/claims/context.ts';
import { parseSource } from '../../src/sources/read.ts';

const REPORT = `# Results

(in millions of US dollars, except per share amounts)

| | 2026 | 2025 | Change |
|---|---|---|---|
| Revenue | $1,160 | $1,025 | 135 |
| Service fees | 44.1 | 56.7 | (12.6) |
| Other result | (160) | 12 | (172) |
| Basic: | | | |
| Net income per share | 2.97 | 1.21 | 1.76 |
| Diluted: | | | |
| Net income per share | 2.94 | 1.19 | 1.75 |

# Regions

| | 2026 €m | 2025 €m |
|---|---|---|
| Europe | 166 | 178 |
| Asia | 57 | 44 |
| Total | 223 | 222 |

# Terms

The Supplier may not, during the first term, end this agreement for convenience. The fee is $2,400 a month — “all in”.
We paid $950 thousand for the site. It is 90% built. "Fiscal 2024" means the 52 weeks ended February 1, 2025.
`;
const source = await parseSource({ path: 'report.md' }, Buffer.from(REPORT));

function check(assertion, question) {
  const { faults, ...rest } = checkClaim(
    { statement: 'It is so.', ...assertion },
    { cited: listPlaces(source), sources: [source], question },
  );
  return { ...rest, rules: faults.map(({ rule }) => rule), reason: faults.map(({ reason }) => reason).join(' ') };
}

const MONEY = { ask: 'How much was it?', type: 'money' };
const cell = (name, row, column) => ({ name, row, column });
const FEES = [cell('a', 'Service fees', '2026'), cell('b', 'Service fees', '2025')];

describe('code reads the value at the place', () => {
  it.each([
    [{ row: 'Revenue', column: '2026' }, 1_160e6],
    [{ row: 'revenue', column: '2025', value: 1.03, unit: 'USD billions' }, 1_025e6],
    [{ row: 'Diluted > Net income per share', column: '2026' }, 2.94],
    [{ row: 'Europe', column: '2026' }, 166e6],
    [{ quote: 'Other result (160' }, -160e6],
    [{ quote: 'fee is  $2,400 a month - "all in"' }, 2400],
  ])('%j', (pointer, value) => {
    expect(check(pointer, MONEY)).toMatchObject({ verdict: 'found', answer: { value } });
  });

  it('in another passage than the one that was cited', () => {
    const cited = listPlaces(source).slice(-1);
    const { place } = checkClaim({ statement: 'So.', row: 'Asia', column: '2025' }, { cited, sources: [source] });
    expect(place.passage.text).toContain('Asia');
  });
});

describe('a claim is refused', () => {
  it.each([
    ['digits', { row: 'Revenue', column: '2026', value: 1025, unit: 'USD millions' }],
    ['scale', { row: 'Revenue', column: '2026', value: 1160, unit: 'USD billions' }],
    ['sign', { row: 'Other result', column: '2026', value: 160, unit: 'USD millions' }],
    ['currency', { row: 'Europe', column: '2026', value: 166, unit: 'USD millions' }],
    ['cell', { row: 'Revenue', column: '2019' }],
    ['quote', { quote: 'The fee is $2,500' }],
    ['formula', { formula: 'a / (b - b)', inputs: FEES }],
    ['formula', { formula: 'a + b', inputs: [FEES[0], cell('b', 'Asia', '2026')] }],
    ['formula', { formula: 'a.constructor("return 1")()', inputs: FEES }],
    ['digits', { formula: 'a - b', inputs: FEES, value: -11.6, unit: 'USD millions' }],
  ])('by the rule %s: %j', (rule, assertion) => {
    expect(check(assertion, MONEY)).toMatchObject({ verdict: 'refused', rules: expect.arrayContaining([rule]) });
  });

  it('with the choices, if its labels fit several cells', () => {
    expect(check({ row: 'Net income per share', column: '2026' }).reason).toMatch(
      /"Basic:? > Net income per share".*"Diluted:? > /,
    );
  });

  it('with all of its faults at once, and no other figure', () => {
    const { rules, reason } = check({ row: 'Europe', column: '2026', value: -166, unit: 'USD billions' }, MONEY);
    expect(rules).toEqual(expect.arrayContaining(['scale', 'currency', 'sign']));
    expect(reason).not.toMatch(/178|57|223/);
  });
});

describe('a claim is doubted', () => {
  it.each([
    ['ellipsis', { quote: 'The Supplier may … end this agreement', value: true }, { ask: 'May it?', type: 'boolean' }],
    ['other-cell', { row: 'Total', column: '2026' }, { ask: 'What were sales in Asia?' }],
    ['other-cell', { row: 'Revenue', column: 'Change' }, { ask: 'What was revenue in 2025?' }],
    ['other-period', { row: 'Revenue', column: '2025' }, { ask: 'What was revenue in 2026?' }],
    ['constant', { formula: 'a * 1.37', inputs: FEES }, MONEY],
    ['no-pointer', { statement: 'The supplier is bound.', value: true }, { ask: 'Is it bound?', type: 'boolean' }],
  ])('by the rule %s: %j', (rule, assertion, question) => {
    expect(check(assertion, question)).toMatchObject({ verdict: 'doubted', rules: [rule] });
  });
});

it('a column is not doubted for lacking the month that the question names', () => {
  expect(check({ row: 'Revenue', column: '2025' }, { ask: 'What was revenue as at December 31, 2025?' }).verdict).toBe(
    'found',
  );
});

describe('a formula', () => {
  it.each(['(a - b) / b * 100', '(a - b) / b'])('gives a percentage as %s', (formula) => {
    const { answer, derivation } = check({ formula, inputs: FEES }, { ask: 'What was the change?', type: 'percent' });
    expect(answer).toMatchObject({ value: expect.closeTo(-22.22, 2), unit: '%' });
    expect(derivation.text).toMatch(/^\(44\.1 − 56\.7\) ÷ 56\.7.* = −22\.2%$/);
  });

  it.each(['site * (1 - built)', 'site * (1 - built / 100)'])('takes a percentage of an amount as %s', (formula) => {
    const inputs = [
      { name: 'site', quote: 'paid $950 thousand' },
      { name: 'built', quote: '90% built' },
    ];
    expect(check({ formula, inputs }, MONEY).answer).toMatchObject({ value: 95_000, display: '$95,000' });
  });

  it('that a judgement rests on shows its own result', () => {
    const { answer, derivation } = check(
      { formula: 'a - b', inputs: FEES, value: false },
      { ask: 'Did they rise?', type: 'boolean' },
    );
    expect([answer.display, derivation.text]).toEqual(['No', '$44.1 million − $56.7 million = −$12.6 million']);
  });

  it.each([
    ['No, they fell by 22.2%.', 'found'],
    ['No, they fell by 32.2%.', 'doubted'],
  ])('lets a judgement state its result: %s', (statement, verdict) => {
    const assertion = { statement, formula: '(a - b) / b * 100', inputs: FEES, value: false };
    expect(check(assertion, { ask: 'Did they rise?', type: 'boolean' }).verdict).toBe(verdict);
  });

  it('mixes scales and passages, in decimal arithmetic', () => {
    const inputs = [FEES[0], { name: 'site', quote: 'paid $950 thousand' }];
    expect(check({ formula: 'a + site', inputs }, MONEY).answer).toMatchObject({ value: 45_050_000, currency: 'USD' });
  });
});

it('a true quotation with no figure is found, though it shares no words with the statement', () => {
  expect(check({ statement: 'Early exit is barred.', quote: 'may not, during the first term, end' }).verdict).toBe(
    'found',
  );
});

it.each([
  ['All amounts are in Canadian dollars.', 'CAD'],
  ['These statements are presented in Canadian dollars.', 'CAD'],
  ['Our results depend on sales that are denominated in Canadian dollars.', null],
])('a source declares its currency, or does not: %s', async (sentence, currency) => {
  const own = await parseSource(
    { path: 'a.md' },
    Buffer.from(`# One\n\n${sentence}\n\n# Two\n\n${'Words. '.repeat(300)}\n\nThe fee is $40.`),
  );
  const { answer } = checkClaim({ statement: 'So.', quote: 'fee is $40' }, { cited: listPlaces(own), question: MONEY });
  expect(answer.currency).toBe(currency);
});

it('code reads a date that its author leaves to it', () => {
  const { verdict, answer } = check(
    { quote: 'weeks ended February 1, 2025' },
    { ask: 'When did it end?', type: 'date' },
  );
  expect([verdict, answer.value]).toEqual(['found', '2025-02-01']);
});

describe('a table from a paper', async () => {
  const paper = await parseSource(
    { path: 'paper.md' },
    Buffer.from(`Tabelle 2: Kosten (in Tsd. €)

| | 2024 |
|---|---|
| Labor | 1.456,7 |
| Mitarbeiter | 135 |

# Trial

| Outcome | Velotide (n=320) | Placebo (n=318) |
|---|---|---|
| Nausea | 74 | 21 |
| Weight change, kg | −4.2 | −0.8 |
`),
  );
  const read = (assertion, ask) =>
    checkClaim({ statement: 'So.', ...assertion }, { cited: listPlaces(paper), question: { ask } });

  it('takes its scale from a numbered title', () => {
    expect(read({ row: 'Labor', column: '2024' }, 'How much?').answer.value).toBe(1_456_700);
  });

  it('may count people in a row of its own, so that scale is only doubted', () => {
    const check = read({ row: 'Mitarbeiter', column: '2024', value: 135, unit: 'people' }, 'How many?');
    expect(check).toMatchObject({ verdict: 'doubted', answer: { value: 135, unit: 'people' } });
  });

  it('has a header that holds numbers', () => {
    expect(read({ row: 'Nausea', column: 'Placebo' }, 'How many had nausea on velotide?').faults).toMatchObject([
      { verdict: 'doubted' },
    ]);
  });

  it('gives a unit after a comma', () => {
    expect(
      read({ row: 'Weight change, kg', column: 'Placebo', value: -0.8, unit: 'lb' }, 'How much?').faults,
    ).toMatchObject([{ rule: 'unit' }]);
  });
});
