import type { StepArgs, StepResult, Steps, Task, TaskResult } from '../../agent/context.ts';
import type { Ref } from '../../boundary/json.ts';
import type { Result } from '../../boundary/outcome.ts';
import type { AttemptId } from '../../runtime/runtime.ts';
import type { Setup } from '../../runtime/setup.ts';

// These are the messages between clients, workflows and activities. Temporal stores the activity names and payload
// keys, so they must not change; the key `shift` holds a `RunSession`. Workflows import this file, so it does no I/O.

/** Both Temporal and the other workers treat a worker as dead when it has been silent for this long. */
export const HEARTBEAT_TIMEOUT_MS = 20_000;

/** One execution of a run on a cluster. Each start or resume begins a new session. */
export interface RunSession {
  id: string;
  runId: string;
}

/** Asks a worker whether it can run a job. */
export interface PreflightRequest {
  runId: string;
  setup: Ref<Setup>;
  /** A file that the client has created in the workspace. A worker that shares the workspace can see it. */
  probe?: string;
}

export interface StartedBoundary {
  /** The attempt that the steps belong to. */
  place: AttemptId;
  task: Ref<Task>;
}

export interface StepInput<K extends keyof Steps> extends StartedBoundary {
  shift: RunSession;
  key: string;
  args: StepArgs<K>;
}

/** `elsewhere` is the private queue of the worker that owns this agent's tools. The step must be sent there. */
export type StepOutput<K extends keyof Steps> = { result: StepResult<K> } | { elsewhere: string };

export type StepActivities = { [K in keyof Steps]: (input: StepInput<K>) => Promise<StepOutput<K>> };

export interface Activities extends StepActivities {
  /** Returns the reason why this worker cannot run the job, or null if it can. */
  consider(offer: PreflightRequest): Promise<string | null>;
  root(session: RunSession): Promise<Task>;
  enter(input: {
    shift: RunSession;
    tasks: Task[];
    parent?: AttemptId;
  }): Promise<(StartedBoundary | { ended: TaskResult })[]>;
  cancel(session: RunSession): Promise<void>;
  finish(input: { shift: RunSession; end: { result: Ref<Result> } | { error: string } }): Promise<void>;
}
