import type { Cause } from '../../boundary/outcome.ts';
import type { Limits } from '../../boundary/spec.ts';
import { onAbort } from '../../models/abort.ts';
import { admit, type Ledger, type Reservation, release, reserve, type Settlement, settle } from './ledger.ts';

/** Access to a run's ledger, whether it is kept in memory or shared between processes. */
export interface Budget {
  /** Waits until the step may start. If it returns a cause, the step may not start and nothing was reserved. */
  reserve(reservation: Reservation, signal: AbortSignal): Promise<Cause | undefined>;
  settle(reservation: Reservation, settlement?: Settlement): Promise<void>;
  release(boundaryId: string): Promise<void>;
  admit(agents: number): Promise<string | undefined>;
}

type Queue = Map<Reservation, (refusal: Cause | undefined) => void>;

/** The budget of a run that one process drives. Steps start in the order in which they asked, and fresh ones last. */
export function createMemoryBudget(ledger: Ledger, limits: Limits): Budget {
  const underWay: Queue = new Map();
  const fresh: Queue = new Map();
  const serve = (): void => {
    for (const queue of [underWay, fresh]) {
      for (const [reservation, answer] of queue) {
        const verdict = reserve(ledger, reservation, limits);
        if (verdict === 'wait') return;
        answer(verdict === 'reserved' ? undefined : verdict);
      }
    }
  };
  return {
    reserve: (reservation, signal) =>
      new Promise((resolve) => {
        if (signal.aborted) return resolve(signal.reason);
        const waiting = reservation.fresh ? fresh : underWay;
        const answer = (refusal: Cause | undefined): void => {
          waiting.delete(reservation);
          stopWatching();
          resolve(refusal);
        };
        const stopWatching = onAbort(signal, () => answer(signal.reason));
        waiting.set(reservation, answer);
        serve();
      }),
    async settle(reservation, settlement) {
      settle(ledger, reservation, settlement);
      serve();
    },
    async release(boundaryId) {
      release(ledger, boundaryId);
      serve();
    },
    admit: async (agents) => admit(ledger, agents, limits),
  };
}
