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

// What the processes of a run share besides its journal. The row of a shift is there exactly while it is under way.

export interface SessionState {
  id: string;
  stop: Cause | null;
  /** For which the run has been driven, earlier shifts included. By the database's clock, so that all workers agree. */
  seconds: number;
}

/** Takes the place of any earlier shift of the run, whose steps then stop. */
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

/** Tells every worker to stop. The first cause stands. */
export async function stopSession(database: Database, { id }: RunSession, cause: Cause): Promise<void> {
  const sql = 'UPDATE brieftree.shifts SET stop = $2 WHERE id = $1 AND stop IS NULL';
  await database.query(sql, [id, JSON.stringify(cause)]);
}

/** Records how the run ended: by its root's result or, with none, by a cause. Doing this twice changes nothing. */
export async function endSession(store: PostgresStore, shift: RunSession, end: Ref<Result> | Cause): Promise<void> {
  const state = await findSession(store.database, shift.runId);
  if (state?.id !== shift.id) return;
  const record = await readRecord(store, shift.runId, true);
  if (record.status === 'running') {
    const journal = openJournal(store, shift.runId);
    markInterrupted(record); // so that calls which were never heard of again are in the total
    const stop = state.stop ?? undefined;
    const ending =
      typeof end === 'string' ? decideRunEnding(await loadTree(journal, end), stop) : toStoppedEnding(stop ?? end);
    await recordEnd(journal, record, ending);
  }
  await store.database.query('DELETE FROM brieftree.shifts WHERE id = $1', [shift.id]);
  await store.database.query("DELETE FROM brieftree.leases WHERE until < now() - interval '1 day'");
}

/** For a process that writes to a run without taking its steps. It hears of its own events as it does of all others. */
export function openJournal(store: PostgresStore, runId: string, secrets: string[] = []): Journal {
  return new Journal({ store, runId, isNew: false, mask: createMasker(secrets), onEvent() {}, onError() {} });
}

/** Leaves a message that is no part of the record. It is dropped when the shift ends. */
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

/** Takes the messages that wait, oldest first. */
export async function takeMessages<T>(database: Database, { id }: RunSession, addressee: string): Promise<T[]> {
  const sql = `WITH taken AS (DELETE FROM brieftree.mail WHERE shift = $1 AND addressee = $2 RETURNING seq, body)
    SELECT body FROM taken ORDER BY seq`;
  return (await database.query<{ body: T }>(sql, [id, addressee])).map(({ body }) => body);
}

/** The addressee of passing events. An answer to an approval goes to the approval's id. */
export const CLIENT_MAILBOX = 'client';

export interface ApprovalAnswer {
  approved?: boolean;
}
