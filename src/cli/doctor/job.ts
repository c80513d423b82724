import { formatCount } from '../../report/text.ts';
import { listDeclaredAgents, resolveLimits } from '../../runtime/budget/limits.ts';
import type { CheckContext, Diagnosis } from './check.ts';

export async function checkJob({ file: subject, run, refusal }: CheckContext): Promise<Diagnosis[]> {
  if (subject === undefined) return [];
  if (!run) return [{ status: 'fault', subject, message: refusal ?? '' }];
  const warnings = run.warnings.map((message): Diagnosis => ({ status: 'note', subject, message }));
  // This call throws if the job sets a dollar limit on a model without a price, as starting the run would.
  await resolveLimits(run.setup);
  const agents = formatCount(listDeclaredAgents(run.setup).length, 'agent');
  return [{ status: 'ok', subject, message: `It is valid, and declares ${agents}.` }, ...warnings];
}
