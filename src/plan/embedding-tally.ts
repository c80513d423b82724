import type { Source } from '../boundary/claim.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import { describeModel } from '../models/facts.ts';
import { formatCount, formatDollars } from '../report/text.ts';
import { toVector, type Vector, type VectorSource } from '../retrieval/vectors.ts';
import type { Setup } from '../runtime/setup.ts';

/** Stands in for the embedding model in a dry run, and counts what a run would send to it. */
export class EmbeddingTally implements VectorSource {
  readonly #tokensByFile = new Map<string, number>();

  async embedQuery(): Promise<Vector> {
    return toVector(new Int8Array());
  }

  async embedSource({ hash, passages }: Source): Promise<Vector[][]> {
    if (!this.#tokensByFile.has(hash)) {
      this.#tokensByFile.set(
        hash,
        passages.reduce((sum, { text }) => sum + estimateTokens(text), 0),
      );
    }
    return [];
  }

  /** Says what the embeddings would add to the plan's figures, if anything. */
  async describe({ retrieval, prices }: Setup): Promise<string[]> {
    const tokens = [...this.#tokensByFile.values()].reduce((a, b) => a + b, 0);
    if (!retrieval || tokens === 0) return [];
    const usd = (await describeModel(retrieval.embeddings, prices)).price(tokens, 0);
    const cost = `${formatCount(tokens, 'token')} (${formatDollars(usd)})`;
    return [`Embedding with ${retrieval.embeddings} adds up to ${cost}. Passages that are cached cost nothing.`];
  }
}
