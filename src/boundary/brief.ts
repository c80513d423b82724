import type { Constraint } from './constraint.ts';
import type { Contract } from './contract.ts';
import type { Scope } from './scope.ts';

/** The hand-off from a parent to a child: what to do, for which items, under which rules and in what form. */
export interface Brief {
  runId: string;
  boundaryId: string;
  /** The id of the parent's boundary. It is null for the root and for the root's own children. */
  parentId: string | null;
  task: string;
  /** Empty for an agent that owns no enumerated items. */
  scope: Scope;
  constraints: Constraint[];
  contract: Contract;
}
