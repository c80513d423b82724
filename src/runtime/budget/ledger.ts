import type { WriteUpHold } from '../../agent/context.ts';
import { type Cause, createLimitCause } from '../../boundary/outcome.ts';
import type { Limits } from '../../boundary/spec.ts';

/**
 * Guarantee 7: limits hold for the whole tree. The ledger records what a run has spent, has in flight and holds back.
 */
export interface Ledger {
  spent: { usd: number; calls: number; agents: number };
  /** The sum of the reservations in flight. `steps` counts tool calls too. */
  flying: { usd: number; calls: number; steps: number };
  /**
   * The dollars held back for each ancestor's write-up. A hold begins when the first call below that ancestor starts.
   */
  holds: Record<string, number>;
  /** The sum of all holds. */
  held: { usd: number; calls: number };
  /** The ancestors whose call in flight is paid from their hold. */
  writing: Record<string, true>;
  /** For each ancestor, the bytes that its descendants had returned before the run was resumed. */
  inherited: Record<string, number>;
}

/** The worst-case cost of one step. A tool call has no `call`, and counts only against `limits.concurrency`. */
export interface Reservation {
  boundaryId: string;
  call?: { usd: number; outputBytes: number; above: WriteUpHold[] };
}

/** The actual cost of a model call. */
export interface Settlement {
  usd: number;
  billed: boolean;
  outputBytes: number;
}

/** The tolerance for floating-point error in sums of dollars. */
const EPSILON = 1e-9;

export function createLedger(spent: Ledger['spent'], inherited: Ledger['inherited'] = {}): Ledger {
  const flying = { usd: 0, calls: 0, steps: 0 };
  return { spent, flying, holds: {}, held: { usd: 0, calls: 0 }, writing: {}, inherited };
}

/** Reserves the step, or says that it must wait for those in flight, or that it can never start. */
export function reserve(
  ledger: Ledger,
  { boundaryId, call }: Reservation,
  limits: Limits,
): 'reserved' | 'wait' | Cause {
  const { spent, flying, holds, held } = ledger;
  if (flying.steps >= (limits.concurrency ?? Infinity)) return 'wait';
  if (call) {
    const own = holds[boundaryId];
    const newHolds = call.above
      .filter((ancestor) => !ancestor.free && holds[ancestor.boundaryId] === undefined)
      .map((ancestor) => ({ ...ancestor, usd: growHold(ancestor, ledger.inherited[ancestor.boundaryId] ?? 0) }));
    const heldUsd = held.usd - (own ?? 0) + sum(newHolds.map(({ usd }) => usd));
    const heldCalls = held.calls - (own === undefined ? 0 : 1) + newHolds.length;

    const overCalls = spent.calls + flying.calls + heldCalls + 1 > (limits.calls ?? Infinity);
    const usd = priceWorstCase(call);
    const overUsd = usd > 0 && spent.usd + flying.usd + heldUsd + usd > (limits.usd ?? Infinity) + EPSILON;
    if ((overCalls || overUsd) && flying.calls > 0) return 'wait';
    if (overCalls)
      return refuse(`limits.calls is ${limits.calls}: ${spent.calls} made`, heldCalls > 0 && `${heldCalls}`);
    if (overUsd) {
      const figures = `${formatDollars(spent.usd)} spent, the next call could cost ${formatDollars(usd)}`;
      return refuse(
        `limits.usd is ${formatDollars(limits.usd ?? 0)}: ${figures}`,
        heldUsd > EPSILON && formatDollars(heldUsd),
      );
    }
    release(ledger, boundaryId);
    if (own !== undefined) ledger.writing[boundaryId] = true;
    for (const ancestor of newHolds) hold(ledger, ancestor.boundaryId, ancestor.usd);
    flying.usd += usd;
    flying.calls++;
  }
  flying.steps++;
  return 'reserved';
}

/**
 * Replaces a reservation with the actual cost. Ancestors may have to read the call's output, so their holds grow with
 * it.
 */
export function settle(ledger: Ledger, { boundaryId, call }: Reservation, settlement?: Settlement): void {
  ledger.flying.steps--;
  if (!call) return;
  ledger.flying.usd -= priceWorstCase(call);
  ledger.flying.calls--;
  // A write-up that failed without a charge will be retried, so its money is held back again.
  if (ledger.writing[boundaryId] && !settlement?.billed) hold(ledger, boundaryId, priceWorstCase(call));
  delete ledger.writing[boundaryId];
  if (!settlement) return;
  ledger.spent.usd += settlement.usd;
  if (settlement.billed) ledger.spent.calls++;
  const bytes = Math.min(settlement.outputBytes, call.outputBytes);
  for (const ancestor of call.above) {
    const usd = ledger.holds[ancestor.boundaryId];
    if (usd !== undefined) hold(ledger, ancestor.boundaryId, growHold({ ...ancestor, usd }, bytes));
  }
}

/** Releases an agent's hold, because the agent is making its write-up call or has ended. */
export function release(ledger: Ledger, boundaryId: string): void {
  const usd = ledger.holds[boundaryId];
  if (usd === undefined) return;
  delete ledger.holds[boundaryId];
  ledger.held.usd -= usd;
  ledger.held.calls--;
}

/** Counts new agents, or says why there is no room for them. */
export function admit(ledger: Ledger, agents: number, limits: Limits): string | undefined {
  const room = (limits.agents ?? Infinity) - ledger.spent.agents;
  if (agents > room)
    return `The run may have ${limits.agents} agents in all (limits.agents), and has room for ${room} more.`;
  ledger.spent.agents += agents;
  return undefined;
}

function hold(ledger: Ledger, boundaryId: string, usd: number): void {
  release(ledger, boundaryId);
  ledger.holds[boundaryId] = usd;
  ledger.held.usd += usd;
  ledger.held.calls++;
}

function growHold({ usd, usdPerByte, mostUsd }: WriteUpHold, bytes: number): number {
  return Math.min(mostUsd, usd + usdPerByte * bytes);
}

function priceWorstCase(call: NonNullable<Reservation['call']>): number {
  return call.usd + sum(call.above.map(({ usdPerByte }) => usdPerByte * call.outputBytes));
}

function refuse(figures: string, held: string | false): Cause {
  return createLimitCause(held ? `${figures}, ${held} held back for write-ups` : figures);
}

function formatDollars(usd: number): string {
  return `$${Number(usd.toPrecision(4))}`;
}

function sum(numbers: number[]): number {
  return numbers.reduce((a, b) => a + b, 0);
}
