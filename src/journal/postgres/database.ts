import pLimit from 'p-limit';
import type { Client, ClientConfig, Pool } from 'pg';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';

/** Runs one statement, and returns its rows. */
export type Query = <Row extends object = object>(sql: string, values?: unknown[]) => Promise<Row[]>;

/** A connection outside the pool, for state that lasts as long as the connection, such as an advisory lock. */
export interface DedicatedConnection {
  query: Query;
  close(): Promise<void>;
}

/** The server rejected a statement or could not be reached. Unlike a damaged store, this may be temporary. */
export class DatabaseFault extends BrieftreeError {}

const CONNECTIONS = 8;
const CONNECT_MS = 15_000;
/** The timeout keeps a process that freezes or vanishes inside a transaction from blocking the others forever. */
const BEGIN = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '30s'";

export async function openDatabase(url: string): Promise<Database> {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    const example = 'postgres://USER:PASSWORD@HOST:5432/DATABASE';
    throw new BrieftreeError('bad-usage', `BRIEFTREE_DATABASE_URL must name a PostgreSQL database, as ${example}.`);
  }
  const driver = await import('pg').catch((cause: unknown) => {
    const message = 'BRIEFTREE_DATABASE_URL needs the optional package pg. Install it with: npm install pg';
    throw new BrieftreeError('bad-usage', message, { cause });
  });
  const config = { connectionString: url, connectionTimeoutMillis: CONNECT_MS, keepAlive: true };
  return new Database(driver, { ...config, application_name: 'brieftree' });
}

/** A connection pool. It wraps the `pg` driver, and turns the driver's errors into messages with advice. */
export class Database {
  /** The database's host, port and name, without the password. */
  readonly name: string;
  readonly #pool: Pool;
  readonly #newClient: () => Client;
  /** Statements queue here, since the pool would count the wait for a connection as a failure to connect. */
  readonly #limit = pLimit(CONNECTIONS);

  constructor(driver: Pick<typeof import('pg'), 'Client' | 'Pool'>, config: ClientConfig) {
    this.#newClient = () => new driver.Client(config);
    this.name = describeDatabase(this.#newClient);
    this.#pool = new driver.Pool({ ...config, max: CONNECTIONS });
    // These events can be ignored: a broken connection fails its statement, or is replaced before the next one.
    this.#pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  }

  readonly query: Query = (sql, values) => this.#limit(() => this.#bindQuery(this.#pool)(sql, values));

  transaction<T>(work: (query: Query) => Promise<T>): Promise<T> {
    return this.#limit(async () => {
      const client = await this.#translateErrors(this.#pool.connect());
      const query = this.#bindQuery(client);
      let committed = false;
      try {
        await query(BEGIN);
        const result = await work(query);
        await query('COMMIT');
        committed = true;
        return result;
      } finally {
        client.release(!committed); // Destroying the connection rolls the transaction back.
      }
    });
  }

  async openConnection(onLost: () => void): Promise<DedicatedConnection> {
    const client = this.#newClient().on('error', onLost);
    await this.#translateErrors(client.connect());
    return { query: this.#bindQuery(client), close: () => client.end() };
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  #bindQuery(connection: Pick<Pool, 'query'>): Query {
    return async (sql, values) => (await this.#translateErrors(connection.query(sql, values))).rows;
  }

  #translateErrors<T>(work: Promise<T>): Promise<T> {
    return work.catch((cause: Error & { code?: string }) => {
      const problem = `Cannot use the database ${this.name}: ${getErrorMessage(cause) || cause.code}.`;
      throw new DatabaseFault('store', `${problem} ${suggestFix(cause.code ?? '')}`, { cause });
    });
  }
}

function describeDatabase(newClient: () => Client): string {
  try {
    const { host, port, database } = newClient();
    return `${host}:${port}/${database}`;
  } catch (error) {
    // The error holds the address with its password, so only its message is passed on.
    const fix = 'Write any of : / ? # @ in a password as %3A %2F %3F %23 %40.';
    throw new BrieftreeError('bad-usage', `BRIEFTREE_DATABASE_URL cannot be read: ${getErrorMessage(error)}. ${fix}`);
  }
}

/** Suggests what to do about an error, given its SQLSTATE code. */
function suggestFix(code: string): string {
  if (code.startsWith('28')) return 'Check the user and the password in BRIEFTREE_DATABASE_URL.';
  if (code === '3D000') return 'Make it with `createdb`, or name another in BRIEFTREE_DATABASE_URL.';
  if (code === '42501') return 'The user needs CREATE on the database, or all rights in its schema "brieftree".';
  if (code.startsWith('53')) return 'The server is short of disk, memory or connections. What was recorded is safe.';
  return 'Check that the server is running, and that BRIEFTREE_DATABASE_URL names it. What was recorded is safe.';
}
