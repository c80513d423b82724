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
  expect(Boolean(await faults({ asOf }, { asOfFrom: '2024-11-01' }))).toBe(count > 0);
});

test('a check on other questions does not apply', async () => {
  expect(await faults({}, { notSources: ['**'], questions: ['revenue'] })).toBeUndefined();
});

test('a predicate that refuses, throws or is missing refuses the claim', async () => {
  const check = { predicate: true };
  expect(await faults({}, check, () => true)).toBeUndefined();
  expect(await faults({}, check, () => 'too cheap')).toEqual({
    reason: 'Breaks the constraint "The rule.": too cheap',
  });
  expect(await faults({}, check, () => Promise.reject(new Error('boom')))).toEqual({
    reason: expect.stringContaining('boom'),
    isCallersError: true,
  });
  expect(await faults({}, check, undefined)).toEqual({ reason: expect.stringContaining('not given') });
});
