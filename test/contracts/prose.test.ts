import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readStatementFigures } from '../../src/claims/amount.ts';
import { toMagnitude } from '../../src/claims/figures.ts';
import { toAnswer } from '../../src/claims/format.ts';
import { writeSentence } from '../../src/claims/prose/write-sentence.ts';
import { isRoundedFrom } from '../../src/claims/rounding.ts';
import { ACCOUNTS, findings, idOf, prose, runTyped, typedJob } from '../support/typed.ts';

const [A, B, LOSS, EUROS, PLANTS] = [...'12345'].map((digit) => `c${digit.repeat(10)}`);
const CLAIMS = [
  [A, 'Acme', { value: 412.5e6, currency: 'USD' }],
  [B, 'Brix', { value: 330e6, currency: 'USD' }],
  [LOSS, 'Brix', { value: -5.31e6, currency: 'USD' }],
  [EUROS, 'Cobalt', { value: 20e6, currency: 'EUR' }],
  [PLANTS, 'Acme', { value: 9 }],
].map(([id, item, amount]) => ({
  id,
  item,
  statement: 'So it is.',
  answer: toAnswer(amount, '2026-06-30'),
  source: {},
}));

function write(text, ids = CLAIMS.map(({ id }) => id)) {
  const names = ['Acme', 'Brix', 'Cobalt'].filter((name) => text.includes(name));
  const cited = CLAIMS.filter(({ id }) => ids.includes(id));
  return writeSentence(text, { cited, names, itemCount: 3, given: [], isTyped: true });
}

describe('a placeholder', () => {
  it.each([
    [`Acme had {${A}}.`, 'Acme had $412.5 million.'],
    [`Acme had \${${A}} million.`, 'Acme had $412.5 million.'],
    [`Acme led by {${A} - ${B}}.`, 'Acme led by $82.5 million.'],
    [`It was {(${A} - ${B}) / ${B} * 100 %} more.`, 'It was 25% more.'],
    [`It was {(${A} - ${B}) / ${B} %}% more.`, 'It was 25% more.'],
    [`It fell by {(${B} - ${A}) / ${A} %}.`, 'It fell by 20%.'],
    [`Brix made a loss of {${LOSS}}.`, 'Brix made a loss of $5.31 million.'],
    [`The result of Brix was {${LOSS}}.`, 'The result of Brix was −$5.31 million.'],
    [`That is {${A} / ${B}} times as much.`, 'That is 1.25 times as much.'],
  ])('is filled in: %s', (text, filled) => {
    expect(write(text).text).toBe(filled);
  });

  it('keeps its place and its calculation', () => {
    expect(write(`Up {${A} - ${B}}.`).figures).toMatchObject([
      { start: 3, end: 16, claims: [A, B], derivation: { text: '$412.5 million − $330 million = $82.5 million' } },
    ]);
  });

  it.each([
    [`Brix had revenue of {${A}}.`, /given here for Brix, but it is about Acme/],
    [`Together {${A} + ${EUROS}}.`, /two currencies/],
    [`Acme had {${A} * 1.37}.`, /No claim vouches for 1.37/],
    [`Acme had {${PLANTS}} billion.`, /contradict or change/],
    [`Acme had 1{${PLANTS}}.`, /contradict or change/],
    [`It rose by {(${B} - ${A}) / ${A} %}.`, /contradict or change/],
    ['Acme had {c9999999999}.', /not a claim/],
  ])('is a fault: %s', (text, fault) => {
    expect(write(text).fault).toMatch(fault);
  });
});

describe('a figure that is written out, in a job with typed questions,', () => {
  it.each([
    ['Acme had $412.5 million, and Brix about $330 million.', [A, B], [[A], [B]]],
    ['Acme had 25% more than Brix.', [A, B], [[A, B]]],
    ['Two of the three companies grew by June 2026.', [A], []],
  ])('is tied to its claims: %s', (text, ids, claims) => {
    const { figures = [], fault } = write(text, ids);
    expect([fault, figures.map((figure) => figure.claims)]).toEqual([undefined, claims]);
  });

  it.each([
    ['Acme had $421.5 million.', [A]],
    ['Acme had €412.5 million.', [A]],
    ['Brix had $412.5 million.', [A, B]],
    ['Brix made a profit of $5.31 million.', [LOSS]],
    ['Acme has 7 plants.', [PLANTS]],
    ['Acme has seven plants.', [PLANTS]],
    ['Its year ended on 31 March 2026.', [A]],
  ])('is a fault: %s', (text, ids) => {
    expect(write(text, ids).fault).toEqual(expect.any(String));
  });
});

