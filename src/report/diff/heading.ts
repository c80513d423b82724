import type { RunListing } from '../../journal/runs.ts';
import type { StoredRun } from '../stored-run.ts';

/** Identifies the run on one side of a diff or a comparison. */
export type RunHeading = Pick<RunListing, 'runId' | 'name' | 'model' | 'status' | 'startedAt' | 'replay'>;

export function buildRunHeading({ record, setup }: StoredRun): RunHeading {
  return {
    runId: record.id,
    name: setup.name,
    model: setup.model,
    status: record.status,
    startedAt: new Date(record.startedAt).toISOString(),
    ...(record.start?.replay && { replay: true }),
  };
}
