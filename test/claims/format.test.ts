import { expect, it } from 'vitest';
import { formatAmount } from '../../src/claims/format.ts';

it.each([
  [{ value: 412_500_000, currency: 'USD' }, '$412.5 million'],
  [{ value: 637_959_000_000, currency: 'USD' }, '$638.0 billion'],
  [{ value: 21_505_000_000, currency: 'EUR' }, '€21.51 billion'],
  [{ value: -5_310_000, currency: 'SEK' }, '−SEK 5.31 million'],
  [{ value: 84_012_284 }, '84,012,284'],
  [{ value: 2.9, currency: 'USD', unit: 'per share' }, '$2.90 per share'],
  [{ value: -200 / 9, unit: '%' }, '−22.2%'],
])('writes %j as %s', (amount, text) => {
  expect(formatAmount(amount)).toBe(text);
});
