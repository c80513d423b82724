import { setImmediate as nextTurn } from 'node:timers/promises';
import { onTestFinished, vi } from 'vitest';

/** Enough turns of the event loop for the journal to commit, and for whatever waits on it to set its timers. */
const TURNS_TO_SETTLE = 5;

/** From here to the end of the test, timers fire only within `inFakeTime`. */
export function useFakeTime() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  onTestFinished(() => void vi.useRealTimers());
}

/** Jumps from timer to timer until `work` has ended. Time stands still while a module or a file is read. */
export async function inFakeTime(work) {
  let ended = false;
  const end = () => {
    ended = true;
  };
  work.then(end, end);
  for (;;) {
    // One round may end in an import, and that one's end in a read.
    for (let quiet = 0; quiet < 2; quiet = isReading() ? 0 : quiet + 1) {
      await vi.dynamicImportSettled();
      for (let i = 0; i < TURNS_TO_SETTLE; i++) await nextTurn();
    }
    if (ended) return work;
    vi.advanceTimersToNextTimer();
  }
}

function isReading() {
  return process.getActiveResourcesInfo().some((kind) => /^(FSReq|CloseReq)/.test(kind));
}
