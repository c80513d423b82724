import type { ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { Toolbox } from '../../src/tools/registry.ts';
import { serve } from '../sources/site.ts';
import { agentIn } from './agent.ts';

/** What a server from before 2026 answers. Its one tool gives back the `result` that it is called with. */
function replyTo({ id, method, params }) {
  const result = {
    initialize: {
      protocolVersion: '2025-03-26',
      capabilities: { tools: {} },
      serverInfo: { name: 'mock', version: '1' },
    },
    'tools/list': { tools: [{ name: 'echo', inputSchema: { type: 'object' } }] },
    'tools/call': params?.arguments?.result,
  }[method];
  return JSON.stringify({
    jsonrpc: '2.0',
    id,
    ...(result ? { result } : { error: { code: -32601, message: 'No such method' } }),
  });
}

async function serverWithSessions(refusal = [404, 'Session not found']) {
  const state = { session: undefined, sessions: 0, calls: 0, forgetsAtOnce: false };
  const { url } = await serve(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const message = await json(request);
    if (message.method === 'tools/call' && state.forgetsAtOnce) state.session = undefined;
    if (message.method === 'initialize') state.session = `session-${++state.sessions}`;
    else if (!state.session || request.headers['mcp-session-id'] !== state.session) {
      return response.writeHead(refusal[0]).end(refusal[1]);
    }
    if (message.id === undefined) return response.writeHead(202).end();
    if (message.method === 'tools/call') state.calls++;
    response
      .writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': state.session })
      .end(replyTo(message));
  });
  return { url, state };
}

async function open(server) {
  const toolbox = new Toolbox({ inCode: new Map(), mcpServers: { web: server }, baseDir: '.', env: {} });
  onTestFinished(() => toolbox.close());
  const [echo] = await toolbox.open([{ name: 'web' }]);
  return (text, more) => agentIn('.').call(echo, { result: { content: [{ type: 'text', text }], ...more } });
}

test.for([
  [404, 'Session not found'],
  [400, 'Bad Request: No valid session ID provided'],
  [400, 'Bad Request: Server not initialized'],
])('after a restart that gives %i "%s", calls share one new session and each runs once', async (refusal) => {
  const { url, state } = await serverWithSessions(refusal);
  const echo = await open({ url });
  state.session = undefined;
  expect(await Promise.all(['a', 'b', 'c'].map((text) => echo(text)))).toEqual(['a', 'b', 'c']);
  expect(await echo('d')).toBe('d');
  expect(state).toMatchObject({ sessions: 2, calls: 4 });
});

test('a call is repeated only once, and the next one tries afresh', async () => {
  const { url, state } = await serverWithSessions();
  const echo = await open({ url });
  state.forgetsAtOnce = true;
  await expect(echo('a')).rejects.toThrow('HTTP status 404');
  expect(state.sessions).toBe(2);
  state.forgetsAtOnce = false;
  expect(await echo('b')).toBe('b');
});

test('structured data is added to the text, unless the text already holds it', async () => {
  const echo = await open({ url: (await serverWithSessions()).url });
  const data = { structuredContent: { a: 1, b: 2 } };
  expect(await echo('Found two.', data)).toBe('Found two.\n{"a":1,"b":2}');
  expect(await echo('{"a": 1}', data)).toBe('{"a": 1}\n{"a":1,"b":2}');
  expect(await echo('{ "b": 2, "a": 1 }', data)).toBe('{ "b": 2, "a": 1 }');
  expect(await echo('Sunny.', { structuredContent: { result: 'Sunny.' } })).toBe('Sunny.');
  await expect(echo('Failed.', { ...data, isError: true })).rejects.toThrow('Failed.\n{"a":1,"b":2}');
});

test('a server with only the old SSE transport gets its headers, and is initialized again when its stream ends', async () => {
  const methods = [];
  let stream: ServerResponse;
  const { url, seen } = await serve(async (request, response) => {
    if (request.method === 'GET') {
      stream = response.writeHead(200, { 'content-type': 'text/event-stream' });
      return stream.write('event: endpoint\ndata: /messages\n\n');
    }
    if (request.url !== '/messages') return response.writeHead(405).end();
    const message = await json(request);
    methods.push(message.method);
    response.writeHead(202).end();
    if (message.params?.arguments?.result.content[0].text === 'crash') stream.end();
    else if (message.id !== undefined) stream.write(`data: ${replyTo(message)}\n\n`);
  });
  const echo = await open({ url: `${url}sse`, headers: { 'X-Team': 'north' } });
  expect(await echo('a')).toBe('a');
  await expect(echo('crash')).rejects.toThrow('The MCP server "web" failed');
  expect(await echo('b')).toBe('b');
  expect(methods.filter((method) => method === 'initialize')).toHaveLength(2);
  expect(new Set(seen.requests.map(({ headers }) => headers['x-team']))).toEqual(new Set(['north']));
});

test('a URL with neither transport gives the status and advice', async () => {
  const { url } = await serve((_request, response) => response.writeHead(404).end());
  await expect(open({ url })).rejects.toThrow(/status 404.*SSE.*ends in \/mcp or \/sse/);
});
