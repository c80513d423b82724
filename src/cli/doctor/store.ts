import { inspectPostgresStore, inspectSqliteStore, type StoreState } from '../../journal/inspect-store.ts';
import { resolveHome } from '../../journal/open-store.ts';
import { openDatabase } from '../../journal/postgres/database.ts';
import { readVariable } from '../../models/env.ts';
import { formatCount } from '../../report/text.ts';
import type { CheckContext, Diagnosis } from './check.ts';

export async function checkStore({ env, mayCall }: CheckContext): Promise<Diagnosis[]> {
  const url = readVariable(env, 'BRIEFTREE_DATABASE_URL');
  if (url) return [await checkPostgres(url, mayCall)];
  const subject = resolveHome({ env });
  return [{ status: 'ok', subject, message: describeStore(inspectSqliteStore(subject)) }];
}

async function checkPostgres(url: string, mayCall: boolean): Promise<Diagnosis> {
  // The pool connects at its first query, so opening it only checks the address and the package.
  const database = await openDatabase(url);
  const subject = `PostgreSQL at ${database.name}`;
  try {
    if (!mayCall) return { status: 'note', subject, message: 'It was not contacted. Add --call to try it.' };
    return { status: 'ok', subject, message: describeStore(await inspectPostgresStore(database)) };
  } finally {
    await database.close();
  }
}

function describeStore(state: StoreState | undefined): string {
  if (!state) return 'There is no store yet. The first run can make one here.';
  return `It is writable, has format ${state.format} and holds ${formatCount(state.runs, 'run')}.`;
}
