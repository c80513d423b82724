import type { Job } from '../job/job.ts';
import { type ChooseTree, type PreparedJob, type PrepareOptions, prepareJob } from '../job/prepare.ts';

/** Few jobs have `shape: auto`, so the code that sizes prompts is loaded only for those. */
const chooseTree: ChooseTree = async (...args) => (await import('./auto-shape.ts')).chooseAutoTree(...args);

/** Prepares a job, and chooses its shape if it leaves that open. */
export function prepareShapedJob(job: Job, options: PrepareOptions): Promise<PreparedJob> {
  return prepareJob(job, { ...options, chooseTree });
}
