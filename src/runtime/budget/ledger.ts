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
  /** For each ancestor, the tokens that its descendants had returned before the run was resumed. */
  inherited: Record<string, number>;
  /** What the next call of each agent that is running its tools may cost. New agents leave room for these calls. */
  nextCalls?: Record<string, number>;
}

/** The worst-case cost of one step. A tool call has no `call`, and counts only against `limits.concurrency`. */
export interface Reservation {
  boundaryId: string;
  call?: CallReservation;
  /** Marks an agent's first call. It goes after the steps of agents that are under way, so that those finish. */
  fresh?: boolean;
}

export interface CallReservation {
  /** The most that the call can cost, with what its ancestors will pay to read the reply. */
  usd: number;
  /** The least that the call can do with. If it is given, `reserve` may lower `usd` to what is left of the cap. */
  leastUsd?: number;
  above: WriteUpHold[];
}

/** The actual cost of a model call. */
export interface Settlement {
  usd: number;
  billed: boolean;
  /** The tokens of the reply that the agent's ancestors may have to read. */
  returnTokens?: number;
  /** The agent will run tools and then call again. */
  goesOn?: boolean;
}

/** The tolerance for floating-point error in sums of dollars. */
const EPSILON = 1e-9;

export function createLedger(spent: Ledger['spent'], inherited: Ledger['inherited'] = {}): Ledger {
  const flying = { usd: 0, calls: 0, steps: 0 };
  return { spent, flying, holds: {}, held: { usd: 0, calls: 0 }, writing: {}, inherited };
}

/** Reserves the step, or says that it must wait for those in flight, or that it can never start. */
export function reserve(ledger: Ledger, reservation: Reservation, limits: Limits): 'reserved' | 'wait' | Cause {
  if (ledger.flying.steps >= (limits.concurrency ?? Infinity)) return 'wait';
  const { call } = reservation;
  const verdict = call ? reserveCall(ledger, { ...reservation, call }, limits) : 'reserved';
  if (verdict === 'reserved') ledger.flying.steps++;
  return verdict;
}

function reserveCall(
  ledger: Ledger,
  { boundaryId, call, fresh }: Reservation & { call: CallReservation },
  limits: Limits,
): 'reserved' | 'wait' | Cause {
  const { spent, flying, holds, held } = ledger;
  const own = holds[boundaryId];
  const newHolds = call.above
    .filter((ancestor) => !ancestor.free && holds[ancestor.boundaryId] === undefined)
    .map((ancestor) => ({ ...ancestor, usd: growHold(ancestor, ledger.inherited[ancestor.boundaryId] ?? 0) }));
  const heldUsd = held.usd - (own ?? 0) + sum(newHolds.map(({ usd }) => usd));
  const heldCalls = held.calls - (own === undefined ? 0 : 1) + newHolds.length;
  const leftUsd = Math.max(0, (limits.usd ?? Infinity) - spent.usd - flying.usd - heldUsd);
  const leftCalls = (limits.calls ?? Infinity) - spent.calls - flying.calls - heldCalls;

  if (flying.calls > 0 && (leftCalls < 1 || call.usd > leftUsd + EPSILON)) return 'wait';
  if (fresh && flying.steps > 0) {
    const next = Object.values(ledger.nextCalls ?? {});
    if (next.length > 0 && (leftCalls < next.length + 1 || call.usd + sum(next) > leftUsd + EPSILON)) return 'wait';
  }
  if (leftCalls < 1) {
    return refuse(`limits.calls is ${limits.calls}: ${spent.calls} made`, heldCalls > 0 && `${heldCalls}`);
  }
  const { leastUsd = call.usd } = call;
  if (leastUsd > leftUsd + EPSILON) {
    const figures = `${formatDollars(spent.usd)} spent, the next call could cost ${formatDollars(leastUsd)}`;
    return refuse(
      `limits.usd is ${formatDollars(limits.usd ?? 0)}: ${figures}`,
      heldUsd > EPSILON && formatDollars(heldUsd),
    );
  }

  if (call.usd > leftUsd + EPSILON) call.usd = Math.max(leftUsd, leastUsd);
  release(ledger, boundaryId);
  if (own !== undefined) ledger.writing[boundaryId] = true;
  for (const ancestor of newHolds) hold(ledger, ancestor.boundaryId, ancestor.usd);
  flying.usd += call.usd;
  flying.calls++;
  return 'reserved';
}

/**
 * Replaces a reservation with the actual cost. Ancestors may have to read the call's output, so their holds grow with
 * it.
 */
export function settle(ledger: Ledger, { boundaryId, call }: Reservation, settlement?: Settlement): void {
  ledger.flying.steps--;
  if (!call) return;
  ledger.flying.usd -= call.usd;
  ledger.flying.calls--;
  // A write-up that failed without a charge will be retried, so its money is held back again.
  if (ledger.writing[boundaryId] && !settlement?.billed) hold(ledger, boundaryId, call.usd);
  delete ledger.writing[boundaryId];
  if (!settlement) return;
  const { billed, returnTokens = 0, goesOn } = settlement;
  ledger.spent.usd += settlement.usd;
  if (billed) ledger.spent.calls++;
  if (goesOn) {
    ledger.nextCalls ??= {};
    ledger.nextCalls[boundaryId] = call.usd;
  }
  for (const ancestor of call.above) {
    const usd = ledger.holds[ancestor.boundaryId];
    if (usd !== undefined) hold(ledger, ancestor.boundaryId, growHold({ ...ancestor, usd }, returnTokens));
  }
}

/** Releases what was kept for an agent, because the agent is making that call or has ended. */
export function release(ledger: Ledger, boundaryId: string): void {
  delete ledger.nextCalls?.[boundaryId];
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

function growHold({ usd, usdPerByte, mostUsd }: WriteUpHold, tokens: number): number {
  return Math.min(mostUsd, usd + usdPerByte * tokens);
}

function refuse(figures: string, held: string | false): Cause {
  return createLimitCause(held ? `${figures}, ${held} held back for write-ups` : figures);
}

export function formatDollars(usd: number): string {
  return `$${Number(usd.toPrecision(4))}`;
}

function sum(numbers: number[]): number {
  return numbers.reduce((a, b) => a + b, 0);
}
