import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { createEmptyCell } from '../../src/cells/cell.ts';
import { readCorrection } from '../../src/cells/read-correction.ts';
import { checkClaim } from '../../src/claims/check-claim.ts';
import { listPlaces } from '../../src/claims/context.ts';
import { toAnswer } from '../../src/claims/format.ts';
import { derive } from '../../src/claims/formulas/derivation.ts';
import { listNames, parseFormula } from '../../src/claims/formulas/parse.ts';
import { fillPlaceholders } from '../../src/claims/prose/placeholders.ts';
import { parseSource } from '../../src/sources/read.ts';

// Nothing here is timed. A long input is so long that work which grows with its square would not end in time.

const LONG = 500_000;
const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 300) };

const holds = (...parts) => fc.assert(fc.property(...parts), RUNS);
const words = (text) => text.split(' ');

/** Mostly the given pieces, with spaces and any other character among them. */
function textFrom(pieces, maxLength = 10) {
  const piece = fc.oneof(
    { weight: 12, arbitrary: fc.constantFrom(...pieces) },
    { weight: 3, arbitrary: fc.constant(' ') },
    { weight: 1, arbitrary: fc.string({ unit: 'binary', maxLength: 2 }) },
  );
  return fc.array(piece, { maxLength }).map((parts) => parts.join(''));
}

/** Well-formed arithmetic over the given terms. */
function formulaFrom(terms, operators = '+-*/^') {
  const { formula } = fc.letrec((tie) => ({
    formula: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(...terms),
      fc
        .tuple(tie('formula'), fc.constantFrom(...operators), tie('formula'))
        .map(([left, operator, right]) => `(${left} ${operator} ${right})`),
      fc
        .tuple(fc.constantFrom('min', 'max', 'sum', 'avg'), tie('formula'), tie('formula'))
        .map(([name, left, right]) => `${name}(${left}, ${right})`),
      fc.tuple(fc.constantFrom('-', 'abs'), tie('formula')).map(([name, operand]) => `${name}(${operand})`),
    ),
  }));
  return formula;
}

describe('a formula', () => {
  function calculate(formula, amounts, asPercent = false) {
    const expression = parseFormula(formula);
    if ('error' in expression) return expression;
    const operands = listNames(expression)
      .filter((name) => Object.hasOwn(amounts, name))
      .map((name) => ({ name, answer: toAnswer(amounts[name], null) }));
    return derive({ formula, expression, operands, asPercent });
  }

  const amount = fc.record({
    value: fc.oneof(fc.integer({ min: -9, max: 9 }), fc.double({ noNaN: true, noDefaultInfinity: true })),
    currency: fc.constantFrom(undefined, undefined, 'USD', '$', 'EUR'),
    unit: fc.constantFrom(undefined, '%', 'kg', 'g', 'people', 'constructor'),
  });

  it.each([
    ['any text', textFrom(words('a b 1 0 .5 1e308 + - * / ^ ( ) [ ] , sum( abs( % = " ? : . − × __proto__'))],
    ['any arithmetic', formulaFrom(words('a b a b 0 0.5 2 100 999 1e308 1e-308'))],
  ])('made of %s gives a finite figure or a reason', (_name, formula) => {
    holds(formula, fc.record({ a: amount, b: amount }), fc.boolean(), (...args) => {
      const { error, amount, derivation } = calculate(...args);
      if (error) return void expect(error).not.toMatch(/Cannot read prop|call stack|undefined/);
      expect(Number.isFinite(amount.value)).toBe(true);
      expect(derivation.text).not.toMatch(/NaN|∞|Infinity|undefined|native code/);
      for (const { display, at } of derivation.inputs)
        for (const { start, end } of at) expect(derivation.text.slice(start, end)).toBe(display);
    });
  });

  it('is shown as arithmetic that gives the same result', () => {
    const whole = fc.record({ value: fc.integer({ min: -9, max: 9 }) });
    holds(formulaFrom(words('a b 2 3'), '+-*^'), fc.record({ a: whole, b: whole }), (formula, amounts) => {
      const { amount, derivation } = calculate(formula, amounts);
      if (amount) expect(calculate(derivation.text.split(' = ')[0], {}).amount.value).toBe(amount.value);
    });
  });

  it.each([
    ['-a ^ 2', 5, '(−5) ^ 2 = 25'],
    ['a ^ 2', -5, '(−5) ^ 2 = 25'],
    ['-(a ^ 2)', 5, '−(5 ^ 2) = −25'],
  ])('shows which number %s squares', (formula, value, text) => {
    expect(calculate(formula, { a: { value } }).derivation.text).toBe(text);
  });

  it.each([
    ['brackets', `${'('.repeat(499)}a${')'.repeat(499)}`, 5],
    ['signs', `${'-'.repeat(999)}a`, -5],
    ['terms', `${'a+'.repeat(499)}a`, 2500],
    ['calls', `${'abs('.repeat(199)}a${')'.repeat(199)}`, 5],
  ])('may have as many %s as fit its length', (_name, formula, value) => {
    expect(calculate(formula, { a: { value: 5 } }).amount.value).toBe(value);
  });

  it.each([
    ['too long', '('.repeat(LONG), /over 1000 characters/],
    ['a tower of powers', 'a ^ 9 ^ 9 ^ 9', /too large/],
    ['a sum of a small and a vast number', 'sum(a, ((9 ^ 999) ^ 999) ^ 999)', /too large/],
    ['written with a thousands separator', 'min(a, 1,000)', /without thousands separators/],
  ])('is refused if it is %s', (_name, formula, reason) => {
    expect(calculate(formula, { a: { value: 5 } }).error).toMatch(reason);
  });
});

