import { randomUUID } from 'node:crypto';
import type { Stopped } from '../agent/context.ts';
import { getErrorMessage } from '../boundary/errors.ts';
import type { Cause } from '../boundary/outcome.ts';
import { NO_USAGE, type Usage } from '../boundary/usage.ts';
import type { Embedder, Embeddings } from '../models/embedder.ts';
import type { CallFailure } from '../models/model.ts';
import type { VectorSource } from '../retrieval/vectors.ts';
import { getStopSignal, type StepContext } from './runtime.ts';

/** A search could not have its embeddings. The agent stops, so that a resumed run makes the same search in full. */
export class EmbeddingFailure extends Error {
  readonly #cause: Cause;

  constructor(cause: Cause) {
    super(cause.message);
    this.#cause = cause;
  }

  toStopped(): Stopped {
    return { stopped: this.#cause };
  }
}

interface EmbeddingCall {
  embedder: Embedder;
  texts: string[];
  fresh: boolean;
}

/** The tokens that a model may put before and after each text. */
const SPECIAL_TOKENS = 4;

/**
 * Gives an agent's searches their vectors, if the job names an embedding model. Calls count against the budget. Those for
 * a `fresh` agent's first message give way to agents that are under way.
 */
export function createVectorSource(context: StepContext, { fresh = false } = {}): VectorSource | undefined {
  const { setup, resources, vectors, replay } = context.runtime;
  const id = setup.retrieval?.embeddings;
  if (id === undefined || replay) return undefined;
  if (vectors) return vectors;
  const open = async (): Promise<VectorSource> => {
    const { embedder, cache } = await resources.getEmbeddings(id).catch((error: unknown) => {
      throw new EmbeddingFailure({ code: 'model', message: getErrorMessage(error) });
    });
    return cache.using((texts) => embed(context, { embedder, texts, fresh }));
  };
  return {
    embedQuery: async (query) => (await open()).embedQuery(query),
    embedSource: async (source) => (await open()).embedSource(source),
  };
}

async function embed(context: StepContext, call: EmbeddingCall): Promise<Embeddings['vectors']> {
  const { resources, journal, stops } = context.runtime;
  const { boundaryId } = context.task.brief;
  const signal = getStopSignal(context);
  const result = await resources.getScheduler(call.embedder.id).run(() => tryCall(context, call), {
    signal,
    onRetry: ({ message }, waitMs) => journal.emit({ type: 'call.retrying', boundaryId, message, waitMs }),
  });
  if ('vectors' in result) return result.vectors;
  if (result.ok) throw new EmbeddingFailure(result.refused);
  if (result.kind === 'fatal') stops.stop({ code: 'fatal', message: result.message });
  throw new EmbeddingFailure(signal.aborted ? signal.reason : { code: 'model', message: result.message });
}

/** Reserves a token for each byte, makes one request, and settles what it cost. */
async function tryCall(
  context: StepContext,
  { embedder, texts, fresh }: EmbeddingCall,
): Promise<Embeddings | CallFailure | { ok: true; refused: Cause }> {
  const { budget, journal } = context.runtime;
  const { brief, above } = context.task;
  const signal = getStopSignal(context);
  const inputTokens = texts.reduce((sum, text) => sum + Buffer.byteLength(text) + SPECIAL_TOKENS, 0);
  const worst: Usage = { ...NO_USAGE, inputTokens, usd: embedder.price(inputTokens), estimated: true };
  // It has a name of its own, so that it cannot spend what is held back for the agent's next call.
  const reservation = { boundaryId: `${brief.boundaryId} embeddings`, call: { usd: worst.usd ?? 0, above }, fresh };
  const refused = await budget.reserve(reservation, signal);
  if (refused) return { ok: true, refused };

  const origin = { id: randomUUID(), model: embedder.id };
  let usage = NO_USAGE;
  try {
    journal.record({ type: 'embedding.started', ...origin, worst });
    await journal.flush();
    const result = await embedder.embed(texts, signal);
    usage = result.ok ? result.usage : result.maybeBilled ? worst : NO_USAGE;
    journal.record({ type: 'embedding.ended', ...origin, usage });
    return result;
  } finally {
    await budget.settle(reservation, { usd: usage.usd ?? 0, billed: false });
  }
}
