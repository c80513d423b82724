import { isObject } from '../../boundary/json.ts';
import { parseJson } from '../replies/restore.ts';

/** The request was accepted, but no whole reply came. */
export class BrokenReply extends Error {}

/** What an error says, gathered from the places where providers and their packages put it. */
export interface ErrorReport {
  /** The server took the request, and failed only afterwards. */
  accepted: boolean;
  /** The HTTP status, or else the first that the body states. */
  status?: number;
  /** Every reason that the error gives, from the outermost to the innermost. */
  message: string;
  /** Error codes, types and names. They are searched, but never shown. */
  codes: string[];
  /** The request's fields that the error names as its subject, such as `reasoning.effort`. */
  params: string[];
  headers: Record<string, unknown>;
  retryAfterMs?: number;
}

/** What has been read from an error body so far. */
interface Findings extends Pick<ErrorReport, 'status' | 'codes' | 'params' | 'retryAfterMs'> {
  messages: string[];
}

const MAX_CAUSES = 8;
const MAX_DEPTH = 24;
/** Patterns run over the reasons, so a huge body must not make them slow. */
const MAX_SEARCHED = 20_000;

/** Servers echo the request and the model's output under these keys. Those words are neither shown nor searched. */
const ECHO_KEY =
  /^(inputs?|prompt|contents?|system|tools|text|delta|output|request(_?body|_?data)?|flagged_input|failed_generation)$/i;
const CODE_KEY = /(code|type|status|reasons?)$|^(name|quotaId|limit_source)$/i;
const MESSAGE_KEY = /message|msg|detail|err|raw|description|cause|explanation|title|^body$/i;
/** Python servers print a validation error into the message, with the value that failed. */
const PRINTED_INPUT = /'input': .*?(?=\}, \{'type'|$)|input_value=.*?(?=, input_type=|$)/gs;

/** Reads anything that a call threw, and its causes. The innermost cause that says something gives the message. */
export function readError(error: unknown): ErrorReport {
  const found: Findings = { messages: [], codes: [], params: [] };
  let accepted = error instanceof BrokenReply;
  let headers: Record<string, unknown> = {};
  let message = 'The call failed';
  let current = error;
  for (let depth = 0; depth < MAX_CAUSES && isThrown(current); depth++) {
    const { statusCode, code, type, name, responseHeaders, isRetryable } = current;
    readBody({ statusCode, code, type, name }, '', found);
    if (isRetryable === true) found.codes.push('retryable');
    if (isObject(responseHeaders)) headers = responseHeaders;
    accepted ||= statusCode === 200;

    // The messages of these two quote the whole of what could not be read.
    const unreadable = name === 'AI_TypeValidationError' || name === 'AI_JSONParseError';
    if (unreadable) message = "The reply is not in the provider's format";
    else if (typeof current.message === 'string' && current.message) message = current.message;
    readBody(unreadable ? current.value : current.responseBody, 'body', found);
    current = unreadable || found.messages.length > 0 ? undefined : (current.cause ?? current.error);
  }
  readBody(current, 'body', found);

  const { status, codes, params, messages } = found;
  if (headers['x-amzn-errortype']) codes.push(String(headers['x-amzn-errortype']));
  if (messages.length > 0) message = [...new Set(messages)].join(': ');
  const retryAfterMs = readRetryAfter(headers) ?? found.retryAfterMs;
  return { accepted, status, message: message.slice(0, MAX_SEARCHED), codes, params, headers, retryAfterMs };
}

/** Tells a package's error, which also holds the request, from the plain JSON that a server sent. */
function isThrown(value: unknown): value is Record<string, unknown> {
  return value instanceof Error || (isObject(value) && ('responseBody' in value || 'responseHeaders' in value));
}

/** Collects reasons at any depth of objects, lists and JSON text. `key` is the name that `value` stands under. */
function readBody(value: unknown, key: string, found: Findings, depth = 0): void {
  if (depth > MAX_DEPTH) return;
  if (typeof value === 'string' || typeof value === 'number') {
    readText(String(value), key, found, depth);
  } else if (Array.isArray(value)) {
    for (const item of value) readBody(item, key, found, depth + 1);
  } else if (isObject(value) && !('role' in value)) {
    const { loc, msg } = value;
    // A validation error of FastAPI names its field apart from its message.
    const entries = Array.isArray(loc) && msg ? { ...value, msg: `${loc.join('.')}: ${msg}` } : value;
    const isRequest = 'contents' in value || ('model' in value && ('messages' in value || 'input' in value));
    for (const [name, inner] of Object.entries(entries).sort(([a], [b]) => +(b === 'message') - +(a === 'message'))) {
      if (inner && (name === 'flagged_input' || name === 'failed_generation')) found.codes.push(name);
      if (ECHO_KEY.test(name) || (isRequest && !/^(error|message|detail)/.test(name))) continue;
      readBody(inner, name, found, depth + 1);
    }
  }
}

function readText(text: string, key: string, found: Findings, depth: number): void {
  const isMessage = MESSAGE_KEY.test(key);
  // A gateway passes on its provider's body as text, often after some words of its own.
  const start = text.search(/(\[\s*)?\{\s*"/);
  const end = text.lastIndexOf(text[start] === '[' ? ']' : '}') + 1;
  const nested = start === -1 ? undefined : parseJson(text.slice(start, end));
  if (nested !== undefined) {
    if (isMessage) addMessage(text.slice(0, start).replace(/[\s:-]{1,5}$/, ''), found);
    readBody(nested, key, found, depth + 1);
    if (isMessage) addMessage(text.slice(end), found);
  } else if (/^(param|parameter|field)$/.test(key)) {
    found.params.push(text);
  } else if (key === 'retryDelay' && /^[\d.]+s$/.test(text)) {
    found.retryAfterMs = Number.parseFloat(text) * 1000;
  } else if (CODE_KEY.test(key)) {
    found.codes.push(text);
    if (/^[345]\d\d$/.test(text)) found.status ??= Number(text);
    if (/reason/i.test(key) && text.includes(' ')) addMessage(text, found);
  } else if (isMessage && !(key === 'body' && /^\s*(<|\{|\[\s*[{\]]|data:|event:)/.test(text))) {
    addMessage(text, found);
  }
}

function addMessage(text: string, found: Findings): void {
  const message = text.replace(PRINTED_INPUT, '…').trim();
  if (message) found.messages.push(message);
}

function readRetryAfter(headers: Record<string, unknown>): number | undefined {
  const header = String(headers['retry-after'] ?? '');
  const wait = [
    Number.parseFloat(String(headers['retry-after-ms'])),
    header ? Number(header) * 1000 : Number.NaN,
    Date.parse(header) - Date.now(),
  ].find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}
