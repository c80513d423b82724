import { setImmediate as nextTurn } from 'node:timers/promises';
import { countTokens } from 'gpt-tokenizer/encoding/cl100k_base';
import { scriptedModel } from '../../src/testing.ts';
import { httpError } from './agents.ts';

const TOKENS_PER_MS = 0.19;

/**
 * A streaming model that keeps its own books, and fails in every way that a provider does. It counts input with a real
 * tokenizer, and often bills all the output that the request allows. For a call that is cut off, it bills the input and
 * what it could have written in the time.
 */
export function faultyProvider(respond, random) {
  const script = scriptedModel(respond);
  // With free input and every reply at its bound, calls cost all that was reserved, and a cap has no slack to hide in.
  const { price, greed } = random.pick([
    { price: { input: 3, output: 15 }, greed: 0.3 },
    { price: { input: 0, output: 15 }, greed: 1 },
  ]);
  const books = { requests: 0, open: 0, mostOpen: 0, answered: tally(), billed: tally() };
  const provider = { books, price, faults: [], rate: 0 };

  async function doStream(options) {
    const fault = random.chance(provider.rate) ? random.pick(provider.faults) : undefined;
    books.requests++;
    books.mostOpen = Math.max(books.mostOpen, ++books.open);
    try {
      return { stream: ReadableStream.from(await serve(options, fault)) };
    } finally {
      books.open--;
    }
  }

  async function serve(options, fault) {
    if (fault === 401) throw httpError(401, 'Wrong key');
    if (fault === 429) throw httpError(429, 'Slow down');
    if (fault === 500) throw httpError(500, 'Broken');

    const { content, finishReason, usage: least } = await script.doGenerate(options);
    const { maxOutputTokens: most, abortSignal } = options;
    const greedy = random.chance(greed);
    const cut = fault === 'too long' || least.outputTokens.total > most;
    const tokens = { input: countInput(options), output: cut || greedy ? most : least.outputTokens.total };
    const began = Date.now();
    const billCutOff = () => {
      const output = Math.min(tokens.output, Math.floor((Date.now() - began) * TOKENS_PER_MS));
      add(books.billed, { ...tokens, output }, price);
    };
    try {
      await wait(fault === 'stall' ? undefined : random.int(1, 3000), abortSignal);
    } catch (error) {
      billCutOff();
      throw error;
    }

    const parts = fault === 'nonsense' ? [{ type: 'text', text: random.pick(['', '{', '{"name": 1}']) }] : content;
    const streamed = parts.flatMap(streamOf);
    if (fault === 'cut stream') {
      billCutOff();
      return streamed.slice(0, 2);
    }
    const usage = { inputTokens: { total: tokens.input }, outputTokens: { total: tokens.output } };
    const finish = { type: 'finish', finishReason: cut ? { unified: 'length' } : finishReason, usage };
    return answer(streamed, { finish, tokens, abortSignal, billCutOff });
  }

  /** A call is answered once its last part is sent, and a cancel may come before that. */
  async function* answer(streamed, { finish, tokens, abortSignal, billCutOff }) {
    yield* streamed;
    await nextTurn();
    if (abortSignal.aborted) return billCutOff();
    add(books.billed, tokens, price);
    add(books.answered, tokens, price);
    yield finish;
  }

  return Object.assign(provider, { model: { ...script, doStream } });
}

function countInput({ prompt, tools = [], responseFormat = {} }) {
  const texts = prompt.flatMap(({ content }) =>
    typeof content === 'string'
      ? content
      : content.map((part) => part.text ?? part.output?.value ?? JSON.stringify(part.input)),
  );
  return countTokens([...texts, JSON.stringify([tools, responseFormat.schema])].join('\n'));
}

function streamOf(part) {
  if (part.type !== 'text') return [part];
  return [
    { type: 'text-start', id: '1' },
    { type: 'text-delta', id: '1', delta: part.text },
    { type: 'text-end', id: '1' },
  ];
}

function wait(ms, signal) {
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const timer = ms === undefined ? undefined : setTimeout(resolve, ms);
    signal.addEventListener('abort', () => {
      clearTimeout(timer);
      reject(signal.reason);
    });
  });
}

function tally() {
  return { calls: 0, inputTokens: 0, outputTokens: 0, usd: 0 };
}

function add(total, tokens, price) {
  total.calls++;
  total.inputTokens += tokens.input;
  total.outputTokens += tokens.output;
  total.usd += (tokens.input * price.input + tokens.output * price.output) / 1e6;
}
