/** One request, in the order in which requests were sent. */
export interface SentRequest {
  serial: number;
  /** The call that it is a try of. */
  call: object;
  /** The calls that were allowed at once when it was sent. */
  slots: number;
  refused: boolean;
  /** That number was later found to be more than the provider takes, so it says nothing of random refusals. */
  overLimit: boolean;
}

/** A run of refusals shows that the provider is full if chance would give it no more often than this. */
const CHANCE = 1e-5;
/** Less proof is needed at a load at which the provider has been found full before. */
const CHANCE_AT_KNOWN_LIMIT = 2e-3;
/** The share of random refusals is estimated from this many requests. */
const SAMPLE = 200;
/** The estimate starts as if one of this many requests had been refused. */
const PRIOR_REQUESTS = 7;
/** A higher estimate would let steady overload pass for noise. With this one, eight refusals in a row always suffice. */
const MAX_RANDOM_SHARE = 0.2;
const KEPT_REQUESTS = 2000;

/**
 * Tells load from noise. A provider that is full refuses requests that were sent one after another. One that refuses at
 * random scatters its refusals, and the more of those it has shown, the longer the run must be that proves it full.
 */
export class RefusalLog {
  readonly #requests = new Map<number, SentRequest>();
  #last: SentRequest | undefined;
  /** The last request that had been sent when the provider was found full. */
  #fullUntil = 0;
  /** A probe that fails says nothing against the limit that was known before it. */
  #leastRoom = 0;

  /** Tries of one call with no other between them count as one request, since the fault may lie with that call. */
  recordRequest(call: object, slots: number): SentRequest {
    if (this.#last?.call === call) return this.#last;
    const serial = (this.#last?.serial ?? 0) + 1;
    this.#last = { serial, call, slots, refused: false, overLimit: false };
    this.#requests.set(serial, this.#last);
    this.#requests.delete(serial - KEPT_REQUESTS);
    return this.#last;
  }

  /** If this refusal shows that the provider is full, returns the number of requests that it has room for. */
  recordRefusal(
    request: SentRequest,
    { inFlight, knownLimit }: { inFlight: number; knownLimit: number },
  ): number | undefined {
    request.refused = true;
    if (request.serial > this.#fullUntil) {
      const isProbe = inFlight >= knownLimit;
      if (this.#computeChance(request, knownLimit) > (isProbe ? CHANCE_AT_KNOWN_LIMIT : CHANCE)) return undefined;
      this.#fullUntil = this.#last?.serial ?? 0;
      this.#leastRoom = isProbe ? knownLimit : 0;
    }
    const room = Math.max(inFlight, this.#leastRoom);
    for (const sent of this.#listBefore(this.#fullUntil + 1)) sent.overLimit ||= sent.slots > room;
    return room;
  }

  /** Returns how likely random refusals are to make a run as long as the one around this request. */
  #computeChance({ serial }: SentRequest, knownLimit: number): number {
    let [first, last] = [serial, serial];
    while (this.#requests.get(first - 1)?.refused) first--;
    while (this.#requests.get(last + 1)?.refused) last++;
    return this.#estimateRandomShare(first, knownLimit) ** (last - first + 1);
  }

  /** Refusals during a probe are left out, or a provider that is slightly overloaded would pass for a noisy one. */
  #estimateRandomShare(serial: number, knownLimit: number): number {
    const sample = this.#listBefore(serial).filter(({ overLimit, slots }) => !overLimit && slots <= knownLimit);
    const refusals = sample.filter(({ refused }) => refused).length;
    return Math.min((refusals + 1) / (sample.length + PRIOR_REQUESTS), MAX_RANDOM_SHARE);
  }

  #listBefore(serial: number): SentRequest[] {
    return Array.from({ length: SAMPLE }, (_, i) => this.#requests.get(serial - 1 - i)).filter((sent) => !!sent);
  }
}
