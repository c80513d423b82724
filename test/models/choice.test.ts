import { describe, expect, it } from 'vitest';
import { chooseModel } from '../../src/models/choose.ts';
import { describeModel } from '../../src/models/facts.ts';
import { DEFAULT_LOCAL_MODEL } from '../../src/models/local/facts.ts';
import { openModel } from '../../src/models/open.ts';
import { PROVIDERS } from '../../src/models/providers/registry.ts';
import { gpt } from './streams.ts';
import { CLAUDE, COMPATIBLE, events, GPT, request, serve } from './wire.ts';

const badUsage = (text) => expect.objectContaining({ code: 'bad-usage', message: expect.stringContaining(text) });

describe("the run's model", () => {
  const env = { LLM_MODEL: 'ollama/from-env', OPENAI_API_KEY: 'key' };

  it.each([
    [{ flag: 'ollama/from-flag', job: 'ollama/from-job', env }, 'ollama/from-flag', 'from --model'],
    [{ job: 'ollama/from-job', env }, 'ollama/from-job', 'from the job'],
    [{ env }, 'ollama/from-env', 'from LLM_MODEL'],
    [{ env: { ...env, LLM_MODEL: ' ' } }, 'openai/gpt-6.1-sol', 'OPENAI_API_KEY is set'],
    [{ env: { ANTHROPIC_API_KEY: '', LLM_API_KEY: ' ' } }, DEFAULT_LOCAL_MODEL, 'no model is named and no key is set'],
    [{ flag: ' OpenAI-Compatible/Qwen/Qwen3-8B\r', env }, 'openai-compatible/Qwen/Qwen3-8B', 'from --model'],
  ])('for %j is %s', (options, id, reason) => {
    expect(chooseModel(options)).toEqual({ id, reason });
  });

  it.each(['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'])(
    'for %s alone has a price',
    async (name) => {
      const facts = await describeModel(chooseModel({ env: { [name]: 'key' } }).id, {});
      expect(facts.price(1000, 1000)).toBeGreaterThan(0);
    },
  );

  it.each(['LLM_API_KEY', 'LLM_BASE_URL'])('is never guessed for %s', (name) => {
    expect(() => chooseModel({ env: { [name]: 'value', OPENAI_API_KEY: 'key' } })).toThrow(
      badUsage(`${name} is set, but no model`),
    );
  });

  it.each([
    ['claude-opus-5', 'such as anthropic/claude-opus-5'],
    ['gemini/gemini-3.5-flash', 'such as google/gemini-3.5-flash'],
    ['openai/', 'has no name'],
  ])('is refused as "%s", with the right spelling', (flag, text) => {
    expect(() => chooseModel({ flag, env: {} })).toThrow(badUsage(text));
  });

  it.each([
    [{ specificationVersion: 'v2', provider: 'old', modelId: 'a' }, 'specification v2'],
    [{ name: 'gpt-5.4' }, 'AI SDK language model'],
  ])('is refused as the object %j', (job, text) => {
    expect(() => chooseModel({ job, env: {} })).toThrow(badUsage(text));
  });
});

describe('a key and an address', () => {
  it.each([
    [CLAUDE, {}, 'Set ANTHROPIC_API_KEY or LLM_API_KEY'],
    [COMPATIBLE, {}, 'Set LLM_BASE_URL'],
    [GPT, { OPENAI_API_KEY: '“sk-0123456789”' }, 'OPENAI_API_KEY holds a character'],
    [COMPATIBLE, { LLM_BASE_URL: 'localhost:8080' }, 'LLM_BASE_URL must be an http://'],
    [COMPATIBLE, { LLM_BASE_URL: 'http://me:hunter2@127.0.0.1/v1' }, 'no password'],
  ])('for %s are refused before any call as %j', async (id, env, text) => {
    await expect(openModel(id, { env, prices: {}, chosen: id })).rejects.toEqual(badUsage(text));
  });

  it("from LLM_API_KEY and LLM_BASE_URL go to the chosen model's provider, and to no other", async () => {
    const [general, own] = [await serve(events(gpt())), await serve(events(gpt()))];
    const env = {
      LLM_API_KEY: 'general\n',
      LLM_BASE_URL: general.url,
      OPENAI_API_KEY: 'own',
      OPENAI_BASE_URL: own.url,
    };
    for (const chosen of ['openai/gpt-5-mini', COMPATIBLE])
      await (await openModel(GPT, { env, prices: {}, chosen })).call(request());
    expect(general.requests).toMatchObject([{ headers: { authorization: 'Bearer general' } }]);
    expect(own.requests).toMatchObject([{ headers: { authorization: 'Bearer own' } }]);
  });

  it("default to OpenHands' proxy for openhands/", () => {
    expect(PROVIDERS.get('openhands')).toMatchObject({ url: 'https://llm-proxy.app.all-hands.dev', needsKey: true });
  });
});
