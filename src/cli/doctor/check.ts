import { BrieftreeError } from '../../boundary/errors.ts';
import type { Usage } from '../../boundary/usage.ts';
import type { PreparedJob } from '../../job/prepare.ts';
import type { Env } from '../../models/model.ts';

/** The input that every check receives. */
export interface CheckContext {
  env: Env;
  /** Whether a check may use the network, which only `--call` allows. */
  mayCall: boolean;
  /** The job's file, if the user named one. */
  file?: string;
  /** The run as it would start. It is absent if the job or the choice of its model was refused. */
  run?: PreparedJob;
  /** The error message that explains why `run` is absent. */
  refusal?: string;
}

export interface Diagnosis {
  /** A `fault` would hinder this run. A `note` is worth knowing, but the run works in spite of it. */
  status: 'ok' | 'note' | 'fault';
  /** The model, file or package that was checked. */
  subject?: string;
  /** What the check found. The message of a fault ends with the fix. */
  message: string;
  /** The time and usage of the test call, if one was made. */
  call?: { seconds: number; usage: Usage };
}

/** A check must not change anything. If it throws a `BrieftreeError`, the error is reported as a fault. */
export type Check = (context: CheckContext) => Promise<Diagnosis[]>;

/**
 * Returns the message of a `BrieftreeError`, which already says what to do. Any other error is a bug and is rethrown.
 */
export function explainError(error: unknown): string {
  if (error instanceof BrieftreeError) return error.message;
  throw error;
}
