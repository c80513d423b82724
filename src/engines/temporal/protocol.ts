import type { StepArgs, StepResult, Steps, Task, TaskResult } from '../../agent/context.ts';
import type { Ref } from '../../boundary/json.ts';
import type { Result } from '../../boundary/outcome.ts';
import type { AttemptId } from '../../runtime/runtime.ts';
import type { Setup } from '../../runtime/setup.ts';

// What clients, workflows and activities say to each other. Workflows import this, so it holds no I/O.

/** A worker that is silent for this long is taken for dead, by Temporal and by the other workers alike. */
export const HEARTBEAT_TIMEOUT_MS = 20_000;

/** One stretch of a run on a cluster, from a start or a resume to its end. */
export interface RunSession {
  id: string;
  runId: string;
}

/** A job that a worker is asked whether it can run. */
export interface PreflightRequest {
  runId: string;
  setup: Ref<Setup>;
  /** A file that the client has made in the workspace, and that a worker which shares it can see. */
  probe?: string;
}

export interface StartedBoundary {
  place: AttemptId;
  task: Ref<Task>;
}

export interface StepInput<K extends keyof Steps> extends StartedBoundary {
  shift: RunSession;
  key: string;
  args: StepArgs<K>;
}

/** `elsewhere` is the queue of the worker that keeps this agent's tools, and that must take the step. */
export type StepOutput<K extends keyof Steps> = { result: StepResult<K> } | { elsewhere: string };

export type StepActivities = { [K in keyof Steps]: (input: StepInput<K>) => Promise<StepOutput<K>> };

export interface Activities extends StepActivities {
  /** Gives the reason why this worker cannot run the job, or null. */
  consider(offer: PreflightRequest): Promise<string | null>;
  root(shift: RunSession): Promise<Task>;
  enter(input: {
    shift: RunSession;
    tasks: Task[];
    parent?: AttemptId;
  }): Promise<(StartedBoundary | { ended: TaskResult })[]>;
  cancel(shift: RunSession): Promise<void>;
  finish(input: { shift: RunSession; end: { result: Ref<Result> } | { error: string } }): Promise<void>;
}
