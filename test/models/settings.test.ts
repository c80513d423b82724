import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAnthropic } from '@ai-sdk/anthropic';
import { describe, expect, it } from 'vitest';
import { Agent, Conversation, delegateTool, exportRun, loadJob, run } from '../../src/index.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';
import { chat, claude, gemini, gpt, ollama } from './streams.ts';
import { CLAUDE, COMPATIBLE, events, GPT, KEY, lines, OLLAMA, serve, whole } from './wire.ts';

const NOTE = '{"note":"Done.","unresolved":[]}';
const returns = { type: 'object', properties: { note: { type: 'string' } }, required: ['note'] };
const REPLIES = {
  anthropic: events(claude({ text: NOTE })),
  openai: events(gpt({ text: NOTE })),
  azure: events(gpt({ text: NOTE })),
  google: events(gemini({ text: NOTE })),
  ollama: lines(ollama({ text: NOTE })),
  openrouter: events(chat({ text: NOTE })),
  'openai-compatible': events(chat({ text: NOTE })),
};
const OLD_CLAUDE = 'anthropic/claude-haiku-4-5';

function jobWith(more) {
  return { name: 'notes', task: 'Write a note.', ...more, root: { returns, ...more.root } };
}

/** Runs a job of one call, and gives the request and what the budget reserved for it. */
async function sent(model, settings, env = {}) {
  const { url, requests } = await serve(REPLIES[model.split('/')[0]]);
  const heard = [];
  const options = isolated({ env: { LLM_API_KEY: KEY, LLM_BASE_URL: url, ...env }, onEvent: (e) => heard.push(e) });
  const result = await run(jobWith({ model, settings, root: { maxOutputTokens: 1000 } }), options);
  expect(result.status).toBe('complete');
  return {
    ...requests[0],
    warnings: heard.filter(({ type }) => type === 'warning').map(({ message }) => message),
    reserved: heard.find(({ type }) => type === 'call.started').worst.outputTokens,
  };
}

it.each([
  [OLD_CLAUDE, { temperature: 0.2 }],
  ['openai/gpt-4.1', { temperature: 0.2, top_p: 0.9 }],
  ['google/gemini-3.8-flash', { generationConfig: { temperature: 0.2, topP: 0.9, seed: 7 } }],
  [OLLAMA, { options: { temperature: 0.2, top_p: 0.9, seed: 7 } }],
  [COMPATIBLE, { temperature: 0.2, top_p: 0.9, seed: 7 }],
])('%s gets the sampling settings in its own form', async (model, expected) => {
  expect((await sent(model, { temperature: 0.2, topP: 0.9, seed: 7 })).body).toMatchObject(expected);
});

it('says so when a model does not take a setting', async () => {
  const { body, warnings } = await sent(CLAUDE, { temperature: 0.2 });
  expect(body).not.toHaveProperty('temperature');
  expect(warnings).toEqual([expect.stringContaining(`${CLAUDE} does not take the setting temperature`)]);
  expect((await sent(OLLAMA, { seed: 7 })).warnings).toEqual([]);
});