it('no figure in a cell or in the prose differs from what code read or calculated, whatever the models write', async () => {
  const ROWS = ['Revenue', 'Net income (loss)', 'Cost of revenue', 'Sales'];
  const number = fc.oneof(
    fc.constantFrom(412.5, 412_500, 41.25, 98.2, -5.31, 380, 413),
    fc.integer({ min: -999, max: 999_999 }),
  );
  const figure = fc
    .tuple(fc.constantFrom('$', '€', ''), number, fc.constantFrom('', ' million', ' billion', '%'))
    .map((parts) => parts.join(''));
  const pointer = fc.oneof(
    fc.record({ row: fc.constantFrom(...ROWS), column: fc.constantFrom('2026', '2025') }),
    fc.record({ quote: fc.constantFrom('412,500', '12,500', '5,310', 'Revenue $98,200', 'nowhere') }),
  );
  const said = fc.record({
    statement: fc.oneof(
      fc.constant('It is as printed.'),
      figure.map((one) => `It was ${one}.`),
    ),
    value: fc.oneof(fc.constant(null), fc.constant(null), number, figure),
    unit: fc.constantFrom(null, null, 'USD millions', 'USD thousands', 'EUR'),
  });
  const claim = fc
    .tuple(fc.constantFrom('revenue', 'income'), pointer, said)
    .map(([question, at, rest]) => ({ question, ...at, ...rest }));
  const slot = fc.tuple(fc.constantFrom('Acme', 'Brix'), fc.constantFrom('revenue', 'income', 'margin'));
  const word = fc.oneof(
    figure,
    slot,
    slot,
    fc.constantFrom('$', 'million', 'rose by', 'a loss of', 'more than', 'in total'),
  );
  const seen = { cells: 0, figures: 0, dropped: 0 };

  const holds = async (claims, sentences) => {
    const root = (call) => {
      const spell = (part) => (Array.isArray(part) ? `{${idOf(call, ...part) ?? 'c0000000000'}}` : part);
      const cites = [idOf(call, 'Acme', 'revenue'), idOf(call, 'Brix', 'revenue')].filter(Boolean);
      return prose(...sentences.map((parts) => ({ cites, text: `It is ${parts.map(spell).join(' ')}.` })));
    };
    const worker = () => findings(claims, ['revenue: none', 'income: none']);
    const { result, cell } = await runTyped(typedJob({ limits: { repairs: 0 } }), { worker, root });

    for (const [item, figures] of Object.entries(ACCOUNTS)) {
      const printed = [...figures, 61_020, 58_440, 2_115].map((amount) => amount * 1000);
      const [revenue, income, margin] = ['revenue', 'income', 'margin'].map((question) => cell(item, question).value);
      for (const value of [revenue, income].filter((one) => one !== null)) {
        expect(printed).toContain(value);
        seen.cells++;
      }
      if (margin !== null) expect(margin).toBeCloseTo((income / revenue) * 100, 9);
    }
    const values = result.claims.map(({ answer }) => answer.value);
    const derived = values.flatMap((a) => values.flatMap((b) => [a, a + b, a - b, (a / b) * 100, ((a - b) / b) * 100]));
    for (const { text, figures = [] } of result.output?.paragraphs.flat() ?? []) {
      seen.dropped += Number(text.includes('dropped'));
      for (const shown of readStatementFigures(text)) {
        const evidence = figures.find(({ start, end }) => shown.start < end && start < shown.end);
        if (!evidence && toMagnitude(shown) <= 2) continue;
        const exact = evidence?.derivation
          ? derived
          : result.claims.filter(({ id }) => evidence?.claims.includes(id)).map(({ answer }) => answer.value);
        expect(
          exact.some(
            (value) =>
              isRoundedFrom({ ...shown, hedge: undefined }, Math.abs(value)) || isRoundedFrom(shown, Math.abs(value)),
          ),
          text,
        ).toBe(true);
        seen.figures++;
      }
    }
  };
  const sentences = fc.array(fc.array(word, { minLength: 1, maxLength: 3 }), { minLength: 8, maxLength: 12 });
  await fc.assert(fc.asyncProperty(fc.array(claim, { minLength: 4, maxLength: 10 }), sentences, holds), {
    seed: 15,
    numRuns: 60,
  });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(20);
});
