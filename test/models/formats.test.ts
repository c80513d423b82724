import { describe, expect, it } from 'vitest';
import { joinTextParts } from '../../src/boundary/message.ts';
import { chat, claude, gemini, gpt, ollama } from './streams.ts';
import {
  ALL,
  after,
  aimock,
  ask,
  CLAUDE,
  COMPATIBLE,
  events,
  GEMINI,
  GPT,
  KEY,
  LOOK_UP,
  lines,
  OLLAMA,
  OPENHANDS,
  PRICE,
} from './wire.ts';

const callOf = (name) => ({ name: 'look_up', arguments: JSON.stringify({ name }) });

describe.each(ALL)('%s', (id) => {
  it('streams its text, and says once that the reply has begun', async () => {
    const heard = [];
    const listeners = { onBegin: () => heard.push('begun'), onText: (text) => heard.push(text) };
    const { answer } = await ask(id, aimock({ content: 'Für 21 € im Monat.' }, { chunkSize: 7 }), listeners);
    expect(heard).toEqual(['begun', 'Für 21 ', '€ im Mo', 'nat.']);
    expect([answer.stop, joinTextParts(answer.parts)]).toEqual(['done', 'Für 21 € im Monat.']);
  });

  it("returns through the provider's JSON-schema output, with no tool", async () => {
    const { answer, body } = await ask(id, aimock({ content: '{"price":21}' }), { output: PRICE });
    const schema = {
      [CLAUDE]: body.output_config?.format.schema,
      [GPT]: body.text?.format.schema,
      [GEMINI]: body.generationConfig?.responseSchema,
      [OLLAMA]: body.format,
      [OPENHANDS]: body.response_format?.json_schema.schema,
      [COMPATIBLE]: body.response_format?.json_schema.schema,
    }[id];
    expect(schema).toMatchObject({ type: 'object', properties: PRICE.properties, required: ['price'] });
    expect(body.tools).toBeUndefined();
    expect(joinTextParts(answer.parts)).toBe('{"price":21}');
  });

  it('makes two tool calls at once, and is given both results', async () => {
    const tools = [LOOK_UP];
    const { answer } = await ask(id, aimock({ toolCalls: [callOf('Corveil'), callOf('Palisade')] }), { tools });
    expect(answer.stop).toBe('done');
    const calls = answer.parts.filter(({ type }) => type === 'call');
    expect(calls.map(({ name, input }) => ({ name, arguments: input }))).toEqual([
      callOf('Corveil'),
      callOf('Palisade'),
    ]);
    expect(calls[0].id).not.toBe(calls[1].id);

    const counting = ({ messages }) => ({
      content: `${messages.filter(({ role }) => role === 'tool').length} results`,
    });
    const second = await ask(id, aimock(counting), { tools, messages: after(answer) });
    expect(joinTextParts(second.answer.parts)).toBe('2 results');
  });

  it('never forces a tool, sets a temperature, or asks for JSON output beside tools', async () => {
    const { body } = await ask(id, aimock({ content: 'No need.' }), { tools: [LOOK_UP] });
    expect(JSON.stringify(body)).toContain('Looks a company up.');
    expect(JSON.stringify(body)).not.toMatch(
      /tool_choice|toolConfig|temperature|format|responseMimeType|disable_parallel/,
    );
  });
});

it.each([
  [CLAUDE, '/v1/messages', { 'x-api-key': KEY }, { model: 'claude-opus-5', max_tokens: 500 }],
  [GPT, '/v1/responses', { authorization: `Bearer ${KEY}` }, { model: 'gpt-5.4', max_output_tokens: 500 }],
  [
    GEMINI,
    '/v1beta/models/gemini-3.5-flash:streamGenerateContent?alt=sse',
    { 'x-goog-api-key': KEY },
    { generationConfig: { maxOutputTokens: 500 } },
  ],
  [OLLAMA, '/api/chat', { authorization: `Bearer ${KEY}` }, { model: 'qwen3:8b', options: { num_predict: 500 } }],
  [OPENHANDS, '/v1/chat/completions', { authorization: `Bearer ${KEY}` }, { model: 'claude-opus-5', max_tokens: 500 }],
  [COMPATIBLE, '/v1/chat/completions', { authorization: `Bearer ${KEY}` }, { model: 'served', max_tokens: 500 }],
])('%s is asked at %s, with its key and our bound on the reply', async (id, path, headers, body) => {
  expect((await ask(id, aimock({ content: 'Hello' }))).requests).toMatchObject([{ path, headers, body }]);
});