describe('reasoning', () => {
  it.each([
    [CLAUDE, { thinking: { type: 'adaptive' }, output_config: { effort: 'low' }, max_tokens: 3048 }],
    ['anthropic/claude-sonnet-4-6', { thinking: { type: 'adaptive' }, max_tokens: 3048 }],
    [OLD_CLAUDE, { thinking: { type: 'enabled', budget_tokens: 2048 }, max_tokens: 3048 }],
    ['anthropic/claude-sonnet-4-20250514', { thinking: { type: 'enabled', budget_tokens: 2048 }, max_tokens: 3048 }],
    [GPT, { reasoning: { effort: 'low' }, max_output_tokens: 3048, store: false }],
    ['azure/my-deployment', { reasoning: { effort: 'low' }, max_output_tokens: 3048, store: false }],
    [
      'google/gemini-3.8-flash',
      { generationConfig: { thinkingConfig: { thinkingLevel: 'low' }, maxOutputTokens: 3048 } },
    ],
    [
      'google/gemini-2.5-flash',
      { generationConfig: { thinkingConfig: { thinkingBudget: 2048 }, maxOutputTokens: 3048 } },
    ],
    [OLLAMA, { think: true, options: { num_predict: 3048 } }],
    ['openrouter/openai/gpt-5.4', { reasoning: { effort: 'low' }, max_tokens: 3048 }],
    [COMPATIBLE, { reasoning_effort: 'low', max_tokens: 3048 }],
  ])('%s gets the effort in its own form, and what is sent is reserved', async (model, body) => {
    expect(await sent(model, { reasoning: 'low' })).toMatchObject({ body, reserved: 3048 });
  });

  it('leaves `think` out for Ollama, unless the job turns reasoning off', async () => {
    expect((await sent(OLLAMA, undefined)).body).not.toHaveProperty('think');
    expect((await sent(OLLAMA, { reasoning: 'none' })).body.think).toBe(false);
  });

  it("reserves a thinking budget from the provider's own options", async () => {
    const providerOptions = { anthropic: { thinking: { type: 'enabled', budgetTokens: 20_000 } } };
    expect(await sent(OLD_CLAUDE, { providerOptions })).toMatchObject({
      body: { max_tokens: 21_000 },
      reserved: 21_000,
    });
  });

  /** Thirty workers on a server that always writes as much as it may. */
  async function spend(more, usd) {
    const { url, requests } = await serve((response, { body }) =>
      events(claude({ text: NOTE, output: body.max_tokens }))(response),
    );
    const role = { returns, maxOutputTokens: 1000 };
    const scope = Array.from({ length: 30 }, (_, i) => `Item ${i}`);
    const job = jobWith({ scope, worker: role, root: role, limits: { usd }, ...more(url) });
    const result = await run(job, isolated({ env: { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: url } }));
    expect(requests.length).toBeGreaterThan(1);
    return result.usage.usd;
  }

  it('keeps the dollar cap when every call thinks for as long as it may', async () => {
    expect(await spend(() => ({ model: OLD_CLAUDE, settings: { reasoning: 'high' } }), 0.5)).toBeLessThanOrEqual(0.5);
  });

  it('learns the budget that a model object adds from its first request, before the others are sent', async () => {
    const withBudget = (url) => {
      const inner = createAnthropic({ apiKey: KEY, baseURL: url })('claude-haiku-4-5');
      const thinking = { type: 'enabled', budgetTokens: 20_000 };
      const doStream = (options) => inner.doStream({ ...options, providerOptions: { anthropic: { thinking } } });
      return { model: { specificationVersion: 'v3', provider: inner.provider, modelId: inner.modelId, doStream } };
    };
    expect(await spend(withBudget, 0.5)).toBeLessThanOrEqual(0.5);
  });
});

it.each(['openaiCompatible', 'openai-compatible'])('options under %s reach a chat-completions server', async (name) => {
  const { body } = await sent(COMPATIBLE, {
    reasoning: 'low',
    providerOptions: { [name]: { top_k: 20, reasoningEffort: 'high' } },
  });
  expect(body).toMatchObject({ top_k: 20, reasoning_effort: 'high' });
});

it("lays a role's settings over the job's, and reads their numbers from a job file", async () => {
  const { url, requests } = await serve(REPLIES.openrouter);
  const schema = JSON.stringify(returns);
  const file = `name: notes\ntask: Write.\nscope: [One]\nmodel: ${COMPATIBLE}
settings: { temperature: 0.5, seed: 1, headers: { X-Team: 007 } }
worker: { returns: ${schema}, settings: { temperature: 0, headers: { X-Role: worker } } }
root: { returns: ${schema} }`;
  await run(await loadJob(join(folder({ 'job.yaml': file }), 'job.yaml')), isolated({ env: { LLM_BASE_URL: url } }));
  expect(
    requests.map(({ body, headers }) => [body.temperature, body.seed, headers['x-team'], headers['x-role']]),
  ).toEqual([
    [0, 1, '007', 'worker'],
    [0.5, 1, '007', undefined],
  ]);
});

