import type { Claim, SourceSpec } from '../boundary/claim.ts';
import { ROOT } from '../boundary/ids.ts';
import type { Json } from '../boundary/json.ts';
import type { Cause, WorktreeReport } from '../boundary/outcome.ts';
import type { Usage } from '../boundary/usage.ts';
import type { Cell } from '../cells/cell.ts';
import type { Approval } from '../journal/events.ts';
import type { BoundaryRecord, RunRecord } from '../journal/record.ts';
import { collectWorkerResults, getTable, hasConflict, listUnresolved } from './answers.ts';
import type { StoredRun } from './stored-run.ts';

/** The result of a run. The command line prints the same object with `--json`. */
export interface RunResult<Output = unknown, Item = unknown> {
  runId: string;
  /** `running` and `interrupted` are seen only from outside the run, by `show`. */
  status: RunRecord['status'];
  /** Why the run is not complete, if one cause applies to the whole run. */
  cause?: Cause;
  model: string;
  /** The root's return; in a conversation, its reply. Null if the root was not accepted. */
  output: Output | null;
  /** The return of each worker that was accepted. */
  items: { name: string; value: Item }[];
  unresolved: string[];
  usage: Usage;
  /** The same usage for each model, at its own price. It is left out when only `model` was called. */
  usageByModel?: Record<string, Usage>;
  /** The boundaries below the root, with each parent before its children. */
  boundaries: BoundarySummary[];
  /** One for each item and question, in the job's order. */
  cells: Cell[];
  /** Every claim that was found in its source or calculated, kept by the agents above it or not. */
  claims: FoundClaim[];
  /** The claims that are held for review, each with its `doubt`. */
  doubted: FoundClaim[];
  /** Claims, by id, that disagree about one item and question. */
  conflicts: { item: string; question: string; claims: string[] }[];
  /** If `checked` is true, code applies the constraint to every claim. Otherwise the model is only told about it. */
  constraints: { text: string; checked: boolean }[];
  /** The tool calls that need approval, if the run is waiting. */
  approvals: Approval[];
  /** Set when the replies came from a recording, and no model was called. */
  replay?: true;
}

/** The status and usage of one boundary in a run's result. */
export interface BoundarySummary {
  id: string;
  parentId: string | null;
  scope: string[];
  status: BoundaryRecord['status'];
  cause?: Cause;
  /** The usage of this boundary's own agent, over all attempts. */
  usage: Usage;
  subtreeUsage: Usage;
  /** The fallback models that answered any of its calls. */
  answeredBy?: string[];
  /** The run that made this result, if `reuse` took it from there. */
  reusedFrom?: string;
  /** Where only some questions were asked again: the earlier runs that answered the others. */
  reusedAnswers?: { runId: string; questions: string[] }[];
  /** The sub-agent's worktree, if it has one that was kept. */
  worktree?: WorktreeReport;
}

/** A claim that was found in its source, as a run's result gives it. */
export type FoundClaim = Omit<Claim, 'source'> & { source: SourceSpec & { name: string; hash: string } };

export function summariseRun(run: StoredRun): RunResult<Json, Json> {
  const { record, setup, tree } = run;
  const table = getTable(run);
  const usedOtherModels = [...record.usageByModel.keys()].some((model) => model !== setup.model);
  return {
    runId: record.id,
    status: record.status,
    ...(record.cause && { cause: record.cause }),
    model: setup.model,
    output: tree.result.value ?? null,
    items: [...collectWorkerResults(tree)].map(([name, { value = null }]) => ({ name, value })),
    unresolved: listUnresolved(run),
    usage: record.usage,
    ...(usedOtherModels && { usageByModel: Object.fromEntries(record.usageByModel) }),
    boundaries: listDescendants(record).map(summariseBoundary),
    cells: table.cells,
    claims: [...table.claims.values()].map(toFoundClaim),
    doubted: [...table.doubted.values()].map(toFoundClaim),
    conflicts: table.cells
      .filter((cell) => hasConflict(cell, table))
      .map(({ item, question, claims }) => ({
        item,
        question,
        claims: [...table.claims.keys()].filter((id) => claims.includes(id)),
      })),
    constraints: setup.constraints.map(({ text, check }) => ({ text, checked: check !== undefined })),
    approvals: record.status === 'waiting' ? [...record.approvals.values()] : [],
    ...(record.start?.replay && { replay: true }),
  };
}

function toFoundClaim({ source: { ref: _, ...source }, ...claim }: Claim): FoundClaim {
  return { ...claim, source };
}

/** Lists the boundaries below `id`, with each parent before its children. */
export function listDescendants(record: RunRecord, id = ROOT): BoundaryRecord[] {
  return (record.boundaries.get(id)?.children ?? []).flatMap((child) => [
    record.boundaries.get(child) as BoundaryRecord,
    ...listDescendants(record, child),
  ]);
}

export function summariseBoundary(boundary: BoundaryRecord): BoundarySummary {
  const { id, parentId, scope, status, outcome, usage, subtreeUsage, reused, answeredBy, worktree } = boundary;
  const reusedAnswers = boundary.reusedAnswers?.map(({ runId, questions }) => ({ runId, questions }));
  const cause = outcome && outcome.status !== 'accepted' && { cause: outcome.cause };
  const origin = {
    ...(answeredBy && { answeredBy }),
    ...(reused && { reusedFrom: reused.runId }),
    ...(reusedAnswers && { reusedAnswers }),
  };
  return { id, parentId, scope, status, ...cause, usage, subtreeUsage, ...origin, ...(worktree && { worktree }) };
}
