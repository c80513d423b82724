import { setTimeout as sleep } from 'node:timers/promises';
import { fetch, type Headers, type Response } from 'undici';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import { MAX_CHALLENGE_BYTES } from './challenge.ts';
import { createDispatcher } from './dispatcher.ts';
import { checkResponse, classifyError, MAX_TRIES, RequestFailure } from './failure.ts';
import { buildHeaders, type HeaderOptions } from './headers.ts';
import { getPacer } from './pacing.ts';

export interface Download {
  /** Where the redirects ended. */
  url: string;
  bytes: Buffer;
  contentType?: string;
}

export interface DownloadLimits {
  /** After decompression. */
  bytes: number;
  /** For each request, from when it is sent to the end of its body. */
  seconds: number;
  redirects: number;
  /** The wait before the first retry. Each later wait is twice as long. */
  backoffSeconds: number;
  /** A download fails at once if the server asks for a longer wait than this. */
  retryAfterSeconds: number;
}

export interface DownloadOptions extends HeaderOptions {
  signal?: AbortSignal;
  limits?: Partial<DownloadLimits>;
}

/** A request to a JSON API. */
export interface ApiRequest {
  headers: Record<string, string>;
  /** Makes it a POST with this body. */
  json?: object;
  /** What the user should check if the server refuses it. */
  advice: string;
}

type RequestOptions = DownloadOptions & { limits: DownloadLimits; headers: Headers; body?: string; advice?: string };
type Answer = Download | { location: string };

const LIMITS: DownloadLimits = {
  bytes: 32 * 2 ** 20,
  seconds: 60,
  redirects: 5,
  backoffSeconds: 0.5,
  retryAfterSeconds: 300,
};
const REDIRECTS = [301, 302, 303, 307, 308];

/** Gets an http(s) URL within `reach` and the limits. Throws `bad-source` with the cause, or the signal's reason. */
export async function download(url: string, options: DownloadOptions): Promise<Download> {
  const limits = { ...LIMITS, ...options.limits };
  try {
    const earlier: URL[] = [];
    let target = parseWebUrl(url);
    while (earlier.length <= limits.redirects) {
      const headers = buildHeaders(target, earlier, options);
      const answer = await requestWithRetries(target, { ...options, limits, headers });
      if (!('location' in answer)) return answer;
      earlier.push(target);
      target = parseWebUrl(answer.location, target);
    }
    throw new Error(`it redirects more than ${limits.redirects} times.`);
  } catch (error) {
    options.signal?.throwIfAborted();
    throw new BrieftreeError('bad-source', `Cannot download ${url}: ${getErrorMessage(error)}`, { cause: error });
  }
}

/** Sends a request with the pacing and retries of a download. It follows no redirect, so a key reaches no other host. */
export async function callApi(address: string, request: ApiRequest, options: DownloadOptions): Promise<Buffer> {
  const { json, advice } = request;
  const url = parseWebUrl(address);
  const headers = buildHeaders(url, [], options);
  const own = { accept: 'application/json', ...(json && { 'content-type': 'application/json' }), ...request.headers };
  for (const [name, value] of Object.entries(own)) headers.set(name, value);
  const limits = { ...LIMITS, ...options.limits };
  const answer = await requestWithRetries(url, {
    ...options,
    limits,
    headers,
    advice,
    body: json && JSON.stringify(json),
  });
  if ('location' in answer) throw new Error(`the server answered with a redirect. ${advice}`);
  return answer.bytes;
}

async function requestWithRetries(url: URL, options: RequestOptions): Promise<Answer> {
  const { limits, signal, web } = options;
  const pacer = getPacer(url);
  for (let tries = 1; ; tries++) {
    await pacer.waitForTurn(web?.requestsPerSecond, signal);
    const result = await requestOnce(url, options).catch(classifyError);
    if (!(result instanceof RequestFailure)) return result;
    if (result.kind === 'permanent') throw result;

    const askedSeconds = Math.ceil(result.retryAfterMs / 1000);
    const asksTooMuch = askedSeconds > limits.retryAfterSeconds;
    const isLastTry = asksTooMuch || tries >= MAX_TRIES[result.kind];
    const backoffMs = limits.backoffSeconds * 1000 * 2 ** (isLastTry ? 0 : tries - 1);
    const waitMs = asksTooMuch ? backoffMs : Math.max(backoffMs, result.retryAfterMs);
    if (result.kind === 'busy') pacer.slowDown(waitMs);
    if (isLastTry) {
      const ending = asksTooMuch ? `It asks for a wait of ${askedSeconds} s.` : `It was tried ${tries} times.`;
      throw new Error(`${result.message} ${ending} Try again later.`, { cause: result });
    }
    await sleep(waitMs, undefined, { signal });
  }
}

async function requestOnce(url: URL, options: RequestOptions): Promise<Answer> {
  const { reach, limits, headers, body, advice, signal: stop } = options;
  const timeout = AbortSignal.timeout(limits.seconds * 1000);
  const signal = stop ? AbortSignal.any([stop, timeout]) : timeout;
  const dispatcher = createDispatcher(url, reach);
  try {
    const response = await fetch(url, {
      dispatcher,
      signal,
      redirect: 'manual',
      headers,
      body,
      method: body ? 'POST' : 'GET',
    });
    const location = REDIRECTS.includes(response.status) ? response.headers.get('location') : null;
    if (location !== null) return { location };
    // The body of a refusal is read only to recognise a challenge, so a failure to read it must not hide the status.
    const bytes = response.ok
      ? await readBody(response, limits.bytes)
      : await readBody(response, MAX_CHALLENGE_BYTES).catch(() => Buffer.alloc(0));
    checkResponse(response, bytes, advice);
    return { url: url.href, bytes, contentType: response.headers.get('content-type') ?? undefined };
  } catch (error) {
    if (!timeout.aborted || error instanceof RequestFailure) throw error;
    throw new RequestFailure('timeout', `it took more than ${limits.seconds} s.`, { cause: error });
  } finally {
    await dispatcher.destroy();
  }
}

function parseWebUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new Error(`${base ? 'it redirects to something that' : 'it'} is not an http or https URL.`);
  }
  return url;
}

async function readBody(response: Response, limit: number): Promise<Buffer> {
  const tooLarge = new Error(`it is over the limit of ${limit / 2 ** 20} MB. Save it, and name the file instead.`);
  if (Number(response.headers.get('content-length')) > limit) throw tooLarge;
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > limit) throw tooLarge;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
