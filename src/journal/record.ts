import { ROOT } from '../boundary/ids.ts';
import type { Ref } from '../boundary/json.ts';
import type { Cause, Outcome, WorktreeReport } from '../boundary/outcome.ts';
import type { ReusedAnswers } from '../boundary/question-group.ts';
import type { Transcript } from '../boundary/transcript.ts';
import { addUsage, NO_USAGE, type Usage, wasBilled } from '../boundary/usage.ts';
import type { Approval, EventOfType, RunEvent, RunStatus } from './events.ts';

/** The actual or estimated cost of one call. `model` is set only for a fallback model. */
interface Charge {
  usage: Usage;
  model?: string;
}

/** The state of a boundary, built from its events. Counts and usage are summed over all its attempts. */
export interface BoundaryRecord extends Omit<EventOfType<'boundary.started'>, 'type' | 'runId' | 'at' | 'boundaryId'> {
  id: string;
  /** `interrupted` means that the boundary's process died. */
  status: Outcome['status'] | 'running' | 'interrupted';
  outcome?: Outcome;
  state?: Ref;
  transcript?: Ref<Transcript>;
  reused?: { runId: string; at: number };
  reusedAnswers?: ReusedAnswers[];
  worktree?: WorktreeReport;
  /** The ids of the children, in the order in which they started. */
  children: string[];
  usage: Usage;
  /** The usage of this boundary and all its descendants. */
  subtreeUsage: Usage;
  /** The input of its largest call, in tokens. */
  largestInput: number;
  /** The part of `usage` that the reviewer's answers took. */
  reviewUsage?: Usage;
  toolCalls: number;
  /** The number of returns that failed their checks. */
  refusals: number;
  startedAt: number;
  endedAt?: number;
  /** The reservation of its call in flight. */
  calling?: Charge;
  /** The fallback models that answered any of its calls. */
  answeredBy?: string[];
}

/**
 * The state of a run, built from its events. The library, the CLI and the viewer all read it, live or from the journal.
 */
export interface RunRecord {
  id: string;
  /** The latest start. Undefined until the first event. */
  start?: EventOfType<'run.started'>;
  status: RunStatus | 'running' | 'interrupted';
  cause?: Cause;
  startedAt: number;
  /** The sequence number of the last row that was read from the store. */
  seq: number;
  /** The time of the latest event. */
  updatedAt: number;
  /** The total time during which a process was driving the run. */
  seconds: number;
  usage: Usage;
  /** The same usage, for each model that was called. */
  usageByModel: Map<string, Usage>;
  /** Every boundary by id, including the root's. */
  boundaries: Map<string, BoundaryRecord>;
  /**
   * The totals that count against the limits: known dollars, calls that were or may have been billed, and sub-agents.
   */
  spent: { usd: number; calls: number; subAgents: number };
  /** The unanswered approvals, by id. */
  approvals: Map<string, Approval>;
  /** The reservations of the embedding calls in flight, by id. */
  embedding: Map<string, Required<Charge>>;
  /** When each source was read, by its reference. */
  readAt: Map<string, number>;
}

export function createRunRecord(id: string): RunRecord {
  const counts = { startedAt: 0, updatedAt: 0, seconds: 0, usage: NO_USAGE, spent: { usd: 0, calls: 0, subAgents: 0 } };
  const maps = { usageByModel: new Map(), boundaries: new Map(), approvals: new Map(), readAt: new Map() };
  return { id, status: 'running', seq: 0, ...counts, ...maps, embedding: new Map() };
}

export function findParentBoundary(record: RunRecord, boundary: BoundaryRecord): BoundaryRecord | undefined {
  return boundary.id === ROOT ? undefined : record.boundaries.get(boundary.parentId ?? ROOT);
}

/** Brings a record up to date with one more event. */
export function applyEvent(record: RunRecord, event: RunEvent): void {
  if (event.type === 'run.started') {
    markInterrupted(record);
    Object.assign(record, {
      start: event,
      status: 'running',
      cause: undefined,
      startedAt: record.startedAt || event.at,
    });
    record.approvals.clear(); // Approvals that are still needed will be asked again.
  } else if (record.start && record.status === 'running') {
    record.seconds += Math.max(0, event.at - record.updatedAt) / 1000;
  }
  record.updatedAt = event.type === 'run.started' ? event.at : Math.max(record.updatedAt, event.at);

  if (event.type === 'run.ended') {
    markInterrupted(record);
    Object.assign(record, { status: event.status, cause: event.cause });
  } else if (event.type === 'source.read') record.readAt.set(event.source, event.at);
  else if (event.type === 'embedding.started')
    record.embedding.set(event.id, { usage: event.worst, model: event.model });
  else if (event.type === 'embedding.ended') {
    record.embedding.delete(event.id);
    chargeRun(record, event);
  } else if (event.type === 'boundary.started') startBoundary(record, event);
  else if ('boundaryId' in event) {
    const boundary = record.boundaries.get(event.boundaryId);
    if (boundary) applyToBoundary(record, boundary, event);
  }
}

