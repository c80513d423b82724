import pLimit from 'p-limit';
import { BrieftreeError } from '../boundary/errors.ts';
import type { Limits } from '../boundary/spec.ts';
import type { RunEvent } from '../journal/events.ts';
import { applyEvent, createRunRecord, type RunRecord } from '../journal/record.ts';
import { splitModelId } from '../models/choose.ts';
import { describeModel } from '../models/facts.ts';
import { listModels, type Setup } from '../runtime/setup.ts';

/** The limits that a server was started with. Dollars and calls count over its whole life, and the others per run. */
export class ServerLimits {
  /** Runs execute one at a time, so that each is given exactly the budget that remains. */
  readonly enqueue = pLimit(1);
  readonly #limits: Limits;
  readonly #records = new Map<string, RunRecord>();

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  /** Counts what an event spent, and returns the updated record of its run. */
  recordEvent(event: RunEvent): RunRecord {
    const record = this.#records.get(event.runId) ?? createRunRecord(event.runId);
    this.#records.set(event.runId, record);
    applyEvent(record, event);
    return record;
  }

  /**
   * Narrows the requested limits to what remains. The spending of `runId` is left out, because that run counts it
   * itself.
   */
  narrow(asked: Limits = {}, runId?: string): Limits {
    const others = [...this.#records.values()].filter(({ id }) => id !== runId);
    const narrowed = { ...asked };
    for (const [key, limit] of Object.entries(this.#limits) as [keyof Limits, number][]) {
      const spent = key === 'usd' || key === 'calls' ? others.reduce((sum, run) => sum + run.spent[key], 0) : 0;
      if (spent > 0 && spent >= limit) {
        throw new BrieftreeError(
          'bad-usage',
          `This server has used up its --max-${key} of ${limit}. Its user can restart it.`,
        );
      }
      narrowed[key] = Math.min(asked[key] ?? Infinity, limit - spent);
    }
    return narrowed;
  }

  /**
   * Under a dollar limit, drops a job's own prices for models whose price is known, so that it cannot understate costs.
   */
  async filterPrices(setup: Setup): Promise<Setup['prices']> {
    const { prices } = setup;
    if (this.#limits.usd === undefined) return prices;
    const listed: string[] = [];
    for (const id of listModels(setup).concat(setup.retrieval?.embeddings ?? [])) {
      if ((await describeModel(id, {})).price(1, 1) !== null) listed.push(id, splitModelId(id).name);
    }
    return Object.fromEntries(Object.entries(prices).filter(([id]) => !listed.includes(id)));
  }
}
