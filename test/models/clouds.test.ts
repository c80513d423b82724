import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { run } from '../../src/index.ts';
import { openModel } from '../../src/models/open.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';
import { chat, claude, gemini, gpt } from './streams.ts';
import { aimock, events, KEY, LOOK_UP, listen, PRICE, request, serve } from './wire.ts';

const open = (id, env) => openModel(id, { env, prices: {}, chosen: id });
const HELLO = { ok: true, stop: 'done', parts: [{ type: 'text', text: 'Hello' }] };

describe('Azure', () => {
  it.each(['', '/', '/openai/v1/', '/openai/deployments/prod/chat/completions'])(
    'takes the endpoint %j',
    async (path) => {
      const { url, requests } = await serve(events(gpt()));
      const model = await open('azure/prod', { AZURE_OPENAI_ENDPOINT: url + path, AZURE_OPENAI_API_KEY: KEY });
      expect(await model.call(request())).toMatchObject(HELLO);
      expect(requests[0]).toMatchObject({
        path: '/openai/v1/responses',
        headers: { 'api-key': KEY },
        body: { model: 'prod', store: false },
      });
    },
  );
});

describe('Bedrock', () => {
  const ID = 'bedrock/global.anthropic.claude-sonnet-5';
  const SIGNING = { AWS_ACCESS_KEY_ID: 'AKIDEXAMPLE', AWS_SECRET_ACCESS_KEY: KEY, AWS_REGION: 'eu-west-1' };

  async function call(env, fixture, asked) {
    const { url, requests } = await serve(aimock(fixture));
    const model = await open(ID, { AWS_ENDPOINT_URL_BEDROCK_RUNTIME: url, ...env });
    return { answer: await model.call(request(asked)), ...requests[0] };
  }

  it('signs a request with AWS credentials, and reads the binary stream', async () => {
    const { answer, path, headers } = await call(SIGNING, { content: 'Hello' });
    expect(answer).toMatchObject(HELLO);
    expect(path).toBe('/model/global.anthropic.claude-sonnet-5/converse-stream');
    expect(headers.authorization).toMatch(/^AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE\/\d{8}\/eu-west-1\/bedrock\//);
  });

  it('calls a tool with an API key', async () => {
    const toolCalls = [{ name: 'look_up', arguments: '{"name":"Corveil"}' }];
    const { answer, headers } = await call({ AWS_BEARER_TOKEN_BEDROCK: KEY }, { toolCalls }, { tools: [LOOK_UP] });
    expect(headers.authorization).toBe(`Bearer ${KEY}`);
    expect(answer.parts).toMatchObject([{ type: 'call', name: 'look_up', input: '{"name":"Corveil"}' }]);
  });

  it('forces no tool for a return, and passes on the reasoning effort', async () => {
    const { body } = await call(
      SIGNING,
      { content: '{"price":21}' },
      { output: PRICE, settings: { reasoning: 'high' } },
    );
    expect(body.toolConfig).toBeUndefined();
    expect(body.system[0].text).toContain(JSON.stringify(PRICE));
    expect(body.additionalModelRequestFields).toEqual({
      thinking: { type: 'adaptive' },
      output_config: { effort: 'high' },
    });
  });
});

describe('Vertex', () => {
  /** Application default credentials whose token service is on this machine. */
  async function signIn() {
    const tokens = createServer((_, response) => {
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ access_token: 'granted', expires_in: 3600 }));
    });
    const credentials = {
      type: 'external_account',
      audience: 'tests',
      subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
      token_url: `http://127.0.0.1:${await listen(tokens)}/token`,
      credential_source: { file: join(folder({ subject: 'subject' }), 'subject') },
    };
    const file = join(folder({ 'credentials.json': JSON.stringify(credentials) }), 'credentials.json');
    return {
      GOOGLE_APPLICATION_CREDENTIALS: file,
      GOOGLE_CLOUD_PROJECT: 'acme',
      GOOGLE_CLOUD_LOCATION: 'europe-west1',
    };
  }

  it.each([
    ['gemini-3.8-flash', gemini(), 'google/models/gemini-3.8-flash:streamGenerateContent'],
    ['claude-sonnet-5-5', claude(), 'anthropic/models/claude-sonnet-5-5:streamRawPredict'],
  ])('calls %s with default credentials', async (name, reply, route) => {
    const { url, requests } = await serve(events(reply));
    const model = await open(`vertex/${name}`, { ...(await signIn()), LLM_BASE_URL: url });
    expect(await model.call(request())).toMatchObject(HELLO);
    expect(requests[0].path).toContain(`/projects/acme/locations/europe-west1/publishers/${route}`);
    expect(requests[0].headers.authorization).toBe('Bearer granted');
  });

  it('calls Gemini with an API key', async () => {
    const { url, requests } = await serve(events(gemini()));
    const model = await open('vertex/gemini-3.8-flash', { GOOGLE_VERTEX_API_KEY: KEY, LLM_BASE_URL: url });
    expect(await model.call(request({ settings: { reasoning: 'low' } }))).toMatchObject(HELLO);
    expect(requests[0]).toMatchObject({
      headers: { 'x-goog-api-key': KEY },
      body: { generationConfig: { thinkingConfig: { thinkingLevel: 'low' } } },
    });
  });
});

