import type { Headers, Response } from 'undici';
import { getErrorMessage } from '../../boundary/errors.ts';
import { isChallenge } from './challenge.ts';

/** How often each kind of failure is tried. The tries of `busy` outlast a limit that is counted by the minute. */
export const MAX_TRIES = { permanent: 1, timeout: 2, transient: 5, busy: 8 };

/** Why one request failed, and whether another try can help. */
export class RequestFailure extends Error {
  readonly kind: keyof typeof MAX_TRIES;
  readonly retryAfterMs: number;

  constructor(kind: RequestFailure['kind'], message: string, { retryAfterMs = 0, cause }: FailureDetails = {}) {
    super(message, { cause });
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}

interface FailureDetails {
  retryAfterMs?: number;
  cause?: unknown;
}

const TRANSIENT_CODES =
  /^(?:ECONN(?:RESET|REFUSED|ABORTED)|EPIPE|ETIMEDOUT|EAI_AGAIN|E(?:NET|HOST)UNREACH|UND_ERR_(?:SOCKET|CONNECT_TIMEOUT|RES_CONTENT_LENGTH_MISMATCH))$/;
/** 202 says that the page is not ready yet, so its body is not the page. */
const TRANSIENT_STATUSES = [202, 408, 425];
const PERMANENT_SERVER_STATUSES = [501, 505, 511];
const SAVE_THE_PAGE = 'Open it in a browser, save the page, and name the file instead.';

/** Throws unless the response is the page that was asked for. `ifRefused` replaces the usual advice on a refusal. */
export function checkResponse({ status, ok, headers }: Response, body: Buffer, ifRefused?: string): void {
  const answered = `the server answered with status ${status}`;
  const retryAfterMs = parseRetryAfter(headers);
  if (isChallenge(headers, body)) {
    const problem = `${answered} and a challenge page, which checks for bots, in place of the content.`;
    const advice = status === 403 ? ' If the site admits tools that name themselves, set `web.userAgent`.' : '';
    throw new RequestFailure('permanent', `${problem} ${SAVE_THE_PAGE}${advice}`);
  }
  // Some sites, such as GitHub, refuse too fast a client with 403 and Retry-After.
  if (status === 429 || (retryAfterMs !== undefined && (status === 403 || status === 503))) {
    const advice = status === 503 ? '' : ' Lower `web.requestsPerSecond` if it keeps refusing.';
    throw new RequestFailure('busy', `${answered}.${advice}`, { retryAfterMs });
  }
  if (TRANSIENT_STATUSES.includes(status) || (status >= 500 && !PERMANENT_SERVER_STATUSES.includes(status))) {
    throw new RequestFailure('transient', `${answered}.`, { retryAfterMs });
  }
  if (!ok) throw new RequestFailure('permanent', `${answered}.${ifRefused ? ` ${ifRefused}` : adviseOnStatus(status)}`);
}

/** Classifies what a request threw. `fetch` says only "fetch failed", and keeps the reason underneath. */
export function classifyError(error: unknown): RequestFailure {
  if (error instanceof RequestFailure) return error;
  const inner: unknown = error instanceof AggregateError ? error.errors[0] : error instanceof Error && error.cause;
  if (inner instanceof Error) return classifyError(inner);
  const isTransient = error instanceof Error && 'code' in error && TRANSIENT_CODES.test(String(error.code));
  if (!isTransient) return new RequestFailure('permanent', getErrorMessage(error), { cause: error });
  return new RequestFailure('transient', `the connection failed (${getErrorMessage(error)}).`, { cause: error });
}

function adviseOnStatus(status: number): string {
  if (status === 401) return ' Give the site its credentials in `web.headers`, or save the page and name the file.';
  if (status !== 403) return '';
  return (
    ' Some sites want a name and an email address as the user agent: set `web.userAgent` in the job, or' +
    ' BRIEFTREE_USER_AGENT. If the site needs a key, give it in `web.headers`.'
  );
}

/** Retry-After holds seconds or a date. A date is measured against the server's own clock, where that is given. */
function parseRetryAfter(headers: Headers): number | undefined {
  const value = headers.get('retry-after');
  if (!value) return undefined;
  const now = Date.parse(headers.get('date') ?? '') || Date.now();
  const waitMs = [Number(value) * 1000, Date.parse(value) - now].find(Number.isFinite);
  return waitMs === undefined ? undefined : Math.max(0, waitMs);
}
