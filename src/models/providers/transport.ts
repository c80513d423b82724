import type { Dispatcher } from 'undici';
import Agent from 'undici/lib/dispatcher/agent.js';
import { BrieftreeError } from '../../boundary/errors.ts';
import { isObject } from '../../boundary/json.ts';
import { readVariable } from '../env.ts';
import { type Exchange, exchanges } from '../exchange.ts';
import type { Env } from '../model.ts';
import { parseJson } from '../replies/restore.ts';
import type { BodySink, Connection, HttpResponse, Post } from './connection.ts';

/** An `import` of this module would also load Node's own copy of undici, for its WebSocket. */
const { STATUS_CODES } = process.getBuiltinModule('node:http');

/** A call's own stall timeout is the only limit on a slow reply. */
const TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0, connectTimeout: 20_000 };

/**
 * Sends requests on undici's dispatcher, which costs less CPU than `fetch`. It follows no redirect, so a key never
 * reaches another host. `query` is the base URL's query string, such as `?api-version=1`.
 */
export async function createTransport(env: Env, query: string): Promise<Pick<Connection, 'post' | 'fetch'>> {
  const dispatcher = await createDispatcher(env);
  const post: Post = ({ url, headers, body: unedited, signal }) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const exchange = signal ? exchanges.get(signal) : undefined;
      const { origin, pathname, search } = new URL(url);
      const path = pathname + (search && query ? `${search}&${query.slice(1)}` : search || query);
      // An AWS signature covers the body, so a signed body goes as it is.
      const isSigned = headers.authorization?.startsWith('AWS4-');
      const body = exchange && !isSigned ? exchange.editBody(unedited) : unedited;
      const request = { origin, path, method: 'POST', headers, body };
      dispatcher.dispatch(request, createResponseHandler({ exchange, signal, resolve, reject }));
    });
  return { post, fetch: toFetch(post) };
}

/** Implements the part of `fetch` that provider packages use. */
function toFetch(post: Post): typeof fetch {
  return async (input, { headers, body, signal } = {}) => {
    const whole = signal ? exchanges.get(signal)?.whole : undefined;
    if (whole !== undefined) return new Response(whole);
    const request = { url: String(input), headers: headers as Record<string, string>, body: String(body), signal };
    const { text, read, cancel, ...head } = await post(request);
    return new Response(text === undefined ? new ReadableStream({ start: read, cancel }) : text || null, head);
  };
}

/** The rest of undici takes longer to load than its `Agent` does, and only a proxy needs it. */
async function createDispatcher(env: Env): Promise<Dispatcher> {
  const httpProxy = readProxyUrl(env, 'HTTP_PROXY');
  const httpsProxy = readProxyUrl(env, 'HTTPS_PROXY');
  if (!httpProxy && !httpsProxy) return new Agent(TIMEOUTS);
  const noProxy = readVariable(env, 'no_proxy', 'NO_PROXY') ?? '';
  const { EnvHttpProxyAgent } = await import('undici');
  return new EnvHttpProxyAgent({ ...TIMEOUTS, httpProxy, httpsProxy, noProxy, proxyTunnel: false });
}

function readProxyUrl(env: Env, variable: string): string {
  const value = readVariable(env, variable.toLowerCase(), variable);
  if (!value) return '';
  const url = value.includes('://') ? value : `http://${value}`;
  if (URL.canParse(url)) return url;
  throw new BrieftreeError('bad-usage', `${variable} must be a proxy's address, such as http://127.0.0.1:3128.`);
}

function createResponseHandler(call: {
  exchange: Exchange | undefined;
  signal: AbortSignal | null | undefined;
  resolve: (response: HttpResponse) => void;
  reject: (error: Error) => void;
}): Dispatcher.DispatchHandler {
  const { exchange, signal, resolve, reject } = call;
  const buffered: Buffer[] = [];
  let response: HttpResponse;
  let isStream = false;
  let sink: BodySink | undefined;
  /** Tells a sink how the body ended, once it has. */
  let end: ((sink: BodySink) => void) | undefined;

  const read = (reader: BodySink): void => {
    sink = reader;
    for (const chunk of buffered.splice(0)) sink.enqueue(chunk);
    end?.(sink);
  };
  const endWith = (how: (sink: BodySink) => void): void => {
    end = how;
    if (sink) how(sink);
  };

  return {
    onRequestStart(controller) {
      const abort = (): void => controller.abort(new Error('The call has ended'));
      if (exchange) exchange.onSend(abort);
      else if (signal?.aborted) abort();
      else signal?.addEventListener('abort', abort, { once: true });
    },
    onResponseStart(controller, status, received) {
      if (status < 200) return;
      const headers = Object.fromEntries(Object.entries(received).map(([name, value]) => [name, String(value)]));
      const cancel = (): void => controller.abort(new Error('The reply is no longer read'));
      response = { status, statusText: STATUS_CODES[status] ?? '', headers, read, cancel };
      isStream = status === 200 && /event-?stream|ndjson/i.test(headers['content-type'] ?? '');
      if (isStream) resolve(response);
    },
    onResponseData(_controller, chunk) {
      if (exchange) exchange.idleChunks++;
      if (sink) sink.enqueue(chunk);
      else buffered.push(chunk);
    },
    onResponseEnd() {
      endWith((reader) => reader.close());
      if (isStream) return;
      const text = Buffer.concat(buffered).toString();
      if (response.status === 200 && text.trimStart().startsWith('<')) {
        return reject(Object.assign(new Error('it answers with a web page'), { code: 'NOT_A_MODEL_SERVER' }));
      }
      if (response.status === 200 && exchange?.streamed && isObject(parseJson(text))) {
        exchange.whole = text;
        return reject(new Error('The server sent its reply whole'));
      }
      resolve({ ...response, text });
    },
    onResponseError(_controller, error) {
      if (isStream) endWith((reader) => reader.error(error));
      else reject(error);
    },
  };
}
