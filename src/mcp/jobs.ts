import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult } from '@modelcontextprotocol/server';
import type { CommonOptions, RunOptions } from '../api/options.ts';
import { resumeRun } from '../api/resume.ts';
import { prepareRun, startRun } from '../api/run.ts';
import { BrieftreeError } from '../boundary/errors.ts';
import type { Job } from '../job/job.ts';
import { loadJob } from '../job/load.ts';
import { withStore } from '../journal/open-store.ts';
import { listRuns } from '../journal/runs.ts';
import type { Store } from '../journal/store.ts';
import { loadRun, type StoredRun } from '../report/stored-run.ts';
import type { Setup } from '../runtime/setup.ts';
import { isWithin, resolveRealPath } from '../tools/workspace.ts';
import { createRunResult } from './results.ts';
import type { ServerLimits } from './server-limits.ts';

export interface JobOptions {
  workspace: string;
  /** The absolute folder of the store. */
  home: string;
  model?: string;
  constraint?: string[];
  /** Approves every tool call that needs it. */
  yes?: boolean;
}

/** Runs and resumes job files for a client, within the server's workspace, constraints and limits. */
export class ClientJobs {
  readonly #options: JobOptions;
  readonly #serverLimits: ServerLimits;
  readonly #approve = (): true | undefined => this.#options.yes || undefined;

  constructor(options: JobOptions, serverLimits: ServerLimits) {
    this.#options = options;
    this.#serverLimits = serverLimits;
  }

  /** A job file can start programs, so a client may name only those that the server's user put in its workspace. */
  async load(file: string): Promise<Job> {
    const { workspace } = this.#options;
    const path = await realpath(resolve(workspace, file)).catch(() => undefined);
    if (path !== undefined && this.#isInWorkspace(path)) return loadJob(path);
    throw new BrieftreeError(
      'bad-usage',
      `There is no job file "${file}" inside this server's workspace, ${workspace}.`,
    );
  }

  async run(file: string, options: RunOptions): Promise<CallToolResult> {
    const { model, constraint = [], home } = this.#options;
    const job = await this.load(file);
    const constraints = [...(job.constraints ?? []), ...constraint];
    const limits = this.#serverLimits.narrow(job.limits);
    const ready = await prepareRun({ ...job, constraints, limits }, { ...options, model });
    const setup = { ...ready.setup, prices: await this.#serverLimits.filterPrices(ready.setup) };
    return createRunResult(await startRun({ ...ready, setup }, { ...options, approve: this.#approve }), home);
  }

  async resume(name: string | undefined, options: CommonOptions): Promise<CallToolResult> {
    const { home } = this.#options;
    const { record, setup } = await withStore({ home }, (store) =>
      name === undefined ? this.#loadLatestRun(store) : loadRun(store, name),
    );
    const obstacle = await this.#findObstacle(setup);
    if (obstacle) {
      const advice = `Its user can run: brieftree resume ${record.id}`;
      throw new BrieftreeError('bad-usage', `This server cannot resume run ${record.id}: ${obstacle}. ${advice}`);
    }
    const limits = record.status === 'complete' ? undefined : this.#serverLimits.narrow(setup.limits, record.id);
    return createRunResult(await resumeRun(record.id, { ...options, limits, approve: this.#approve }), home);
  }

  /**
   * Finds the workspace's latest run of a job, for a client whose request timed out before it was given the run's id.
   */
  async #loadLatestRun(store: Store): Promise<StoredRun> {
    for (const { runId } of (await listRuns(store)).filter(({ followUpOf }) => !followUpOf)) {
      const run = await loadRun(store, runId);
      if (run.setup.kind === 'job' && this.#isInWorkspace(run.setup.baseDir)) return run;
    }
    throw new BrieftreeError('not-found', "No job in this server's workspace has been run yet. Call `run` first.");
  }

  /**
   * Returns the reason why a client may not resume a run, if there is one. The server's flags bind every client, but
   * the store may hold runs that were started without them.
   */
  async #findObstacle(setup: Setup): Promise<string | undefined> {
    if (setup.kind !== 'job') return 'it is a conversation, not a job';
    if (!this.#isInWorkspace(setup.baseDir)) return "its job is outside this server's workspace";
    const missing = this.#options.constraint?.find(
      (rule) => !setup.constraints.some(({ text }) => text.trim() === rule.trim()),
    );
    if (missing !== undefined) return `it lacks the constraint "${missing}"`;
    const hasAllowedPrices = isDeepStrictEqual(await this.#serverLimits.filterPrices(setup), setup.prices);
    return hasAllowedPrices ? undefined : 'it sets its own price for a model whose price is known';
  }

  #isInWorkspace(path: string): boolean {
    return isWithin(resolveRealPath(this.#options.workspace), resolveRealPath(path));
  }
}
