import { availableParallelism } from 'node:os';
import type { Llama } from 'node-llama-cpp';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import { startsAsGguf } from './download.ts';
import { INSTALL_COMMAND } from './facts.ts';
import { CACHED_PROMPTS, type Library, Runner } from './runner.ts';
import { watchFreeCores } from './threads.ts';

/** Roles and runs that name the same file share one copy of it in memory. */
const runners = new Map<string, Promise<Runner>>();
let started: Promise<Llama> | undefined;

export async function importLibrary(): Promise<Library> {
  try {
    return await import('node-llama-cpp');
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
  contextTokens: number;
  threads: number | undefined;
}

export function loadRunner(library: Library, options: LoadOptions): Promise<Runner> {
  const key = JSON.stringify(options);
  const runner = runners.get(key) ?? load(library, options);
  runners.set(key, runner);
  runner.catch(() => runners.delete(key));
  return runner;
}

async function load(library: Library, { path, contextTokens, threads }: LoadOptions): Promise<Runner> {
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
    const contextSize = Math.min(contextTokens, model.trainContextSize);
    const maxThreads = threads ?? Math.min(llama.cpuMathCores, availableParallelism());
    // A context can never use more threads than the cap at its creation, which another runner may have lowered.
    llama.maxThreads = maxThreads;
    const context = await model.createContext({ contextSize, sequences: CACHED_PROMPTS, threads: maxThreads });
    return new Runner(library, context, () => threads ?? Math.min(maxThreads, countFreeCores()));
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
