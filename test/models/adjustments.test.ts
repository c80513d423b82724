import { createAmazonBedrock } from '@ai-sdk/amazon-bedrock';
import { createAnthropic } from '@ai-sdk/anthropic';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import { describe, expect, it } from 'vitest';
import { describeModel } from '../../src/models/facts.ts';
import { createChatCompletionsModel } from '../../src/models/providers/chat-completions.ts';
import { createTransport } from '../../src/models/providers/transport.ts';
import { SdkModel } from '../../src/models/sdk-model.ts';
import { chat, claude, gemini, gpt } from './streams.ts';
import { after, COMPATIBLE, events, KEY, LOOK_UP, PRICE, request, serve, whole } from './wire.ts';

const error = (message, more) => ({ error: { message, type: 'invalid_request_error', ...more } });
const refuse = (message, status = 400, more = {}) => whole(error(message, more), status);

const SERVERS = {
  chat: [(connection) => createChatCompletionsModel('served', connection), events(chat())],
  claude: [(connection) => createAnthropic(connection)('claude-sonnet-4-5'), events(claude())],
  gpt: [(connection) => createOpenAI(connection).responses('gpt-5.4'), events(gpt())],
  gemini: [(connection) => createGoogleGenerativeAI(connection)('gemini-3.5-flash'), events(gemini())],
  bedrock: [
    ({ baseURL, fetch }) =>
      createAmazonBedrock({ baseURL, fetch, region: 'us-east-1', accessKeyId: 'id', secretAccessKey: KEY })('nova'),
    whole({ message: 'Too many requests' }, 429),
  ],
};

/** A model whose calls carry `settings`, on a server that answers unless `refusal` gives a reply for the body. */
async function setUp(server, refusal, settings = {}) {
  const [create, answer] = SERVERS[server];
  const { url, requests } = await serve((response, { body }) => (refusal(body) || answer)(response));
  const client = create({ baseURL: url, apiKey: KEY, ...(await createTransport({}, '')) });
  const warnings = [];
  const options = { facts: await describeModel(COMPATIBLE, {}), stallSeconds: 20, mask: (text) => text, origin: url };
  const model = new SdkModel(client, { ...options, onWarning: (warning) => warnings.push(warning) });
  const call = (asked) => model.call(request({ maxOutputTokens: 8192, ...asked, settings }));
  return { call, warnings, sent: () => requests.map(({ body }) => body), requests };
}

