import { EventEmitter, once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createAnthropic } from '@ai-sdk/anthropic';
import { describe, expect, it } from 'vitest';
import { exportRun, loadJob, resume, run } from '../../src/index.ts';
import { diligent, quoting } from '../support/diligent.ts';
import { customJob, isolated } from '../support/jobs.ts';
import { opinions } from '../support/typed.ts';
import { chat, claude } from './streams.ts';
import { aimock, CLAUDE, COMPATIBLE, events, GEMINI, GPT, KEY, serve, whole } from './wire.ts';

const EXAMPLE = fileURLToPath(new URL('../../examples/weekly-brief/job.yaml', import.meta.url));
const USAGE = { input_tokens: 1000, output_tokens: 100, promptTokenCount: 1000, candidatesTokenCount: 100 };

/** The example's workers quote the price of the Team plan. The reviewer agrees, and every other agent is diligent. */
function returnOf(call) {
  if (call.schema.properties.reviews) return opinions(() => 'supported')(call).returns;
  if (!call.schema.properties.claims) return diligent(call).returns;
  const claim = quoting(call, 'price', /Team/);
  const unresolved = ['revenue: not read', 'support: not read', ...(claim ? [] : ['price: not found'])];
  return { claims: claim ? [claim] : [], unresolved, summary: 'Read.' };
}

/** A scripted agent behind aimock. It sees only what came over the wire, the adapted schema included. */
function scripted() {
  const schemas = new Map();
  const reply = aimock(({ messages: all }) => {
    const messages = all.filter(({ role }) => role !== 'system').map(({ role, content }) => ({ role, text: content }));
    const brief = JSON.parse(/<brief>(.*)<\/brief>/.exec(messages[0].text)[1]);
    return {
      content: JSON.stringify(returnOf({ brief, messages, schema: schemas.get(brief.boundaryId) })),
      usage: USAGE,
    };
  });
  return (response, seen) => {
    const { output_config, text, generationConfig } = seen.body;
    const [, boundaryId] = /boundaryId\\":\\"([^\\]+)/.exec(JSON.stringify(seen.body));
    schemas.set(boundaryId, output_config?.format.schema ?? text?.format.schema ?? generationConfig.responseSchema);
    return reply(response, seen);
  };
}

const optionsFor = (id, url) => isolated({ env: { LLM_MODEL: id, LLM_API_KEY: KEY, LLM_BASE_URL: url } });

it.each([CLAUDE, GPT, GEMINI])('the example runs over the wire format of %s', async (id) => {
  const { url, requests } = await serve(scripted());
  const options = optionsFor(id, url);
  const result = await run({ ...(await loadJob(EXAMPLE)), prices: { [id]: { input: 2, output: 10 } } }, options);
  const calls = requests.length;
  expect(result).toMatchObject({
    status: 'complete',
    usage: { calls, inputTokens: calls * 1000, outputTokens: calls * 100 },
  });
  expect(result.usage.usd).toBeCloseTo(calls * 0.003, 9);
  expect(result.boundaries.map(({ status }) => status)).toEqual(Array(8).fill('accepted'));
  const ofAgents = requests.map(({ body }) => JSON.stringify(body)).filter((body) => !body.includes(':review'));
  expect(ofAgents.every((body) => body.includes('Give a source URL for each number.'))).toBe(true);
  expect(result.unresolved).toContainEqual(expect.stringMatching(/^Corveil: price: .*press release/));
  expect(result.cells[1]).toMatchObject({ item: 'Northbeam', value: 49, reviewed: true });
  const report = await exportRun(result.runId, options);
  expect(report).toContain('the Team plan costs $49 per user per month.[^1]');
  expect(report).toMatch(/\[\^1\]: .*https:\/\/prices\.example\/Northbeam/);
});

it("a user's own model object is called, and priced by its provider", async () => {
  const { url, requests } = await serve(scripted());
  const model = createAnthropic({ apiKey: KEY, baseURL: `${url}/v1` })('claude-opus-5');
  const result = await run(customJob({ model }), isolated());
  expect([result.status, requests.length]).toEqual(['complete', 9]);
  expect(result.usage.usd).toBeCloseTo((9 * (1000 * 5 + 100 * 25)) / 1e6, 9);
});

