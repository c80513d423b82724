import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { APICallError } from '@ai-sdk/provider';
import { beforeEach, describe, expect, it } from 'vitest';
import { exportRun, plan, resume, run } from '../../src/index.ts';
import { withStore } from '../../src/journal/open-store.ts';
import { applyEvent, createRunRecord, markInterrupted } from '../../src/journal/record.ts';
import { openEmbedder } from '../../src/models/open-embedder.ts';
import { scriptedModel } from '../../src/testing.ts';
import { serve, withoutProxy } from '../sources/site.ts';
import { cli } from '../support/cli.ts';
import { callsOf, diligent, except, passagesOf } from '../support/diligent.ts';
import { embeddingModel, embeddingServer, report, toMeaning } from '../support/embeddings.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';

beforeEach(withoutProxy);

const KEY = 'key-0123456789abcdef';
/** A dollar for every 100,000 characters that are embedded. */
const prices = { 'scripted/model': { input: 0, output: 0 }, 'scripted/embed': { input: 10, output: 0 } };

function job(embeddings, more = {}) {
  return {
    name: 'reports',
    task: 'Review.',
    scope: ['Acme'],
    questions: { revenue: 'What was revenue?' },
    sources: ['report.md'],
    baseDir: folder({ 'report.md': report() }),
    readingTokens: 0,
    retrieval: { embeddings },
    model: scriptedModel(diligent),
    prices,
    ...more,
  };
}

const firstPassage = ({ model }) => passagesOf(callsOf(model, 'root>acme')[0])[0].text;
const refusal = (statusCode) =>
  new APICallError({
    message: 'No.',
    url: '',
    requestBodyValues: {},
    statusCode,
    responseHeaders: { 'retry-after': '0' },
  });

