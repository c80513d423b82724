import { availableParallelism } from 'node:os';
import type { Llama, LlamaEmbeddingContext, LlamaModel } from 'node-llama-cpp';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import { startsAsGguf } from './download.ts';
import { INSTALL_COMMAND } from './facts.ts';
import { CACHED_PROMPTS, type Library, Runner } from './runner.ts';
import { watchFreeCores } from './threads.ts';

/** Roles and runs that name the same file share one copy of it in memory. */
const runners = new Map<string, Promise<Runner>>();
const embeddingContexts = new Map<string, Promise<LoadedEmbeddingContext>>();
let started: Promise<Llama> | undefined;

export async function importLibrary(): Promise<Library> {
  try {
    // A bundler does not follow a name in a variable, and could not bundle this package.
    const name = 'node-llama-cpp';
    return await import(name);
  } catch (cause) {
    const message = `The embedded model needs the optional package node-llama-cpp. Install it with: ${INSTALL_COMMAND}`;
    throw new BrieftreeError('bad-usage', message, { cause });
  }
}

export async function startLlama(library: Library): Promise<Llama> {
  started ??= library.getLlama({
    build: 'never',
    skipDownload: true,
    progressLogs: false,
    logLevel: library.LlamaLogLevel.disabled,
    maxThreads: 0,
  });
  try {
    return await started;
  } catch (cause) {
    const message = `node-llama-cpp has no binary that runs here. Reinstall it (${INSTALL_COMMAND}) or use another provider.`;
    throw new BrieftreeError('bad-usage', message, { cause });
  }
}

interface LoadOptions {
  path: string;
  threads: number | undefined;
}

/** The most threads that a context may ever use, and how many it should use now. */
interface Threads {
  max: number;
  count(): number;
}

interface LoadedEmbeddingContext {
  context: LlamaEmbeddingContext;
  /** Call this before each text. */
  adjustThreads(): void;
}

export const EMBEDDING_TOKENS = 512;

export function loadRunner(library: Library, options: LoadOptions & { contextTokens: number }): Promise<Runner> {
  return loadOnce(runners, options, () =>
    load(library, options, async (model, threads) => {
      const contextSize = Math.min(options.contextTokens, model.trainContextSize);
      const context = await model.createContext({ contextSize, sequences: CACHED_PROMPTS, threads: threads.max });
      return new Runner(library, context, threads.count);
    }),
  );
}

export function loadEmbeddingContext(library: Library, options: LoadOptions): Promise<LoadedEmbeddingContext> {
  return loadOnce(embeddingContexts, options, () =>
    load(library, options, async (model, threads) => {
      const contextSize = Math.min(EMBEDDING_TOKENS, model.trainContextSize);
      return {
        context: await model.createEmbeddingContext({ contextSize, batchSize: contextSize, threads: threads.max }),
        adjustThreads() {
          model.llama.maxThreads = threads.count();
        },
      };
    }),
  );
}

function loadOnce<T>(cache: Map<string, Promise<T>>, options: LoadOptions, start: () => Promise<T>): Promise<T> {
  const key = JSON.stringify(options);
  const loaded = cache.get(key) ?? start();
  cache.set(key, loaded);
  loaded.catch(() => cache.delete(key));
  return loaded;
}

async function load<T>(
  library: Library,
  { path, threads }: LoadOptions,
  createContext: (model: LlamaModel, threads: Threads) => Promise<T>,
): Promise<T> {
  const isGguf = await startsAsGguf(path).catch((error: unknown) => {
    throw new BrieftreeError(
      'bad-usage',
      `Cannot read the model file ${path}: ${getErrorMessage(error)}. Check the path.`,
    );
  });
  if (!isGguf) {
    throw new BrieftreeError('bad-usage', `${path} is not a GGUF file. Name a model that is in the GGUF format.`);
  }
  const countFreeCores = watchFreeCores();
  const llama = await startLlama(library);
  try {
    const model = await llama.loadModel({ modelPath: path });
    const max = threads ?? Math.min(llama.cpuMathCores, availableParallelism());
    // A context can never use more threads than the cap at its creation, which another runner may have lowered.
    llama.maxThreads = max;
    return await createContext(model, { max, count: () => threads ?? Math.min(max, countFreeCores()) });
  } catch (cause) {
    const advice =
      cause instanceof library.InsufficientMemoryError
        ? 'Choose a smaller model.'
        : 'If the file is damaged or incomplete, delete it and download it again.';
    throw new BrieftreeError('bad-usage', `Cannot load the model ${path} (${getErrorMessage(cause)}). ${advice}`, {
      cause,
    });
  }
}