/** Updates a run whose lock nobody holds. A run on a cluster is left alone, because it continues without its client. */
export function markInterruptedUnlessOnCluster(record: RunRecord): void {
  if (!record.start?.cluster) markInterrupted(record);
}

/**
 * Marks a run whose process died, and its running boundaries. Calls in flight are charged, as they may have been
 * billed.
 */
export function markInterrupted(record: RunRecord): void {
  if (record.status === 'running') record.status = 'interrupted';
  for (const boundary of record.boundaries.values()) {
    if (boundary.status === 'running') boundary.status = 'interrupted';
    applyCharge(record, boundary, boundary.calling);
  }
  for (const charge of record.embedding.values()) chargeRun(record, charge);
  record.embedding.clear();
}

function startBoundary(record: RunRecord, event: EventOfType<'boundary.started'>): void {
  const { type: _, runId: __, at, boundaryId: id, ...brief } = event;
  const again = {
    status: 'running',
    outcome: undefined,
    reused: undefined,
    reusedAnswers: undefined,
    endedAt: undefined,
  } as const;
  const known = record.boundaries.get(id);
  if (known) {
    Object.assign(known, brief, again);
    return;
  }
  const counts = { usage: NO_USAGE, subtreeUsage: NO_USAGE, largestInput: 0, toolCalls: 0, refusals: 0 };
  // These fields are declared now because adding them later would make V8 store thousands of records as hash tables.
  const later = { transcript: undefined, calling: undefined, state: undefined, answeredBy: undefined };
  const boundary: BoundaryRecord = { id, ...brief, ...again, ...counts, ...later, children: [], startedAt: at };
  record.boundaries.set(id, boundary);
  findParentBoundary(record, boundary)?.children.push(id);
}

function applyToBoundary(record: RunRecord, boundary: BoundaryRecord, event: RunEvent): void {
  switch (event.type) {
    case 'boundary.opened':
      boundary.transcript = event.transcript;
      break;
    case 'boundary.ended': {
      const { outcome, state, reused, reusedAnswers, at } = event;
      Object.assign(boundary, { status: outcome.status, outcome, state, reused, reusedAnswers, endedAt: at });
      if (event.worktree || boundary.worktree) boundary.worktree = event.worktree;
      const isWithdrawn = outcome.status === 'cancelled' && outcome.cause.byParent;
      for (const { id, boundaryId } of isWithdrawn ? record.approvals.values() : []) {
        if (boundaryId === boundary.id) record.approvals.delete(id);
      }
      break;
    }
    case 'agents.spawned':
      record.spent.subAgents += event.agents.length;
      break;
    case 'call.started':
      applyCharge(record, boundary, boundary.calling);
      boundary.calling = { usage: event.worst, model: event.model };
      break;
    case 'call.failed':
      applyCharge(record, boundary, event);
      break;
    case 'call.ended':
      applyCharge(record, boundary, event);
      if (event.reviewer) {
        boundary.reviewUsage = addUsage(boundary.reviewUsage ?? NO_USAGE, event.usage);
        break;
      }
      if (event.model) boundary.answeredBy = [...new Set([...(boundary.answeredBy ?? []), event.model])];
      boundary.transcript = event.transcript;
      boundary.largestInput = Math.max(boundary.largestInput, event.usage.inputTokens);
      break;
    case 'tool.ended':
      boundary.toolCalls++;
      break;
    case 'return.checked':
      if (event.checks.some(({ faults }) => faults.length > 0)) boundary.refusals++;
      break;
    case 'approval.asked': {
      const { id, boundaryId, path, tool, action } = event;
      record.approvals.set(id, { id, boundaryId, path, tool, action });
      break;
    }
    case 'approval.answered':
      record.approvals.delete(event.id);
      break;
  }
}

function applyCharge(record: RunRecord, boundary: BoundaryRecord, charge: Charge | undefined): void {
  if (!charge) return;
  const { usage, model = boundary.model } = charge;
  chargeRun(record, { usage, model });
  boundary.calling = undefined;
  boundary.usage = addUsage(boundary.usage, usage);
  if (wasBilled(usage)) record.spent.calls++;
  for (let above: BoundaryRecord | undefined = boundary; above; above = findParentBoundary(record, above)) {
    above.subtreeUsage = addUsage(above.subtreeUsage, usage);
  }
}

function chargeRun(record: RunRecord, { usage, model }: Required<Charge>): void {
  record.usageByModel.set(model, addUsage(record.usageByModel.get(model) ?? NO_USAGE, usage));
  record.usage = addUsage(record.usage, usage);
  record.spent.usd += usage.usd ?? 0;
}
