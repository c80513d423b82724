import { stat } from 'node:fs/promises';
import type { LlamaEmbeddingContext, Token } from 'node-llama-cpp';
import { getErrorMessage } from '../../boundary/errors.ts';
import { NO_USAGE } from '../../boundary/usage.ts';
import { cancelledFailure } from '../abort.ts';
import type { Embedder } from '../embedder.ts';
import type { DownloadOptions } from './download.ts';
import { EMBEDDING_TOKENS, importLibrary, loadEmbeddingContext } from './load.ts';
import { fetchModelFile, oneAtATime } from './model.ts';
import { parseThreads } from './threads.ts';

/** Each batch is cached as it ends, so an interrupted run loses little. */
const BATCH_SIZE = 32;
/** The window also holds a first and a last token, and llama.cpp keeps one place free. */
const SPECIAL_TOKENS = 3;

/** Loads a `local/…` embedding model, downloading it first if it is on the hub and not yet in the cache. */
export async function openLocalEmbedder(id: string, options: DownloadOptions): Promise<Embedder> {
  const threads = parseThreads(options.env.BRIEFTREE_THREADS);
  const path = await fetchModelFile(id, options);
  const { context, adjustThreads } = await loadEmbeddingContext(await importLibrary(), { path, threads });
  const { size, mtimeMs } = await stat(path);
  return {
    id,
    // Another file may later be saved under the same name.
    cacheName: `${id} ${size} ${Math.trunc(mtimeMs)}`,
    batchSize: BATCH_SIZE,
    price: () => 0,
    embed: (texts, signal) =>
      oneAtATime(async () => {
        const vectors: (readonly number[])[] = [];
        let inputTokens = 0;
        try {
          for (const text of texts) {
            if (signal.aborted) return cancelledFailure(false);
            const tokens = tokenize(context, text);
            inputTokens += tokens.length;
            adjustThreads();
            vectors.push((await context.getEmbeddingFor(tokens)).vector);
          }
        } catch (error) {
          return { ok: false, kind: 'rejected', message: `${id}: ${getErrorMessage(error)}`, maybeBilled: false };
        }
        return { ok: true, vectors, usage: { ...NO_USAGE, inputTokens } };
      }),
  };
}

/** node-llama-cpp leaves out the first token of a Unigram tokenizer, though the model was trained with it. */
function tokenize({ model }: LlamaEmbeddingContext, text: string): Token[] {
  const { bos, shouldPrependBosToken } = model.tokens;
  const room = Math.min(model.trainContextSize, EMBEDDING_TOKENS) - SPECIAL_TOKENS;
  return [...(shouldPrependBosToken && bos !== null ? [bos] : []), ...model.tokenize(text).slice(0, room)];
}