const OLLAMA_CALL = { content: '', tool_calls: [{ function: { name: 'look_up', arguments: { name: 'Corveil' } } }] };

describe('a reply that is not an answer', () => {
  const text = '{"price":21}';

  it.each([
    ['max_tokens', CLAUDE, events(claude({ text, stop: 'max_tokens' })), 'cut'],
    ['a full window', CLAUDE, events(claude({ text, stop: 'model_context_window_exceeded' })), 'cut'],
    ['schema_enforcement_failed', CLAUDE, events(claude({ text, stop: 'schema_enforcement_failed' })), 'cut'],
    [
      'max_tokens in a call',
      CLAUDE,
      events(claude({ call: 'look_up', text: '{"name":"Cor', stop: 'max_tokens' })),
      'cut',
    ],
    ['refusal', CLAUDE, events(claude({ call: 'look_up', text: '{}', stop: 'refusal' })), 'refused'],
    ['pause_turn', CLAUDE, events(claude({ stop: 'pause_turn' })), 'paused'],
    ['max_output_tokens', GPT, events(gpt({ text, incomplete: 'max_output_tokens' })), 'cut'],
    ['content_filter', GPT, events(gpt({ text, incomplete: 'content_filter' })), 'refused'],
    ['MAX_TOKENS', GEMINI, events(gemini({ text, stop: 'MAX_TOKENS' })), 'cut'],
    ['SAFETY', GEMINI, events(gemini({ text, stop: 'SAFETY' })), 'refused'],
    [
      'a blocked prompt',
      GEMINI,
      events([{ promptFeedback: { blockReason: 'PROHIBITED_CONTENT' }, usageMetadata: { promptTokenCount: 10 } }]),
      'refused',
    ],
    ['length', COMPATIBLE, events(chat({ text, stop: 'length' })), 'cut'],
    ['length', OLLAMA, lines(ollama({ text, stop: 'length' })), 'cut'],
    ['length after a call', OLLAMA, lines(ollama({ message: OLLAMA_CALL, stop: 'length', output: 500 })), 'cut'],
  ])('%s from %s is marked, and paid for', async (_name, id, reply, stop) => {
    const { answer } = await ask(id, reply, { tools: [LOOK_UP] });
    expect(answer).toMatchObject({ ok: true, stop, usage: { calls: 1, inputTokens: 10 } });
  });

  it.each([
    ...['end', 'destroy'].flatMap((how) => [
      [CLAUDE, how, events(claude({ text }).slice(0, 4), how)],
      [GPT, how, events(gpt({ text }).slice(0, -1), how)],
      [GEMINI, how, events(gemini({ text }).slice(0, 1), how)],
      [COMPATIBLE, how, events(chat({ text }).slice(0, 1), how)],
    ]),
    [OLLAMA, 'end', lines(ollama({ text }).slice(0, 1))],
    [OLLAMA, 'end after a call', lines(ollama({ message: OLLAMA_CALL }).slice(0, 1))],
  ])('a stream from %s that stops early (%s) is tried again, though its text parses', async (id, _how, reply) => {
    expect((await ask(id, reply, { output: PRICE })).answer).toMatchObject({
      ok: false,
      kind: 'transient',
      maybeBilled: true,
    });
  });
});

