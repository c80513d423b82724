import type { Brief } from '../boundary/brief.ts';
import type { Constraint } from '../boundary/constraint.ts';
import type { Ref } from '../boundary/json.ts';
import type { ModelSettings } from '../boundary/model-settings.ts';
import type { Cause, CheckedReturn, Outcome, Result } from '../boundary/outcome.ts';
import type { Scope } from '../boundary/scope.ts';
import type { AgentType, Delegation, ToolSpec } from '../boundary/spec.ts';
import type { Entry, ToolEntry, Transcript } from '../boundary/transcript.ts';
import type { Usage } from '../boundary/usage.ts';

/** The seam: all that the loop knows of the world. Each engine implements it once. */
export interface LoopContext {
  /** A named piece of work, JSON in and out. `key` is unique within the boundary, and the same on every replay. */
  step<K extends keyof Steps>(key: string, name: K, args: StepArgs<K>): Promise<StepResult<K>>;
  child(key: string, task: Task): Promise<TaskResult>;
}

export interface AgentSpec {
  /** Absent for a plain sub-agent. */
  type?: string;
  model: string;
  settings?: ModelSettings;
  /** The models that take a call, in turn, when `model` cannot. */
  fallback?: string[];
  maxOutputTokens?: number;
  contextTokens?: number;
  tools: ToolSpec[];
  /** Absent where the `delegate` tool is not offered. */
  delegation?: Delegation;
}

export interface Task {
  brief: Brief;
  agent: AgentSpec;
  hasDeclaredChildren?: boolean;
  /** Where this agent's previous task ended. */
  state?: Ref<AgentState>;
  limits: { turns: number; repairs: number; depth: number };
  /** Its ancestors, from the root down. */
  above: WriteUpHold[];
  /** Set by `delegate`: the key of the parent's step that reads the outcome. */
  readIn?: string;
}

/** What to hold back so that an ancestor can write up what was found. */
export interface WriteUpHold {
  boundaryId: string;
  usd: number;
  /** For each byte that is written below it, up to `mostUsd` in all. */
  usdPerByte: number;
  mostUsd: number;
  /** It takes no call. */
  free?: true;
}

export interface TaskResult {
  outcome: Outcome;
  state: Ref<AgentState>;
}

export interface AgentState {
  transcript?: Ref<Transcript>;
  /** Entries that no model call has read yet. */
  unread: Entry[];
  members: SubAgent[];
  result: Ref<Result>;
}

/** A sub-agent, as its parent keeps it between tasks. */
export interface SubAgent {
  id: string;
  slug: string;
  type?: string;
  /** Of its latest task, and of its next unless another is given. */
  scope: Scope;
  /** The items of its accepted tasks. */
  owns: Scope;
  constraints: Constraint[];
  tasks: number;
  state?: Ref<AgentState>;
  closed?: boolean;
}

/** A child before it crosses the boundary. */
export interface Assignment {
  /** As the user or the model wrote it. */
  name: string;
  boundaryId: string;
  task: string;
  scope: Scope;
  agent: AgentSpec;
  contract: Brief['contract'];
  /** Added to those of the parent. */
  constraints: Brief['constraints'];
  hasDeclaredChildren?: boolean;
  state?: Ref<AgentState>;
}

export interface ToolCall {
  id: string;
  name: string;
  /** It may run beside its neighbours. */
  readOnly: boolean;
}

export interface Reply {
  transcript: Ref<Transcript>;
  calls: ToolCall[];
  stop: 'done' | 'cut' | 'refused' | 'paused';
}

export interface ToolResult {
  entry: ToolEntry;
  /** Equal for equal calls with equal results. */
  print: string;
}

/** One call in the last reply of a transcript. */
export interface ToolCallRef {
  transcript: Ref<Transcript>;
  callId: string;
}

/** The step could not be done. This is never recorded, so a resumed run tries it again. */
export interface Stopped {
  stopped: Cause;
}

export type SubAgentType = Omit<AgentType, 'instructions' | 'description' | 'estimate'>;

export interface Steps {
  /** Writes the briefs of a declared parent's children. */
  assign: { args: Record<string, never>; result: { children: Assignment[]; writeUp: WriteUpHold } };
  /** Writes the first message. With `--reuse`, it may find that the work is already done. */
  open: {
    args: { below: Ref<Result>[] };
    result: { transcript: Ref<Transcript>; members: SubAgent[]; opening: Opening; reused?: ReusedResult } | Stopped;
  };
  model: {
    args: { transcript: Ref<Transcript>; add: Entry[]; turn: number };
    result: (Reply | Stopped) & { usage: Usage };
  };
  /** `below` is given to `recall` alone. */
  tool: { args: ToolCallRef & { below?: Ref<Result>[] }; result: ToolResult | Stopped };
  /** Reads a `delegate` call, with the agent types that it may name. */
  request: { args: ToolCallRef; result: { input: string; types: [string, SubAgentType][]; writeUp: WriteUpHold } };
  /** Counts new sub-agents against the run's limit. */
  admit: { args: { agents: string[] }; result: { refused?: string } };
  /** Ends the shells of closed sub-agents. */
  release: { args: { agents: string[] }; result: null };
  /** Answers a call that the loop handled itself, with a text and perhaps children's results. */
  observe: {
    args: ToolCallRef & { text: string; isError?: true; results?: { name: string; result: Ref<Result> }[] };
    result: ToolResult;
  };
  /** Checks a return. `checked` is what stands if it is not repaired; a fault of schema or coverage leaves nothing. */
  check: {
    args: Omit<Reply, 'calls'> & { below: Ref<Result>[]; earlier?: Ref<CheckedReturn> };
    result: { faults: string[]; checked?: Ref<CheckedReturn>; feedback: Entry[] } | Stopped;
  };
  close: {
    args: Omit<AgentState, 'result'> & {
      end: { checked: Ref<CheckedReturn> } | { reused: ReusedResult } | Stopped;
      below: Ref<Result>[];
      opening?: Opening;
      usage: Usage;
    };
    result: TaskResult;
  };
}

export interface Opening {
  /** The hash of all that the agent starts from, by which a later run knows that nothing has changed. */
  inputs: string;
  /** An entry for each source that could not be read. */
  unresolved: string[];
}

/** Where a result was first made. */
export interface ReusedResult {
  runId: string;
  at: number;
  state: Ref<AgentState>;
}

export type StepArgs<K extends keyof Steps> = Steps[K]['args'];
export type StepResult<K extends keyof Steps> = Steps[K]['result'];
