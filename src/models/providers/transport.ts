import { STATUS_CODES } from 'node:http';
import { Agent, type Dispatcher, EnvHttpProxyAgent } from 'undici';
import { BrieftreeError } from '../../boundary/errors.ts';
import { isObject } from '../../boundary/json.ts';
import { readVariable } from '../env.ts';
import { type Exchange, exchanges } from '../exchange.ts';
import type { Env } from '../model.ts';
import { parseJson } from '../replies/restore.ts';

/** A call's own stall timeout is the only limit on a slow reply. */
const TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0, connectTimeout: 20_000 };

/**
 * Implements the part of `fetch` that provider packages use, on undici's dispatcher, which costs less CPU. It follows
 * no redirect, so a key never reaches another host. `query` is the base URL's query string, such as `?api-version=1`.
 */
export function createFetch(env: Env, query: string): typeof fetch {
  const dispatcher = createDispatcher(env);
  return (input, init = {}) =>
    new Promise((resolve, reject) => {
      init.signal?.throwIfAborted();
      const exchange = init.signal ? exchanges.get(init.signal) : undefined;
      if (exchange?.whole !== undefined) return resolve(new Response(exchange.whole));
      const { origin, pathname, search } = new URL(String(input));
      const headers = init.headers as Record<string, string>;
      const path = pathname + (search && query ? `${search}&${query.slice(1)}` : search || query);
      // An AWS signature covers the body, so a signed body goes as it is.
      const isSigned = headers.authorization?.startsWith('AWS4-');
      const body = exchange && !isSigned ? exchange.editBody(String(init.body)) : String(init.body);
      const request = { origin, path, method: 'POST', headers, body };
      dispatcher.dispatch(request, createResponseHandler({ exchange, resolve, reject }));
    });
}

function createDispatcher(env: Env): Dispatcher {
  const httpProxy = readProxyUrl(env, 'HTTP_PROXY');
  const httpsProxy = readProxyUrl(env, 'HTTPS_PROXY');
  if (!httpProxy && !httpsProxy) return new Agent(TIMEOUTS);
  const noProxy = readVariable(env, 'no_proxy', 'NO_PROXY') ?? '';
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
  resolve: (response: Response) => void;
  reject: (error: Error) => void;
}): Dispatcher.DispatchHandler {
  const { exchange, resolve, reject } = call;
  const buffered: Buffer[] = [];
  let head: { status: number; statusText?: string; headers: [string, string][] };
  let stream: ReadableStreamDefaultController<Uint8Array> | undefined;

  return {
    onRequestStart(controller) {
      exchange?.onSend(() => controller.abort(new Error('The call has ended')));
    },
    onResponseStart(controller, status, headers) {
      if (status < 200) return;
      const pairs = Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]);
      head = { status, statusText: STATUS_CODES[status], headers: pairs };
      if (status !== 200 || !/event-?stream|ndjson/i.test(String(headers['content-type']))) return;
      const body = new ReadableStream<Uint8Array>({
        start: (opened) => {
          stream = opened;
        },
        cancel: () => controller.abort(new Error('The reply is no longer read')),
      });
      resolve(new Response(body, head));
    },
    onResponseData(_controller, chunk) {
      if (exchange) exchange.idleChunks++;
      if (stream) stream.enqueue(chunk);
      else buffered.push(chunk);
    },
    onResponseEnd() {
      if (stream) return stream.close();
      const text = Buffer.concat(buffered).toString();
      if (head.status === 200 && text.trimStart().startsWith('<')) {
        return reject(Object.assign(new Error('it answers with a web page'), { code: 'NOT_A_MODEL_SERVER' }));
      }
      if (head.status === 200 && exchange?.streamed && isObject(parseJson(text))) {
        exchange.whole = text;
        return reject(new Error('The server sent its reply whole'));
      }
      resolve(new Response(text || null, head));
    },
    onResponseError(_controller, error) {
      if (stream) stream.error(error);
      else reject(error);
    },
  };
}