describe('reasoning goes back unchanged', () => {
  const tools = [LOOK_UP];

  it("Anthropic's thinking blocks come first, with their signatures", async () => {
    const reply = {
      reasoning: 'Look it up.',
      reasoningSignature: 'c2lnbmVk',
      redactedThinking: ['aGlkZGVu'],
      toolCalls: [callOf('Corveil')],
    };
    const first = await ask(CLAUDE, aimock(reply), { tools });
    const { body } = await ask(CLAUDE, events(claude()), { tools, messages: after(first.answer) });
    expect(body.messages[1].content).toMatchObject([
      { type: 'redacted_thinking', data: 'aGlkZGVu' },
      { type: 'thinking', thinking: 'Look it up.', signature: 'c2lnbmVk' },
      { type: 'tool_use', name: 'look_up', input: { name: 'Corveil' } },
    ]);
    expect([body.system, body.tools, body.messages[0]]).toEqual([
      first.body.system,
      first.body.tools,
      first.body.messages[0],
    ]);
  });

  it("OpenAI's comes encrypted, so nothing has to be stored there", async () => {
    const items = [
      { type: 'reasoning', id: 'rs_1', encrypted_content: 'c2VhbGVk' },
      { type: 'function_call', id: 'fc_1', call_id: 'call_1', ...callOf('Corveil') },
    ];
    const first = await ask(GPT, events(gpt({ items })), { tools });
    expect(first.body).toMatchObject({ store: false, include: ['reasoning.encrypted_content'] });
    const { body } = await ask(GPT, events(gpt()), { tools, messages: after(first.answer) });
    expect(body.input.slice(2)).toMatchObject([
      { type: 'reasoning', encrypted_content: 'c2VhbGVk' },
      { type: 'function_call', call_id: 'call_1', ...callOf('Corveil') },
      { type: 'function_call_output', call_id: 'call_1', output: '$21' },
    ]);
  });

  it("Gemini's thought signature stays with its call", async () => {
    const parts = [{ functionCall: { name: 'look_up', args: { name: 'Corveil' } }, thoughtSignature: 'c2lnbmVk' }];
    const first = await ask(GEMINI, events(gemini({ parts })), { tools });
    const { body } = await ask(GEMINI, events(gemini()), { tools, messages: after(first.answer) });
    expect(body.contents[1].parts).toMatchObject(parts);
  });

  it('a chat-completions server gets back its reasoning, and a thought signature that it relayed', async () => {
    const call = {
      id: 'call_1',
      function: callOf('Corveil'),
      extra_content: { google: { thought_signature: 'c2lnbmVk' } },
    };
    const delta = { reasoning_content: 'Look it up.', tool_calls: [{ index: 0, ...call }] };
    const first = await ask(COMPATIBLE, events(chat({ delta, stop: 'tool_calls' })), { tools });
    const { body } = await ask(COMPATIBLE, events(chat()), { tools, messages: after(first.answer) });
    expect(body.messages[2]).toMatchObject({ reasoning_content: 'Look it up.', tool_calls: [call] });
  });
});

describe('a transcript', () => {
  it('holds nothing that providers refuse: blank text, half a character or input that is not JSON', async () => {
    const messages = [
      { role: 'user', text: `Cut here: ${'😀'.slice(0, 1)}` },
      { role: 'assistant', parts: [] },
      { role: 'user', text: ' ' },
      {
        role: 'assistant',
        parts: [
          { type: 'text', text: '\n' },
          { type: 'call', id: 'a', name: 'look_up', input: '{"name":' },
        ],
      },
      { role: 'tool', callId: 'a', name: 'look_up', text: '', isError: true },
    ];
    const { body } = await ask(CLAUDE, events(claude()), { tools: [LOOK_UP], messages });
    expect(body.messages.map(({ content }) => content)).toMatchObject([
      [{ text: 'Cut here: \uFFFD' }],
      [{ text: '(no reply)' }],
      [{ text: '(empty)' }],
      [{ type: 'tool_use', input: { unreadable: '{"name":' } }],
      [{ type: 'tool_result', content: '(no output)', is_error: true }],
    ]);
  });

  it('never has two calls with one id, though a server numbers each reply from 0', async () => {
    const reply = events(
      chat({ delta: { tool_calls: [{ index: 0, id: 'call_0', function: callOf('Corveil') }] }, stop: 'tool_calls' }),
    );
    const first = await ask(COMPATIBLE, reply, { tools: [LOOK_UP] });
    const second = await ask(COMPATIBLE, reply, { tools: [LOOK_UP], messages: after(first.answer) });
    expect(first.answer.parts[0].id).toBe('call_0');
    expect(second.answer.parts[0].id).toMatch(/^call_[1-9]/);
  });

  it('is never shortened by Ollama, which is told the window that it was fitted to', async () => {
    const { body } = await ask(OLLAMA, lines(ollama()), { contextTokens: 16_384 });
    expect(body).toMatchObject({ truncate: false, shift: false, options: { num_ctx: 16_384 } });
  });
});
