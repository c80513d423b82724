const INITIAL_SLOTS = 16;
export const MAX_SLOTS = 1024;
/** A saturated process stops growing at this many slots, because further calls would only use more memory. */
const SLOTS_WHEN_SATURATED = 256;
const INITIAL_GROWTH = 2;
const MAX_ROUNDS = 64;

/**
 * Learns how many concurrent calls a provider accepts. Until the provider is first found full, the number triples with
 * each round of calls. After that it is probed upward: less often while probes fail, and in larger steps while they
 * succeed.
 */
export class Capacity {
  slots: number;
  /** The room that the provider was last found to have, until probes have gone well past it. */
  knownLimit = Infinity;
  readonly #maxSlots: number;
  readonly #isSaturated: () => boolean;
  #everFull = false;
  /** The size of the probe under way, or 0. */
  #step = 0;
  #rounds = 2;
  #answersToProbe = 0;

  constructor(limit: number = MAX_SLOTS, isSaturated: () => boolean = () => false) {
    this.#maxSlots = limit;
    this.#isSaturated = isSaturated;
    this.slots = Math.min(INITIAL_SLOTS, limit);
  }

  /** Records that a call was answered while others waited for a slot. */
  grow(): void {
    if (this.slots >= SLOTS_WHEN_SATURATED && this.#isSaturated()) return;
    if (!this.#everFull) {
      this.slots = Math.min(this.slots + INITIAL_GROWTH, this.#maxSlots);
      return;
    }
    if (--this.#answersToProbe > 0) return;
    if (this.#step > 1) {
      this.#rounds = 2;
      this.knownLimit = Infinity;
    }
    this.#step = Math.min(this.#step * 2 || 1, this.#maxSlots);
    this.slots = Math.min(this.slots + this.#step, this.#maxSlots);
    this.#answersToProbe = this.slots * 2;
  }

  /** Records that the provider has room for no more than `room` calls. */
  shrink(room: number): void {
    if (this.slots === 1) return;
    if (this.#step > 0) this.#rounds = Math.min(this.#rounds * 2, MAX_ROUNDS);
    this.#everFull = true;
    this.#step = 0;
    this.slots = Math.max(1, Math.min(this.slots, room));
    this.knownLimit = this.slots;
    this.#answersToProbe = this.slots * this.#rounds;
  }
}
