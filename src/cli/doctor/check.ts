import { BrieftreeError } from '../../boundary/errors.ts';
import type { Usage } from '../../boundary/usage.ts';
import type { PreparedJob } from '../../job/prepare.ts';
import type { Env } from '../../models/model.ts';

/** What the checks are given. */
export interface CheckContext {
  env: Env;
  /** Whether a check may use the network, which only `--call` allows. */
  mayCall: boolean;
  /** The job's file, if the user named one. */
  file?: string;
  /** The run as it would start. It is absent if the job or the choice of its model was refused. */
  run?: PreparedJob;
  /** Why `run` is absent. */
  refusal?: string;
}

export interface Diagnosis {
  /** A `fault` would get in this run's way. A `note` is worth knowing, and this run works in spite of it. */
  status: 'ok' | 'note' | 'fault';
  /** The model, file or package that it is about. */
  subject?: string;
  /** What was found. For a fault it ends with the fix. */
  message: string;
  /** What a test call took. */
  call?: { seconds: number; usage: Usage };
}

/** A check changes nothing. A `BrieftreeError` that it throws is reported as its fault. */
export type Check = (context: CheckContext) => Promise<Diagnosis[]>;

/** Gives the message of an error that is meant for users, which already says what to do. Any other is a bug. */
export function explainError(error: unknown): string {
  if (error instanceof BrieftreeError) return error.message;
  throw error;
}
