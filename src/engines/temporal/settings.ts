import { readFileSync } from 'node:fs';
import type { TLSConfig } from '@temporalio/client';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import type { Database } from '../../journal/postgres/database.ts';
import { readVariable } from '../../models/env.ts';
import type { Env } from '../../models/model.ts';
import { MANIFEST } from '../../this-package.ts';

export interface ClusterSettings {
  connection: { address: string; apiKey?: string; tls: TLSConfig | false };
  namespace: string;
  /** The name of the pool of workers, with which the task queue's name begins. */
  pool: string;
  databaseUrl: string;
}

/** Reads a cluster's settings. The connection's variables have the same names as in Temporal's own CLI. */
export function readClusterSettings(env: Env): ClusterSettings {
  const address = readVariable(env, 'TEMPORAL_ADDRESS');
  const databaseUrl = readVariable(env, 'BRIEFTREE_DATABASE_URL');
  if (!address || !databaseUrl) {
    const unset = [!address && 'TEMPORAL_ADDRESS (HOST:PORT)', !databaseUrl && 'BRIEFTREE_DATABASE_URL (postgres://…)'];
    const fix = `Set ${unset.filter(Boolean).join(' and ')}.`;
    throw new BrieftreeError('bad-usage', `A cluster is a Temporal server and a PostgreSQL database. ${fix}`);
  }
  if (/[/@\s]/.test(address)) {
    throw new BrieftreeError('bad-usage', 'TEMPORAL_ADDRESS must be HOST:PORT, such as 127.0.0.1:7233.');
  }
  const apiKey = readVariable(env, 'TEMPORAL_API_KEY');
  return {
    connection: { address, apiKey, tls: readTlsConfig(env, apiKey !== undefined) },
    namespace: readVariable(env, 'TEMPORAL_NAMESPACE') ?? 'default',
    pool: readVariable(env, 'TEMPORAL_TASK_QUEUE') ?? 'brieftree',
    databaseUrl,
  };
}

/**
 * Returns the task queue's name. The name includes the package version and the store's id, so that a workflow is never
 * replayed by a different version of the code, and a step never reaches a worker that uses another database.
 */
export async function resolveTaskQueue({ pool, namespace }: ClusterSettings, database: Database): Promise<string> {
  const { version } = MANIFEST;
  const [store] = await database.query<{ id: string }>('SELECT id FROM brieftree.store');
  return `${pool}@${version}/${namespace}/${store?.id.slice(0, 8)}`;
}

export function createConnectionError({ connection, namespace }: ClusterSettings, cause: unknown): BrieftreeError {
  const reason = getErrorMessage((cause instanceof Error && cause.cause) || cause).replace(/\.?\s*$/, '');
  const problem = `Cannot use the namespace "${namespace}" of the Temporal server at ${connection.address}: ${reason}.`;
  const fix = 'Check that it is running, and check TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE and any key or TLS settings.';
  return new BrieftreeError('cluster', `${problem} ${fix}`, { cause });
}

/** An API key or any TLS setting turns TLS on, unless `TEMPORAL_TLS` says otherwise. */
function readTlsConfig(env: Env, hasKey: boolean): TLSConfig | false {
  const [crt, key, serverRootCACertificate] = ['CLIENT_CERT', 'CLIENT_KEY', 'SERVER_CA_CERT'].map((name) =>
    readPemFile(env, `TEMPORAL_TLS_${name}_PATH`),
  );
  if (Boolean(crt) !== Boolean(key)) {
    const pair = 'TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH';
    throw new BrieftreeError('bad-usage', `${pair} go together. Set both or neither.`);
  }
  const serverNameOverride = readVariable(env, 'TEMPORAL_TLS_SERVER_NAME');
  const tlsFlag = readVariable(env, 'TEMPORAL_TLS')?.toLowerCase();
  if (tlsFlag !== undefined && !['true', '1', 'false', '0'].includes(tlsFlag)) {
    throw new BrieftreeError('bad-usage', 'TEMPORAL_TLS must be true or false.');
  }
  const isOn = tlsFlag
    ? tlsFlag === 'true' || tlsFlag === '1'
    : hasKey || crt || serverRootCACertificate || serverNameOverride;
  return isOn ? { clientCertPair: crt && key && { crt, key }, serverRootCACertificate, serverNameOverride } : false;
}

function readPemFile(env: Env, variable: string): Buffer | undefined {
  const path = readVariable(env, variable);
  try {
    return path === undefined ? undefined : readFileSync(path);
  } catch (cause) {
    const code = (cause as NodeJS.ErrnoException).code;
    throw new BrieftreeError('bad-usage', `Cannot read the file that ${variable} names (${code}). Give a PEM file.`);
  }
}
