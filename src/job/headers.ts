import { hasVariable } from '../boundary/variables.ts';
import type { ReportFault } from './faults.ts';

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const CREDENTIAL_HEADER = /(^|[-_])(authorization|auth|cookie|(api)?key|token|secret|password)$/i;

export const SECRET_ADVICE = `is a secret, and a job is stored with its runs. Put it in an environment variable, and write \${NAME} here.`;

/** Refuses a header that cannot be sent, and a credential that is written out in the job. */
export function checkHeaders(headers: Readonly<Record<string, string>>, report: ReportFault): void {
  for (const [name, value] of Object.entries(headers)) {
    if (!HEADER_NAME.test(name)) report([name], 'is not the name of a header. Use letters, digits and hyphens.');
    else if (/[^\t -~]/.test(value)) report([name], 'must be one line of ASCII characters.');
    else if (CREDENTIAL_HEADER.test(name) && !hasVariable(value)) report([name], SECRET_ADVICE);
  }
}
