import { describe, expect, it } from 'vitest';
import { joinTextParts } from '../../src/boundary/message.ts';
import { chat, claude, gemini, gpt, ollama } from './streams.ts';
import { after, ask, CLAUDE, COMPATIBLE, events, GEMINI, GPT, lines, OLLAMA, PRICE } from './wire.ts';

const closed = (properties, required = []) => ({ type: 'object', properties, required, additionalProperties: false });
const many = (count, schema) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`field${i}`, schema]));
const finish = (input) => ({ name: 'finish', description: 'Returns.', input });

const COMPANY = closed(
  {
    tier: { enum: ['Team', 'Enterprise'] },
    seats: { type: 'integer', minimum: 1 },
    url: { type: 'string', format: 'uri', maxLength: 200 },
    notes: { type: 'array', items: { $ref: '#/$defs/note' }, maxItems: 3 },
    since: { type: ['string', 'null'] },
  },
  ['tier', 'seats'],
);
COMPANY.$defs = { note: closed({ text: { type: 'string' }, page: { type: 'integer' } }, ['text']) };
const RECORD = closed({ prices: { type: 'object', additionalProperties: { type: 'number' } } }, ['prices']);
const RECURSIVE = closed({ name: { type: 'string' }, units: { type: 'array', items: { $ref: '#' } } }, ['name']);

describe('Anthropic', () => {
  it('is told of bounds in words, since it refuses them as keywords', async () => {
    const { schema } = (await ask(CLAUDE, events(claude()), { output: COMPANY })).body.output_config.format;
    expect(JSON.stringify(schema)).not.toMatch(/"(minimum|maxLength|maxItems|\$ref)"/);
    expect(schema.properties).toMatchObject({
      seats: { description: '(minimum: 1)' },
      url: { format: 'uri', description: '(maxLength: 200)' },
      notes: { description: '(maxItems: 3)', items: { additionalProperties: false } },
    });
  });

  it('keeps its output format with more than 10 optional properties, where its package would force a tool', async () => {
    const { body } = await ask(CLAUDE, events(claude()), { output: closed(many(24, { type: 'string' })) });
    expect(Object.keys(body.output_config.format.schema.properties)).toHaveLength(24);
    expect([body.tools, body.tool_choice]).toEqual([undefined, undefined]);
  });

  it.each([
    ['a record', CLAUDE, RECORD],
    ['recursion', CLAUDE, RECURSIVE],
    ['25 optional properties', CLAUDE, closed(many(25, { type: 'string' }))],
    ['17 unions', CLAUDE, closed(many(17, { type: ['string', 'null'] }))],
    ['a model without JSON output', 'anthropic/claude-3-5-haiku-20241022', PRICE],
  ])('reads the schema in its prompt for %s, and a fence around the reply is removed', async (_name, id, output) => {
    const { body, answer } = await ask(id, events(claude({ text: '```json\n{"a":1}\n```' })), { output });
    expect([body.output_config, body.tools]).toEqual([undefined, undefined]);
    expect(body.system[0].text).toContain(JSON.stringify(output));
    expect(joinTextParts(answer.parts)).toBe('{"a":1}');
  });

  it("has an enum's letter case restored, and other text left alone", async () => {
    const { answer } = await ask(CLAUDE, events(claude({ text: '{"tier":"team","seats":0,"since":"team"}' })), {
      output: COMPANY,
    });
    expect(joinTextParts(answer.parts)).toBe('{"tier":"Team","seats":0,"since":"team"}');
  });

  it('takes a tool with a union at its root as JSON text, both ways', async () => {
    const tools = [finish({ anyOf: [PRICE, RECORD] })];
    const wrapped = { json: '{"price":21}' };
    const first = await ask(
      CLAUDE,
      events(claude({ call: 'finish', text: JSON.stringify(wrapped), stop: 'tool_use' })),
      { tools },
    );
    expect(first.body.tools[0].input_schema).toMatchObject({ type: 'object', required: ['json'] });
    expect(first.answer.parts).toMatchObject([{ name: 'finish', input: '{"price":21}' }]);
    const { body } = await ask(CLAUDE, events(claude()), { tools, messages: after(first.answer) });
    expect(body.messages[1].content[0].input).toEqual(wrapped);
  });
});

