import type { Json, JsonObject } from './json.ts';
import type { Scope } from './scope.ts';

/** The agent at which a hook is called. */
interface HookContext {
  runId: string;
  boundaryId: string;
  /** Absent for a plain sub-agent. */
  agentType?: string;
  /** The absolute folder in which the agent works. */
  workspace: string;
  /** Aborts when the agent must stop. */
  signal: AbortSignal;
}

export interface HookSubjects {
  beforeTool: { tool: string; input: Json };
  afterTool: { tool: string; input: Json; output: string; isError: boolean };
  beforeDelegate: {
    /** With `isMessage`, the `task` is a message for a sub-agent that is at work. */
    child: { id: string; boundaryId: string; agentType?: string; task: string; scope: Scope; isMessage?: true };
  };
  afterReturn: { task: string; value: Json };
}

export interface HookDecisions {
  beforeTool: { allow?: true; deny?: string; input?: JsonObject };
  afterTool: { output?: string };
  beforeDelegate: { deny?: string; task?: string; constraints?: string[] };
  afterReturn: { fault?: string };
}

export type HookName = keyof HookSubjects;

export type Hook<K extends HookName> = (
  at: HookContext & HookSubjects[K],
  // biome-ignore lint/suspicious/noConfusingVoidType: a hook that only watches has no return statement.
) => HookDecisions[K] | void | Promise<HookDecisions[K] | void>;

/** Functions that are called for every agent of a run, at any depth. One that returns nothing changes nothing. */
export interface Hooks {
  /** May `deny` a call with a reason, change its `input`, or `allow` it without the approval that it would need. */
  beforeTool?: Hook<'beforeTool'>;
  /** May replace the `output` of a call that ran, before it is stored or the model reads it. */
  afterTool?: Hook<'afterTool'>;
  /** May `deny` a task for a sub-agent, reword the `task`, or add `constraints`. */
  beforeDelegate?: Hook<'beforeDelegate'>;
  /** May send a valid return back to its author with a `fault`, which counts as one repair. */
  afterReturn?: Hook<'afterReturn'>;
}
