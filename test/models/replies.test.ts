import { describe, expect, it } from 'vitest';
import { joinTextParts } from '../../src/boundary/message.ts';
import { chat, claude, gemini, ollama } from './streams.ts';
import { after, ask, CLAUDE, COMPATIBLE, events, GEMINI, LOOK_UP, lines, OLLAMA, whole } from './wire.ts';

const completion = (message, finish_reason = 'stop', usage = undefined) =>
  whole({ choices: [{ message, finish_reason }], usage });
const deltas = (list, stop) => events([...list.map((delta) => chat({ delta })[0]), ...chat({ stop }).slice(1)]);

describe('a finish reason', () => {
  it.each([
    ['abort', 'transient'],
    ['insufficient_system_resource', 'transient'],
    ['eos', 'done'],
    ['eos_token', 'done'],
    ['end_turn', 'done'],
    ['STOP', 'done'],
    ['model_length', 'cut'],
    ['sensitive', 'refused'],
  ])('%s is %s, streamed or whole', async (stop, expected) => {
    for (const reply of [events(chat({ stop })), completion({ content: 'Half a' }, stop)]) {
      const { answer } = await ask(COMPATIBLE, reply);
      expect(answer.stop ?? answer.kind).toBe(expected);
    }
  });

  it.each([
    [GEMINI, events(gemini({ stop: 'OTHER' }))],
    [CLAUDE, events(claude({ stop: 'interrupted' }))],
    [OLLAMA, lines(ollama({ stop: 'unload' }))],
    [COMPATIBLE, events(chat({ stop: '' }))],
  ])('that is not known from %s is tried again', async (id, reply) => {
    expect((await ask(id, reply)).answer).toMatchObject({ kind: 'transient', maybeBilled: true });
  });
});

it.each([
  [{ completion_tokens: 9, total_tokens: 135 }, 103],
  [{ completion_tokens: 9, completion_tokens_details: { reasoning_tokens: 94 } }, 103],
  [{ completion_tokens: 103, total_tokens: 135, completion_tokens_details: { reasoning_tokens: 94 } }, 103],
  [{ completion_tokens: 9, total_tokens: 0 }, 9],
])('reasoning is charged once in %j', async (counts, outputTokens) => {
  const usage = { prompt_tokens: 32, ...counts };
  for (const reply of [events(chat({ usage })), completion({ content: 'Hello' }, 'stop', usage)]) {
    expect((await ask(COMPATIBLE, reply)).answer.usage).toMatchObject({ inputTokens: 32, outputTokens });
  }
});

describe('reasoning_details go back with their message', () => {
  const tool_calls = [{ index: 0, id: 'call_1', function: { name: 'look_up', arguments: '{}' } }];
  const sealed = { type: 'reasoning.encrypted', data: 'c2VhbGVk', id: 'call_1', index: 0 };
  const text = (fields) => ({ type: 'reasoning.text', index: 0, ...fields });
  const pieces = [
    text({ text: 'Look ', signature: '' }),
    text({ text: 'it up.' }),
    text({ signature: 'c2ln' }),
    sealed,
  ];

  it.each([
    ['streamed', deltas([{ tool_calls, reasoning_details: [sealed, sealed] }], 'tool_calls'), [sealed, sealed]],
    ['whole', completion({ tool_calls, reasoning: 'Look.', reasoning_details: [sealed] }, 'tool_calls'), [sealed]],
    [
      'in fragments',
      deltas([...pieces.map((piece) => ({ reasoning_details: [piece] })), { tool_calls }], 'tool_calls'),
      [text({ text: 'Look it up.', signature: 'c2ln' }), sealed],
    ],
  ])('%s', async (_name, reply, details) => {
    const { answer } = await ask(COMPATIBLE, reply, { tools: [LOOK_UP] });
    const { body } = await ask(COMPATIBLE, events(chat()), { tools: [LOOK_UP], messages: after(answer) });
    expect(body.messages[2].reasoning_details).toEqual(details);
  });
});

describe('reasoning in the text', () => {
  it.each([
    ['<think>\nIs it 20?\n</think>\n\nIt is 21.', 'It is 21.'],
    ['\n<thinking>Is it 20?</thinking>It is 21.', 'It is 21.'],
    ['[THINK]Is it 20?[/THINK]<think>No.</think>It is 21.', 'It is 21.'],
    ['<think>Is it 20? Or', ''],
    ['Models write <think>this</think> first.', 'Models write <think>this</think> first.'],
    ['<b>21</b>', '<b>21</b>'],
  ])('of %j leaves %j, also as it streams', async (content, expected) => {
    const heard = [];
    const reply = deltas([...content].map((character) => ({ content: character })));
    const { answer } = await ask(COMPATIBLE, reply, { onText: (delta) => heard.push(delta) });
    expect([joinTextParts(answer.parts), heard.join('')]).toEqual([expected, expected]);
  });

  it('is kept as reasoning, also when the prompt held the opening tag', async () => {
    const { answer } = await ask(COMPATIBLE, completion({ content: 'Is it 20?\n</think>\n\nIt is 21.' }));
    expect(answer.parts).toEqual([
      { type: 'reasoning', text: 'Is it 20?' },
      { type: 'text', text: 'It is 21.' },
    ]);
  });
});
