import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection, WorkflowFailedError, WorkflowNotFoundError } from '@temporalio/client';
import { BrieftreeError, getErrorMessage } from '../../boundary/errors.ts';
import { type Ref, toCanonicalJson } from '../../boundary/json.ts';
import type { Cause } from '../../boundary/outcome.ts';
import type { Journal } from '../../journal/journal.ts';
import type { PostgresStore } from '../../journal/postgres/store.ts';
import { markInterrupted, type RunRecord } from '../../journal/record.ts';
import type { Store } from '../../journal/store.ts';
import { findSecrets } from '../../models/secrets.ts';
import { notifyListener, restoreLedger } from '../../runtime/open-runtime.ts';
import { CANCELLED, type DriveOptions, recordStart } from '../../runtime/run-lifecycle.ts';
import type { Setup } from '../../runtime/setup.ts';
import { findJobSecrets } from '../../runtime/setup.ts';
import { createFileStorage } from '../../sources/file-storage.ts';
import { Toolbox } from '../../tools/registry.ts';
import { createDataConverter } from './codec.ts';
import { HEARTBEAT_TIMEOUT_MS, type RunSession } from './protocol.ts';
import { RunWatcher } from './run-watcher.ts';
import { beginSession, endSession, findSession, openJournal } from './sessions.ts';
import { type ClusterSettings, createConnectionError, readClusterSettings, resolveTaskQueue } from './settings.ts';
import { type SourceFiles, storeSourceFiles } from './source-files.ts';
import { usesWorkspace } from './worker-requirements.ts';
import type { preflight, run } from './workflows.ts';

interface ClientContext {
  store: PostgresStore;
  record: RunRecord;
  options: DriveOptions;
  settings: ClusterSettings;
  client: Client;
  queue: string;
  watcher: RunWatcher;
}

const TERMINATED: Cause = { code: 'cancelled', message: 'its workflow was ended from outside' };
const RETRY_MS = 1000;

/** Starts a run on the cluster, or rejoins it there, and follows it. The run continues if this process exits. */
export async function driveOnCluster(given: Store, record: RunRecord, options: DriveOptions): Promise<void> {
  if (options.replay) throw new BrieftreeError('bad-usage', 'A replay calls no model. Run it without a cluster.');
  const settings = readClusterSettings(options.env);
  const store = given as PostgresStore; // The settings name a database, so this is a PostgreSQL store.
  const { namespace } = settings;
  const connection = await Connection.connect(settings.connection).catch(rethrowAsConnectionError(settings));
  const disconnect = new AbortController();
  setMaxListeners(0, disconnect.signal); // Temporal's client adds a listener for each request.
  try {
    await connection.workflowService.describeNamespace({ namespace }).catch(rethrowAsConnectionError(settings));
    const client = new Client({ connection, namespace, dataConverter: createDataConverter(store) });
    const queue = await resolveTaskQueue(settings, store.database);
    const watcher = new RunWatcher(store, record, { ...options, queue });
    const context = { store, record, options, settings, client, queue, watcher };
    await connection.withAbortSignal(disconnect.signal, async () => {
      if (!(await rejoinSession(context, disconnect.signal)))
        await followSession(context, await startSession(context), disconnect.signal);
    });
  } finally {
    disconnect.abort();
    await connection.close();
  }
}

/** Follows a session that an earlier client left running. Returns true if no new session is needed. */
async function rejoinSession(context: ClientContext, disconnect: AbortSignal): Promise<boolean> {
  const { store, record, options, client, watcher, settings } = context;
  const { start } = record;
  if (!start || record.status !== 'running') return false;
  const session = await findSession(store.database, record.id);
  const workflow = await client.workflow
    .getHandle(record.id)
    .describe()
    .catch((error: unknown) =>
      error instanceof WorkflowNotFoundError ? undefined : rethrowAsConnectionError(settings)(error),
    );

  if (session && workflow?.status.name === 'RUNNING') {
    const { limits } = await openJournal(store, record.id).get(start.setup as Ref<Setup>);
    if (toCanonicalJson(limits) !== toCanonicalJson(options.setup.limits)) {
      watcher.warn('The run is under way, and keeps its limits. To change them, cancel it and resume it again.');
    }
    watcher.queue = workflow.taskQueue;
    options.onStarted?.(openMaskedJournal(context));
    await followSession(context, { id: session.id, runId: record.id }, disconnect);
    watcher.queue = context.queue;
  }
  await watcher.catchUp();
  markInterrupted(record);
  return !['interrupted', 'waiting'].includes(record.status) || options.signal?.aborted === true;
}

