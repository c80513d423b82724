import type { CallFailure } from '../model.ts';
import { MAX_RETRY_AFTER_MS } from '../scheduling/backoff.ts';
import type { ErrorReport } from './error-report.ts';

/** An error as the rules see it. `text` is its codes and its message together, and `status` is 0 if it has none. */
type Signs = Omit<ErrorReport, 'status'> & { status: number; text: string };

export interface FailureRule {
  kind: CallFailure['kind'];
  /** What the failure is about, where that decides what the caller tries next. */
  about?: 'connection' | 'account' | 'content' | 'missing';
  advice?: string;
  matches(signs: Signs): boolean;
}

/** Joins alternatives into one pattern that ignores letter case. */
function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), 'i');
}

const NO_SERVER = anyOf(
  /\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT|NOT_A_MODEL_SERVER)\b/,
  /ERR_(SSL|TLS)_/,
);
const DROPPED = /\b(ECONNRESET|EPIPE|ETIMEDOUT|EMFILE|EADDRNOTAVAIL|UND_ERR_\w+|HPE_\w+|HTTPParserError|retryable)\b/;
const FAILED_GENERATION = anyOf(
  /failed_generation|(tool_use|tool_call|json_validate|output_parse|generation)_failed|Model(Stream)?ErrorException/,
  /failed to (call a function|generate|parse (the )?(model|tool.call))|error parsing tool call|malformed.function.call/,
  /model('s output| output| produced| generated| returned)[^.]{0,40}(invalid|malformed|could not be parsed)/,
);
const CLOSED_ACCOUNT =
  /\b(account|organi[sz]ation|project|api key)\b[^.]{0,40}\b(disabled|suspended|deactivated|banned|flagged)/i;
const MODERATED = anyOf(
  /flagged|moderation|content.?(filter|policy|management|safety)|ResponsibleAI|data_?inspection_?failed/,
  /\bguardrail|prompt injection|safety (system|check|filter|polic)|(inappropriate|unsafe|sensitive|prohibited).content/,
  /violat\w+ [^.]{0,30}(polic|guidelines)/,
);
const SPENT = anyOf(
  /insufficient_quota|enforced_spend_limit_reached|billing_(error|hard_limit|not_active|disabled)/,
  /credit balance is too low|budget_exceeded|(Requests|Tokens)(PerModel)?PerDay/,
);
/** Some of these words also describe a limit that passes within minutes. */
const LIKELY_SPENT = anyOf(
  /\b(usage|spend(ing)?|billing|credit|monthly|weekly|daily|key).(hard.|token.|request.)?(limit|cap|quota|budget)/,
  /(insufficient|not enough|out of|no remaining|used all( \w+)*).(account.)?(credit|balance|funds|quota)|per.(day|month)/,
  /(budget|credits?|balance)\b[^.]{0,30}(exceeded|exhausted|depleted|used up|too low)|exceeded[^.]{0,30}budget/,
);
const RATE = /rate.?limit|per.?(min|sec)|\b[TR]PM\b|please wait/i;
const BAD_CLOUD_CREDENTIALS = anyOf(
  /ExpiredToken|UnrecognizedClient|InvalidSignature|CredentialsProviderError|AWS (credential|SigV4)/,
  /(security|bearer|access|session) token[^.]{0,40}(expired|invalid)/,
  /(load|refresh|find|read)[^.]{0,30}(credential|access token)|invalid_(grant|rapt|client)|GOOGLE_APPLICATION_CREDENTIALS/,
);
const BAD_KEY = anyOf(
  /authentication_error|permission_error|UNAUTHENTICATED|AI_Load(APIKey|Setting)/,
  /(invalid|incorrect).api.key|api.key.(invalid|not valid|expired)/,
);
const UNSERVED_REGION = anyOf(
  /\b(location|region|country|territory)\b[^.]{0,30}\bnot (supported|available|allowed)|unsupported.(countr|region|location)/,
  /\b(not (supported|available|allowed)|unavailable) (in|from|for) (your|this|the) (\w+ )?(location|region|country)/,
);
const NO_TOOLS = anyOf(
  /(not|n't) support (tool|function.call)|support tool use/,
  /\b(tools|tool.(use|calling|calls)|function.calling)\W* (is|are) (not (supported|enabled)|unsupported|disabled)/,
);
const BAD_SETUP = anyOf(
  /FAILED_PRECONDITION|OperationNotSupported|on-demand throughput|must provide a chat template|no models? (is )?loaded/,
  /(organi[sz]ation|account) must be verified/,
  /\b(requires?|start\w*|without|set|pass)\b[^.]{0,40}\s\W?--[a-z]+|not a chat model|api.version[^.]{0,30}not supported/,
);
const NO_MODEL = anyOf(
  /model_not_(found|supported)|not_found_error|DeploymentNotFound|ResourceNotFoundException|decommissioned/,
  /(invalid|unknown|unsupported|not a valid|no such) model\b(?! (param|input|output))|model identifier is invalid/,
  /\bmodel\b( \S+)? (does not exist|(is |was )?not found|(has been|is) (deprecated|retired)|is no longer)|end of its life/,
);
const FULL = anyOf(
  /rate.?limit|overloaded|RESOURCE_EXHAUSTED|too many (concurrent )?(requests|connections)|throttl|please wait before/,
  /(server|service|model|system) (is )?(too |currently )?busy|loading model|model is (currently )?loading|ModelNotReady/,
  /(high|heavy) (demand|load|traffic)|\b(at|over|no|of|insufficient) capacity|capacity.exceeded|queue.(is full|exceeded)/,
);
const OVERFLOW_CODE = /context.?(length|window|size).?exceeded|exceed_context_size|request_too_large/i;
const INPUT = /\b(inputs?|prompt|context|messages|conversation|tokens?|sequence|request (is|body|size|too))\b/i;
const OVER_LIMIT = anyOf(
  /too (long|large|big)\b|too (many|much) (\w+ ){0,2}(tokens|text|bytes)|reduce the (length|size|number of tokens)/,
  /(exceed|(greater|longer|larger|more) than|\bover(flow\w*)?\b|beyond|surpass|not fit)[^.]{0,60}(length|window|limit|size|maximum|context)/,
  /(length|window|limit|size)[^.]{0,30}(exceeded|reached|overflow)|max(imum|_)[^.]{0,20}(context|prompt|input|sequence|model.len)/,
  /range of input length|tokens[^.]{0,40}(must be (<=|less than|at most)|> ?\d)|(less than|at most|only|up to) \d+ tokens/,
);

function createConnectionRule(sign: RegExp, advice: string): FailureRule {
  const matches = ({ accepted, status, text }: Signs): boolean => !accepted && !status && sign.test(text);
  return { kind: 'transient', about: 'connection', advice, matches };
}

function textMatches(pattern: RegExp): FailureRule['matches'] {
  return ({ text }) => pattern.test(text);
}

function asksForShortWait({ retryAfterMs }: Signs): boolean {
  return retryAfterMs !== undefined && retryAfterMs <= MAX_RETRY_AFTER_MS;
}

function isClientError({ status }: Signs): boolean {
  return status >= 400 && status < 500 && status !== 408 && status !== 409;
}

function isSpent(signs: Signs): boolean {
  const { status, text } = signs;
  if (status === 402 || SPENT.test(text)) return true;
  return (
    LIKELY_SPENT.test(text) && !asksForShortWait(signs) && !/per.?(min|sec)|^Request too large/i.test(signs.message)
  );
}

function isOverflow({ text, message }: Signs): boolean {
  return OVERFLOW_CODE.test(text) || (INPUT.test(message) && OVER_LIMIT.test(message) && !RATE.test(text));
}

/** The first rule that matches decides, so a specific sign stands before the status that it overrules. */
const RULES: FailureRule[] = [
  createConnectionRule(
    /_CERT\b|\bCERT_|UNABLE_TO_VERIFY/,
    'to trust a private authority, name its file in NODE_EXTRA_CA_CERTS',
  ),
  createConnectionRule(/Proxy (Authentication Required|response) \(40/, "check the proxy's credentials and rules"),
  createConnectionRule(NO_SERVER, 'check the base URL, any proxy, and that the server is running'),

  // The model wrote something that the provider could not read. Its next reply may be sound.
  { kind: 'transient', about: 'content', matches: ({ codes }) => FAILED_GENERATION.test(codes.join(' ')) },
  { kind: 'fatal', about: 'account', advice: 'check the account', matches: textMatches(CLOSED_ACCOUNT) },
  {
    kind: 'rejected',
    about: 'content',
    advice: "the provider's content filter refused this input",
    matches: ({ status, text }) => [0, 400, 403, 422, 451].includes(status) && MODERATED.test(text),
  },

  // OpenRouter answers so while the calls in flight could use up the balance.
  { kind: 'busy', matches: (signs) => signs.status === 402 && asksForShortWait(signs) },
  { kind: 'fatal', about: 'account', advice: "check the account's quota and billing", matches: isSpent },
  { kind: 'fatal', advice: 'the provider does not serve this region', matches: textMatches(UNSERVED_REGION) },
  {
    kind: 'fatal',
    about: 'account',
    advice: 'sign in or renew the credentials',
    matches: textMatches(BAD_CLOUD_CREDENTIALS),
  },
  {
    kind: 'fatal',
    about: 'account',
    advice: 'check the key, and that it may use this model',
    matches: textMatches(/AccessDenied|PERMISSION_DENIED/),
  },
  {
    kind: 'fatal',
    about: 'account',
    advice: 'check the key',
    matches: ({ status, text }) => status === 401 || status === 403 || BAD_KEY.test(text),
  },
  { kind: 'fatal', advice: "check the proxy's credentials", matches: ({ status }) => status === 407 },
  { kind: 'fatal', advice: 'choose a model that does tool calls', matches: textMatches(NO_TOOLS) },
  {
    kind: 'fatal',
    about: 'missing',
    matches: ({ status, text }) =>
      [404, 405, 410].includes(status) || (status >= 300 && status < 400) || NO_MODEL.test(text),
  },

  // OpenAI answers 429 to a request that is larger than a whole minute's allowance. No wait mends that.
  { kind: 'overflow', matches: ({ status, message }) => status === 413 || /Request too large for/.test(message) },
  { kind: 'busy', matches: ({ status }) => status === 429 || status === 529 },
  { kind: 'overflow', matches: (signs) => isOverflow(signs) && !FULL.test(signs.text) },
  { kind: 'fatal', advice: "every call would meet this; check the server's setup", matches: textMatches(BAD_SETUP) },
  { kind: 'busy', matches: ({ text, codes }) => FULL.test(text) || codes.includes('429') },
  { kind: 'busy', matches: ({ codes }) => /\bUNAVAILABLE\b|ServiceUnavailableException/.test(codes.join(' ')) },
  { kind: 'busy', matches: ({ status, retryAfterMs }) => status === 503 && retryAfterMs !== undefined },
  { kind: 'transient', about: 'content', matches: textMatches(FAILED_GENERATION) },
  { kind: 'rejected', matches: (signs) => isClientError(signs) || signs.codes.includes('invalid_request_error') },
  {
    kind: 'transient',
    matches: ({ accepted, status, codes }) => accepted || status > 0 || DROPPED.test(codes.join(' ')),
  },
];

/** Sorts an error by what can be done about it. One that no rule knows concerns only its own request. */
export function classify(report: ErrorReport): Omit<FailureRule, 'matches'> {
  const signs = { ...report, status: report.status ?? 0, text: `${report.codes.join(' ')}. ${report.message}` };
  return RULES.find((rule) => rule.matches(signs)) ?? { kind: 'rejected' };
}
