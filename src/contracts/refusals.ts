import type { Claim } from '../boundary/claim.ts';
import { toCanonicalJson } from '../boundary/json.ts';
import type { Refusal } from '../boundary/outcome.ts';
import { checkClaimConstraints } from '../claims/constraints.ts';
import type { CheckResult, ReturnContext } from './contract-kind.ts';

/** Returns the reason why this boundary's constraints refuse a claim, if they do. */
export async function findConstraintViolation(
  { predicates, task }: ReturnContext,
  claim: Claim,
): Promise<string | undefined> {
  return (await checkClaimConstraints(claim, task.brief.constraints, predicates)).join(' ') || undefined;
}

/** Collects refused claims by check. The `constraints` check is reported only if some constraint is checked by code. */
export class Refusals {
  readonly all: Refusal[] = [];
  readonly #faults = { claims: [] as string[], constraints: [] as string[] };

  add(check: 'claims' | 'constraints', at: string, refusal: Omit<Refusal, 'kind'>): void {
    this.all.push({ kind: 'claim', ...refusal });
    this.#faults[check].push(`${at}: ${refusal.reason}`);
  }

  toChecks({ task }: ReturnContext): CheckResult['checks'] {
    const { claims, constraints } = this.#faults;
    const checked = task.brief.constraints.some(({ check }) => check);
    return [{ name: 'claims', faults: claims }, ...(checked ? [{ name: 'constraints', faults: constraints }] : [])];
  }
}

/** Appends this return's refusals to those of earlier returns, so that a report can say what was kept out and why. */
export function mergeEarlierRefusals({ earlier }: ReturnContext, refused: Refusal[]): Refusal[] {
  return [...new Map([...(earlier?.refused ?? []), ...refused].map((one) => [toCanonicalJson(one), one])).values()];
}
