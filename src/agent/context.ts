import type { Brief } from '../boundary/brief.ts';
import type { Constraint } from '../boundary/constraint.ts';
import type { HookDecisions, HookSubjects } from '../boundary/hooks.ts';
import type { Ref } from '../boundary/json.ts';
import type { ModelSettings } from '../boundary/model-settings.ts';
import type { Cause, CheckedReturn, Outcome, Reading, Result, RunOrigin } from '../boundary/outcome.ts';
import type { AnsweredGroup, QuestionGroup } from '../boundary/question-group.ts';
import type { Scope } from '../boundary/scope.ts';
import type { AgentType, Delegation, ToolSpec } from '../boundary/spec.ts';
import type { Entry, ToolEntry, Transcript } from '../boundary/transcript.ts';
import type { Usage } from '../boundary/usage.ts';

/** The loop's only way to reach the outside world. Each engine implements it once. */
export interface LoopContext {
  /**
   * Runs a step, which takes and returns JSON. `key` must be unique within the boundary, and the same on every replay.
   */
  step<K extends keyof Steps>(key: string, name: K, args: StepArgs<K>): Promise<StepResult<K>>;
  /** Runs a child agent's task to its end. */
  child(key: string, task: Task): Promise<TaskResult>;
}

/** The model and tools that an agent works with. */
export interface AgentSpec {
  /** Absent for a plain sub-agent. */
  type?: string;
  model: string;
  settings?: ModelSettings;
  /** The models that take a call, in turn, when `model` cannot. */
  fallback?: string[];
  maxOutputTokens?: number;
  contextTokens?: number;
  maxTurns?: number;
  isolation?: AgentType['isolation'];
  onlyCollects?: true;
  tools: ToolSpec[];
  /** Absent where the `delegate` tool is not offered. */
  delegation?: Delegation;
}

/** Everything that the loop needs to run one agent on one brief. */
export interface Task {
  brief: Brief;
  agent: AgentSpec;
  hasDeclaredChildren?: boolean;
  /** The state in which the agent's previous task left it. */
  state?: Ref<AgentState>;
  limits: { turns: number; repairs: number; depth: number };
  /** One hold for each of the agent's ancestors, from the root down. Its length is the agent's depth. */
  above: WriteUpHold[];
  /**
   * The key of the parent's step that will read the outcome, or `ARRIVALS` for a background task. Only a sub-agent's
   * task has one.
   */
  readIn?: string;
  /** Where messages for the agent arrive while it works. Only a conversation's root and a background task have one. */
  mailbox?: string;
  /** The mailboxes of the background tasks that this task is, or lies below. Cancelling any of them stops it. */
  within?: string[];
  /** The ids of the agents, from the root down to this one, that have worktrees. It works in the last one's. */
  worktrees?: string[];
  /** Marks a task that waited for approval, and is started again only so that it ends as cancelled. */
  isRestarted?: true;
}

/** The key under which an agent's journal says which background tasks had ended before which of its turns. */
export const ARRIVALS = 'arrivals';

/**
 * The budget that is held back for an ancestor's write-up: the model call in which it reads its children's results and
 * writes its return.
 */
export interface WriteUpHold {
  boundaryId: string;
  usd: number;
  /**
   * The hold grows by this much for each token that a descendant returns, up to `mostUsd` in all. The key passes through
   * Temporal, so its name is stored format.
   */
  usdPerByte: number;
  mostUsd: number;
  /** Set when a client takes the ancestor's turns, so that the write-up needs no model call. */
  free?: true;
}

export interface TaskResult {
  outcome: Outcome;
  state: Ref<AgentState>;
}

/** What an agent keeps from one task to the next. */
export interface AgentState {
  transcript?: Ref<Transcript>;
  /** Entries that no model call has read yet. */
  unread: Entry[];
  /** The agent's sub-agents. The name of this key is stored format. */
  members: SubAgent[];
  result: Ref<Result>;
  /** What the result was joined from, if the questions were not all answered in one transcript. */
  groups?: AnsweredGroup[];
}

