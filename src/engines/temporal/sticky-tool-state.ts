import { isWithin } from '../../boundary/ids.ts';
import type { Database } from '../../journal/postgres/database.ts';
import { ToolState } from '../../runtime/tool-state.ts';
import type { Lease, Leases } from './leases.ts';
import type { RunSession } from './protocol.ts';

/**
 * The tool state of the agents that this worker owns. A shell or an MCP session lives in one process, so the first
 * worker to run one of an agent's tool calls runs all of them. The owner holds a lease, and cleans up when that lease
 * is deleted, whichever worker ended the agent.
 */
export class StickyToolState extends ToolState {
  readonly #database: Database;
  readonly #leases: Leases;
  readonly #topic: string;
  readonly #owned = new Map<string, Lease>();

  constructor(database: Database, leases: Leases, session: RunSession) {
    super();
    this.#database = database;
    this.#leases = leases;
    this.#topic = `agents ${session.id}`;
  }

  /** Returns the other worker that owns this agent's tools. If there is none, this worker owns them from now on. */
  async claimOrFindOwner(agent: string): Promise<string | undefined> {
    const lease = { topic: this.#topic, name: agent, onLost: (): void => void this.endLocally(agent) };
    const holder = await this.#leases.acquire(lease);
    if (holder !== this.#leases.holder) {
      if (this.#owned.has(agent)) await this.endLocally(agent);
      return holder;
    }
    this.#owned.set(agent, lease);
    return undefined;
  }

  override async end(agent: string): Promise<void> {
    await this.endLocally(agent);
    const from = 'FROM brieftree.leases WHERE topic = $1';
    const all = await this.#database.query<{ name: string }>(`SELECT name ${from}`, [this.#topic]);
    const names = all.map(({ name }) => name).filter((name) => isWithin(name, agent));
    if (names.length > 0) await this.#database.query(`DELETE ${from} AND name = ANY($2)`, [this.#topic, names]);
  }

  /** Ends this worker's tool state for an agent and its descendants, without affecting other workers. */
  endLocally(agent: string): Promise<void> {
    for (const [name, lease] of this.#owned) {
      if (!isWithin(name, agent)) continue;
      this.#owned.delete(name);
      this.#leases.stopRenewing(lease);
    }
    return super.end(agent);
  }
}