describe('retrieval.embeddings', () => {
  it('finds a passage that shares no word with the question', async () => {
    const [without, withVectors] = [job(undefined), job(embeddingModel())];
    await Promise.all([run(without, isolated()), run(withVectors, isolated())]);
    expect(firstPassage(without)).not.toContain('Umsatz');
    expect(firstPassage(withVectors)).toContain('Umsatz');
  });

  it('serves the search tool too, with one call at a time', async () => {
    const worker = (call) =>
      call.turn === 1 ? { calls: [{ tool: 'search', input: { query: 'price', top: 1 } }] } : diligent(call);
    const model = scriptedModel(except({ 'root>acme': worker }));
    await run(job(embeddingModel(), { model, limits: { concurrency: 1, usd: 5 } }), isolated());
    expect(callsOf(model, 'root>acme')[1].messages.at(-1).text).toContain('Ein Platz kostet $40.');
  });

  it('embeds a passage once for all workers and all runs, and again only when it or the model changes', async () => {
    const [embeddings, options] = [embeddingModel(), isolated()];
    const shared = job(embeddings, { scope: ['Acme', 'Bolt', 'Core'] });
    const first = await run(shared, options);
    const countRevenue = ({ texts }) => texts.filter((text) => text.includes('Umsatz')).length;
    const all = embeddings.texts.length;
    expect(countRevenue(embeddings)).toBe(1);

    expect((await run(shared, options)).usage.usd).toBe(0);
    await withStore(options, (store) => store.remove([first.runId]));
    writeFileSync(join(shared.baseDir, 'report.md'), report(13));
    await run(shared, options);
    expect(countRevenue(embeddings)).toBe(2);
    expect(embeddings.texts.length - all).toBeLessThan(all / 10);

    const other = embeddingModel({ modelId: 'other' });
    await run({ ...shared, retrieval: { embeddings: other } }, options);
    expect(countRevenue(other)).toBe(1);
  });

  it('is on the bill, and counts as no model call', async () => {
    const embeddings = embeddingModel();
    const { usage, usageByModel } = await run(job(embeddings, { limits: { calls: 2 } }), isolated());
    const inputTokens = embeddings.texts.join('').length;
    expect(usageByModel['scripted/embed']).toMatchObject({ calls: 0, inputTokens });
    expect(usage.calls).toBe(2);
    expect(usage.usd).toBeCloseTo(inputTokens / 1e5, 9);
  });

  it('stops at limits.usd, and a resumed run embeds only the rest', async () => {
    const [embeddings, whole, options] = [embeddingModel(), embeddingModel(), isolated()];
    const capped = job(embeddings, { limits: { usd: 0.1 } });
    const stopped = await run(capped, options);
    expect(stopped).toMatchObject({ status: 'failed', cause: { code: 'limit' } });
    expect(embeddings.texts.join('').length / 1e5).toBeLessThanOrEqual(0.1);
    expect(stopped.usage.usd).toBeGreaterThan(0.05);

    expect((await resume(stopped.runId, { ...options, job: capped, limits: { usd: 1 } })).status).toBe('complete');
    expect(firstPassage(capped)).toContain('Umsatz');
    await run(job(whole), isolated());
    expect(embeddings.texts.length).toBeLessThan(whole.texts.length + 8);
  });

  it('charges a call that a killed process left open at its worst', () => {
    const record = createRunRecord('run');
    const worst = { calls: 0, inputTokens: 100, outputTokens: 0, usd: 0.5, estimated: true };
    applyEvent(record, { type: 'embedding.started', id: 'a', model: 'm', worst, runId: 'run', at: 0 });
    markInterrupted(record);
    expect(record.spent).toMatchObject({ usd: 0.5, calls: 0 });
  });

  it('tries a busy model again, and stops the run on a bad key', async () => {
    const errors = [refusal(429)];
    const busy = job(embeddingModel({ before: () => errors.length > 0 && Promise.reject(errors.pop()) }));
    expect((await run(busy, isolated())).status).toBe('complete');
    const refused = await run(job(embeddingModel({ before: () => Promise.reject(refusal(401)) })), isolated());
    expect(refused).toMatchObject({
      status: 'failed',
      cause: { code: 'fatal', message: expect.stringContaining('scripted/embed: HTTP 401') },
    });
  });

  it.each([
    ['text-embedding-3-small', {}, 'names no provider'],
    ['openai/text-embedding-3-small', {}, 'needs a key. Set OPENAI_API_KEY'],
    ['anthropic/embed', {}, 'cannot make embeddings'],
    [embeddingModel({ modelId: 'unpriced' }), { limits: { usd: 1 } }, 'the price of scripted/unpriced is unknown'],
  ])('is refused before any call: %#', async (embeddings, more, message) => {
    await expect(run(job(embeddings, more), isolated())).rejects.toThrow(message);
  });

  it('is not called for sources that are shown whole, or by plan, which prices it', async () => {
    const embeddings = embeddingModel();
    await run(job(embeddings, { readingTokens: undefined }), isolated());
    const { warnings } = await plan(job(embeddings), isolated());
    expect(embeddings.texts).toEqual([]);
    expect(warnings.join()).toMatch(/Embedding with scripted\/embed adds up to 6,\d{3} tokens \(\$0.06\d\)/);
  });

  it('is not needed for a replay, which shows the passages that were cited whatever the ranking', async () => {
    const calculate = (call) => {
      const point = (name, quote) => ({
        name,
        quote,
        passage: passagesOf(call).find(({ text }) => text.includes(quote)).id,
      });
      const inputs = [point('revenue', '$12 million'), point('seat', '$40')];
      const claim = {
        question: 'seats',
        passage: inputs[0].passage,
        statement: 'That is 300,000 seats.',
        value: 300_000,
        unit: null,
        asOf: null,
        formula: 'revenue / seat',
        inputs,
      };
      return { returns: { claims: [claim], unresolved: [], summary: 'Read.' } };
    };
    const [embeddings, options] = [embeddingModel(), isolated()];
    const recorded = job(embeddings, {
      questions: { seats: { ask: 'What is revenue over price?', type: 'number' } },
      model: scriptedModel(except({ 'root>acme': calculate })),
    });
    const { runId, claims } = await run(recorded, options);
    const replay = join(
      folder({ 'run.json': await exportRun(runId, { home: options.home, format: 'json' }) }),
      'run.json',
    );
    embeddings.texts.length = 0;
    expect(claims).toHaveLength(1);
    expect((await run(recorded, isolated({ replay }))).claims).toEqual(claims);
    expect(embeddings.texts).toEqual([]);
  });
});

