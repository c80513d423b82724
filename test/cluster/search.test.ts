import { expect, it } from 'vitest';
import { serve } from '../sources/site.ts';
import { cli } from '../support/cli.ts';
import { diligent, except, passagesOf } from '../support/diligent.ts';
import { embeddingServer, report } from '../support/embeddings.ts';
import { folder } from '../support/folder.ts';
import { modelServer } from '../support/server.ts';
import { newCluster, workerProcess } from './cluster.ts';

it('a cluster searches by meaning and on the web, bills the embeddings, and keeps them through a prune', async () => {
  const searches = [
    { tool: 'search', input: { query: 'price', top: 1 } },
    { tool: 'web_search', input: { query: 'acme' } },
  ];
  const model = await modelServer(
    except({ 'root>acme': (call) => (call.messages.length === 1 ? { calls: searches } : diligent(call)) }),
  );
  const embeddings = await embeddingServer();
  const engine = await serve((_, response) =>
    response.end(JSON.stringify({ results: [{ url: 'https://acme.example/' }] })),
  );
  const env = { ...(await newCluster()), ...model.env, SEARXNG_URL: engine.url };
  await workerProcess(env);
  const job = {
    name: 'reports',
    task: 'Review.',
    scope: ['Acme'],
    questions: { revenue: 'What was revenue?' },
    sources: ['report.md'],
    readingTokens: 0,
    worker: { tools: ['search', 'web_search'] },
    providers: { mine: { baseUrl: embeddings.url } },
    retrieval: { embeddings: 'mine/embed' },
    prices: { 'mine/embed': { input: 1, output: 0 }, [model.env.LLM_MODEL]: { input: 0, output: 0 } },
    limits: { usd: 1, concurrency: 1 },
  };
  const here = { cwd: folder({ 'job.json': JSON.stringify(job), 'report.md': report() }), env };
  const runJob = async () => (await cli(['run', 'job.json', '--engine', 'temporal', '--json'], here)).json();

  const first = await runJob();
  expect(first.status).toBe('complete');
  expect(first.usage.usd).toBeGreaterThan(0.03);
  expect(passagesOf(model.calls[0])[0].text).toContain('Umsatz');
  expect(model.calls[1].messages.slice(-2).map(({ text }) => text)).toEqual([
    expect.stringContaining('Ein Platz kostet $40.'),
    expect.stringContaining('https://acme.example/'),
  ]);

  expect((await runJob()).usage.usd).toBe(0);
  expect((await cli(['prune', '--keep', '1'], here)).status).toBe(0);
  // Only the two queries are embedded again.
  expect((await runJob()).usage.usd).toBe(0.002);
});
