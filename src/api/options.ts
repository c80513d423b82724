import type { Limits, SandboxSettings } from '../boundary/spec.ts';
import type { Job, Returns } from '../job/job.ts';
import type { EventWithContent } from '../journal/event-content.ts';
import type { StoreOptions } from '../journal/open-store.ts';
import type { LanguageModel } from '../models/model.ts';
import type { Approve } from '../runtime/runtime.ts';
import type { Agent } from './agent.ts';
import type { Engine } from './drive.ts';

/** The options that `run`, `resume` and a conversation share. */
export interface CommonOptions extends StoreOptions {
  /** Cancels the run. The run then resolves with the status `cancelled`, and can be resumed. */
  signal?: AbortSignal;
  /** Receives the events of the whole tree. */
  onEvent?: (event: EventWithContent) => void;
  /** Decides on each tool call that needs approval. Without this function, the call does not run and the run waits. */
  approve?: Approve;
  /** `temporal` sends the work to a cluster's workers. The default is the run's last engine, or else `embedded`. */
  engine?: Engine;
}

/** The options of `run`. */
export interface RunOptions extends CommonOptions {
  /** Leaves out the supervisors. */
  flat?: boolean;
  /** Runs this one item, with the agents above it. */
  only?: string;
  /** Replaces the job's `model`. A role that names its own model keeps it. */
  model?: string | LanguageModel;
  /** Overrides the job's limits, key by key. */
  limits?: Limits;
  /** Reuses a result from an earlier run wherever none of its inputs has changed. */
  reuse?: boolean;
  /** The path of a file from `export --format json`, whose replies stand in for the model. Every check still runs. */
  replay?: string;
}

/** The options of `resume`. */
export interface ResumeOptions extends CommonOptions {
  /** Overrides the run's limits, key by key. What the run has already spent still counts. */
  limits?: Limits;
  /**
   * Supplies the parts of the job that are code, and so were not stored: tools, validators, checks and model objects.
   */
  job?: Job;
  /** The model object, if the run was given one as an option. */
  model?: LanguageModel;
}

/** The options of `askRun`. */
export interface AskOptions extends CommonOptions, Pick<ResumeOptions, 'job'> {
  /** The model that answers. By default, the one that wrote the run up. */
  model?: string | LanguageModel;
  /** Overrides the run's limits, key by key. They count only what this question spends. */
  limits?: Limits;
  /** Rules besides the run's own. */
  constraints?: string[];
}

/** The options of a `Conversation`. */
export interface ConversationOptions<Reply extends Returns | undefined = Returns | undefined> extends CommonOptions {
  agent: Agent;
  /** The schema of each reply. Without it, a reply is text. */
  returns?: Reply;
  /** What the terminal's sandbox allows besides the workspace. */
  sandbox?: SandboxSettings;
  /** Shows every agent the workspace's AGENTS.md and CLAUDE.md. */
  projectInstructions?: boolean;
  /** The folder in which the agent and its sub-agents work. By default, the working directory. */
  workspace?: string;
  /** Reopens the conversation that has this id. */
  id?: string;
  /** The limits for all of the conversation's messages together. */
  limits?: Limits;
}
