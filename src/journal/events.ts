import type { Brief } from '../boundary/brief.ts';
import type { Source } from '../boundary/claim.ts';
import type { HookName } from '../boundary/hooks.ts';
import type { Image } from '../boundary/image.ts';
import type { Json, JsonObject, Ref } from '../boundary/json.ts';
import type { Cause, Outcome, RunOrigin, WorktreeReport } from '../boundary/outcome.ts';
import type { ReusedAnswers } from '../boundary/question-group.ts';
import type { Scope } from '../boundary/scope.ts';
import type { ToolOutput, Transcript } from '../boundary/transcript.ts';
import type { Usage } from '../boundary/usage.ts';

/** How a run ended. */
export type RunStatus = 'complete' | 'partial' | 'waiting' | 'failed' | 'cancelled';

/** A tool call that a person must approve. */
export interface Approval {
  /** The id stays the same across resumes, and differs for every boundary and call. */
  id: string;
  boundaryId: string;
  /** Boundary ids from the root down to the agent that asks. */
  path: string[];
  tool: string;
  /** What would be done, such as the command. */
  action: string;
}

/** What the reviewer said of one claim or sentence. It has no `judgement` if the reviewer gave none. */
export interface RecordedOpinion {
  question?: string;
  statement: string;
  answer?: string;
  judgement?: string;
  reason?: string;
}

interface CallOrigin {
  boundaryId: string;
  /** Set when the call went to a fallback model. Otherwise it went to the model of its `boundary.started`. */
  model?: string;
  /** Set when it was the reviewer's call, about the agent's return. `model` is then always set. */
  reviewer?: true;
}

interface ToolCallOrigin {
  boundaryId: string;
  callId: string;
  tool: string;
  /** The transcript up to and including the reply that made the call. Runs of the first release lack it. */
  transcript?: Ref<Transcript>;
  /** Recorded only if a hook changed the input. */
  input?: Json;
}

/** An event that the journal records. The root's own events have the boundary id `root`. */
export type RecordedEvent =
  | {
      /** Recorded each time that a process takes up the run: at its start, on a resume and for each message. */
      type: 'run.started';
      name: string;
      model: string;
      setup: Ref;
      /** In a conversation, the state in which the previous message ended. */
      state?: Ref;
      /** Set when the replies come from a recording, and no model is called. */
      replay?: true;
      reuse?: boolean;
      /** The id of the run that this one answers a question about. */
      followUpOf?: string;
      /** Set when a cluster's workers drive the run. `files` holds the source files that the client read for them. */
      cluster?: { files: Ref };
    }
  | { type: 'run.ended'; status: RunStatus; cause?: Cause; usage: Usage; seconds: number }
  | {
      type: 'boundary.started';
      boundaryId: string;
      parentId: string | null;
      attempt: number;
      /** Absent for a plain sub-agent. */
      agentType?: string;
      model: string;
      task: string;
      scope: Scope;
      terms: Ref<Pick<Brief, 'constraints' | 'contract'>>;
    }
  | { type: 'boundary.opened'; boundaryId: string; transcript: Ref<Transcript> }
  | {
      type: 'boundary.ended';
      boundaryId: string;
      outcome: Outcome;
      state: Ref;
      reused?: RunOrigin;
      /** The answers that were reused, where others were asked. */
      reusedAnswers?: ReusedAnswers[];
      /** The sub-agent's worktree, if it has one that was kept. */
      worktree?: WorktreeReport;
    }
  | { type: 'agents.spawned'; boundaryId: string; agents: string[] }
  /** `worst` is the reserved usage. It counts as spent if no end is ever recorded for the call. */
  | ({ type: 'call.started'; worst: Usage } & CallOrigin)
  | ({ type: 'call.failed'; message: string; usage: Usage } & CallOrigin)
  | ({
      type: 'call.ended';
      turn: number;
      /** The number of the group of questions that the call was about. Each group counts its turns from 1. */
      group?: number;
      usage: Usage;
      stop: 'done' | 'cut' | 'refused' | 'paused';
      /** The transcript up to and including the reply. */
      transcript: Ref<Transcript>;
      compacted?: true;
    } & CallOrigin)
  | ({ type: 'tool.started' } & ToolCallOrigin)
  | ({ type: 'tool.ended'; output: Ref<ToolOutput>; isError?: true } & ToolCallOrigin)
  /** A message for an agent that is at work. It reads it at its next turn or, if it is `queued`, as its next task. */
  | { type: 'message.sent'; images?: Ref<Image>[]; boundaryId: string; text: string; queued?: true; from?: string }
  /** An agent looked at its `running` background tasks at its step `key`, and took the results of the `ended` ones. */
  | { type: 'tasks.checked'; boundaryId: string; key: string; readIn: string; running: string[]; ended: string[] }
  /** An agent's next turn brings it the results of these sub-agents, which it had not asked for. */
  | { type: 'results.delivered'; boundaryId: string; from: string[] }
  /** The parent of this background task has stopped it. Unless that is `final`, the task goes on after a resume. */
  | { type: 'task.cancelled'; boundaryId: string; final: boolean }
  | {
      type: 'return.checked';
      boundaryId: string;
      /** The transcript up to and including the return. */
      transcript: Ref<Transcript>;
      /** Each check that ran, in order. A return passes when none has a fault. */
      checks: { name: string; faults: string[] }[];
    }
  /** The reviewer was asked about this many claims or sentences. `failure` says why some have no opinion. */
  | { type: 'return.reviewed'; boundaryId: string; cases: number; opinions?: Ref<RecordedOpinion[]>; failure?: string }
  /** The decision of `afterReturn` is one of the checks in `return.checked` instead. */
  | { type: 'hook.decided'; boundaryId: string; hook: HookName; callId: string; decision: JsonObject }
  | ({ type: 'approval.asked' } & Approval)
  | { type: 'approval.answered'; boundaryId: string; id: string; approved: boolean }
  /** A call to the embedding model. It belongs to no boundary, because every agent may use its vectors. */
  | { type: 'embedding.started'; id: string; model: string; worst: Usage }
  | { type: 'embedding.ended'; id: string; model: string; usage: Usage }
  /** `vectors` lists the keys of the source's cached vectors, so that `prune` keeps them with the run. */
  | { type: 'source.embedded'; name: string; vectors: Ref }
  | { type: 'web.searched'; engine: string; query: string; results: Ref }
  | { type: 'source.read'; name: string; hash: string; source: Ref<Source> };

/** An event that is sent to listeners but never recorded. */
export type TransientEvent =
  | { type: 'text.delta'; boundaryId: string; text: string }
  | { type: 'reasoning.delta'; boundaryId: string; text: string }
  | { type: 'call.retrying'; boundaryId: string; message: string; waitMs: number }
  | {
      type: 'model.downloading';
      model: string;
      doneBytes: number;
      totalBytes: number;
      stage?: 'converting' | 'waiting';
    }
  /** A file is being parsed on a thread. One of the job's own sources has its `number` among their `total`. */
  | { type: 'source.parsing'; name: string; number?: number; total?: number }
  | { type: 'warning'; message: string };

/** An event from anywhere in a run's tree. Listeners receive a recorded event only once it is durable. */
export type RunEvent = (RecordedEvent | TransientEvent) & {
  runId: string;
  /** Milliseconds since 1970. */
  at: number;
};

export type EventOfType<T extends RunEvent['type']> = Extract<RunEvent, { type: T }>;
