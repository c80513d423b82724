import type { AgentState, Task } from '../agent/context.ts';
import { ROOT } from '../boundary/ids.ts';
import type { Ref } from '../boundary/json.ts';
import type { Cause } from '../boundary/outcome.ts';
import type { EventOfType, RunStatus } from '../journal/events.ts';
import type { Journal } from '../journal/journal.ts';
import type { RunRecord } from '../journal/record.ts';
import { listResultsForParent, type ResultTree } from '../journal/results.ts';
import { RUN_KEY } from '../journal/runs.ts';
import { hasWebSearch } from '../tools/registry.ts';
import { listDeclaredAgents } from './budget/limits.ts';
import { getRootMailbox } from './mailbox.ts';
import type { Runtime, RuntimeOptions } from './runtime.ts';
import { resolveModel, resolveReviewer, type Setup } from './setup.ts';
import { createAssignment } from './steps/assign.ts';

// How a run begins and ends, under either engine.

export interface DriveOptions extends RuntimeOptions {
  signal?: AbortSignal;
  /** In a conversation, the root's state after the previous message. */
  state?: Ref;
  /** Nobody chose `setup.model`, so another of the default embedded models may take its place. */
  usesDefaultModel?: boolean;
  /** Called once the run's start is durable, with a journal that can be written to until the run has ended. */
  onStarted?(journal: Journal): void;
}

export interface RunEnding {
  status: RunStatus;
  cause?: Cause;
}

export const CANCELLED: Cause = { code: 'cancelled', message: 'the run was cancelled' };

/**
 * Opens every model and tool that the declared agents need, so that a missing key or server stops the run before it
 * starts.
 */
export async function preflight({ setup, resources, replay, stops, env }: Runtime): Promise<void> {
  for (const type of new Set(listDeclaredAgents(setup).map((agent) => agent.type))) {
    if (!stops.cause) await resources.openTools([...(type.tools ?? [])]);
    if (!stops.cause && !replay) await resources.openModels(resolveModel(setup, type));
    if (!replay && hasWebSearch(type.tools ?? [], setup.mcpServers)) {
      (await import('../sources/web/search-engines.ts')).chooseSearchEngine(env);
    }
  }
  if (setup.reviewer && !stops.cause && !replay) await resources.openModels(resolveReviewer(setup));
  if (!stops.cause && !replay && setup.retrieval) await resources.getEmbeddings(setup.retrieval.embeddings);
}

/** Records the start of a run, and returns the reference of its stored setup. */
export function recordStart(
  journal: Journal,
  { setup, state, replay, reuse }: Pick<DriveOptions, 'setup' | 'state' | 'replay' | 'reuse'>,
  cluster?: EventOfType<'run.started'>['cluster'],
): Ref<Setup> {
  const start = { name: setup.name, model: setup.model, setup: journal.put(setup), state, cluster, reuse };
  journal.record(
    { type: 'run.started', ...start, replay: replay ? true : undefined, followUpOf: setup.followUp?.runId },
    { key: RUN_KEY },
  );
  return start.setup;
}

export function createRootTask({ runId, setup, limits }: Runtime, state: Ref | undefined): Task {
  const { task, scope, contract, constraints, agent, hasDeclaredChildren } = createAssignment(setup, setup.tree, ROOT);
  const { turns, repairs, depth } = limits;
  return {
    brief: {
      runId,
      boundaryId: ROOT,
      parentId: null,
      task,
      scope,
      constraints: [...setup.constraints, ...constraints],
      contract,
    },
    agent: depth > 0 ? agent : { ...agent, delegation: undefined },
    hasDeclaredChildren,
    state: state as Ref<AgentState> | undefined,
    limits: { turns, repairs, depth },
    above: [],
    mailbox: setup.kind === 'conversation' ? getRootMailbox(state) : undefined,
  };
}

export function recordEnd(journal: Journal, { usage, seconds }: RunRecord, ending: RunEnding): Promise<void> {
  journal.record({ type: 'run.ended', ...ending, usage, seconds }, { key: RUN_KEY });
  return journal.flush();
}

export function decideRunEnding({ result: root, below }: ResultTree, stop: Cause | undefined): RunEnding {
  const failures = root.failures.map(({ cause }) => cause);
  const limit = failures.find(({ code }) => code === 'limit');
  if (root.status === 'accepted')
    return failures.length > 0 ? { status: 'partial', cause: limit } : { status: 'complete' };
  if (stop) return toStoppedEnding(stop);
  if (root.status === 'waiting') return { status: 'waiting', cause: root.cause };

  const cause = limit ?? (root.cause.code === 'nothing-to-read' ? failures[0] : root.cause);
  const anyAccepted = listResultsForParent(below).some(({ status }) => status === 'accepted');
  return { status: anyAccepted ? 'partial' : 'failed', cause };
}

export function toStoppedEnding(cause: Cause): RunEnding {
  return { status: cause.code === 'cancelled' ? 'cancelled' : 'failed', cause };
}
