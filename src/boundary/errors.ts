/** Whose fault an error is. The `bad-` codes are raised before any model is called. */
export type ErrorCode = 'bad-job' | 'bad-usage' | 'bad-source' | 'not-found' | 'run-busy' | 'store' | 'cluster';

/** Says what is wrong, where, and what to do next. A failing agent is never an error: that is an outcome. */
export class BrieftreeError extends Error {
  override readonly name = 'BrieftreeError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
