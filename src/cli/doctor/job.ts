import { formatCount } from '../../report/text.ts';
import { listDeclaredAgents, resolveLimits } from '../../runtime/budget/limits.ts';
import type { CheckContext, Diagnosis } from './check.ts';

export async function checkJob({ file: subject, run, refusal }: CheckContext): Promise<Diagnosis[]> {
  if (subject === undefined) return [];
  if (!run) return [{ status: 'fault', subject, message: refusal ?? '' }];
  const warnings = run.warnings.map((message): Diagnosis => ({ status: 'note', subject, message }));
  // This refuses a dollar limit on a model that has no price, as the start of a run does.
  await resolveLimits(run.setup);
  const agents = formatCount(listDeclaredAgents(run.setup).length, 'agent');
  return [{ status: 'ok', subject, message: `It is valid, and declares ${agents}.` }, ...warnings];
}
