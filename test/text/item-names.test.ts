import { expect, it } from 'vitest';
import { ItemNames } from '../../src/text/item-names.ts';

const names = new ItemNames(
  [
    'North Korea',
    'Guinea',
    'Papua New Guinea',
    'Target',
    'Firm1',
    'Firm12',
    'US',
    'A',
    '1042',
    'Nestlé S.A.',
    'ServiceNow',
    'Orb (Europe)',
    'Orb (Asia)',
    '丰田',
  ],
  [['ServiceNow', ['NOW']]],
);

it.each([
  ['Papua New Guinea is not Guinea.', ['Papua New Guinea', 'Guinea']],
  ['Target missed its target.', ['Target']],
  ['NESTLE and Nestlé', ['Nestlé S.A.', 'Nestlé S.A.']],
  ['Now, NOW is up.', ['ServiceNow']],
  ['Firm1 2 and Firm12', ['Firm1', 'Firm12']],
  ['A cost of 1042 for Orb', []],
  ['今年丰田的收入', ['丰田']],
])('finds the items in the text %s', (text, items) => {
  expect(names.findInText(text).map(({ item }) => item)).toEqual(items);
});

it.each([
  ['north-korea', ['North Korea']],
  ['NorthKorea2024', ['North Korea']],
  ['2024_NORTHKOREA (1)', ['North Korea']],
  ['papua new guinea', ['Papua New Guinea']],
  ['nestle-vs-target', ['Nestlé S.A.', 'Target']],
  ['firm1-2', ['Firm1']],
  ['firm12', ['Firm12']],
  ['invoice 1042', ['1042']],
  ['a', ['A']],
  ['a-study', []],
  ['about-us', []],
  ['sales-US', ['US']],
  ['targeting', []],
])('finds the items in the file name %s', (name, items) => {
  expect(names.findInFileName(name)).toEqual(items);
});