it("gives a sub-agent its parent's settings under those of its type", async () => {
  const delegate = (input) => {
    const call = { index: 0, id: input.command, function: { name: 'delegate', arguments: JSON.stringify(input) } };
    return events(chat({ delta: { tool_calls: [call] }, stop: 'tool_calls' }));
  };
  const { url, requests } = await serve(
    delegate({ command: 'spawn', ids: ['a'], agent_types: ['careful'] }),
    delegate({ command: 'delegate', tasks: { a: 'Look.' } }),
    events(chat()),
  );
  const agentTypes = { careful: { settings: { temperature: 0 } } };
  const agent = new Agent({
    model: COMPATIBLE,
    settings: { temperature: 1, seed: 3 },
    agentTypes,
    tools: [delegateTool()],
  });
  const conversation = new Conversation({ agent, workspace: folder(), ...isolated({ env: { LLM_BASE_URL: url } }) });
  conversation.send('Go.');
  await conversation.run();
  expect(requests.map(({ body }) => `${body.temperature} ${body.seed}`)).toEqual(['1 3', '1 3', '0 3', '1 3']);
});

describe('headers', () => {
  const SECRET = 'gw-5f1c9e7a2b';
  const variable = (name) => `$\{${name}}`;
  const settings = { headers: { 'Helicone-Auth': `Bearer ${variable('GATEWAY')}` } };

  it('take a secret from the environment, and never store it, even when the server repeats it', async () => {
    const { url, requests } = await serve(whole({ error: { message: `No such user as ${SECRET}` } }, 400));
    const options = isolated({ env: { LLM_BASE_URL: url, GATEWAY: SECRET } });
    const result = await run(jobWith({ model: COMPATIBLE, settings }), options);
    expect(requests[0].headers['helicone-auth']).toBe(`Bearer ${SECRET}`);
    expect(result.cause.message).toContain('No such user as [secret]');
    expect(await exportRun(result.runId, { ...options, format: 'json' })).not.toContain(SECRET);
    const stored = readdirSync(options.home, { withFileTypes: true }).filter((entry) => entry.isFile());
    expect(stored.some(({ name }) => readFileSync(join(options.home, name)).includes(SECRET))).toBe(false);
  });

  it('name a variable that is missing, before any call', async () => {
    const { url, requests } = await serve(REPLIES.openrouter);
    await expect(
      run(jobWith({ model: COMPATIBLE, settings }), isolated({ env: { LLM_BASE_URL: url } })),
    ).rejects.toThrow('the environment variable GATEWAY is not set');
    expect(requests).toEqual([]);
  });

  it("stay with the provider of the job's model", async () => {
    const [own, other] = [await serve(REPLIES.openrouter), await serve(REPLIES.anthropic)];
    const job = jobWith({ model: COMPATIBLE, settings, scope: ['One'], worker: { returns, model: CLAUDE } });
    await run(
      job,
      isolated({
        env: { LLM_BASE_URL: own.url, ANTHROPIC_BASE_URL: other.url, ANTHROPIC_API_KEY: KEY, GATEWAY: SECRET },
      }),
    );
    expect([own, other].map(({ requests }) => requests[0].headers['helicone-auth'])).toEqual([
      `Bearer ${SECRET}`,
      undefined,
    ]);
  });
});

it.each([
  [{ headers: { Authorization: 'Bearer abc123' } }, /settings.headers.Authorization.* is a secret/],
  [{ headers: { 'X Team': 'a' } }, /is not the name of a header/],
  [{ headers: { 'X-Team': 'a\r\nHost: b' } }, /must be one line/],
  [{ reasoning: 'hihg' }, /high/],
  [{ temperature: 3 }, /must be at most 2/],
  [{ top_p: 1 }, /topP/],
  [{ providerOptions: { ollama: { options: { num_predict: -1 } } } }, /would get past the budget/],
])('refuses the settings %j', async (settings, message) => {
  await expect(run(jobWith({ model: COMPATIBLE, settings }), isolated())).rejects.toThrow(message);
});