describe('the providers', () => {
  const embed = async (id, env) =>
    (await openEmbedder(id, { env, prices: {}, chosen: id })).embed(['price', 'revenue'], new AbortController().signal);
  const vectors = [toMeaning('price'), toMeaning('revenue')];

  it.each([
    ['openai/text-embedding-3-small', '/v1/embeddings', 0.00004],
    ['azure/mine', '/openai/v1/embeddings', null],
    ['ollama/nomic-embed-text', '/v1/embeddings', null],
    ['openai-compatible/mine', '/embeddings', null],
  ])('%s posts to %s', async (id, path, usd) => {
    const { url, seen } = await embeddingServer();
    expect(await embed(id, { LLM_BASE_URL: url, LLM_API_KEY: KEY })).toMatchObject({
      vectors,
      usage: { inputTokens: 2000, usd },
    });
    expect(seen.requests).toMatchObject([{ url: path, headers: { authorization: `Bearer ${KEY}` } }]);
  });

  it('estimates the tokens that Google does not report', async () => {
    const { url } = await serve(async (request, response) => {
      const embeddings = (await json(request)).requests.map(({ content }) => ({
        values: toMeaning(content.parts[0].text),
      }));
      response.end(JSON.stringify({ embeddings }));
    });
    expect(await embed('google/gemini-embedding-001', { LLM_BASE_URL: url, LLM_API_KEY: KEY })).toMatchObject({
      vectors,
      usage: { inputTokens: 4, estimated: true },
    });
  });

  it('refuses a reply with too few vectors', async () => {
    const { url } = await serve((_, response) => response.end(JSON.stringify({ data: [{ embedding: [1] }] })));
    expect(await embed('openai-compatible/mine', { LLM_BASE_URL: url })).toMatchObject({ ok: false, kind: 'rejected' });
  });

  it('ends a call that is cancelled', async () => {
    const stop = new AbortController();
    const { url } = await serve(() => stop.abort());
    const embedder = await openEmbedder('ollama/mine', {
      env: { LLM_BASE_URL: url },
      prices: {},
      chosen: 'ollama/mine',
    });
    expect(await embedder.embed(['price'], stop.signal)).toMatchObject({ ok: false, kind: 'cancelled' });
  });
});

it('search --embeddings says what it cost, and costs nothing the second time', async () => {
  const { url, seen } = await embeddingServer();
  const options = { cwd: folder({ 'report.md': report() }), env: { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: url } };
  const args = [
    'search',
    'report.md',
    'revenue',
    '--top',
    '1',
    '--json',
    '--embeddings',
    'openai/text-embedding-3-small',
  ];
  const first = await cli(args, options);
  expect(first.json()[0].text).toContain('Umsatz');
  expect(first.stderr).toMatch(/^Embedded [\d,]+ tokens \(\$0.00\d+\).\n$/);
  const requests = seen.requests.length;
  expect(await cli(args, options)).toMatchObject({ stdout: first.stdout, stderr: '' });
  expect(seen.requests).toHaveLength(requests);
});

it('doctor names a missing key for embeddings or for web search', async () => {
  const { model: _, ...written } = job('openai/text-embedding-3-small', { worker: { tools: ['web_search'] } });
  const cwd = folder({ 'job.json': JSON.stringify(written) });
  const diagnose = async (env) =>
    (await cli(['doctor', 'job.json', '--json'], { cwd, env: { ANTHROPIC_API_KEY: KEY, ...env } }))
      .json()
      .checks.filter(({ check }) => ['embeddings', 'web-search'].includes(check));
  expect(await diagnose({})).toMatchObject([
    { status: 'fault', message: expect.stringContaining('OPENAI_API_KEY') },
    { status: 'fault', message: expect.stringContaining('SEARXNG_URL') },
  ]);
  expect(await diagnose({ OPENAI_API_KEY: KEY, TAVILY_API_KEY: KEY })).toMatchObject([
    { status: 'ok' },
    { status: 'ok', subject: 'Tavily' },
  ]);
});
