import { expect, test } from 'vitest';
import { checkSentence, findFigureSpans } from '../../src/claims/check-sentence.ts';

const cited = [
  { statement: 'Acme had revenue of $130,497 million in 2025.', value: 130497e6, unit: 'USD' },
  { statement: '3M had revenue of $60,922 million.', value: 60922e6, unit: 'USD' },
];
const context = { cited, names: ['Acme', '3M'], given: ['Flag any price above $250.'] };

test.each([
  'Acme led the six companies with $130.5 billion in 2025.',
  '3 of the 6 grew, and 3M is in the top 3.',
  'Together they made $191.4 billion.',
  'Acme made $69.6 billion more than 3M.',
  'Acme is 2.1 times the size of 3M.',
  'Acme is 114% larger than 3M.',
  "3M's revenue is 47% of Acme's.",
  'Acme has 68% of the total.',
  'None charges $250.',
  'Acme made $130.5 billion [c1234567890].',
])('a cited, computed or counted number passes: %s', (text) => {
  expect(checkSentence(text, context)).toBeUndefined();
});

test.each([
  ['Acme charges $7.', '$7'],
  ['Acme grew 40%.', '40%'],
  ['Acme made $135.0 billion.', '$135.0 billion'],
  ['Acme made $130.5 million.', '$130.5 million'],
  ['Acme made €130.5 billion.', '€130.5 billion'],
  ['Acme lost $130.5 billion.', 'opposite sign'],
  ['Acme made $191.4 billion.', '$191.4 billion'],
  ['Acme has 4,000 staff.', '4,000'],
  ['Acme has 2050 employees.', '2050'],
  ['Acme is five times the size.', 'five'],
])('an invented number is refused: %s', (text, fault) => {
  expect(checkSentence(text, context)).toContain(fault);
});

test('a monthly price does not become a yearly one', () => {
  const monthly = { ...context, cited: [{ statement: 'It costs $49 per user per month.', value: '$49' }] };
  expect(checkSentence('Acme charges $49 a month.', monthly)).toBeUndefined();
  expect(checkSentence('Acme charges $49 a year.', monthly)).toContain('is per month in the cited claim');
});

test('many cited claims do not let any number through', () => {
  const many = Array.from({ length: 40 }, (_, i) => ({
    statement: 'Revenue',
    value: (i * 7919 * 104729) % 99991,
    unit: 'USD',
  }));
  const passes = (percent) => !checkSentence(`One is ${percent}% higher than another.`, { ...context, cited: many });
  expect(Array.from({ length: 99 }, (_, i) => i + 1).filter(passes).length).toBeLessThan(5);
});

test('figures are found without dates and codes', () => {
  const text = 'In Q3 2025 the H100 made $1.5 billion (up 12%).';
  expect(findFigureSpans(text).map(({ start, end }) => text.slice(start, end))).toEqual(['$1.5 billion', '12%']);
});