describe('a refused setting', () => {
  const extra = (fields) => ({ providerOptions: { compatible: fields } });
  const fastApi = { detail: [{ loc: ['body', 'seed'], msg: 'Extra inputs are not permitted', input: 'temperature' }] };
  const nested = { metadata: { raw: JSON.stringify(error('Unknown parameter: top_p')) } };

  it.each([
    ['temperature', { temperature: 0.2 }, refuse("Unsupported value: 'temperature' does not support 0.2")],
    ['temperature', { temperature: 0.2, seed: 1 }, refuse('Not with this model.', 400, { param: 'temperature' })],
    ['seed', { seed: 1, temperature: 0 }, whole(fastApi, 422)],
    ['top_p', { topP: 0.5 }, refuse('Provider returned error', 400, nested)],
    ['top_p', { topP: 0.5 }, events([error('top_p is not supported')])],
    ['top_p', { topP: 0.5 }, events([{ choices: [{ delta: { role: 'assistant' } }] }, error('Unsupported: top_p')])],
    ['top_p', { topP: 0.5 }, refuse("'top_p' is not supported. Use 'temperature' instead.")],
    ['seed', { seed: 1 }, refuse('Unrecognized request argument supplied: seed', 200)],
    ['min_p', extra({ min_p: 0.1 }), refuse("openai does not support parameters: ['min_p']", 500)],
    [
      'reasoning_effort',
      extra({ reasoningEffort: 'low' }),
      refuse('Model does not support parameter reasoningEffort.'),
    ],
    [
      'reasoning_effort',
      extra({ reasoningEffort: 'low' }),
      whole({ error: '"served" does not support thinking' }, 400),
    ],
    ['reasoning', extra({ reasoning: { effort: 'low' } }), refuse("property 'reasoning' is unsupported")],
  ])('%s is dropped at once, remembered and reported (%#)', async (field, settings, reply) => {
    const { call, sent, warnings } = await setUp('chat', (body) => field in body && reply, settings);
    expect([(await call()).ok, (await call()).ok]).toEqual([true, true]);
    const { [field]: _dropped, ...rest } = sent()[0];
    expect(sent().slice(1)).toEqual([rest, rest]);
    expect(warnings).toEqual([expect.stringContaining(`${COMPATIBLE} refuses the setting ${field}`)]);
  });

  it.each([
    [
      'claude',
      { providerOptions: { anthropic: { thinking: { type: 'enabled', budgetTokens: 2000 } } } },
      (body) => body.thinking,
      '"thinking.type.enabled" is not supported for this model.',
    ],
    [
      'gpt',
      { providerOptions: { openai: { reasoningEffort: 'low' } } },
      (body) => body.reasoning?.effort,
      "Unsupported parameter: 'reasoning.effort' is not supported with this model.",
    ],
    [
      'gemini',
      { providerOptions: { google: { thinkingConfig: { thinkingLevel: 'low' } } } },
      (body) => body.generationConfig.thinkingConfig,
      'Thinking level is not supported for this model.',
    ],
    ['gemini', { topP: 0.5 }, (body) => body.generationConfig.topP, 'Unknown name "top_p" at \'generation_config\''],
  ])('is dropped for %s too (%#)', async (server, settings, read, message) => {
    const reply = refuse(message, 400, { code: server === 'gemini' ? 400 : null, status: 'INVALID_ARGUMENT' });
    const { call, sent, warnings } = await setUp(server, (body) => read(body) && reply, settings);
    expect([(await call()).ok, sent().length, warnings.length]).toEqual([true, 2, 1]);
  });

  it('is dropped before a request to Bedrock is signed', async () => {
    const reply = whole({ message: "This model doesn't support the temperature field." }, 400);
    const refusal = (body) => body.inferenceConfig.temperature && reply;
    const { call, sent, requests } = await setUp('bedrock', refusal, { temperature: 0.5 });
    expect((await call()).kind).toBe('busy');
    expect(sent()[1].inferenceConfig).toEqual({ maxTokens: 8192 });
    expect(requests[1].headers.authorization).not.toBe(requests[0].headers.authorization);
  });

  it('is renamed where the server suggests a name', async () => {
    const reply = refuse('Unknown field seed. Did you mean `random_seed`?', 422);
    const { call, sent, warnings } = await setUp('chat', (body) => body.seed && reply, { seed: 7 });
    await call();
    expect([sent()[1].random_seed, warnings]).toEqual([7, []]);
  });

  it('is kept in other calls if only one value was refused', async () => {
    const settings = { temperature: 2 };
    const reply = refuse('temperature must be between 0 and 1');
    const { call, sent } = await setUp('chat', (body) => body.temperature > 1 && reply, settings);
    await call();
    settings.temperature = 0.5;
    await call();
    expect(sent().map(({ temperature }) => temperature)).toEqual([2, undefined, 0.5]);
  });

  it('is kept if dropping it did not help', async () => {
    const refusal = (body) => body.messages[0].content === 'Bad' && refuse('Cannot parse "the temperature was 20"');
    const { call, sent, warnings } = await setUp('chat', refusal, { temperature: 0.5 });
    expect(await call({ system: 'Bad' })).toMatchObject({ kind: 'rejected', maybeBilled: false });
    await call();
    expect([sent().at(-1).temperature, warnings]).toEqual([0.5, []]);
  });

  it('costs sixteen first calls one request each for every refusal, and gives one warning', async () => {
    const refusal = (body) =>
      (body.max_tokens && refuse("'max_tokens' is not supported. Use 'max_completion_tokens' instead.")) ||
      (body.seed && refuse('seed is not supported')) ||
      (body.max_completion_tokens > 5000 && refuse('max_completion_tokens is too large'));
    const { call, sent, warnings } = await setUp('chat', refusal, { seed: 1 });
    const answers = await Promise.all(Array.from({ length: 16 }, () => call()));
    expect(answers.map(({ usage }) => usage.calls)).toEqual(Array(16).fill(1));
    expect(sent().length).toBeLessThanOrEqual(16 * 4);
    expect(Math.min(...sent().map((body) => body.max_tokens ?? body.max_completion_tokens))).toBe(4096);
    expect(warnings).toEqual([expect.stringContaining('seed'), expect.stringContaining('4096')]);
  });
});

