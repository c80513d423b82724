import type { CellDecision } from '../boundary/claim.ts';
import type { Decision } from '../journal/decisions.ts';
import type { Cell } from './cell.ts';

/** The latest decision about a cell, and whether the evidence that it was made on is still there. */
export interface StandingDecision {
  decision: Decision;
  holds: boolean;
}

/** Gives a cell the user's answer. The model's claims stay with it. */
export function applyDecision(cell: Cell, { decision, holds }: StandingDecision): Cell {
  const { action, answer, note, at } = decision;
  const decided = { action, display: answer.display, at: new Date(at).toISOString(), ...(note && { note }) };
  if (holds) {
    const { sign: _, ...rest } = cell;
    return { ...rest, ...answer, status: action, reason: null, decision: { ...decided, was: cell.display } };
  }
  const what = answer.display
    ? `${action} ${action === 'corrected' ? 'to' : 'as'} ${answer.display}`
    : 'confirmed to have no answer';
  const stale = `On ${decided.at.slice(0, 10)} it was ${what}, but its source has changed since.`;
  return { ...cell, status: 'review', reason: [stale, cell.reason].filter(Boolean).join(' '), decision: decided };
}

/** Whether a cell no longer has the value that its claims give. */
export function isOverruled({ decision }: Pick<Cell, 'decision'>): boolean {
  return replacesAnswer(decision);
}

/** Whether a decision that holds gave its cell another value than the model did. */
export function replacesAnswer(decision: CellDecision | undefined): boolean {
  return decision?.was !== undefined && (decision.action === 'corrected' || decision.was !== decision.display);
}
