import { availableParallelism } from 'node:os';
import { MessageChannel, SHARE_ENV } from 'node:worker_threads';
import pLimit, { type LimitFunction } from 'p-limit';
import Tinypool, { type Options } from 'tinypool';
import { unreadableError } from './document.ts';
import type { FileToParse } from './parse.ts';
import type { ParserTask } from './parser-thread.ts';

interface ParserPoolOptions {
  /** The module that the threads run. */
  entry: URL;
  threads: number;
  /** How long a file may take, apart from OCR, which has its own limit for each page. */
  seconds: number;
  /** The most that one thread's heap may hold. */
  megabytes: number;
}

const DEFAULTS: ParserPoolOptions = {
  entry: new URL('./parser-thread.js', import.meta.url),
  threads: Math.min(availableParallelism(), 8),
  seconds: 180,
  megabytes: 2048,
};

/** A thread that has been idle for this long ends, which frees its memory. An idle thread keeps no process alive. */
const IDLE_MS = 5000;

/** Parses files on worker threads. A thread that hangs, dies or runs out of memory fails its file, and is replaced. */
export class ParserPool {
  readonly #options: ParserPoolOptions;
  readonly #pool: Tinypool;
  /** Files wait here and not in Tinypool's queue, so that waiting does not count against their time. */
  readonly #limit: LimitFunction;

  constructor(options: Partial<ParserPoolOptions> = {}) {
    this.#options = { ...DEFAULTS, ...options };
    const { entry, threads, megabytes } = this.#options;
    this.#limit = pLimit(threads);
    this.#pool = new Tinypool({
      filename: entry,
      name: 'parse',
      minThreads: 0,
      maxThreads: threads,
      idleTimeout: IDLE_MS,
      useAtomics: false,
      resourceLimits: { maxOldGenerationSizeMb: megabytes },
      env: SHARE_ENV as unknown as Options['env'],
      // A thread refuses some flags of its process, such as --input-type.
      execArgv: [],
    });
    // This is the error of a thread that had no file. If it could not start, the file that waits for it must fail.
    this.#pool.on('error', () => this.#pool.cancelPendingTasks());
  }

  /** Returns a `ParsedFile` as JSON. */
  parse(file: FileToParse, signal?: AbortSignal): Promise<string> {
    return this.#limit(() => this.#run(file, signal));
  }

  async #run(file: FileToParse, signal?: AbortSignal): Promise<string> {
    signal?.throwIfAborted();
    const { seconds, megabytes } = this.#options;
    const stop = new AbortController();
    const abort = (): void => stop.abort();
    const timer = setTimeout(abort, seconds * 1000);
    const { port1, port2: heartbeat } = new MessageChannel();
    port1.on('message', () => timer.refresh());
    signal?.addEventListener('abort', abort);
    try {
      const task: ParserTask = { file, heartbeat };
      return await this.#pool.run(task, { signal: stop.signal, transferList: [heartbeat] });
    } catch (error) {
      signal?.throwIfAborted();
      const advice = 'Split it or, if it is damaged, save it again.';
      const { code, name } = error as NodeJS.ErrnoException;
      if (stop.signal.aborted) throw unreadableError(`it took more than ${seconds} seconds to read. ${advice}`);
      if (code === 'ERR_WORKER_OUT_OF_MEMORY')
        throw unreadableError(`it takes more than ${megabytes} MB of memory to read. ${advice}`);
      if (name === 'CancelError')
        throw unreadableError('no thread could be started to read it. Install brieftree again.');
      throw error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      port1.close();
    }
  }
}

/** The pool that every run of this process shares. It starts no thread until it is given a file. */
export const parserPool: ParserPool = new ParserPool();