/** A sub-agent, as its parent keeps it between tasks. */
export interface SubAgent {
  id: string;
  slug: string;
  type?: string;
  /** The scope of its latest task. Its next task has the same scope, unless the parent gives another. */
  scope: Scope;
  /** The items of its accepted tasks. */
  owns: Scope;
  constraints: Constraint[];
  /** How many tasks it has been given. */
  tasks: number;
  state?: Ref<AgentState>;
  closed?: boolean;
  /** The `task` tool made it, so it takes one of its parent's places only while it works. */
  isTemporary?: true;
  /** The end of its background task, until its parent's model has read it. */
  unread?: Delivery;
}

/** The result of a child, for its parent to read. */
export interface Delivery {
  name: string;
  result: Ref<Result>;
  /** A background task's mailbox and final state, which together show the messages that came too late. */
  inbox?: { mailbox: string; state: Ref<AgentState> };
}

/** A background task, as its parent addresses it. */
export interface Addressee {
  boundaryId: string;
  mailbox: string;
}

/** A task that a parent wants to give to a child. `crossBoundary` turns it into a brief. */
export interface Assignment {
  /** The child's name, as the user or the model wrote it. */
  name: string;
  boundaryId: string;
  task: string;
  scope: Scope;
  agent: AgentSpec;
  contract: Brief['contract'];
  /** The constraints that the child has besides its parent's. */
  constraints: Brief['constraints'];
  hasDeclaredChildren?: boolean;
  state?: Ref<AgentState>;
  /** Only a background task has one. */
  mailbox?: string;
  isRestarted?: true;
}

export interface ToolCall {
  id: string;
  name: string;
  /** A read-only call may run at the same time as the read-only calls next to it. */
  readOnly: boolean;
}

export interface Reply {
  transcript: Ref<Transcript>;
  calls: ToolCall[];
  stop: 'done' | 'cut' | 'refused' | 'paused';
}

export interface ToolResult {
  entry: ToolEntry;
  /** A fingerprint of the call and its result, by which the loop detects repetition. */
  print: string;
}

/** Identifies one tool call in the last reply of a transcript. */
export interface ToolCallRef {
  transcript: Ref<Transcript>;
  callId: string;
}

/** The result of a step that could not be done. It is never recorded, so a resumed run tries the step again. */
export interface Stopped {
  stopped: Cause;
}

export interface Verdict {
  faults: string[];
  checked?: Ref<CheckedReturn>;
  feedback: Entry[];
}

/** An agent type, reduced to the fields that the loop needs to create a sub-agent. */
export type SubAgentType = Omit<AgentType, 'instructions' | 'description' | 'estimate'>;

/**
 * Every step, with its arguments and result. Step names, and the names and order of arguments, are stored format.
 * `below` always means the results of the agent's children.
 */
