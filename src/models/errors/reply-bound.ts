import type { ErrorReport } from './error-report.ts';

/** A limit on a request's input and its reply together, as one refusal showed it. */
export interface SharedLimit {
  tokens: number;
  /** The input of the refused request, as the provider counted it and as it was estimated here. */
  counted: number;
  estimated: number;
}

/** A lower bound for the reply. Without `shared`, it holds whatever the input is. */
export interface LoweredBound {
  bound: number;
  shared?: SharedLimit;
}

export interface RefusedBound {
  /** The bound as it went over the wire. */
  bound: number;
  estimatedInput: number;
  /** The bound has been lowered for this call already, so the provider's figures did not tell the whole story. */
  again: boolean;
}

const MIN_BOUND = 64;
/** With less room than this for the reply, it is better to shorten the input. */
const USEFUL_ROOM = 1024;
const MARGIN = 32;

const NAMES_BOUND =
  /max(imum)?[_ ]?((completion|output|new)[_ ]?)?tokens\b|num_predict|\b(output|completion) (tokens?|length|limit)|(in|for|or) (the )?(completion|output)\b/i;
const TOO_LARGE =
  /too (large|big|high|many|long)|exceed|at most|maximum|less than|range|between|(greater|larger|more) than|above|limit|up to|reduce|[<>≤]/i;
const TOO_SMALL = /must be (greater|larger|at least)|below (the )?minimum|too (small|low)/i;
const COUNTS_INPUT =
  /\b(inputs?|prompt|messages)\b(?! should)|context (length|size|limit)|max_model_len|\bLimit:? \d+, Requested/i;
const SUM = /(\d+) \+ \d+ > (\d+)/;
const LIMIT =
  /(?:context (?:length|window|size|limit)|max_model_len|max_total_tokens|\blimit|<=|not exceed)\D{0,24}(\d+)/i;
const TOTAL = /(?:requested|total of):? (?:about |a total of |at least )?(\d+)/gi;
const INPUT =
  /(\d+) (?:tokens )?(?:\W?inputs?\b|prompt\b|(?:in|from|of) (?:the |your |text )?(?:messages|prompt|input))|(?:prompt|input)(?: tokens| length| has| contains| is)*[ :(]+(\d+)\b(?! char)/i;

/** Reads a refusal for a lower bound that may be accepted. Undefined if the bound is not at fault. */
export function lowerBound(report: ErrorReport, refused: RefusedBound): LoweredBound | undefined {
  const text = `${report.params.join(' ')} ${report.message}`.replace(/(?<=\d),(?=\d{3}\b)/g, '');
  if (TOO_SMALL.test(text)) return undefined;
  const total = [...text.matchAll(TOTAL)].map((match) => Number(match[1])).find((count) => count > refused.bound);
  const namesBound = NAMES_BOUND.test(text) && TOO_LARGE.test(text);
  if (!COUNTS_INPUT.test(text)) return namesBound ? lowerToOwnLimit(text, report.status, refused.bound) : undefined;
  return namesBound || total !== undefined ? lowerToSharedLimit(text, total, refused) : undefined;
}

function lowerToOwnLimit(text: string, status: number | undefined, bound: number): LoweredBound | undefined {
  const excluded = Number(/exclusive|less than \W?\d/i.test(text));
  const stated = (text.match(/(?<![\w.-])\d+(?![\w-])/g) ?? [])
    .map(Number)
    .filter((number) => number !== status && number >= MIN_BOUND && number < bound);
  return stated.length > 0 ? { bound: Math.max(...stated) - excluded } : halve(bound);
}

function lowerToSharedLimit(text: string, total: number | undefined, refused: RefusedBound): LoweredBound | undefined {
  const { bound, estimatedInput: estimated } = refused;
  const sum = SUM.exec(text);
  const tokens = Number(sum?.[2] ?? LIMIT.exec(text)?.[1]);
  // With no figures to go by, the larger of the input and the bound is taken to be at fault.
  if (!tokens) return estimated < bound ? halve(bound) : undefined;

  const input = INPUT.exec(text);
  const stated = total === undefined ? Number(sum?.[1] ?? input?.[1] ?? input?.[2]) : total - bound;
  // vLLM stops counting at the first token that does not fit, and then says "at least".
  const isPartial = /at least/i.test(text);
  const counted = isPartial ? Math.max(stated || 0, estimated) : stated || estimated;
  const room = tokens - counted - MARGIN;
  const isUnsure = refused.again || room >= bound || (isPartial && counted > estimated);
  const lowered = isUnsure ? Math.min(room, Math.floor(bound / 2)) : room;
  if (lowered < computeMinRoom(tokens)) return undefined;
  return { bound: lowered, shared: { tokens, estimated, counted: tokens - lowered - MARGIN } };
}

function halve(bound: number): LoweredBound | undefined {
  return bound >= MIN_BOUND * 2 ? { bound: Math.floor(bound / 2) } : undefined;
}

function computeMinRoom(limit: number): number {
  return Math.min(USEFUL_ROOM, Math.ceil(limit / 8));
}

/** The room that a shared limit is likely to leave for the reply to another input. */
export function estimateRoom({ tokens, counted, estimated }: SharedLimit, estimatedInput: number): number {
  // The provider's count may be higher by a factor or by a fixed amount. Guessing low costs only a free refusal.
  const corrected = Math.min((estimatedInput * counted) / estimated, estimatedInput + counted - estimated);
  const input = Math.max(corrected, estimatedInput) + estimatedInput * 0.1;
  return Math.max(Math.floor(tokens - input - MARGIN), computeMinRoom(tokens));
}