it("calls OpenRouter at its path, and charges its model's listed price", async () => {
  const { url, requests } = await serve(events(chat()));
  const model = await open('openrouter/anthropic/claude-sonnet-5.5', {
    OPENROUTER_API_KEY: KEY,
    OPENROUTER_BASE_URL: url,
  });
  expect((await model.call(request())).usage.usd).toBeGreaterThan(0);
  expect(requests[0]).toMatchObject({
    path: '/api/v1/chat/completions',
    body: { model: 'anthropic/claude-sonnet-5.5' },
  });
});

it.each([
  ['azure/prod', { AZURE_API_KEY: KEY }, 'Set AZURE_OPENAI_ENDPOINT'],
  ['bedrock/amazon.nova-pro-v1:0', {}, 'Set AWS_REGION'],
  ['bedrock/amazon.nova-pro-v1:0', { AWS_REGION: 'us-east-1' }, 'Set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID'],
  ['vertex/gemini-3.8-flash', {}, 'Set GOOGLE_VERTEX_PROJECT'],
  ['openrouter/openai/gpt-5.4', {}, 'Set OPENROUTER_API_KEY'],
])('%s with %j says what to set', async (id, env, advice) => {
  await expect(open(id, env)).rejects.toThrow(advice);
});

describe("a job's own providers", () => {
  const returns = { type: 'object', properties: {} };
  const apiKey = (name) => `$\{${name}}`;
  const job = {
    name: 'two',
    task: 'Write.',
    scope: ['One'],
    worker: { returns, model: 'fast/small' },
    root: { returns },
  };

  it('let two roles use two servers, each with its own key', async () => {
    const [fast, big] = [
      await serve(events(chat({ text: '{"unresolved":[]}' }))),
      await serve(events(chat({ text: '{"unresolved":[]}' }))),
    ];
    const providers = {
      fast: { baseUrl: `${fast.url}/v1`, apiKey: apiKey('FAST') },
      big: { baseUrl: apiKey('BIG_URL') },
    };
    const result = await run(
      { ...job, providers },
      isolated({ model: 'big/large', env: { FAST: KEY, BIG_URL: big.url } }),
    );
    expect(result.status).toBe('complete');
    expect([fast, big].map(({ requests: [{ body, headers }] }) => [body.model, headers.authorization])).toEqual([
      ['small', `Bearer ${KEY}`],
      ['large', undefined],
    ]);
  });

  it.each([
    [{ fast: { baseUrl: 'http://127.0.0.1:1', apiKey: KEY } }, /apiKey.* is a secret/],
    [{ fast: { baseUrl: '127.0.0.1:1' } }, /must be an http/],
    [{ fast: { baseUrl: apiKey('FAST_URL') } }, /FAST_URL is not set/],
    [{ openai: { baseUrl: 'http://127.0.0.1:1' } }, /built-in provider/],
  ])('refuses %j', async (providers, message) => {
    await expect(run({ ...job, providers, model: 'fast/small' }, isolated())).rejects.toThrow(message);
  });
});
