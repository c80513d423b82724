import { BrieftreeError } from '../boundary/errors.ts';
import { addUsage, NO_USAGE } from '../boundary/usage.ts';
import { openStore } from '../journal/open-store.ts';
import { toModelId } from '../models/choose.ts';
import { openEmbedder } from '../models/open-embedder.ts';
import { Scheduler } from '../models/scheduling/scheduler.ts';
import { formatCount, formatDollars } from '../report/text.ts';
import { type Embed, VectorCache } from '../retrieval/vector-cache.ts';
import type { VectorSource } from '../retrieval/vectors.ts';
import { printToStderr } from './output.ts';
import { formatDownload } from './progress.ts';
import { withStatusLine } from './status-line.ts';

/** Gives a command that has no job its embeddings, through the store's cache. It says what the new ones cost. */
export async function withVectors<T>(model: string, work: (vectors: VectorSource) => Promise<T>): Promise<T> {
  const { env } = process;
  const id = toModelId(model);
  const store = await openStore({}, { create: true });
  let usage = NO_USAGE;
  try {
    return await withStatusLine(async (show) => {
      const embedder = await openEmbedder(id, {
        env,
        prices: {},
        // LLM_API_KEY and LLM_BASE_URL belong to LLM_MODEL's provider, if there is one.
        chosen: toModelId(env.LLM_MODEL || id),
        onProgress: (progress) => show(formatDownload(progress, true)),
      });
      const scheduler = new Scheduler();
      const { signal } = new AbortController();
      const embed: Embed = async (texts) => {
        show(`Embedding with ${id}: ${formatCount(usage.inputTokens, 'token')} so far`);
        const result = await scheduler.run(() => embedder.embed(texts, signal), { signal });
        if (!result.ok) throw new BrieftreeError('bad-usage', result.message);
        usage = addUsage(usage, result.usage);
        return result.vectors;
      };
      return work(new VectorCache({ embedder, store }).using(embed));
    });
  } finally {
    await store.close();
    const { inputTokens, usd } = usage;
    if (inputTokens > 0) printToStderr(`Embedded ${formatCount(inputTokens, 'token')} (${formatDollars(usd)}).`);
  }
}
