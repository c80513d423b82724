import type { Task } from '../agent/context.ts';
import type { Claim } from '../boundary/claim.ts';
import type { Question } from '../boundary/contract.ts';
import type { Ref } from '../boundary/json.ts';
import type { Message, Part } from '../boundary/message.ts';
import type { Cause, Result } from '../boundary/outcome.ts';
import type { Scope } from '../boundary/scope.ts';
import type { ToolOutput, Transcript } from '../boundary/transcript.ts';
import type { EventWithContent } from '../journal/event-content.ts';
import type { Approval } from '../journal/events.ts';
import type { Journal } from '../journal/journal.ts';
import type { Answer } from '../models/model.ts';
import type { LocatedPassage, ReadSource, SourceLibrary, StoredSource } from '../retrieval/source-library.ts';
import type { VectorSource } from '../retrieval/vectors.ts';
import type { WebSearches } from '../retrieval/web-searches.ts';
import type { FileStorage } from '../sources/file-storage.ts';
import type { ResourceCache } from './agent-resources.ts';
import type { Budget } from './budget/budget.ts';
import type { ResolvedLimits } from './budget/limits.ts';
import type { Bindings, Setup } from './setup.ts';
import type { StopSignals } from './stop-signals.ts';
import type { ToolState } from './tool-state.ts';

/** Says yes or no to a tool call. `undefined` leaves it unanswered, and the run then waits. */
export type Approve = (approval: Approval) => boolean | undefined | Promise<boolean | undefined>;

interface TurnAddress {
  boundaryId: string;
  group?: number;
  turn: number;
}

/** A recording that answers in place of a model. */
export interface Replay {
  /** Looks up the reply for one turn of a boundary, with its ids changed to those of this run. */
  getAnswer(at: TurnAddress, shown: LocatedPassage[]): Answer | undefined;
  /** Looks up the reviewer's reply to the return of that turn. */
  getReview(at: TurnAddress): Answer | undefined;
  /** Looks up the groups in which a worker's questions were answered, if they were split. */
  getGroups(boundaryId: string): { questions: Question[]; keep?: string[] }[] | undefined;
  /** Finds the passages that the recorded claims about these items cite, which a newer ranking may not choose. */
  findCited(stored: StoredSource[], scope: Scope): LocatedPassage[];
  /** Takes note of claims that this run has made, which later replies may cite by their recorded ids. */
  addClaims(claims: Claim[]): void;
  /** Looks up the background tasks that had ended at one step of their parent. */
  getArrivals(boundaryId: string, key: string): string[] | undefined;
  /** Looks up the cause with which a boundary was cancelled by its parent, if it was. */
  getCancellation(boundaryId: string): Cause | undefined;
}

/** Takes the root's turns in place of a model, as an MCP client does. It receives the response to its previous turn. */
export type Client = (answer: Message | undefined) => Part[];

export interface RuntimeOptions {
  runId: string;
  setup: Setup;
  bindings: Bindings;
  /** The absolute folder of the store. */
  home: string;
  env: Record<string, string | undefined>;
  onEvent?: (event: EventWithContent) => void;
  approve?: Approve;
  replay?: Replay;
  client?: Client;
  reuse?: boolean;
  /** Takes the place of the job's embedding model, when prompts are only measured. */
  vectors?: VectorSource;
  /** Reads a source. The default reads from this machine's disk and network. */
  readSource?: ReadSource;
  /** Where parsed files and originals are kept. Default: the run's store. */
  files?: FileStorage;
  /** A conversation passes its own tool state, because its agents outlive one message. */
  toolState?: ToolState;
}

/** What one process holds in order to execute a run's steps. */
export interface Runtime extends RuntimeOptions {
  limits: ResolvedLimits;
  journal: Journal;
  budget: Budget;
  stops: StopSignals;
  resources: ResourceCache;
  library: SourceLibrary;
  webSearches: WebSearches;
  toolState: ToolState;
  secrets: string[];
  /** Ends what the runtime started. */
  close(): Promise<void>;
}

/**
 * Identifies one attempt at one task. It is the same in every process. Its keys pass through Temporal, so they are
 * stored format.
 */
export interface AttemptId {
  /** The hash of the task, without the run id and the limits. */
  id: string;
  /** The cache key of the agent's resources: a hash of its spec, constraints and contract, which siblings share. */
  kit: string;
  attempt: number;
}

/** What every step is given: the runtime, and the task and attempt that the step belongs to. */
export interface StepContext {
  runtime: Runtime;
  task: Task;
  attemptId: AttemptId;
  /** The number of the group of questions to which `task` has been narrowed. */
  group?: number;
}

/** Returns the signal that aborts when this agent must stop. The signal's reason is a `Cause`. */
export function getStopSignal({ runtime, task }: StepContext): AbortSignal {
  return runtime.stops.getSignal(task.above.length, task.within);
}

export interface RuntimeToolContext extends StepContext {
  transcript: Ref<Transcript>;
  below: Ref<Result>[];
  /** The most tokens that the tool's output may take. */
  tokens: number;
}

export interface RuntimeTool {
  /** `input` has already passed the tool's schema. The message of a thrown error goes to the model. */
  run(input: never, call: RuntimeToolContext): Promise<ToolOutput>;
}

/** The data that is stored beside a `boundary.ended` event. */
export interface EndedAttempt {
  attempt: number;
  /** The limit on turns that the attempt ran under. */
  turns: number;
  /** The `basis` of its opening. */
  basis?: string;
}
