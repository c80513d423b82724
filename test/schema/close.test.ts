import { expect, test } from 'vitest';
import { closeSchema, formatPath } from '../../src/schema/close.ts';
import { checkClaimsPath, checkCoversPath } from '../../src/schema/contract-paths.ts';
import { compileSchema } from '../../src/schema/validator.ts';

const text = { type: 'string' };
const object = (properties, rest = {}) => ({ type: 'object', properties, ...rest });
const [X, Y] = [object({ x: text }), object({ y: text })];
const $defs = { X, Y };
const ref = (name) => ({ $ref: `#/$defs/${name}` });

test.each([
  ['a field', X, { x: '' }, { x: '', z: 1 }],
  ['items', { items: X }, [{ x: '' }], [{ z: 1 }]],
  ['a tuple', { prefixItems: [X] }, [{ x: '' }], [{ z: 1 }]],
  ['a reference', ref('X'), { x: '' }, { z: 1 }],
  ['a reference with more fields', { ...ref('X'), ...Y }, { x: '', y: '' }, { z: 1 }],
  ['the root again', { $ref: '#' }, { a: {} }, { a: { z: 1 } }],
  ['alternatives', { anyOf: [X, ref('Y')] }, { y: '' }, { x: '', y: '' }],
  ["a record's values", { type: 'object', additionalProperties: X }, { any: { x: '' } }, { any: { z: 1 } }],
  ['allOf', { allOf: [ref('X'), Y, { required: ['y'] }] }, { x: '', y: '' }, { y: '', z: 1 }],
  ['a field in two parts', { allOf: [object({ b: X }), object({ b: Y })] }, { b: { x: '', y: '' } }, { b: { z: 1 } }],
  ['two patterns', { allOf: [{ pattern: 'a' }, { pattern: 'b' }] }, 'ab', 'a'],
  [
    'narrowed fields',
    object({ x: text, y: text }, { oneOf: [{ ...X, required: ['x'] }] }),
    { x: '', y: '' },
    { x: '', z: 1 },
  ],
  [
    'fields named like keywords',
    object({ properties: X, allOf: text }),
    { properties: {}, allOf: '' },
    { properties: { z: 1 } },
  ],
  ['an object left open', object({ x: X }, { additionalProperties: true }), { z: 1 }, { x: { z: 1 } }],
])('closing reaches %s', async (_name, a, good, bad) => {
  const written = object({ a }, { $defs });
  const before = structuredClone(written);
  const validate = await compileSchema(closeSchema(written).schema);
  expect(validate({ a: good, unresolved: ['gap'] })).toEqual([]);
  expect(validate({ a: bad })).not.toEqual([]);
  expect(validate({ z: 1 })).not.toEqual([]);
  expect(written).toEqual(before);
});

test("a root that is a reference is opened up, and a user's own unresolved is kept", () => {
  expect(Object.keys(closeSchema({ ...ref('X'), $defs }).schema.properties)).toEqual(['x', 'unresolved']);
  const own = object({ unresolved: { type: 'array', items: text } }, { required: ['unresolved'] });
  expect(closeSchema(own)).toEqual({ schema: { ...own, additionalProperties: false }, addedUnresolved: false });
});

test.each([
  [{ type: 'array' }, '', 'must describe an object'],
  [{ type: 'object', anyOf: [X, Y] }, '', 'must describe one object'],
  [object({ unresolved: text }), 'properties.unresolved', 'must be a list of strings'],
  [object({ unresolved: { type: 'array', items: X } }), 'properties.unresolved', 'must be a list of strings'],
  [object({ a: { ...X, anyOf: [Y] } }), 'properties.a.anyOf[0].properties.y', 'cannot be closed'],
  [object({ a: { ...X, if: X, else: Y } }), 'properties.a.else.properties.y', 'cannot be closed'],
  [object({ a: { ...X, required: ['y'] } }), 'properties.a.required', 'is not a field'],
  [object({ a: { allOf: [X, text] } }), 'properties.a.allOf', 'no value has at once'],
  [object({ a: { $ref: 'https://a.example/s.json' } }), 'properties.a.$ref', 'leads nowhere'],
  [{ allOf: [{ $ref: '#' }] }, '', 'merged into itself'],
])('what cannot be closed is refused with its path: %#', (schema, path, message) => {
  const fault = closeSchema(schema);
  expect([formatPath(fault.path), fault.message]).toEqual([path, expect.stringContaining(message)]);
});

test('covers and claims must lead to names and to claims', () => {
  const claim = object({ statement: text, source_url: text });
  const company = object({ name: text, claims: { anyOf: [{ type: 'array', items: ref('claim') }, { type: 'null' }] } });
  const { schema } = closeSchema(object({ companies: { type: 'array', items: company } }, { $defs: { claim } }));
  expect([checkCoversPath(schema, 'companies[].name'), checkClaimsPath(schema, 'companies[].claims[]')]).toEqual([
    undefined,
    undefined,
  ]);
  expect(checkCoversPath(schema, 'companies.name')).toContain('write companies[]');
  expect(checkCoversPath(schema, 'companies[].title')).toContain('The fields of companies[] are name, claims');
  expect(checkCoversPath(schema, 'companies[]')).toContain('which are strings');
  expect(checkClaimsPath(schema, 'companies[].claims')).toContain('write companies[].claims[]');
  expect(checkClaimsPath(schema, 'companies[]')).toContain('"statement" and "source_url"');
});
