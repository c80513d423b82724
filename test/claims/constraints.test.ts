import { expect, test } from 'vitest';
import { checkClaimConstraints, findForbiddingConstraint } from '../../src/claims/constraints.ts';

const source = { path: '../data/acme/Press-2025.md', url: 'https://example.com/news/launch?ref=1' };
const claim = { statement: 'It costs $5.', question: 'price', source };
const faults = (fields, check, predicate) =>
  checkClaimConstraints({ ...claim, ...fields }, [{ text: 'The rule.', check }], new Map([['The rule.', predicate]]));

test.each([
  ['**/press-*', true],
  ['*press*', true],
  ['../data/**', true],
  ['https://example.com/**', true],
  ['example.com', true],
  ['**/news/*', true],
  ['https://example.com.evil.test/**', false],
  ['**/pricing-*', false],
])('the glob %s matches: %s', (glob, matches) => {
  expect(Boolean(findForbiddingConstraint(source, [{ text: 'No.', check: { notSources: [glob] } }], 'price'))).toBe(
    matches,
  );
  expect(Boolean(findForbiddingConstraint(source, [{ text: 'Only.', check: { sources: [glob] } }], 'price'))).toBe(
    !matches,
  );
});

test.each([
  ['2024-11-01', 0],
  ['2024-11', 0],
  ['2025', 0],
  ['2024', 1],
  ['2024-10-31', 1],
  [null, 1],
])('as of %s has %i faults from November 2024', async (asOf, count) => {
  expect(await faults({ asOf }, { asOfFrom: '2024-11-01' })).toHaveLength(count);
});

test('a check on other questions does not apply', async () => {
  expect(await faults({}, { notSources: ['**'], questions: ['revenue'] })).toEqual([]);
});

test('a predicate that refuses, throws or is missing refuses the claim', async () => {
  const check = { predicate: true };
  expect(await faults({}, check, () => true)).toEqual([]);
  expect(await faults({}, check, () => 'too cheap')).toEqual(['Breaks the constraint "The rule.": too cheap']);
  expect(await faults({}, check, () => Promise.reject(new Error('boom')))).toEqual([expect.stringContaining('boom')]);
  expect(await faults({}, check, undefined)).toHaveLength(1);
});
