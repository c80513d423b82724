import pLimit from 'p-limit';
import type { Client, ClientConfig, Pool } from 'pg';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';

/** Runs one statement, and gives its rows. */
export type Query = <Row extends object = object>(sql: string, values?: unknown[]) => Promise<Row[]>;

/** A connection of its own, for what lasts as long as one does. */
export interface DedicatedConnection {
  query: Query;
  close(): Promise<void>;
}

/** The server failed a statement or could not be reached. Unlike damage, that may pass. */
export class DatabaseFault extends BrieftreeError {}

const CONNECTIONS = 8;
const CONNECT_MS = 15_000;
/** A process that freezes or vanishes inside a transaction must not keep the others out for ever. */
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

/** A pool of connections. The one place that names the driver, and that words its errors. */
export class Database {
  /** Its host and name, without the password. */
  readonly name: string;
  readonly #pool: Pool;
  readonly #newClient: () => Client;
  /** Statements queue here, since the pool would count the wait for a connection as a failure to connect. */
  readonly #inTurn = pLimit(CONNECTIONS);

  constructor(driver: Pick<typeof import('pg'), 'Client' | 'Pool'>, config: ClientConfig) {
    this.#newClient = () => new driver.Client(config);
    this.name = describeDatabase(this.#newClient);
    this.#pool = new driver.Pool({ ...config, max: CONNECTIONS });
    // A connection that breaks fails its statement, or is replaced for the next one.
    this.#pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  }

  readonly query: Query = (sql, values) => this.#inTurn(() => this.#queryOn(this.#pool)(sql, values));

  transaction<T>(work: (query: Query) => Promise<T>): Promise<T> {
    return this.#inTurn(async () => {
      const client = await this.#guard(this.#pool.connect());
      const query = this.#queryOn(client);
      let committed = false;
      try {
        await query(BEGIN);
        const result = await work(query);
        await query('COMMIT');
        committed = true;
        return result;
      } finally {
        client.release(!committed); // to close the connection is to roll back
      }
    });
  }

  async openConnection(onLost: () => void): Promise<DedicatedConnection> {
    const client = this.#newClient().on('error', onLost);
    await this.#guard(client.connect());
    return { query: this.#queryOn(client), close: () => client.end() };
  }

  close(): Promise<void> {
    return this.#pool.end();
  }

  #queryOn(connection: Pick<Pool, 'query'>): Query {
    return async (sql, values) => (await this.#guard(connection.query(sql, values))).rows;
  }

  #guard<T>(work: Promise<T>): Promise<T> {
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

/** By SQLSTATE. */
function suggestFix(code: string): string {
  if (code.startsWith('28')) return 'Check the user and the password in BRIEFTREE_DATABASE_URL.';
  if (code === '3D000') return 'Make it with `createdb`, or name another in BRIEFTREE_DATABASE_URL.';
  if (code === '42501') return 'The user needs CREATE on the database, or all rights in its schema "brieftree".';
  if (code.startsWith('53')) return 'The server is short of disk, memory or connections. What was recorded is safe.';
  return 'Check that the server is running, and that BRIEFTREE_DATABASE_URL names it. What was recorded is safe.';
}
