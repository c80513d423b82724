import { getLlama, LlamaLogLevel } from 'node-llama-cpp';
import { describe, expect, it } from 'vitest';
import { buildGrammar } from '../../../src/models/local/grammar.ts';
import { toChatHistory } from '../../../src/models/local/prompt.ts';
import { buildReplyGrammar, parseReply } from '../../../src/models/local/reply.ts';

const llama = await getLlama({ build: 'never', gpu: false, logLevel: LlamaLogLevel.disabled });

/** llama.cpp's own matcher is the judge. It needs no model. */
async function matcher(grammar) {
  const compiled = await llama.createGrammar({ grammar });
  return (text) => compiled._testText(text);
}

const text = { type: 'string' };
const integer = { type: 'integer' };
const tree = { properties: { kids: { type: 'array', items: { $ref: '#/$defs/a~1b' } } }, required: ['kids'] };
const odd = 'a "b" \\ \n é 日本 😀';

describe('the grammar of a schema', () => {
  it.each([
    [
      'optional properties',
      { properties: { a: integer, b: integer, c: integer }, required: ['b'] },
      [{ b: 1 }, { a: 1, b: 1 }, { b: 1, c: 1 }],
      [{}, { a: 1, c: 1 }, { b: 1, d: 1 }],
    ],
    ['a list of types', { type: ['string', 'null'], maxLength: 2 }, ['ab', null], ['abc', 1]],
    ['anyOf', { anyOf: [integer, { const: 'x' }] }, [-3, 'x'], [1.5, 'y']],
    [
      'anyOf beside shared properties',
      { properties: { a: integer, b: integer }, anyOf: [{ required: ['a'] }, { required: ['b'] }] },
      [{ a: 1 }, { b: 1 }],
      [{}],
    ],
    [
      'allOf',
      { allOf: [{ properties: { a: text }, required: ['a'] }, { properties: { a: { maxLength: 1 }, b: integer } }] },
      [{ a: 'x', b: 1 }],
      [{ b: 1 }, { a: 'xx' }],
    ],
    ['recursion', { $defs: { 'a/b': tree }, $ref: '#/$defs/a~1b' }, [{ kids: [{ kids: [] }] }], [{ kids: [{}] }]],
    ['names that need escapes', { enum: [odd, 2, null] }, [odd, 2, null], ['a']],
    [
      'a property named __proto__',
      JSON.parse('{"properties":{"__proto__":{"type":"null"}},"required":["__proto__"]}'),
      [JSON.parse('{"__proto__":null}')],
      [{}],
    ],
    ['a date', { type: 'string', format: 'date' }, ['2026-02-01'], ['2026-13-01', 'May']],
    ['a timestamp', { type: 'string', format: 'date-time' }, ['2026-02-01T10:00:00Z'], ['2026-02-01']],
    ['a URL', { type: 'string', format: 'uri' }, ['https://example.com/a?b=1'], ['example']],
    ['item counts', { type: 'array', items: integer, minItems: 1, maxItems: 2 }, [[1], [1, 2]], [[], [1, 2, 3]]],
    [
      'a tuple',
      { type: 'array', prefixItems: [text, integer] },
      [['a', 1]],
      [
        [1, 'a'],
        ['a', 1, 1],
      ],
    ],
    ['a tuple with a rest', { prefixItems: [text], items: integer, maxItems: 2 }, [['a'], ['a', 1]], [['a', 1, 2]]],
    ['a list of ids when there are none', { type: 'array', items: { enum: [] } }, [[]], [['a'], [null]]],
    ['a record', { type: 'object', additionalProperties: integer }, [{}, { a: 1, b: 2 }], [{ a: 'x' }]],
    ['a rating', { type: 'integer', exclusiveMinimum: 0, maximum: 5 }, [1, 5], [0, 6]],
    ['anything', {}, [{ a: [1, null, 'x'] }], []],
    ['an endless string', text, ['x'.repeat(1000), odd], ['x'.repeat(1001)]],
    ['an endless number', { type: 'number' }, [-12.5, 0], [1e16, 0.1234567891]],
    ['an endless array', { type: 'array', items: integer }, [Array(24).fill(1)], [Array(25).fill(1)]],
    ['bounds beyond llama.cpp', { type: 'array', maxItems: 1e6, items: { ...text, maxLength: 1e6 } }, [['a']], [[1]]],
  ])('handles %s', async (_name, schema, allowed, refused) => {
    const matches = await matcher(buildGrammar([{ schema }]));
    const values = [...allowed, ...refused];
    expect(values.filter((value) => matches(JSON.stringify(value)))).toEqual(allowed);
  });

  it('allows one space after a separator, and no more', async () => {
    const matches = await matcher(buildGrammar([{ schema: {} }]));
    expect(['{"a": [1, 2]}', '{"a":  1}', '{\n"a":1}'].map(matches)).toEqual([true, false, false]);
  });
});

describe('tools', () => {
  const search = { name: 'search', description: 'Finds.', input: { properties: { q: text }, required: ['q'] } };
  const finish = { name: 'finish', description: 'Ends.', input: { properties: { n: integer }, required: ['n'] } };
  const call = '{"tool": "search", "input": {"q": "x"}}';

  it('allows each tool only its own input, and no plain reply beside finish', async () => {
    const matches = await matcher(buildReplyGrammar({ system: '', tools: [search, finish] }));
    expect([call, call.replace('search', 'finish'), 'Done.'].map(matches)).toEqual([true, false, false]);
  });

  it('holds finish, and no other tool, to the narrowed schema', async () => {
    const grammar = () => ({ const: { n: 1 } });
    const matches = await matcher(buildReplyGrammar({ system: '', tools: [search, finish] }, grammar()));
    const finishing = (n) => `{"tool": "finish", "input": {"n":${n}}}`;
    expect([call, finishing(1), finishing(2)].map(matches)).toEqual([true, true, false]);
  });

  it('allows a plain reply without finish, unless it looks like a call', async () => {
    const matches = await matcher(buildReplyGrammar({ system: '', tools: [search] }));
    expect([call, 'Done.\nBye', '{"tool": "x"}', ''].map(matches)).toEqual([true, true, false, false]);
  });

  it('shows the model its earlier call as it wrote it', () => {
    const head = { system: 'Work.', tools: [search] };
    const parts = parseReply({ head, messages: [] }, { text: call, cut: false });
    expect(parts).toMatchObject([{ type: 'call', name: 'search', input: '{"q": "x"}' }]);
    expect(toChatHistory(head, [{ role: 'assistant', parts }])[1]).toEqual({ type: 'model', response: [call] });
  });
});

it('describes a recursive schema in the prompt without looping', () => {
  const output = {
    $defs: { 'a/b': tree },
    properties: { top: { $ref: '#/$defs/a~1b' }, n: { ...integer, description: 'count' } },
  };
  const [system] = toChatHistory({ system: 'Work.', tools: [], output }, []);
  expect(system.text).toBe(
    'Work.\n\nReply with JSON of this type:\n{"top"?: {"kids": [object, ...]}, "n"?: integer (count)}',
  );
});
