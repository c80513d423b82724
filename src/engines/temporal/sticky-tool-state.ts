import { isWithin } from '../../boundary/ids.ts';
import type { Database } from '../../journal/postgres/database.ts';
import { ToolState } from '../../runtime/tool-state.ts';
import type { Lease, Leases } from './leases.ts';
import type { RunSession } from './protocol.ts';

/**
 * The agents whose tools one worker keeps. A shell or an MCP session lives in one process, so the first worker to take
 * a tool call of an agent takes all of them, and ends what it kept whichever worker ends the agent.
 */
export class StickyToolState extends ToolState {
  readonly #database: Database;
  readonly #leases: Leases;
  readonly #topic: string;
  readonly #kept = new Map<string, Lease>();

  constructor(database: Database, leases: Leases, shift: RunSession) {
    super();
    this.#database = database;
    this.#leases = leases;
    this.#topic = `agents ${shift.id}`;
  }

  /** The other worker that keeps this agent's tools. With none, this one does from now on. */
  async claimOrFindOwner(agent: string): Promise<string | undefined> {
    const lease = { topic: this.#topic, name: agent, onLost: (): void => void this.endLocally(agent) };
    const holder = await this.#leases.acquire(lease);
    if (holder !== this.#leases.holder) {
      if (this.#kept.has(agent)) await this.endLocally(agent);
      return holder;
    }
    this.#kept.set(agent, lease);
    return undefined;
  }

  override async end(agent: string): Promise<void> {
    await this.endLocally(agent);
    const from = 'FROM brieftree.leases WHERE topic = $1';
    const all = await this.#database.query<{ name: string }>(`SELECT name ${from}`, [this.#topic]);
    const names = all.map(({ name }) => name).filter((name) => isWithin(name, agent));
    if (names.length > 0) await this.#database.query(`DELETE ${from} AND name = ANY($2)`, [this.#topic, names]);
  }

  /** Ends what this worker keeps for an agent and those below it, and leaves other workers alone. */
  endLocally(agent: string): Promise<void> {
    for (const [name, lease] of this.#kept) {
      if (!isWithin(name, agent)) continue;
      this.#kept.delete(name);
      this.#leases.stopRenewing(lease);
    }
    return super.end(agent);
  }
}
