import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { expect, it } from 'vitest';
import { metadataExtractor } from '../../src/models/chat-metadata.ts';
import { createChatCompletionsModel } from '../../src/models/providers/chat-completions.ts';
import { createTransport } from '../../src/models/providers/transport.ts';
import { readStream } from '../../src/models/replies/reply.ts';
import { ask, COMPATIBLE, events, KEY, LOOK_UP, PRICE, serve } from './wire.ts';

const OPTIONS = {
  prompt: [{ role: 'user', content: [{ type: 'text', text: 'What does Corveil charge?' }] }],
  tools: [{ type: 'function', name: LOOK_UP.name, inputSchema: LOOK_UP.input }],
  responseFormat: { type: 'json', schema: PRICE },
  providerOptions: { compatible: { top_k: 5, reasoningEffort: 'low' } },
  headers: { 'X-Team': 'research' },
  maxOutputTokens: 500,
};
const QUIET = { onPart() {}, onText() {}, onReasoning() {}, onWarnings() {} };
const USAGE = { prompt_tokens: 30, completion_tokens: 9, prompt_tokens_details: { cached_tokens: 20 } };

const toChunks = (deltas, finish_reason = 'stop') => [
  ...deltas.map((delta) => ({ choices: [{ delta }] })),
  { choices: [{ delta: {}, finish_reason }] },
  { choices: [], usage: USAGE },
];
const calling = (call, name, input) => ({ tool_calls: [{ ...call, function: { name, arguments: input } }] });

/** Sends each byte by itself, so that lines and characters are split everywhere. */
const byteByByte = (chunks) => (response) => {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const text = chunks.map((chunk) => `: ping\r\ndata: ${JSON.stringify(chunk)}\r\n\r\n`).join('');
  for (const byte of Buffer.from(text)) response.write(Uint8Array.of(byte));
  response.end();
};

it.each([
  ['text in several scripts', [{ role: 'assistant', content: '' }, { content: '€21, 二十一' }, { content: ' 🦀' }]],
  ['reasoning between texts', [{ content: 'A' }, { reasoning: 'Hm' }, { reasoning_content: '.' }, { content: 'B' }]],
  [
    'a list of parts',
    [
      {
        content: [
          { type: 'thinking', thinking: [{ type: 'text', text: 'Hm' }] },
          { type: 'text', text: 'A' },
        ],
      },
    ],
  ],
  ['a refusal', [{ refusal: 'No.' }]],
  [
    'signed reasoning',
    [{ reasoning: 'Hm', reasoning_details: [{ type: 'reasoning.text', text: 'Hm', signature: 's' }] }],
  ],
  [
    'interleaved calls',
    [
      calling({ index: 0, id: 'a' }, 'look_up', '{"na'),
      calling({ index: 1, id: 'b' }, 'look_up', '{}'),
      calling({ index: 0 }, null, 'me":"C"}'),
    ],
  ],
  ['calls with no index', [calling({ id: 'a' }, 'look_up', '{}'), calling({ id: 'b' }, 'look_up', '{}')]],
  [
    'a signed call whose name comes late',
    [
      calling({ index: 0, id: 'a', extra_content: { google: { thought_signature: 's' } } }, null, '{"na'),
      calling({ index: 0 }, 'look_up', 'me":"C"}'),
    ],
  ],
])("sends what the provider's package sends, and reads what it reads, for %s", async (_name, deltas) => {
  const { url, requests } = await serve(byteByByte(toChunks(deltas)));
  const connection = { baseURL: url, apiKey: KEY, ...(await createTransport({}, '')) };
  const settings = { name: 'compatible', includeUsage: true, supportsStructuredOutputs: true, metadataExtractor };
  const read = async (model) => readStream((await model.doStream(OPTIONS)).stream.getReader(), QUIET);

  const ours = await read(createChatCompletionsModel('served', connection));
  expect(ours).toEqual(await read(createOpenAICompatible({ ...connection, ...settings })('served')));
  expect(ours.parts.length).toBeGreaterThan(0);
  expect(requests[0]).toEqual({
    ...requests[1],
    headers: { ...requests[1].headers, 'user-agent': expect.any(String) },
  });
});

it.each([
  ['a chunk that is not JSON', ['{"choices":', ...toChunks([{ content: 'A' }])]],
  [
    'a count that is not a number',
    [...toChunks([{ content: 'A' }]), { choices: [], usage: { prompt_tokens: 'many' } }],
  ],
  ['a call that never gets a name', toChunks([calling({ index: 0, id: 'a' }, null, '{}')], 'tool_calls')],
])('takes %s for a broken reply', async (_name, chunks) => {
  expect((await ask(COMPATIBLE, events(chunks))).answer).toMatchObject({ ok: false, kind: 'transient' });
});