export interface Steps {
  /** Writes the briefs of a declared parent's children. */
  assign: { args: Record<string, never>; result: { children: Assignment[]; writeUp: WriteUpHold } };
  /** Makes the agent's worktree, unless it is there. */
  isolate: { args: Record<string, never>; result: Stopped | null };
  /** Writes the first message. With `--reuse`, it may find that the work is already done. */
  open: {
    args: { below: Ref<Result>[] };
    result: { transcript: Ref<Transcript>; members: SubAgent[]; opening: Opening; reused?: ReusedResult } | Stopped;
  };
  /** Appends the entries in `add` to the transcript, and gets the model's next reply. */
  model: {
    args: { transcript: Ref<Transcript>; add: Entry[]; turn: number };
    result: (Reply | Stopped) & { usage: Usage };
  };
  /** Runs one tool call. Only the `recall` tool is given `below`. */
  tool: { args: ToolCallRef & { below?: Ref<Result>[] }; result: ToolResult | Stopped };
  /**
   * Reads a `delegate` or `task` call, with the agent types that it may name. `id` differs for every call and attempt.
   */
  request: {
    args: ToolCallRef;
    result: {
      id: string;
      input: string;
      types: [string, SubAgentType][];
      writeUp: WriteUpHold;
      hasHook?: true;
    };
  };
  /** Shows one task for a sub-agent to the `beforeDelegate` hook. */
  vet: { args: ToolCallRef & HookSubjects['beforeDelegate']; result: HookDecisions['beforeDelegate'] | Stopped };
  /** Counts new sub-agents against the run's limit. */
  admit: { args: { agents: string[] }; result: { refused?: string } };
  /** Ends the shells of closed sub-agents. */
  release: { args: { agents: string[] }; result: null };
  /** Stores the result of a tool call that the loop handled itself: a text, and perhaps children's results. */
  observe: {
    args: ToolCallRef & { text: string; isError?: true; results?: Delivery[] };
    result: ToolResult;
  };
  /**
   * Records which of the `running` background tasks have `ended`, to be read in the turn `readIn`. Timing decides
   * `ended`, so a resumed run is given the recorded list in its place.
   */
  arrive: {
    args: { transcript: Ref<Transcript>; readIn: string; running: string[]; ended: string[] };
    result: { ended: string[] };
  };
  /** Writes the message that brings an agent the results of background tasks. */
  deliver: { args: { results: Delivery[] }; result: { entry: Entry } };
  /** Posts a message to background tasks. */
  send: { args: { messages: (Addressee & { text: string })[] }; result: null };
  /** Stops background tasks and all below them. Unless that is `final`, they go on when the run is resumed. */
  cancelTasks: { args: { tasks: Addressee[]; final: boolean }; result: null };
  /**
   * Checks a return. `checked` is its valid part, which is accepted if no repair succeeds. After a fault of schema or
   * coverage there is no valid part. `earlier` is the valid part of an earlier return.
   */
  check: {
    args: Omit<Reply, 'calls'> & { below: Ref<Result>[]; earlier?: Ref<CheckedReturn>; opinions?: Ref };
    result: Verdict | { toReview: Ref } | Stopped;
  };
  /**
   * Has the reviewer read what a check listed in `toReview`. The opinions, added to the `earlier` ones, go into a second
   * check of the same return.
   */
  review: {
    args: { cases: Ref; earlier?: Ref; turn: number };
    result: ({ opinions: Ref } | Stopped) & { usage: Usage };
  };
  /** Stores the task's result and records its outcome, however the task ended. */
  close: {
    args: Omit<AgentState, 'result' | 'groups'> & {
      end: LoopEnd;
      below: Ref<Result>[];
      opening?: Opening;
      usage: Usage;
    };
    result: TaskResult;
  };
}

/** How an agent's own turns ended. `passed` is the valid part of a return whose repair was stopped. */
export type OwnEnd = { checked: Ref<CheckedReturn> } | (Stopped & { passed?: Ref<CheckedReturn> });

export type LoopEnd =
  OwnEnd | { reused: ReusedResult } | { collected: true } | (Partial<Stopped> & { groups: AnsweredGroup[] });

/** The answers that a worker already has, and the groups in which to ask its other questions. */
export interface GroupPlan {
  kept: AnsweredGroup[];
  toAsk: QuestionGroup[];
}

/** The group of questions that a step is about. */
export interface GroupScope {
  number: number;
  contract: QuestionGroup['contract'];
}

/** What the `open` step found out, which the `close` step stores. */
export interface Opening {
  /**
   * The hash of everything that the agent starts from. A later run compares it to see whether it can reuse the result.
   */
  inputs: string;
  /** An entry for each source that could not be read. */
  unresolved: string[];
  /** The cause of each, if there are any. */
  unreadable?: string[];
  reading?: Reading;
  /** A hash of all the agent's sources, if it has any. */
  sources?: string;
  /** Like `inputs`, but without the questions. A later run with the same hash can reuse single answers. */
  basis?: string;
  /** Set when the questions are not asked in the transcript that was opened. */
  groups?: GroupPlan;
  /** The groups to ask if a reply is cut. Without them, the agent is asked to be briefer. */
  ifCut?: QuestionGroup[];
}

export interface ReusedResult extends RunOrigin {
  state: Ref<AgentState>;
}

export type StepArgs<K extends keyof Steps> = Steps[K]['args'] & { group?: GroupScope };
export type StepResult<K extends keyof Steps> = Steps[K]['result'];
