import { expect, test } from 'vitest';
import { compileSchema } from '../../src/schema/validator.ts';

const faultsOf = async (field, value) => (await compileSchema({ properties: { a: field } }))({ a: value });

test.each([
  [
    { items: { properties: { on: { format: 'date' } } } },
    [{ on: 'last year' }],
    'a[0].on: must be a date (YYYY-MM-DD), got "last year"',
  ],
  [{ anyOf: [{ type: 'string' }, { type: 'null' }] }, 3, 'a: must be a string or null, got 3'],
  [{ anyOf: [{ type: 'object', required: ['b'] }, { type: 'null' }] }, {}, 'a.b: is missing'],
  [{ required: ['constructor'] }, {}, 'a.constructor: is missing'],
  [{ properties: { b: {} }, additionalProperties: false }, { 0: 1 }, 'a["0"]: is not allowed (the fields here are b)'],
  [{ enum: ['x', 'y'] }, 'X', 'a: must be one of "x", "y", got "X"'],
])('a fault says where, what is due and what came: %#', async (field, value, fault) => {
  expect(await faultsOf(field, value)).toEqual([fault]);
});

test('a URL names a document, and never runs code', async () => {
  for (const url of ['javascript:alert(1)', 'JavaScript:a', ' javascript:a', 'data:text/html,a', 'page 3']) {
    expect(await faultsOf({ format: 'uri' }, url)).toHaveLength(1);
  }
  expect(await faultsOf({ format: 'uri' }, 'https://a.example/b')).toEqual([]);
});

test('many faults are capped, with their count', async () => {
  const faults = await faultsOf({ items: { type: 'string' } }, Array(100).fill(1));
  expect([faults.length, faults.at(-1)]).toEqual([21, 'and 80 more']);
});

test('two schemas may share an $id, and equal ones share a validator', async () => {
  const [text, number, again] = await Promise.all(
    ['string', 'number', 'string'].map((type) => compileSchema({ $id: 'urn:a:b', type })),
  );
  expect([text('a'), number(1), again]).toEqual([[], [], text]);
});

test('$schema chooses the dialect', async () => {
  const validate = await compileSchema({
    $schema: 'http://json-schema.org/draft-07/schema#',
    items: [{ type: 'string' }],
  });
  expect(validate([1, 2])).toEqual(['[0]: must be a string, got 1']);
  await expect(compileSchema({ $schema: 'http://json-schema.org/draft-04/schema#' })).rejects.toThrow('Use draft-07');
});
