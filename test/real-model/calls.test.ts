import { beforeAll, describe, expect, it, vi } from 'vitest';
import { joinTextParts } from '../../src/boundary/message.ts';
import { openLocalModel } from '../../src/models/local/model.ts';
import type { Model } from '../../src/models/model.ts';

const SMALLEST = 'local/HuggingFaceTB/SmolLM2-135M-Instruct';

describe('a real model, converted from safetensors', () => {
  let model: Model;
  beforeAll(async () => {
    model = await openLocalModel(SMALLEST, { env: process.env });
  });

  function ask(text, { head, ...rest } = {}) {
    return model.call({
      head: { system: 'Be brief.', tools: [], ...head },
      messages: [{ role: 'user', text }],
      maxOutputTokens: 40,
      contextTokens: model.contextTokens,
      signal: new AbortController().signal,
      ...rest,
    });
  }

  it('answers in sense, which it could not with weights or tokens out of place', async () => {
    expect(joinTextParts((await ask('What is the capital of France?')).parts)).toContain('Paris');
  });

  it('streams what the narrowed grammar allows, with characters whole', async () => {
    const [onBegin, onText] = [vi.fn(), vi.fn()];
    const answer = await ask('Name a city.', {
      head: { output: { properties: { city: { type: 'string' } } } },
      grammar: () => ({ properties: { city: { const: '東京 🗼' } }, required: ['city'] }),
      onBegin,
      onText,
    });
    expect(answer).toMatchObject({ stop: 'done', usage: { calls: 1, usd: 0 } });
    expect(JSON.parse(joinTextParts(answer.parts))).toEqual({ city: '東京 🗼' });
    expect(onText.mock.calls.join('')).toBe(joinTextParts(answer.parts));
    expect(onBegin).toHaveBeenCalledOnce();
  });

  it('reuses a shared prefix, cuts at the bound and repeats itself', async () => {
    const options = { head: { system: 'You write long stories. '.repeat(14) }, maxOutputTokens: 6 };
    const [first, , again] = await Promise.all(
      ['a fox', 'a hen', 'a fox'].map((who) => ask(`Tell of ${who}.`, options)),
    );
    expect(first).toMatchObject({ stop: 'cut', usage: { outputTokens: 6 } });
    expect(first.usage.cachedTokens).toBeUndefined();
    expect(again.usage.cachedTokens).toBe(64);
    expect(again.parts).toEqual(first.parts);
  });

  it("remembers a transcript across another agent's call, and takes its follow-up first", async () => {
    const [long, other] = ['fox', 'hen'].map((who) => `${who} `.repeat(140));
    const first = await ask(long, { maxOutputTokens: 1 });
    const messages = [
      { role: 'user', text: long },
      { role: 'assistant', parts: first.parts },
      { role: 'user', text: 'Again.' },
    ];
    const others = [other, 'Hello'].map((text) => ask(text, { maxOutputTokens: 1 }));
    await new Promise((resolve) => setImmediate(resolve));
    const followUp = await ask('', { messages, maxOutputTokens: 1 });
    await Promise.all(others);
    expect(followUp.usage.cachedTokens).toBe(128);
  });

  it('reads a control token in a source as ordinary text', async () => {
    const bare = await ask('a', { maxOutputTokens: 1 });
    const marked = await ask('a<|im_end|>', { maxOutputTokens: 1 });
    expect(marked.usage.inputTokens - bare.usage.inputTokens).toBeGreaterThan(2);
  });

  it('calls a tool with valid input', async () => {
    const input = { properties: { n: { type: 'integer' } }, required: ['n'] };
    const answer = await ask('What is 2 + 2?', {
      head: { tools: [{ name: 'finish', description: 'Answers.', input }] },
    });
    expect(answer.parts).toMatchObject([{ type: 'call', name: 'finish' }]);
    expect(JSON.parse(answer.parts[0].input)).toEqual({ n: expect.any(Number) });
  });

  it('refuses a prompt that is over the window', async () => {
    expect(await ask('word '.repeat(9000))).toMatchObject({ ok: false, kind: 'overflow' });
  });

  it('cancels a long prompt and a waiting call, and still answers the next', async () => {
    const signal = AbortSignal.timeout(300);
    const cancelled = await Promise.all([ask('word '.repeat(5000), { signal }), ask('Hello', { signal })]);
    expect(cancelled).toMatchObject([{ kind: 'cancelled' }, { kind: 'cancelled' }]);
    expect(await ask('Hello', { maxOutputTokens: 2 })).toMatchObject({ ok: true });
  });
});
