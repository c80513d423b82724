import type { EmbeddingModelV3 } from '@ai-sdk/provider';
import { BrieftreeError } from '../boundary/errors.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import { cancelledFailure } from './abort.ts';
import { parseModelId, splitModelId, toModelId } from './choose.ts';
import type { Embedder, EmbeddingModel } from './embedder.ts';
import { diagnose } from './errors/failure.ts';
import { describeModel } from './facts.ts';
import type { CallFailure } from './model.ts';
import { type OpenOptions, openConnection } from './open.ts';
import { PROVIDERS } from './providers/registry.ts';
import { createMasker, findSecrets } from './secrets.ts';

/** Google takes at most 100 texts in a call, and a small server may take long over many. */
const MAX_BATCH_SIZE = 96;
const TIMEOUT_SECONDS = 300;

/** Prepares an embedding model for calls, without making one. It throws if a key or an address is missing. */
export async function openEmbedder(model: string | EmbeddingModel, options: OpenOptions): Promise<Embedder> {
  const { env, onProgress } = options;
  const id = toModelId(model);
  if (typeof model === 'string' && parseModelId(id, options.providers).prefix === 'local') {
    return (await import('./local/embedder.ts')).openLocalEmbedder(id, { env, onProgress });
  }

  // V4 differs from V3 only in parts that are neither sent nor read here.
  const { client, origin = '' } =
    typeof model === 'string' ? await connect(id, options) : { client: model as EmbeddingModelV3 };
  const facts = await describeModel(id, options.prices);
  const mask = createMasker([...findSecrets(env), ...(options.secrets ?? [])]);
  const fail = (kind: CallFailure['kind'], problem: string): CallFailure => ({
    ok: false,
    kind,
    message: `${id}: ${problem}`,
    maybeBilled: true,
  });
  return {
    id,
    // Two servers may have different models under one name.
    cacheName: `${id} ${origin}`,
    batchSize: Math.min((await client.maxEmbeddingsPerCall) ?? Infinity, MAX_BATCH_SIZE),
    price: (tokens) => facts.price(tokens, 0),
    async embed(values, signal) {
      const timeout = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
      try {
        const { embeddings, usage } = await client.doEmbed({ values, abortSignal: AbortSignal.any([signal, timeout]) });
        const length = embeddings[0]?.length;
        if (embeddings.length !== values.length || !length || embeddings.some((one) => one.length !== length)) {
          return fail('rejected', `the reply does not have one vector for each of the ${values.length} texts`);
        }
        const inputTokens = usage?.tokens || estimateTokens(values.join(' '));
        const counted = { calls: 0, inputTokens, outputTokens: 0, usd: facts.price(inputTokens, 0) };
        const estimate = !usage?.tokens && ({ estimated: true, interruptedUsd: 0 } as const);
        return { ok: true, vectors: embeddings, usage: { ...counted, ...estimate } };
      } catch (error) {
        if (signal.aborted) return cancelledFailure(true);
        if (timeout.aborted) return { ...fail('transient', `no reply came in ${TIMEOUT_SECONDS} s`), stalled: true };
        const { failure } = diagnose(error, mask);
        return { ...failure, message: `${id}: ${failure.message}` };
      }
    },
  };
}

async function connect(id: string, options: OpenOptions): Promise<{ client: EmbeddingModelV3; origin?: string }> {
  const { prefix, name } = splitModelId(id);
  if (PROVIDERS.has(prefix) && !PROVIDERS.get(prefix)?.loadEmbedding) {
    const fix = "Name another provider's model or a local/ one, or in code pass an AI SDK embedding model.";
    throw new BrieftreeError('bad-usage', `${id} cannot make embeddings: ${prefix}/ has none. ${fix}`);
  }
  const { provider, connection, origin } = await openConnection(id, options);
  return { client: (await provider.loadEmbedding?.(name, connection, options.env)) as EmbeddingModelV3, origin };
}