describe('OpenAI', () => {
  const filled = '{"tier":"Team","seats":3,"url":null,"notes":[{"text":"a","page":null}],"since":null}';
  const restored = '{"tier":"Team","seats":3,"notes":[{"text":"a"}],"since":null}';

  it('gets a strict schema, and only the nulls that stood for missing properties are removed', async () => {
    const { body, answer } = await ask(GPT, events(gpt({ text: filled })), { output: COMPANY });
    const { strict, schema } = body.text.format;
    expect([strict, schema.required]).toEqual([true, Object.keys(COMPANY.properties)]);
    expect(schema.properties.url.anyOf).toEqual([
      { type: 'string', description: '(format: "uri"; maxLength: 200)' },
      { type: 'null' },
    ]);
    expect(schema.properties.notes.anyOf[0].items).toMatchObject({
      required: ['text', 'page'],
      additionalProperties: false,
    });
    expect(joinTextParts(answer.parts)).toBe(restored);
  });

  it("treats a tool's input in the same way", async () => {
    const items = [{ type: 'function_call', id: 'fc_1', call_id: 'call_1', name: 'finish', arguments: filled }];
    const { body, answer } = await ask(GPT, events(gpt({ items })), { tools: [finish(COMPANY)] });
    expect(body.tools).toMatchObject([{ strict: true, parameters: { required: Object.keys(COMPANY.properties) } }]);
    expect(answer.parts).toMatchObject([{ input: restored }]);
  });

  it('restores the branch of a union that the reply took', async () => {
    const plan = (kind, seats) => closed({ kind: { const: kind }, seats }, ['kind']);
    const output = closed({
      plans: {
        type: 'array',
        items: { oneOf: [plan('flat', { type: ['integer', 'null'] }), plan('metered', { type: 'integer' })] },
      },
    });
    const text = '{"plans":[{"kind":"flat","seats":null},{"kind":"metered","seats":null}]}';
    const { answer } = await ask(GPT, events(gpt({ text })), { output });
    expect(joinTextParts(answer.parts)).toBe('{"plans":[{"kind":"flat","seats":null},{"kind":"metered"}]}');
  });

  it('gets a record without strictness, so that it stays a record', async () => {
    const output = await ask(GPT, events(gpt()), { output: RECORD });
    expect(output.body.text.format).toMatchObject({ strict: false, schema: RECORD });
    const tool = await ask(GPT, events(gpt()), { tools: [finish(RECORD)] });
    expect(tool.body.tools).toMatchObject([{ strict: false, parameters: RECORD }]);
  });

  it.each(['{"tier":"Gold","seats":null,"extra":1}', '{"tier":', '[1]'])(
    'leaves the faults of %s for the contract',
    async (text) => {
      expect(joinTextParts((await ask(GPT, events(gpt({ text })), { output: COMPANY })).answer.parts)).toBe(text);
    },
  );
});

describe('Gemini', () => {
  it('gets only what its OpenAPI subset has', async () => {
    const { responseSchema } = (await ask(GEMINI, events(gemini()), { output: COMPANY })).body.generationConfig;
    expect(JSON.stringify(responseSchema)).not.toMatch(/"(\$ref|\$defs|additionalProperties|format)"/);
    expect(responseSchema.properties.tier).toEqual({ type: 'string', enum: ['Team', 'Enterprise'] });
  });

  it('is asked for any JSON, with the schema in its prompt, where the subset has no equivalent', async () => {
    const { body } = await ask(GEMINI, events(gemini()), { output: RECORD });
    expect(body.generationConfig).toEqual({ maxOutputTokens: 500, responseMimeType: 'application/json' });
    expect(body.systemInstruction.parts[0].text).toContain(JSON.stringify(RECORD));
  });

  it('takes a tool with a record as JSON text', async () => {
    const parts = [{ functionCall: { name: 'finish', args: { json: '{"prices":{"Team":21}}' } } }];
    const { answer } = await ask(GEMINI, events(gemini({ parts })), { tools: [finish(RECORD)] });
    expect(answer.parts).toMatchObject([{ input: '{"prices":{"Team":21}}' }]);
  });
});

it.each([
  [COMPATIBLE, events(chat())],
  [OLLAMA, lines(ollama())],
])('%s also reads the schema in its prompt, since llama.cpp never shows it to the model', async (id, reply) => {
  const { body } = await ask(id, reply, { output: COMPANY });
  expect(body.messages[0].content).toMatch(/^Be exact\./);
  expect(body.messages[0].content).toContain(JSON.stringify(COMPANY));
  expect(body.format ?? body.response_format.json_schema.schema).toEqual(COMPANY);
  expect(body.response_format?.json_schema.strict).toBeFalsy();
});
