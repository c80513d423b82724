import { isWithin } from '../boundary/ids.ts';

interface Owned {
  value: unknown;
  end(): void | Promise<void>;
}

/** What tools keep for each agent in this process, such as its shell. */
export class ToolState {
  readonly #byAgent = new Map<string, Map<string, Owned>>();

  own<T>(agent: string, key: string, make: () => T, end?: (value: T) => void | Promise<void>): T {
    const owned = this.#byAgent.get(agent) ?? new Map<string, Owned>();
    this.#byAgent.set(agent, owned);
    if (!owned.has(key)) {
      const value = make();
      owned.set(key, { value, end: () => end?.(value) });
    }
    return owned.get(key)?.value as T;
  }

  /** Disposes of the state of this agent and of all its descendants. */
  async end(agent: string): Promise<void> {
    const ending: (void | Promise<void>)[] = [];
    for (const [id, owned] of this.#byAgent) {
      if (!isWithin(id, agent)) continue;
      this.#byAgent.delete(id);
      for (const { end } of owned.values()) ending.push(end());
    }
    await Promise.allSettled(ending);
  }
}