/** Starts a new session. No event is recorded until a worker has accepted the job or the run is cancelled. */
async function startSession(context: ClientContext): Promise<RunSession> {
  const { store, record, options, client, queue, settings } = context;
  const { setup, signal } = options;
  const journal = openMaskedJournal(context);
  await runPreflight(context, journal);

  const files = await storeSourceFiles(journal, setup, {
    earlier: record.start?.cluster?.files as Ref<SourceFiles>,
    signal,
    files: createFileStorage(store, listSecrets(options)),
    onParse: (event) => notifyListener(options.onEvent, { ...event, runId: record.id, at: Date.now() }),
  });
  const ledger = await restoreLedger(journal, record, setup);
  recordStart(journal, options, { files });
  await journal.flush();
  options.onStarted?.(journal);
  await journal.flush();
  const session = { id: randomUUID(), runId: record.id };
  await beginSession(store.database, session, { ledger, seconds: record.seconds });
  await context.watcher.catchUp();
  if (signal?.aborted) return session;
  try {
    await client.workflow.start<typeof run>('run', {
      workflowId: record.id,
      workflowIdConflictPolicy: 'TERMINATE_EXISTING',
      taskQueue: queue,
      workflowTaskTimeout: HEARTBEAT_TIMEOUT_MS,
      args: [session],
    });
    return session;
  } catch (cause) {
    const error = createConnectionError(settings, cause);
    await endSession(store, session, { code: 'fatal', message: error.message });
    throw error;
  }
}

function openMaskedJournal({ store, record, options }: ClientContext): Journal {
  return openJournal(store, record.id, listSecrets(options));
}

function listSecrets({ setup, env, bindings }: ClientContext['options']): string[] {
  const toolbox = new Toolbox({ inCode: bindings.tools, mcpServers: setup.mcpServers, baseDir: setup.baseDir, env });
  return [...findSecrets(env), ...toolbox.listSecrets(), ...findJobSecrets(setup, env)];
}

/** Asks a worker whether it can run the job, and throws its reason if it cannot. */
async function runPreflight(
  { record, options, client, queue, watcher, settings }: ClientContext,
  journal: Journal,
): Promise<void> {
  const setup = journal.put(options.setup);
  const stored = await journal.get(setup);
  for (const part of ['mcpServers', 'sources'] as const) {
    if (toCanonicalJson(stored[part]) === toCanonicalJson(options.setup[part])) continue;
    const fix = part === 'sources' ? 'Download those sources first.' : "Name a variable of the workers' in its place.";
    throw new BrieftreeError('cluster', `The job's \`${part}\` holds a secret, which is never sent to workers. ${fix}`);
  }
  await journal.flush();

  const probe = usesWorkspace(stored) ? join(stored.workspace, `.brieftree-${randomUUID()}`) : undefined;
  try {
    if (!(await watcher.awaitWorker())) return;
    if (probe) await writeFile(probe, '');
    const refusal = client.workflow.execute<typeof preflight>('preflight', {
      workflowId: `${record.id} preflight ${randomUUID().slice(0, 8)}`,
      taskQueue: queue,
      workflowExecutionTimeout: '10 minutes',
      workflowTaskTimeout: HEARTBEAT_TIMEOUT_MS,
      args: [{ runId: record.id, setup, probe }],
    });
    const answered = await watcher.waitFor(refusal.catch(rethrowAsConnectionError(settings)));
    if (answered?.value) throw new BrieftreeError('cluster', answered.value);
  } finally {
    if (probe) await rm(probe, { force: true });
  }
}

async function followSession(context: ClientContext, session: RunSession, disconnect: AbortSignal): Promise<void> {
  const { store, client, watcher, options } = context;
  if (!(await watcher.follow(session, waitForWorkflowClose(context, disconnect)))) {
    // If terminating fails, the workflow's next step finds that the session has ended, and that ends the workflow.
    await client.workflow
      .getHandle(session.runId)
      .terminate(CANCELLED.message)
      .catch(() => {});
  }
  // The workflow has already ended the session, unless it was terminated or its server lost its data.
  await endSession(store, session, options.signal?.aborted ? CANCELLED : TERMINATED);
  await watcher.catchUp();
}

/** Resolves when the run's workflow has closed for any reason. It keeps trying while the Temporal server is down. */
async function waitForWorkflowClose(
  { client, record, watcher, settings }: ClientContext,
  disconnect: AbortSignal,
): Promise<void> {
  const workflow = client.workflow.getHandle(record.id);
  while (!disconnect.aborted) {
    try {
      await workflow.describe();
      watcher.reportProblem('temporal');
      return await workflow.result();
    } catch (error) {
      if (error instanceof WorkflowFailedError || error instanceof WorkflowNotFoundError || disconnect.aborted) return;
      const reason = getErrorMessage((error as Error).cause ?? error);
      watcher.reportProblem('temporal', `Waiting for the Temporal server at ${settings.connection.address}: ${reason}`);
      await sleep(RETRY_MS);
    }
  }
}

function rethrowAsConnectionError(settings: ClusterSettings): (error: unknown) => never {
  return (error) => {
    throw createConnectionError(settings, error);
  };
}
