import { describe, expect, it } from 'vitest';
import { joinTextParts } from '../../src/boundary/message.ts';
import { chat } from './streams.ts';
import { ask, COMPATIBLE, events, LOOK_UP, open, PRICE, request, serve, whole } from './wire.ts';

const usage = { prompt_tokens: 10, completion_tokens: 5 };
const completion = (message, more = { usage }) => ({
  choices: [{ message: { role: 'assistant', ...message }, finish_reason: 'stop' }],
  ...more,
});
const refusal = (message) => whole({ error: { message, type: 'invalid_request_error' } }, 400);

describe('a server that answers a streamed request with plain JSON', () => {
  it('is asked once for each call, also for several at once', async () => {
    const { url, requests } = await serve(whole(completion({ content: 'Hello' })));
    const model = await open(COMPATIBLE, url);
    const heard = [];
    const call = () => model.call(request({ onText: (text) => heard.push(text) }));
    for (const answer of [...(await Promise.all([call(), call()])), await call()]) {
      expect(answer).toMatchObject({
        stop: 'done',
        parts: [{ text: 'Hello' }],
        usage: { inputTokens: 10, outputTokens: 5 },
      });
    }
    expect([requests.length, heard.length]).toEqual([3, 3]);
  });

  it('may call tools', async () => {
    const tool_calls = [{ function: { name: 'look_up', arguments: '{"name":"Corveil"}' } }];
    const { answer } = await ask(COMPATIBLE, whole(completion({ content: null, tool_calls })), { tools: [LOOK_UP] });
    expect(answer.parts).toMatchObject([
      { id: expect.stringMatching(/./), name: 'look_up', input: '{"name":"Corveil"}' },
    ]);
  });

  it('may give no finish reason', async () => {
    const { answer } = await ask(COMPATIBLE, whole({ choices: [{ message: { content: 'Hello' } }] }));
    expect(answer).toMatchObject({ stop: 'done', parts: [{ text: 'Hello' }] });
  });

  it('may send an error with status 200', async () => {
    const { answer } = await ask(COMPATIBLE, whole({ error: { message: 'Rate limit reached', code: 429 } }));
    expect(answer).toMatchObject({
      kind: 'busy',
      maybeBilled: false,
      message: expect.stringContaining('Rate limit reached'),
    });
  });

  it('may send something else altogether', async () => {
    const { answer } = await ask(COMPATIBLE, whole({ hello: 'world' }));
    expect(answer).toMatchObject({ ok: false, message: expect.stringContaining("not in the provider's format") });
  });
});

it('reads a stream under the wrong content type', async () => {
  const text = chat()
    .map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`)
    .join('');
  expect(joinTextParts((await ask(COMPATIBLE, whole(text, 200, { 'content-type': 'text/plain' }))).answer.parts)).toBe(
    'Hello',
  );
});

it('does not take [DONE] for a finish reason, since gateways also send it after a failure', async () => {
  expect((await ask(COMPATIBLE, events([chat()[0], '[DONE]']))).answer).toMatchObject({
    kind: 'transient',
    message: expect.stringContaining('finish reason'),
  });
});

it.each([
  ['streamed with no usage', events(chat({ usage: null }))],
  ['streamed with a usage of zero', events(chat({ usage: { prompt_tokens: 0, completion_tokens: 0 } }))],
  ['whole with no usage', whole(completion({ content: 'Hello' }, {}))],
])('a reply %s is estimated and marked, never free', async (_name, reply) => {
  const { answer } = await ask(
    COMPATIBLE,
    reply,
    { system: 'word '.repeat(1000) },
    { prices: { served: { input: 1, output: 2 } } },
  );
  const { inputTokens, outputTokens, usd, estimated } = answer.usage;
  expect([estimated, inputTokens >= 1000, outputTokens >= 1]).toEqual([true, true, true]);
  expect(usd).toBeCloseTo((inputTokens + 2 * outputTokens) / 1e6, 9);
});

it.each([
  ['a fence', '```json\n{"price":21}\n```'],
  ['its thinking', '<think>\nThe page says {21}.\n</think>\n\n{"price":21}'],
])('a return that comes with %s around it is read', async (_name, text) => {
  expect(joinTextParts((await ask(COMPATIBLE, events(chat({ text })), { output: PRICE })).answer.parts)).toBe(
    '{"price":21}',
  );
});

it('a server that refuses JSON-schema output is left with the schema in the prompt', async () => {
  const { url, requests } = await serve(
    refusal('This response_format type is unavailable now'),
    events(chat({ text: '{"price":21}' })),
  );
  const model = await open(COMPATIBLE, url);
  expect(await model.call(request({ output: PRICE }))).toMatchObject({ parts: [{ text: '{"price":21}' }] });
  expect(requests.map(({ body }) => body.response_format?.type)).toEqual(['json_schema', undefined]);
  expect(requests[1].body.messages[0].content).toContain(JSON.stringify(PRICE));
});

it.each([
  ['/v1/', '/v1/chat/completions'],
  ['/v1/chat/completions', '/v1/chat/completions'],
  ['/deployments/a?api-version=1', '/deployments/a/chat/completions?api-version=1'],
])('a base URL that ends in %s is asked at %s, with no key', async (end, path) => {
  const { url, requests } = await serve(events(chat()));
  await (await open(COMPATIBLE, url, { env: { LLM_BASE_URL: url + end, LLM_API_KEY: '' } })).call(request());
  expect([requests[0].path, requests[0].headers.authorization]).toEqual([path, undefined]);
});
