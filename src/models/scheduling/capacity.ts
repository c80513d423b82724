const INITIAL_SLOTS = 16;
export const MAX_SLOTS = 1024;
/** A process that cannot keep up with this many calls would only hold more of them in memory. */
const SLOTS_WHEN_SATURATED = 256;
const INITIAL_GROWTH = 2;
const MAX_ROUNDS = 64;

/**
 * How many calls a provider takes at once, learnt from its answers. Until it is first found full, the number triples
 * with each round of calls. From then on it is probed upward: ever more rarely while probes fail, and in ever larger
 * steps while they hold.
 */
export class Capacity {
  slots: number;
  readonly #most: number;
  readonly #isSaturated: () => boolean;
  #everFull = false;
  /** The size of the probe under way, or 0. */
  #step = 0;
  #rounds = 2;
  #answersToProbe = 0;

  constructor(limit: number = MAX_SLOTS, isSaturated: () => boolean = () => false) {
    this.#most = limit;
    this.#isSaturated = isSaturated;
    this.slots = Math.min(INITIAL_SLOTS, limit);
  }

  /** A call was answered while others waited for a slot. */
  grow(): void {
    if (this.slots >= SLOTS_WHEN_SATURATED && this.#isSaturated()) return;
    if (!this.#everFull) {
      this.slots = Math.min(this.slots + INITIAL_GROWTH, this.#most);
      return;
    }
    if (--this.#answersToProbe > 0) return;
    if (this.#step > 1) this.#rounds = 2;
    this.#step = Math.min(this.#step * 2 || 1, this.#most);
    this.slots = Math.min(this.slots + this.#step, this.#most);
    this.#answersToProbe = this.slots * 2;
  }

  /** The provider was found to have room for no more calls than this. */
  shrink(room: number): void {
    if (this.slots === 1) return;
    if (this.#step > 0) this.#rounds = Math.min(this.#rounds * 2, MAX_ROUNDS);
    this.#everFull = true;
    this.#step = 0;
    this.slots = Math.max(1, Math.min(this.slots, room));
    this.#answersToProbe = this.slots * this.#rounds;
  }
}
