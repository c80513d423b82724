import type { Limits } from '../boundary/spec.ts';
import type { Job } from '../job/job.ts';
import type { RunEvent } from '../journal/events.ts';
import type { StoreOptions } from '../journal/open-store.ts';
import type { LanguageModel } from '../models/model.ts';
import type { Approve } from '../runtime/runtime.ts';
import type { Agent } from './agent.ts';
import type { Engine } from './drive.ts';

/** What every way of driving a run takes. */
export interface CommonOptions extends StoreOptions {
  /** Cancels the run. It then resolves, with the status `cancelled`, and can be resumed. */
  signal?: AbortSignal;
  /** Hears the events of the whole tree. */
  onEvent?: (event: RunEvent) => void;
  /** Is asked about each tool call that needs approval. Without it the call does not run, and the run waits. */
  approve?: Approve;
  /** `temporal` hands the work to a cluster's workers. By default `embedded`, or the engine that the run had last. */
  engine?: Engine;
}

export interface RunOptions extends CommonOptions {
  /** Leaves out the supervisors. */
  flat?: boolean;
  /** Runs this one item, with the agents above it. */
  only?: string;
  /** In place of the job's `model`. A role's own model stays. */
  model?: string | LanguageModel;
  /** Over the job's. */
  limits?: Limits;
  /** Takes a result from an earlier run wherever nothing that led to it has changed. */
  reuse?: boolean;
  /** A file from `export --format json`, whose replies stand in for the model. Every check runs. */
  replay?: string;
}

export interface ResumeOptions extends CommonOptions {
  /** Over those that the run had. What it has spent still counts. */
  limits?: Limits;
  /** Gives the parts of the job that are code, and so were not stored: tools, validators, checks and model objects. */
  job?: Job;
  /** The model object, if the run was given one as an option. */
  model?: LanguageModel;
}

/** How a conversation is opened. */
export interface ConversationOptions extends Omit<CommonOptions, 'signal'> {
  agent: Agent;
  /** The folder in which the agent and its sub-agents work. By default, the working directory. */
  workspace?: string;
  /** Reopens the conversation that has this id. */
  id?: string;
  /** For all its messages together. */
  limits?: Limits;
}
