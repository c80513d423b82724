import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorMessage } from '../../boundary/errors.ts';
import { openDatabase } from '../../journal/driver.ts';

const POLL_MS = 200;

/**
 * Waits until no other caller, in any process, holds `file`, and returns the function that releases it. The lock is a
 * SQLite transaction, which ends when its process dies, so a killed download never blocks the next one.
 */
export async function acquireLock(
  file: string,
  { signal, onWait }: { signal: AbortSignal | undefined; onWait: () => void },
): Promise<() => void> {
  await mkdir(dirname(file), { recursive: true });
  for (;;) {
    const database = openDatabase(file);
    try {
      database.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
      return () => database.close();
    } catch (error) {
      database.close();
      if (!/database is locked/.test(getErrorMessage(error))) throw error;
    }
    onWait();
    await sleep(POLL_MS, undefined, { signal });
  }
}