it.each([
  ['a wrong key', 401, 'authentication_error'],
  ['an unknown model', 404, 'not_found_error'],
  ['spent quota', 429, 'enforced_spend_limit_reached'],
])('%s stops the run at once, stores no key, and can be resumed', async (_name, status, type) => {
  let reply = whole({ type: 'error', error: { type, message: `Refused for ${KEY}` } }, status);
  const { url, requests } = await serve((response, seen) => reply(response, seen));
  const options = optionsFor(CLAUDE, url);
  const stopped = await run(customJob({ scope: Array.from({ length: 30 }, (_, i) => `Item ${i}`) }), options);
  expect(stopped.status).toBe('failed');
  expect(JSON.stringify(stopped)).toContain(`HTTP ${status}: Refused for [secret]`);
  expect(requests.length).toBeLessThanOrEqual(16);
  for (const file of readdirSync(options.home, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  )) {
    expect(readFileSync(join(file.parentPath, file.name)).includes(KEY)).toBe(false);
  }

  reply = scripted();
  expect(await resume(stopped.runId, options)).toMatchObject({ status: 'complete', usage: { calls: 31 } });
});

describe('siblings', () => {
  it.each([
    ['long enough to be cached let one go first', 'Name the currency of each figure. '.repeat(800), 1],
    ['too short to be cached start together', 'Name the currency.', 3],
  ])('whose prefix is %s', async (_name, rule, together) => {
    const reply = scripted();
    const gatekeeper = new EventEmitter();
    const gate = once(gatekeeper, 'open');
    const { url, requests } = await serve(async (response, seen) => {
      if (requests.length === together) setTimeout(() => gatekeeper.emit('open', requests.length), 200);
      await gate;
      return reply(response, seen);
    });
    const result = await run(customJob({ scope: ['A', 'B', 'C'], constraints: [rule] }), optionsFor(CLAUDE, url));
    expect([result.status, await gate]).toEqual(['complete', [together]]);
    const prefixes = requests.slice(0, 3).map(({ body }) => JSON.stringify([body.system, body.output_config]));
    expect(new Set(prefixes).size).toBe(1);
  });
});

it('a paused turn is sent again, and a cut return is repaired though it parses', async () => {
  const text = '{"note":"Cut","unresolved":[]}';
  const replies = [
    { text: 'Working.', stop: 'pause_turn' },
    { text, stop: 'max_tokens' },
    { text: text.replace('Cut', 'Whole') },
  ];
  const { url } = await serve(...replies.map((reply) => events(claude(reply))), scripted());
  const worker = { returns: { type: 'object', required: ['note'], properties: { note: { type: 'string' } } } };
  const result = await run(customJob({ scope: ['A'], worker }), optionsFor(CLAUDE, url));
  expect(result).toMatchObject({ status: 'complete', items: [{ value: { note: 'Whole' } }], usage: { calls: 4 } });
});

it('reasoning_details survive a resume, and thinking in tags stays out of the answer', async () => {
  const reasoning_details = [{ type: 'reasoning.encrypted', data: 'c2VhbGVk', index: 0 }];
  const { url, requests } = await serve(
    events(chat({ delta: { content: 'Not JSON.', reasoning_details } })),
    whole({ error: { message: 'You have reached your specified API usage limits.' } }, 400),
    events(chat({ text: '<think>A note is wanted.</think>{"note":"Whole","unresolved":[]}' })),
  );
  const options = optionsFor(COMPATIBLE, url);
  const worker = { returns: { type: 'object', required: ['note'], properties: { note: { type: 'string' } } } };
  const stopped = await run(customJob({ scope: ['A'], worker }), options);
  expect([stopped.status, requests.length]).toEqual(['failed', 2]);
  expect(await resume(stopped.runId, options)).toMatchObject({ items: [{ value: { note: 'Whole' } }] });
  expect(requests[2].body.messages[2]).toMatchObject({ role: 'assistant', reasoning_details });
});
