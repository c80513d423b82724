import type { CallFailure } from '../model.ts';
import { type ErrorReport, readError } from './error-report.ts';
import { classify, type FailureRule } from './failure-rules.ts';

export { BrokenReply } from './error-report.ts';

export interface Diagnosis {
  failure: CallFailure;
  about: FailureRule['about'];
  /** Holds the provider's words unmasked, so it is never shown or stored. */
  report: ErrorReport;
  /** The provider may accept the same messages with other fields around them. */
  adjustable: boolean;
}

const MAX_MESSAGE = 400;
/** Gateways and streams also report a refused field with a status of 500, or with none. */
const REFUSED_FIELD =
  /unsupported|not support|(unknown|unrecognized|unexpected|invalid) (param|field|argument|keyword)|not permitted|max_\w*tokens/i;

/** Sorts anything that a call threw by what can be done about it. `mask` removes keys before the message is cut. */
export function diagnose(
  error: unknown,
  mask: (text: string) => string,
  ifNotFound = "check the model's name and the base URL",
): Diagnosis {
  const report = readError(error);
  const { accepted, status, retryAfterMs } = report;
  const { kind, about, advice = about === 'missing' ? ifNotFound : undefined } = classify(report);

  const said = mask(report.message).replace(/\s+/g, ' ').trim();
  const shown = said.length > MAX_MESSAGE ? `${said.slice(0, MAX_MESSAGE)}…` : said;
  const message = `${status ? `HTTP ${status}: ` : ''}${shown}${advice ? ` (${advice})` : ''}`;
  const maybeBilled =
    kind === 'transient' && about !== 'connection' && (accepted || status === undefined || status === 504);
  const refused = kind === 'rejected' || kind === 'overflow' || status === 400 || REFUSED_FIELD.test(report.message);
  return {
    failure: { ok: false, kind, message, maybeBilled, ...(retryAfterMs !== undefined && { retryAfterMs }) },
    about,
    report,
    adjustable: refused && kind !== 'busy' && about === undefined,
  };
}