describe('a field that is sent unasked', () => {
  it.each([
    ['stream_options', refuse('Unrecognized request argument supplied: stream_options')],
    ['stream_options', whole({ detail: [{ loc: ['body', 'stream_options', 'include_usage'], msg: 'Extra' }] }, 422)],
    ['reasoning_content', refuse("'messages.2' : property 'reasoning_content' is unsupported")],
    ['reasoning_content', whole({ message: 'messages.2.assistant.reasoning_content: not allowed' }, 422)],
    ['response_format', refuse('This model does not support JSON mode')],
  ])('%s is dropped without a warning (%#)', async (field, reply) => {
    const parts = [
      { type: 'reasoning', text: 'Look it up.' },
      { type: 'call', id: 'a', name: LOOK_UP.name, input: '{}' },
    ];
    const { call, sent, warnings } = await setUp('chat', (body) => JSON.stringify(body).includes(field) && reply);
    const asked = { messages: after({ parts }), output: PRICE };
    expect([(await call(asked)).ok, (await call(asked)).ok, sent().length, warnings]).toEqual([true, true, 3, []]);
  });

  it('an enforced format gives way to the schema in the prompt', async () => {
    const reply = refuse('output_config.format: Extra inputs are not permitted');
    const { call, sent } = await setUp('claude', (body) => body.output_config?.format && reply);
    expect((await call({ output: PRICE })).ok).toBe(true);
    expect(sent()[1].system[0].text).toContain(JSON.stringify(PRICE));
  });

  it('a refused stream gives way to a whole reply', async () => {
    const reply = refuse('Your organization must be verified to stream this model.', 400, { param: 'stream' });
    const answer = whole({ choices: [{ message: { content: 'Hello' }, finish_reason: 'stop' }] });
    const { call, sent } = await setUp('chat', (body) => (body.stream ? reply : answer));
    expect([(await call()).ok, (await call()).ok, sent().length]).toEqual([true, true, 3]);
  });
});

