import type { CallFailure } from '../model.ts';
import type { Diagnosis } from './failure.ts';

/** A server that has answered before may be restarting. This is shorter than a call's retries last. */
const RESTART_GRACE_MS = 5000;
/** How long a fatal error waits for the other first calls to meet it too. */
const REFUSAL_GRACE_MS = 300;
/**
 * This many identical refusals, from a server that has answered nothing, show that single requests are not at fault.
 */
const CONCLUSIVE_REFUSALS = 10;

/** Judges one call's failure by how the server has treated the others. */
export class ServerHealth {
  readonly #id: string;
  readonly #origin: string | undefined;
  /** The requests that have been sent, and have neither begun a reply nor ended. */
  readonly #silent = new Set<Promise<void>>();
  #everReached = false;
  #everBegun = false;
  #unreachableSince: number | undefined;
  #refusals = { words: '', count: 0 };

  constructor(id: string, origin: string | undefined) {
    this.#id = id;
    this.#origin = origin;
  }

  /** Notes a request. Returns the function to call when its reply begins or it ends. */
  onSend(): () => void {
    let heard = (): void => {};
    const silence = new Promise<void>((resolve) => {
      heard = (): void => {
        this.#silent.delete(silence);
        resolve();
      };
    });
    this.#silent.add(silence);
    return heard;
  }

  onBegin(): void {
    this.#everBegun = true;
    this.#reached();
  }

  /** Returns the failure that a call ends with. `begun` says whether its own reply had begun. */
  async judge(diagnosis: Diagnosis, begun: boolean): Promise<CallFailure> {
    const failure = this.#describe(diagnosis, begun);
    if (this.#everBegun) return failure;
    const repeated = this.#countRefusal(diagnosis) >= CONCLUSIVE_REFUSALS;
    if (failure.kind === 'fatal' || repeated) await this.#othersHeard();
    // A request that is still silent may be one that the server is working on.
    if (!repeated || this.#everBegun || this.#silent.size > 0) return failure;
    return { ...failure, kind: 'fatal', message: `${failure.message} (every call so far was refused in these words)` };
  }

  #describe({ failure, about }: Diagnosis, begun: boolean): CallFailure {
    if (about !== 'connection') {
      this.#reached();
      return { ...failure, message: `${this.#id}: ${failure.message}`, maybeBilled: failure.maybeBilled || begun };
    }
    this.#unreachableSince ??= Date.now();
    const mayReturn = this.#everReached && Date.now() - this.#unreachableSince < RESTART_GRACE_MS;
    const message = `${this.#id}: cannot reach ${this.#origin ?? 'its server'}: ${failure.message}`;
    return { ...failure, kind: mayReturn ? 'transient' : 'fatal', message };
  }

  /** Returns how many requests in a row were refused with this message. A model object's errors are not counted. */
  #countRefusal({ failure, about }: Diagnosis): number {
    if (failure.kind !== 'rejected' || about === 'content' || this.#origin === undefined) return 0;
    // Request ids and times differ between refusals that are otherwise the same.
    const words = failure.message.replace(/\S*\d\S*/g, '');
    if (words !== this.#refusals.words) this.#refusals = { words, count: 0 };
    return ++this.#refusals.count;
  }

  #reached(): void {
    this.#everReached = true;
    this.#unreachableSince = undefined;
  }

  /** A fatal error cuts off the other calls, and a cut call may have been billed. One that was refused is free. */
  async #othersHeard(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const grace = new Promise((resolve) => {
      timer = setTimeout(resolve, REFUSAL_GRACE_MS);
    });
    await Promise.race([Promise.all(this.#silent), grace]);
    clearTimeout(timer);
  }
}