describe('a sentence with placeholders', () => {
  const [A, B, C, UNKNOWN] = ['a', 'b', 'c', 'd'].map((digit) => `c${digit.repeat(10)}`);
  const claims = [
    { id: A, answer: toAnswer({ value: 412.5e6, currency: 'USD' }, null) },
    { id: B, answer: toAnswer({ value: -5.5, unit: '%' }, null) },
    { id: C, answer: { value: true, display: 'Yes' } },
  ];
  const fill = (text) => fillPlaceholders(text, claims, []);

  it('gives a fault, or figures that stand where it says', () => {
    const around = textFrom([...words('{ } $ US$ % billion fell rose by - ( ) 1 . ,'), A, `{${UNKNOWN}}`], 3);
    const inner = fc.oneof(fc.constantFrom(A, B, C, `${B} %`), formulaFrom([A, B, '2', '100']));
    const parts = fc.array(fc.tuple(around, inner, around), { maxLength: 3 });
    holds(parts, (all) => {
      const { fault, text, figures } = fill(all.map(([before, one, after]) => `${before}{${one}}${after}`).join(''));
      if (fault) return void expect(fault).toMatch(/cannot be filled in|words around it/);
      expect(text).not.toMatch(/\{[^{}]*\bc[0-9a-f]{10}\b[^{}]*\}/);
      for (const { start, end } of figures) expect(text.slice(start, end)).toMatch(/^(?:Yes|−?\$?\d[\d,.]*[ %a-z]*)$/);
    });
  });

  it.each([
    ['opening braces', '{'.repeat(LONG)],
    ['ids after a brace that is never closed', `{${`${A} `.repeat(LONG / 10)}`],
    ['braces with no id', '{x}'.repeat(LONG / 3)],
  ])('leaves a long run of %s as it is', (_name, text) => {
    expect(fill(text).text === text).toBe(true);
  });

  it('may have 50, and is refused with more or with one that is too long', () => {
    expect(fill(`{${A}} and `.repeat(50)).figures).toHaveLength(50);
    expect(fill(`{${A}} and `.repeat(51)).fault).toMatch(/more than 50 placeholders/);
    expect(fill(`{${A}${' '.repeat(LONG)}+ 1}`).fault.slice(-40)).toMatch(/over 1000 characters/);
  });
});

