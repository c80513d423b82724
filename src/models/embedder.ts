import type { Usage } from '../boundary/usage.ts';
import type { CallFailure } from './model.ts';

/** Any AI SDK embedding model of specification V3 or V4. */
export interface EmbeddingModel {
  readonly specificationVersion: 'v3' | 'v4';
  readonly provider: string;
  readonly modelId: string;
  doEmbed(options: never): PromiseLike<unknown>;
}

export interface Embeddings {
  ok: true;
  /** One for each text, in the same order. */
  vectors: ArrayLike<number>[];
  usage: Usage;
}

/** An embedding model that is ready for calls. */
export interface Embedder {
  /** `provider/name`. */
  id: string;
  /** Names the model's vectors in the cache. Vectors under different names cannot be compared. */
  cacheName: string;
  /** The most texts that one call may have. */
  batchSize: number;
  /** Returns the cost in dollars of this many tokens, or null if the price is unknown. */
  price(tokens: number): number | null;
  /** Makes one call, and never throws or waits to retry. */
  embed(texts: string[], signal: AbortSignal): Promise<Embeddings | CallFailure>;
}