describe('the bound on a reply', () => {
  it.each([
    refuse(
      "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    ),
    whole({ detail: [{ loc: ['body', 'max_tokens'], msg: 'Extra inputs are not permitted' }] }, 422),
    refuse('Bad request', 400, { param: 'max_tokens', code: 'unsupported_parameter' }),
  ])('is renamed (%#)', async (reply) => {
    const { call, sent } = await setUp('chat', (body) => body.max_tokens && reply);
    expect([(await call()).ok, (await call()).ok]).toEqual([true, true]);
    expect(sent().map((body) => body.max_completion_tokens)).toEqual([undefined, 8192, 8192]);
  });

  it('is never dropped, though the server sends each name back to the other', async () => {
    const { call, sent } = await setUp('chat', (body) =>
      body.max_tokens
        ? refuse("'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        : refuse("'max_completion_tokens' is not supported. Use 'max_tokens' instead."),
    );
    expect(await call()).toMatchObject({ kind: 'fatal', message: expect.stringContaining('without a bound') });
    expect(sent()).toMatchObject([{ max_tokens: 8192 }, { max_completion_tokens: 8192 }]);
  });

  it.each([
    'max_tokens is too large: 8192. This model supports at most 3000 completion tokens, whereas you provided 8192.',
    'max_tokens: 8192 > 3000, which is the maximum allowed number of output tokens for model-4096-v2',
    'Invalid max_tokens value, the valid range of max_tokens is [1, 3000]',
    'It has a maxOutputTokens value of 8192 but the supported range is from 1 (inclusive) to 3001 (exclusive).',
    '`max_tokens` must be less than or equal to `3000`, which is less than the `context_window` for this model',
    'The maximum tokens you requested exceeds the model limit of 3,000.',
    'body.max_tokens: Input should be less than or equal to 3000',
  ])('is lowered to the limit in "%s"', async (message) => {
    const { call, sent } = await setUp('chat', (body) => body.max_tokens > 3000 && refuse(message));
    await call();
    await call();
    await call({ maxOutputTokens: 100 });
    expect(sent().map((body) => body.max_tokens)).toEqual([8192, 3000, 3000, 100]);
  });

  const WINDOW = "This model's maximum context length is 6000 tokens.";
  describe.each([
    [400, (i, o) => `${WINDOW} However, you requested ${i + o} tokens (${i} in the messages, ${o} in the completion).`],
    [400, (i, o) => `${WINDOW} However, you requested ${o} output tokens and your prompt contains ${i} input tokens.`],
    [
      400,
      (_, o) =>
        `${WINDOW} However, you requested ${o} output tokens and your prompt contains at least ${Math.max(0, 6001 - o)} input tokens, for a total of at least 6001 tokens.`,
    ],
    [
      400,
      (i, o) => `'max_tokens' is too large: ${o}. ${WINDOW} Your request has ${i} input tokens (${o} > 6000 - ${i}).`,
    ],
    [400, (i, o) => `input length and \`max_tokens\` exceed context limit: ${i} + ${o} > 6000`],
    [422, (i, o) => `\`inputs\` tokens + \`max_new_tokens\` must be <= 6000. Given: ${i} \`inputs\` tokens and ${o}`],
    [413, (i, o) => `Request too large for model \`m\` on tokens per minute (TPM): Limit 6000, Requested ${i + o}.`],
  ])('that shares a limit with the input (%#)', (status, write) => {
    const refusal = ({ messages, max_tokens }) => {
      const input = Math.ceil(JSON.stringify(messages).length / 3.5);
      return input + max_tokens > 6000 && refuse(write(input, max_tokens), status);
    };

    it('is lowered to what is left, and a long input does not lower it for a short one', async () => {
      const { call, sent } = await setUp('chat', refusal);
      expect((await call({ system: 'word '.repeat(2800) })).ok).toBe(true);
      const requests = sent().length;
      expect((await call()).ok).toBe(true);
      expect(sent()).toHaveLength(requests + 1);
      expect(sent().at(-1).max_tokens).toBeGreaterThan(5000);
    });

    it('is left alone when the input leaves no room', async () => {
      const { call, sent } = await setUp('chat', refusal);
      expect([(await call({ system: 'word '.repeat(6000) })).kind, sent().length]).toEqual(['overflow', 1]);
    });
  });

  it('includes a thinking budget that the package adds', async () => {
    const settings = { providerOptions: { anthropic: { thinking: { type: 'enabled', budgetTokens: 2000 } } } };
    const refusal = ({ max_tokens }) => max_tokens > 3000 && refuse(`max_tokens: ${max_tokens} > 3000, the maximum`);
    const { call, sent } = await setUp('claude', refusal, settings);
    await call();
    settings.providerOptions = {};
    await call();
    expect(sent().map((body) => body.max_tokens)).toEqual([10_192, 3000, 3000]);
  });

  it('is not lowered for ever', async () => {
    const { call, sent } = await setUp('chat', () => refuse('max_tokens is too large'));
    expect(await call()).toMatchObject({ ok: false, maybeBilled: false });
    expect(sent().map((body) => body.max_tokens)).toEqual([8192, 4096, 2048, 1024, 512, 256, 128, 64]);
  });
});
