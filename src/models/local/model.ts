import pLimit from 'p-limit';
import { getErrorMessage } from '../../boundary/errors.ts';
import type { Answer, CallFailure, Model, ModelRequest } from '../model.ts';
import { type DownloadOptions, ensureModelCached } from './download.ts';
import { localFacts } from './facts.ts';
import { importLibrary, loadRunner, startLlama } from './load.ts';
import { parseLocation } from './location.ts';
import { toChatHistory } from './prompt.ts';
import { buildReplyGrammar, isCall, parseReply } from './reply.ts';
import type { Generation, Runner } from './runner.ts';
import { parseThreads } from './threads.ts';

/**
 * The process runs one call at a time across all models, because llama.cpp slows badly when its threads compete for
 * cores.
 */
export const oneAtATime = pLimit(1);
const waiting: { isFollowUp: boolean; start: () => Promise<void> }[] = [];

/** Loads a `local/…` model, downloading it first if it is on the hub and not yet in the cache. */
export async function openLocalModel(id: string, options: DownloadOptions): Promise<Model> {
  const threads = parseThreads(options.env.BRIEFTREE_THREADS);
  const path = await fetchModelFile(id, options);
  const facts = localFacts(id);
  const runner = await loadRunner(await importLibrary(), { path, threads, contextTokens: facts.contextTokens });
  // The model is too small to use tools that the job did not ask for. It meets them only as a fallback.
  const call: Model['call'] = ({ head, ...request }) =>
    enqueueCall(runner, { ...request, head: head.withoutTools ?? head });
  return { ...facts, contextTokens: runner.contextTokens, call };
}

/**
 * Returns the path of a model's GGUF file. llama.cpp starts first, so that nobody downloads a model that cannot run.
 */
export async function fetchModelFile(id: string, options: DownloadOptions): Promise<string> {
  const location = parseLocation(id);
  if ('path' in location) return location.path;
  await startLlama(await importLibrary());
  return ensureModelCached(id, location, options);
}

/** A cancelled call returns at once, but holds the queue until llama.cpp has finished its current batch. */
function enqueueCall(runner: Runner, request: ModelRequest): Promise<Answer | CallFailure> {
  const { signal } = request;
  return new Promise((resolve) => {
    const cancel = (): void => resolve(createFailure('cancelled', 'The call was cancelled.'));
    if (signal.aborted) return cancel();
    signal.addEventListener('abort', cancel, { once: true });
    const start = (): Promise<void> =>
      generateAnswer(runner, request)
        .then(resolve, (error) =>
          resolve(createFailure('rejected', `The embedded model failed: ${getErrorMessage(error)}`)),
        )
        .finally(() => signal.removeEventListener('abort', cancel));
    waiting.push({ isFollowUp: request.messages.length > 1, start });
    oneAtATime(startNext);
  });
}

/** A follow-up call goes first, while the runner still has its transcript cached. */
async function startNext(): Promise<void> {
  const followUp = waiting.findIndex(({ isFollowUp }) => isFollowUp);
  await waiting.splice(Math.max(followUp, 0), 1)[0]?.start();
}

async function generateAnswer(runner: Runner, request: ModelRequest): Promise<Answer | CallFailure> {
  const { head, maxOutputTokens, signal } = request;
  signal.throwIfAborted();
  const prompt = runner.tokenize(toChatHistory(head, request.messages));
  if (prompt.length + maxOutputTokens >= runner.contextTokens) {
    const need = `${prompt.length} tokens of input and up to ${maxOutputTokens} of output`;
    return createFailure('overflow', `${need} do not fit the embedded model's window of ${runner.contextTokens}.`);
  }
  const rules = buildReplyGrammar(head, await request.grammar?.());
  const grammar = rules === undefined ? undefined : await runner.compile(rules);

  let text = '';
  const onText: Generation['onText'] = (delta) => {
    if (text === '') request.onBegin?.();
    text += delta;
    if (!isCall(head, text)) request.onText?.(delta);
  };
  const { outputTokens, cachedTokens, cut } = await runner.generate({
    prompt,
    grammar,
    maxOutputTokens,
    settings: request.settings,
    signal,
    onText,
  });
  if (text === '') request.onBegin?.();
  return {
    ok: true,
    parts: parseReply(request, { text, cut }),
    stop: cut ? 'cut' : 'done',
    usage: { calls: 1, inputTokens: prompt.length, outputTokens, usd: 0, ...(cachedTokens > 0 && { cachedTokens }) },
  };
}

function createFailure(kind: CallFailure['kind'], message: string): CallFailure {
  return { ok: false, kind, message, maybeBilled: false };
}
