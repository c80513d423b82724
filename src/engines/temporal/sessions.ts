import type { Ref } from '../../boundary/json.ts';
import type { Cause, Result } from '../../boundary/outcome.ts';
import { Journal } from '../../journal/journal.ts';
import type { Database } from '../../journal/postgres/database.ts';
import type { PostgresStore } from '../../journal/postgres/store.ts';
import { markInterrupted } from '../../journal/record.ts';
import { loadTree } from '../../journal/results.ts';
import { readRecord } from '../../journal/runs.ts';
import { createMasker } from '../../models/secrets.ts';
import type { Ledger } from '../../runtime/budget/ledger.ts';
import { decideRunEnding, recordEnd, toStoppedEnding } from '../../runtime/run-lifecycle.ts';
import type { RunSession } from './protocol.ts';

// This file holds the state that a run's processes share outside the journal. A session has a row in the table
// `brieftree.shifts` exactly while it is under way.

export interface SessionState {
  id: string;
  stop: Cause | null;
  /**
   * How long the run has been running, including earlier sessions. The database's clock measures it, so all workers
   * agree.
   */
  seconds: number;
}

/** Records a new session. It replaces any earlier session of the run, whose steps then stop. */
export function beginSession(
  database: Database,
  { id, runId }: RunSession,
  { ledger, seconds }: { ledger: Ledger; seconds: number },
): Promise<void> {
  return database.transaction(async (query) => {
    await query('DELETE FROM brieftree.shifts WHERE run = $1', [runId]);
    const sql = 'INSERT INTO brieftree.shifts VALUES ($1, $2, now() - make_interval(secs => $3), $4)';
    await query(sql, [id, runId, seconds, JSON.stringify(ledger)]);
  });
}

export async function findSession(database: Database, runId: string): Promise<SessionState | undefined> {
  const sql = 'SELECT id, stop, extract(epoch FROM now() - clock_zero)::float8 AS seconds FROM brieftree.shifts';
  return (await database.query<SessionState>(`${sql} WHERE run = $1`, [runId]))[0];
}

/** Tells every worker to stop. If the session was already stopped, its first cause is kept. */
export async function stopSession(database: Database, { id }: RunSession, cause: Cause): Promise<void> {
  const sql = 'UPDATE brieftree.shifts SET stop = $2 WHERE id = $1 AND stop IS NULL';
  await database.query(sql, [id, JSON.stringify(cause)]);
}

/** Records the end of the run, from the root's result or from a cause, and deletes the session. It is idempotent. */
export async function endSession(store: PostgresStore, session: RunSession, end: Ref<Result> | Cause): Promise<void> {
  const state = await findSession(store.database, session.runId);
  if (state?.id !== session.id) return;
  const record = await readRecord(store, session.runId, true);
  if (record.status === 'running') {
    const journal = openJournal(store, session.runId);
    markInterrupted(record); // This adds calls that never reported back to the total.
    const stop = state.stop ?? undefined;
    const ending =
      typeof end === 'string' ? decideRunEnding(await loadTree(journal, end), stop) : toStoppedEnding(stop ?? end);
    await recordEnd(journal, record, ending);
  }
  await store.database.query('DELETE FROM brieftree.shifts WHERE id = $1', [session.id]);
  await store.database.query("DELETE FROM brieftree.leases WHERE until < now() - interval '1 day'");
}

/**
 * Opens a journal for a process that writes to a run without running its steps. The journal has no listeners, because
 * such a process reads its own events back from the store along with all the others.
 */
export function openJournal(store: PostgresStore, runId: string, secrets: string[] = []): Journal {
  return new Journal({ store, runId, isNew: false, mask: createMasker(secrets), onEvent() {}, onError() {} });
}

/** Sends a message that is not recorded in the journal. Unread messages are deleted when the session ends. */
export async function postMessage(
  database: Database,
  { id }: RunSession,
  addressee: string,
  body: object,
): Promise<void> {
  const sql = `INSERT INTO brieftree.mail (shift, addressee, body)
    SELECT id, $2, $3 FROM brieftree.shifts WHERE id = $1 FOR KEY SHARE`;
  await database.query(sql, [id, addressee, JSON.stringify(body)]);
}

/** Removes and returns the messages that are waiting for an addressee, oldest first. */
export async function takeMessages<T>(database: Database, { id }: RunSession, addressee: string): Promise<T[]> {
  const sql = `WITH taken AS (DELETE FROM brieftree.mail WHERE shift = $1 AND addressee = $2 RETURNING seq, body)
    SELECT body FROM taken ORDER BY seq`;
  return (await database.query<{ body: T }>(sql, [id, addressee])).map(({ body }) => body);
}

/** Transient events are sent to this address. The answer to an approval is sent to the approval's id instead. */
export const CLIENT_MAILBOX = 'client';

export interface ApprovalAnswer {
  approved?: boolean;
}
