/** What a response's headers say of one of the provider's rate limits. */
export interface RateLimit {
  /** What is limited, in the provider's words, such as `requests` or `input-tokens`. */
  name: string;
  limit: number;
  remaining: number;
  /** The time until all of the limit is available again, if the provider says. */
  resetMs?: number;
}

export type ResponseHeaders = Readonly<Record<string, unknown>>;

/** Anthropic's spelling, and OpenAI's, which most other servers follow. */
const REMAINING = /^(?:anthropic-ratelimit-(.+)-remaining|x-ratelimit-remaining-(.+))$/;
const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, '': 1000 };

/** Reads the limits on requests and tokens. One whose figures make no sense, such as Azure's -1, is left out. */
export function readRateLimits(headers: ResponseHeaders): RateLimit[] {
  return Object.keys(headers).flatMap((header) => {
    const match = REMAINING.exec(header);
    const name = match?.[1] ?? match?.[2];
    if (!name || !/requests|tokens/.test(name)) return [];
    const read = (field: string): string => String(headers[header.replace('remaining', field)] ?? '');
    const [limit, remaining] = [Number.parseFloat(read('limit')), Number.parseFloat(read('remaining'))];
    if (!(limit > 0 && remaining >= 0)) return [];
    return { name, limit, remaining, resetMs: readReset(read('reset'), headers) };
  });
}

/** A reset is a duration such as `6m0.5s`, or an instant. The server's clock is trusted over ours. */
function readReset(text: string, headers: ResponseHeaders): number | undefined {
  const resetMs = /^[\d.hms]+$/.test(text)
    ? [...text.matchAll(/([\d.]+)(ms|[hms]?)/g)].reduce(
        (ms, [, n, unit = '']) => ms + Number(n) * (MS_PER_UNIT[unit] ?? 0),
        0,
      )
    : Date.parse(text) - (Date.parse(String(headers.date)) || Date.now());
  return resetMs > 0 ? resetMs : undefined;
}
