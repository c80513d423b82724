import type { Job } from '../job/job.ts';
import { type ChooseTree, type Prepared, type PrepareOptions, prepareJob } from '../job/prepare.ts';

/** Few jobs have `shape: auto`, so the code that sizes prompts is loaded only for those. */
const chooseTree: ChooseTree = async (...args) => (await import('./auto-shape.ts')).autoTree(...args);

/** Prepares a job, and chooses its shape if it leaves that open. */
export function prepareShapedJob(job: Job, options: PrepareOptions): Promise<Prepared> {
  return prepareJob(job, { ...options, chooseTree });
}
