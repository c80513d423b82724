import { once } from 'node:events';
import { describe, expect, it, vi } from 'vitest';
import { chat, claude, gemini, gpt, ollama } from './streams.ts';
import {
  ALL,
  ask,
  CLAUDE,
  COMPATIBLE,
  events,
  GEMINI,
  GPT,
  KEY,
  lines,
  OLLAMA,
  OPENHANDS,
  open,
  QUESTION,
  request,
  serve,
  whole,
} from './wire.ts';

const anthropic = (type, message, more) => ({ type: 'error', error: { type, message, ...more } });
const openai = (code, message, type = 'invalid_request_error') => ({ error: { message, type, param: null, code } });
const google = (code, status, message, ...details) => ({ error: { code, message, status, details } });

describe('an HTTP error', () => {
  it.each([
    ['fatal', CLAUDE, 401, anthropic('authentication_error', 'invalid x-api-key'), 'check the key'],
    ['fatal', GPT, 401, openai('invalid_api_key', 'Incorrect API key provided'), 'check the key'],
    [
      'fatal',
      GEMINI,
      400,
      google(400, 'INVALID_ARGUMENT', 'API key not valid.', { reason: 'API_KEY_INVALID' }),
      'check the key',
    ],
    ['fatal', CLAUDE, 404, anthropic('not_found_error', 'model: claude-opus-5'), "model's name"],
    ['fatal', GPT, 400, openai('model_not_found', 'The requested model does not exist.'), "model's name"],
    ['fatal', GEMINI, 404, google(404, 'NOT_FOUND', 'models/gemini-3.5-flash is not found'), "model's name"],
    ['fatal', OLLAMA, 400, { error: 'qwen3:8b does not support tools' }, 'choose a model that does'],
    ['fatal', COMPATIBLE, 404, { error: 'page not found' }, 'ends in /v1'],
    ['fatal', OLLAMA, 404, { error: "model 'qwen3:8b' not found" }, "model's name"],
    ['fatal', OPENHANDS, 400, openai('400', 'Invalid model name passed in', 'None'), "model's name"],
    [
      'fatal',
      CLAUDE,
      429,
      anthropic('rate_limit_error', 'Limit reached', { details: { error_code: 'enforced_spend_limit_reached' } }),
      'billing',
    ],
    ['fatal', CLAUDE, 400, anthropic('invalid_request_error', 'Your credit balance is too low'), 'billing'],
    ['fatal', GPT, 429, openai('insufficient_quota', 'You exceeded your current quota'), 'billing'],
    [
      'fatal',
      GEMINI,
      429,
      google(429, 'RESOURCE_EXHAUSTED', 'Quota exceeded', {
        violations: [{ quotaId: 'GenerateRequestsPerDayPerProjectPerModel' }],
      }),
      'billing',
    ],
    ['fatal', OPENHANDS, 400, openai('400', 'Budget has been exceeded!', 'budget_exceeded'), 'billing'],
    ['busy', CLAUDE, 429, anthropic('rate_limit_error', 'Too many tokens a minute')],
    ['busy', CLAUDE, 529, anthropic('overloaded_error', 'Overloaded')],
    ['busy', GPT, 429, openai('rate_limit_exceeded', 'Rate limit reached', 'tokens')],
    ['busy', GEMINI, 503, google(503, 'UNAVAILABLE', 'The model is overloaded.')],
    ['busy', OLLAMA, 503, { error: 'server busy, please try again' }],
    ['busy', COMPATIBLE, 503, openai(503, 'Loading model', 'unavailable_error')],
    ['overflow', CLAUDE, 400, anthropic('invalid_request_error', 'prompt is too long: 250000 tokens > 200000 maximum')],
    ['overflow', GPT, 400, openai('context_length_exceeded', 'Too much input')],
    ['overflow', GPT, 429, openai('rate_limit_exceeded', 'Request too large for gpt-5.4 on tokens per min', 'tokens')],
    [
      'overflow',
      GEMINI,
      400,
      google(400, 'INVALID_ARGUMENT', 'The input token count exceeds the maximum number of tokens allowed'),
    ],
    ['overflow', COMPATIBLE, 400, openai(400, 'Too much input', 'exceed_context_size_error')],
    ['overflow', OLLAMA, 400, { error: 'the input length exceeds the context length' }],
    ['transient', CLAUDE, 500, anthropic('api_error', 'Internal server error')],
    ['rejected', GPT, 400, openai('invalid_json_schema', 'Invalid schema')],
  ])('is %s for %s %i %j', async (kind, id, status, body, advice = '') => {
    const { answer, requests } = await ask(id, whole(body, status));
    expect(answer).toMatchObject({ ok: false, kind, maybeBilled: false });
    expect(answer.message).toContain(`${id}: HTTP ${status}: ${body.error.message ?? body.error}`);
    expect(answer.message).toContain(advice);
    expect(requests).toHaveLength(1);
  });

  it.each([
    ['plain text', whole('upstream is asleep', 502, { 'content-type': 'text/plain' }), 'HTTP 502: upstream is asleep'],
    [
      'a web page',
      whole('<html><body>Oh no</body></html>', 502, { 'content-type': 'text/html' }),
      'HTTP 502: Bad Gateway',
    ],
    ['nothing', whole('', 500), 'HTTP 500: Internal Server Error'],
  ])('with %s as its body still says something', async (_name, reply, said) => {
    expect((await ask(COMPATIBLE, reply)).answer).toMatchObject({
      kind: 'transient',
      message: `${COMPATIBLE}: ${said}`,
    });
  });

  it.each([
    [CLAUDE, { 'retry-after': '7' }, {}, 7000],
    [GPT, { 'retry-after': '1', 'retry-after-ms': '250' }, {}, 250],
    [GEMINI, {}, google(429, 'RESOURCE_EXHAUSTED', 'Slow down', { retryDelay: '12.5s' }), 12_500],
    [COMPATIBLE, { 'retry-after': 'Wed, 21 Oct 2015 07:28:00 GMT' }, {}, 0],
    [COMPATIBLE, { 'retry-after': 'soon' }, {}, undefined],
  ])('from %s with %j gives the wait that was asked for', async (id, headers, body, waitMs) => {
    const { answer } = await ask(id, whole(body, 429, headers));
    expect([answer.kind, answer.retryAfterMs]).toEqual(['busy', waitMs]);
  });
});

