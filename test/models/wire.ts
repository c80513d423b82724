import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { LLMock } from '@copilotkit/aimock';
import { onTestFinished } from 'vitest';
import { openModel } from '../../src/models/open.ts';

export const KEY = 'sk-test-0123456789abcdef';
export const CLAUDE = 'anthropic/claude-opus-5';
export const GPT = 'openai/gpt-5.4';
export const GEMINI = 'google/gemini-3.5-flash';
export const OLLAMA = 'ollama/qwen3:8b';
export const OPENHANDS = 'openhands/claude-opus-5';
export const COMPATIBLE = 'openai-compatible/served';
export const ALL = [CLAUDE, GPT, GEMINI, OLLAMA, OPENHANDS, COMPATIBLE];

export const PRICE = {
  type: 'object',
  properties: { price: { type: 'number' } },
  required: ['price'],
  additionalProperties: false,
};
export const LOOK_UP = {
  name: 'look_up',
  description: 'Looks a company up.',
  input: { type: 'object', properties: { name: { type: 'string' } }, required: ['name'], additionalProperties: false },
};
export const QUESTION = { role: 'user', text: 'What does Corveil charge?' };

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return server.address().port;
}

/** A loopback server that records requests. It gives the replies in turn, and then the last one again. */
export async function serve(...replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const seen = { path: request.url, headers: request.headers, body: await json(request) };
    const count = requests.push(seen);
    await replies[Math.min(count, replies.length) - 1](response, seen);
  });
  return { server, requests, url: `http://127.0.0.1:${await listen(server)}` };
}

/** Replies as aimock does, an implementation of the wire formats that owes nothing to ours or the AI SDK's. */
export function aimock(fixture, options = {}) {
  const mock = new LLMock({ port: 0, host: '127.0.0.1' }).on({ predicate: () => true }, fixture, options);
  const started = mock.start();
  onTestFinished(() => started.then(() => mock.stop()));
  return async (response, { path, body }) => {
    const headers = { 'content-type': 'application/json' };
    const reply = await fetch((await started) + path, { method: 'POST', headers, body: JSON.stringify(body) });
    response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') });
    response.end(Buffer.from(await reply.arrayBuffer()));
  };
}

export function whole(body, status = 200, headers = {}) {
  return (response) => {
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  };
}

/** Server-sent events. The stream then ends in good order, is dropped, or stays open. */
export function events(list, then = 'end') {
  const text = list.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
  return (response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.write(text, () => then !== 'hang' && response[then]());
  };
}

export function lines(list) {
  return whole(list.map((line) => `${JSON.stringify(line)}\n`).join(''), 200, {
    'content-type': 'application/x-ndjson',
  });
}

export function open(id, url, { env, ...options } = {}) {
  const base = id === OPENHANDS || id === COMPATIBLE ? `${url}/v1` : url;
  return openModel(id, { env: { LLM_API_KEY: KEY, LLM_BASE_URL: base, ...env }, prices: {}, chosen: id, ...options });
}

export function request({ system = 'Be exact.', tools = [], output, ...rest } = {}) {
  const bounds = { maxOutputTokens: 500, contextTokens: 20_000 };
  return {
    head: { system, tools, output },
    messages: [QUESTION],
    ...bounds,
    signal: new AbortController().signal,
    ...rest,
  };
}

/** One call: what it came to, and the request as it went over the wire. */
export async function ask(id, reply, asked, options) {
  const { url, requests } = await serve(reply);
  const answer = await (await open(id, url, options)).call(request(asked));
  return { answer, requests, ...requests[0] };
}

/** The transcript after a reply whose calls have been answered, as it comes back from the journal. */
export function after({ parts }) {
  const results = parts
    .filter(({ type }) => type === 'call')
    .map(({ id, name }) => ({ role: 'tool', callId: id, name, text: '$21' }));
  return JSON.parse(JSON.stringify([QUESTION, { role: 'assistant', parts }, ...results]));
}
