import { resolve } from 'node:path';
import { BrieftreeError } from '../boundary/errors.ts';
import { loadTemporalModule } from '../engines/temporal/optional.ts';
import { buildAgentType } from '../job/agent-type.ts';
import { buildConstraints } from '../job/constraints.ts';
import { throwFault } from '../job/faults.ts';
import { tryStat } from '../job/files.ts';
import type { Job } from '../job/job.ts';
import { bindEmbeddings, bindModel, buildReviewer, checkModelOptions } from '../job/models.ts';
import { replaceControlCharacters } from '../report/text.ts';
import { type Bindings, createEmptyBindings } from '../runtime/setup.ts';
import type { Agent } from './agent.ts';

/** The options of `startWorker`. */
export interface WorkerOptions {
  /** Jobs that contain code: tools, validators, checks, hooks or model objects. A run finds its job by name. */
  jobs?: readonly Job[];
  /** The agent that conversations use, if it contains code. */
  agent?: Agent;
  /** A folder that clients and workers all see at this path. `terminal` and `file_editor` work only inside it. */
  workspace?: string;
  /** How many steps the worker runs at once. The default is 100. */
  steps?: number;
  /** The variables that name the cluster and hold the API keys. The default is `process.env`. */
  env?: Record<string, string | undefined>;
}

/** A running worker of a Temporal cluster. */
export interface Worker {
  /** The Temporal task queue that the worker polls. */
  queue: string;
  /** Stops taking steps, and gives those in progress 30 seconds to end. */
  stop(): Promise<void>;
  /** Settles when the worker has stopped or failed. */
  stopped: Promise<void>;
}

/** Starts a cluster worker with every tool that this process has registered. Resolves once the worker takes steps. */
export async function startWorker(options: WorkerOptions = {}): Promise<Worker> {
  const { jobs = [], agent, steps = 100, env = process.env } = options;
  const workspace = options.workspace && resolve(options.workspace);
  if (workspace && !tryStat(workspace)?.isDirectory()) {
    throw new BrieftreeError('bad-usage', `The workspace ${workspace} is not a folder. Make it, or name another.`);
  }
  if (!Number.isInteger(steps) || steps < 1) {
    throw new BrieftreeError('bad-usage', `A worker's steps must be a whole number, at least 1, got ${steps}.`);
  }
  const byName = new Map<string, Bindings>();
  for (const job of jobs) {
    if (byName.has(job.name)) throw new BrieftreeError('bad-usage', `Two jobs are named "${job.name}". Rename one.`);
    byName.set(job.name, await bindJobCode(job));
  }
  const agentBindings = agent && (await bindJobCode({ ...agent.options, root: { tools: agent.options.tools } }));

  const { launchWorker } = await loadTemporalModule<typeof import('../engines/temporal/worker.ts')>('worker');
  const { queue, stop, stopped } = await launchWorker({
    env,
    workspace,
    steps,
    warn: (line) => process.stderr.write(`Warning: ${replaceControlCharacters(line)}\n`),
    resolveBindings: ({ kind, name, followUp }) =>
      (kind === 'job' ? byName.get(followUp?.job ?? name) : agentBindings) ?? createEmptyBindings(),
  });
  return {
    queue,
    stopped,
    stop() {
      stop();
      return stopped;
    },
  };
}

/** Binds only the code of a job. Its scope and sources arrive with each run, and may not exist on this machine. */
async function bindJobCode(job: Omit<Job, 'name' | 'task'>): Promise<Bindings> {
  const { model, constraints = [], root, supervisor, worker, agentTypes, mcpServers, questions = { answer: '' } } = job;
  const bindings = { ...createEmptyBindings(), hooks: job.hooks ?? {} };
  const options = { bindings, providers: job.providers, mcpServers, questionIds: Object.keys(questions) };
  if (model) bindModel(model, options);
  checkModelOptions({ fallback: job.fallback }, options, throwFault);
  buildReviewer(job, options, throwFault);
  bindEmbeddings(job.retrieval ?? {}, options);
  buildConstraints(constraints, options);
  for (const [name, role] of Object.entries({ ...agentTypes, root, supervisor, worker })) {
    if (role) await buildAgentType(name, role, options);
  }
  return bindings;
}