describe('an error inside a 200 stream', () => {
  const gptError = (code) => ({ type: 'error', sequence_number: 1, error: { type: code, code, message: 'Stopped' } });
  const gptFailed = (code) => ({
    type: 'response.failed',
    sequence_number: 1,
    response: { error: { code, message: 'Stopped' } },
  });

  it.each([
    [CLAUDE, 'busy', false, events([anthropic('overloaded_error', 'Stopped')])],
    [CLAUDE, 'busy', false, events([anthropic('rate_limit_error', 'Stopped')])],
    [CLAUDE, 'busy', true, events([...claude().slice(0, 3), anthropic('overloaded_error', 'Stopped')])],
    [CLAUDE, 'transient', true, events([...claude().slice(0, 3), anthropic('api_error', 'Stopped')])],
    [GPT, 'fatal', false, events([gpt()[0], gptError('insufficient_quota')])],
    [GPT, 'overflow', false, events([gpt()[0], gptError('context_length_exceeded')])],
    [GPT, 'busy', false, events([gpt()[0], gptFailed('rate_limit_exceeded')])],
    [GPT, 'transient', true, events([...gpt().slice(0, 3), gptFailed('server_error')])],
    [GEMINI, 'busy', true, events([gemini()[0], google(429, 'RESOURCE_EXHAUSTED', 'Stopped')])],
    [COMPATIBLE, 'overflow', false, events([openai(400, 'Stopped', 'exceed_context_size_error')])],
    [COMPATIBLE, 'busy', true, events([chat()[0], openai(429, 'Stopped', 'tokens')])],
    [OLLAMA, 'transient', true, lines([ollama()[0], { error: 'Stopped' }])],
  ])('from %s is %s (may be billed: %s)', async (id, kind, maybeBilled, reply) => {
    const warn = vi.spyOn(console, 'warn');
    expect((await ask(id, reply)).answer).toMatchObject({
      kind,
      maybeBilled,
      message: expect.stringContaining('Stopped'),
    });
    expect(warn).not.toHaveBeenCalled();
    warn.mockRestore();
  });
});

describe('a message', () => {
  it.each(ALL)('from %s holds neither a key nor the request, though the server echoes both', async (id) => {
    const echo = (response, { body }) =>
      whole({ error: { message: `No such key: ${KEY} or ghp_0123456789` }, body }, 401)(response);
    const { answer } = await ask(id, echo, {}, { env: { GITHUB_TOKEN: 'ghp_0123456789' } });
    expect(answer.message).toContain('No such key: [secret] or [secret]');
    expect(JSON.stringify(answer)).not.toContain(QUESTION.text);
  });

  it('does not stop the run over words that a server echoed from a source', async () => {
    const body = { detail: [{ msg: 'Field required', input: 'Our API answers insufficient_quota or invalid model.' }] };
    expect((await ask(COMPATIBLE, whole(body, 422))).answer.kind).toBe('rejected');
  });

  it('points from openai/ to openai-compatible/ when the server lacks the Responses API', async () => {
    const { answer } = await ask(GPT, whole({ detail: 'Not Found' }, 404));
    expect(answer).toMatchObject({ kind: 'fatal', message: expect.stringContaining('use openai-compatible/') });
  });

  it('is cut short, with a mark, and never through a key', async () => {
    const { answer } = await ask(COMPATIBLE, whole(openai(null, `${'x'.repeat(390)}${KEY}${'y'.repeat(9000)}`), 400));
    expect(answer.message).toMatch(/x\[secret\]y{1,2}…$/);
  });
});