describe('a pointer', async () => {
  const lines = Array.from({ length: 50 }, (_, i) => `| Line ${i} | ${i + 5} | ${i + 7} |\n`).join('');
  const report = `# Results

(in millions of US dollars)

| | 2026 | 2025 (1) |
|---|---|---|
| Revenue* | $1,160 | $1,025 |
| Diluted: | | |
| Net loss | (160) | — |
${lines}
The ﬁrm 𝐀 may not end it. İt paid $950 thousand, or 12.5% of all.

The code is ${'9'.repeat(400)}.
`;
  const source = await parseSource({ path: 'report.md' }, Buffer.from(report));
  const check = (assertion) =>
    checkClaim({ statement: 'It is so.', ...assertion }, { cited: listPlaces(source), sources: [source] });

  const label = textFrom(['Revenue', 'Net loss', 'Diluted', ' > ', ...words('2026 2025 (1) * | %')], 3);
  const quote = textFrom(words('firm 𝐀 may not İt paid $950 thousand 12.5% 160 1, … ... | Revenue'), 4);
  const pointer = fc.record(
    { row: fc.option(label), column: fc.option(label), quote: fc.option(quote) },
    { requiredKeys: [] },
  );

  it('is refused with a reason, or leads to a place inside a passage', () => {
    const inputs = fc.tuple(pointer, pointer).map((both) => both.map((one, i) => ({ name: 'ab'[i], ...one })));
    holds(fc.oneof(pointer, fc.record({ formula: formulaFrom(['a', 'b']), inputs })), (assertion) => {
      const { verdict, faults, place, found } = check(assertion);
      for (const { reason } of faults) expect(reason).not.toMatch(/undefined|NaN/);
      if (verdict === 'refused') return void expect(faults).not.toEqual([]);
      for (const { start, end } of [...found, ...(place.spans ?? [])])
        expect(start >= 0 && start < end && end <= place.passage.text.length).toBe(true);
    });
  });

  it('is refused if its figure is too large to be a number', () => {
    const context = { cited: listPlaces(source), question: { ask: 'What is the code?', type: 'number' } };
    expect(checkClaim({ statement: 'It is so.', quote: 'The code is 999' }, context)).toMatchObject({
      verdict: 'refused',
      faults: [{ reason: expect.stringContaining('too large') }],
    });
  });

  it.each([' ', '*', '(a) ', '> '])('is followed though its labels have a long run of %j', (mark) => {
    const run = mark.repeat(3900 / mark.length);
    expect(check({ row: `Sales${run}x`, column: `2026${run}x` }).faults[0].reason).toMatch(/^No table has a row/);
  });

  it.each([
    ['a long row', { row: '*'.repeat(LONG), column: '2026' }, /A label is over 4000 characters/],
    ['a long column', { row: 'Revenue', column: ' 1'.repeat(LONG) }, /A label is over 4000 characters/],
    ['a long quotation', { quote: 'a '.repeat(LONG) }, /quotation is over 4000 characters/],
    ['a quotation in many parts', { quote: '1…'.repeat(21) }, /more than 20 parts/],
  ])('is refused with %s, as an input too', (_name, pointer, reason) => {
    for (const assertion of [pointer, { formula: 'a * 2', inputs: [{ name: 'a', ...pointer }] }])
      expect(check(assertion)).toMatchObject({
        verdict: 'refused',
        faults: [{ reason: expect.stringMatching(reason) }],
      });
  });
});

describe('a correction', () => {
  const like = createEmptyCell({ item: 'A', question: 'q' }, 'missing', '');
  const read = (text, question) => readCorrection(text, { id: 'q', ask: '?', choices: ['a'], ...question }, like);
  const question = fc.record({
    type: fc.constantFrom(undefined, 'number', 'money', 'percent', 'date', 'boolean', 'choice', 'text'),
    many: fc.boolean(),
  });

  function attempt(text, question) {
    try {
      return { answer: read(text, question) };
    } catch (error) {
      return { error };
    }
  }

  it('is refused as bad usage, or gives a value that can be stored', () => {
    const pieces = [...words('1 0 2024 , . - ( ) $ € % e million kg March yes a: ; /'), '9'.repeat(305)];
    holds(fc.oneof(textFrom(pieces, 5), fc.double(), fc.boolean()), question, (...args) => {
      const { answer, error } = attempt(...args);
      if (error) return void expect(error.code).toBe('bad-usage');
      expect(JSON.parse(JSON.stringify(answer.value))).toEqual(answer.value);
      expect(answer.display).not.toMatch(/^$|NaN|∞|undefined/);
    });
  });

  it('reads back any amount that is shown in full', () => {
    holds(
      fc.integer({ min: -1e8, max: 1e8 }).map((cents) => cents / 100),
      fc.constantFrom('USD', 'EUR', 'GBP'),
      (value, currency) => {
        const { display } = toAnswer({ value, currency }, null);
        expect(read(display, { type: 'money' })).toMatchObject({ value, display });
      },
    );
  });

  it.each([
    ['too long', '1'.repeat(LONG), { type: 'money' }, /1 to 4000 characters/],
    ['too large a number', '9'.repeat(400), { type: 'money' }, /too large/],
    ['too large with its scale', `${'9'.repeat(305)} trillion`, { type: 'money' }, /too large/],
    ['an empty list', ';', { type: 'money', many: true }, /is not a list/],
  ])('is refused if it is %s', (_name, text, question, message) => {
    expect(() => read(text, question)).toThrow(message);
  });
});