describe('a server that is not there', () => {
  it('stops the run at once if it never answered, and is waited for if it did', async () => {
    const { server, url } = await serve(events(chat()));
    const [known, unknown] = [await open(COMPATIBLE, url), await open(COMPATIBLE, url)];
    expect((await known.call(request())).ok).toBe(true);
    server.close().closeAllConnections();
    await once(server, 'close');
    expect(await unknown.call(request())).toMatchObject({
      kind: 'fatal',
      maybeBilled: false,
      message: expect.stringContaining(`cannot reach ${url}`),
    });
    expect(await known.call(request())).toMatchObject({ kind: 'transient', maybeBilled: false });
  });

  it('is told from a web page at the base URL', async () => {
    const { answer } = await ask(
      COMPATIBLE,
      whole('<!doctype html><title>Chat</title>', 200, { 'content-type': 'text/html' }),
    );
    expect(answer).toMatchObject({ kind: 'fatal', maybeBilled: false, message: expect.stringContaining('web page') });
  });

  it('is not followed elsewhere, so the key stays with its host', async () => {
    const elsewhere = await serve(events(chat()));
    const { answer } = await ask(COMPATIBLE, whole('', 307, { location: elsewhere.url }));
    expect(answer).toMatchObject({ kind: 'fatal', message: expect.stringContaining('base URL') });
    expect(elsewhere.requests).toEqual([]);
  });
});

describe('a stream that stays open', () => {
  /** Sends `opening`, then `beat` every 20 ms, and `closing` after 30 of those. */
  const beating = (opening, beat, closing) => (response) => {
    events(opening, 'hang')(response);
    let beats = 0;
    const timer = setInterval(() => (++beats > 30 && closing ? response.end(closing) : response.write(beat)), 20);
    response.on('close', () => clearInterval(timer));
  };
  const data = (event) => `data: ${JSON.stringify(event)}\n\n`;

  it.each([
    [COMPATIBLE, 'comments', beating([], ': keep-alive\n\n')],
    [COMPATIBLE, 'empty pieces', beating(chat().slice(0, 1), data(chat({ text: '' })[0]))],
    [CLAUDE, 'pings', beating(claude().slice(0, 3), data({ type: 'ping' }))],
  ])('from %s has stalled if it holds only %s', async (id, _what, reply) => {
    const { answer } = await ask(id, reply, {}, { stallSeconds: 0.4 });
    expect(answer).toMatchObject({ stalled: true, message: expect.stringMatching(/keep-alives.*stallSeconds/) });
  });

  it('has not stalled while reasoning arrives', async () => {
    const thought = data(chat({ delta: { reasoning_content: 'Hm. ' } })[0]);
    const reply = beating([], thought, chat().slice(0, 2).map(data).join(''));
    expect((await ask(COMPATIBLE, reply, {}, { stallSeconds: 0.4 })).answer).toMatchObject({ ok: true });
  });
});

describe.each([
  [CLAUDE, 'before its headers', () => {}],
  [CLAUDE, 'midway', events(claude().slice(0, 3), 'hang')],
  [GPT, 'before any output', events(gpt().slice(0, 1), 'hang')],
  [GEMINI, 'midway', events(gemini().slice(0, 1), 'hang')],
  [COMPATIBLE, 'midway', events(chat().slice(0, 1), 'hang')],
  [
    OLLAMA,
    'midway',
    (response) =>
      response.writeHead(200, { 'content-type': 'application/x-ndjson' }).write(`${JSON.stringify(ollama()[0])}\n`),
  ],
])('%s, silent %s', (id, _when, reply) => {
  it('times out', async () => {
    const { answer } = await ask(id, reply, {}, { stallSeconds: 0.2 });
    expect(answer).toMatchObject({
      kind: 'transient',
      stalled: true,
      maybeBilled: true,
      message: `${id} sent nothing for 0.2 s`,
    });
  });

  it('is hung up on when the call is cancelled', async () => {
    const controller = new AbortController();
    const closings = [];
    const cancelling = (response) => {
      closings.push(once(response, 'close'));
      reply(response);
      setTimeout(() => controller.abort(), 50);
    };
    expect((await ask(id, cancelling, { signal: controller.signal })).answer).toMatchObject({
      kind: 'cancelled',
      maybeBilled: true,
    });
    expect(await Promise.all(closings)).toHaveLength(1);
  });
});
