import type { Claim } from '../boundary/claim.ts';
import { toCanonicalJson } from '../boundary/json.ts';
import type { Refusal } from '../boundary/outcome.ts';
import { checkClaimConstraints, type Violation } from '../claims/constraints.ts';
import type { CheckResult, ReturnContext } from './contract-kind.ts';

/** Returns why this boundary's constraints keep a claim out, if they do. */
export function findViolation({ predicates, task }: ReturnContext, claim: Claim): Promise<Violation | undefined> {
  return checkClaimConstraints(claim, task.brief.constraints, predicates);
}

type Subject = Omit<Refusal, 'kind' | 'reason'>;

/** Collects refused claims by check. The `constraints` check is reported only if some constraint is checked by code. */
export class Refusals {
  readonly all: Refusal[] = [];
  readonly #faults = { claims: [] as string[], constraints: [] as string[] };
  readonly #warnings = new Set<string>();

  refuse(at: string, subject: Subject, reason: string): void {
    this.all.push({ kind: 'claim', ...subject, reason });
    this.ask(at, reason);
  }

  /** Sends a claim back to its author without refusing it. */
  ask(at: string, reason: string): void {
    this.#faults.claims.push(`${at}: ${reason}`);
  }

  keepOut(at: string, subject: Subject, { reason, isCallersError }: Violation): void {
    this.all.push({ kind: 'claim', ...subject, reason });
    if (isCallersError) this.#warnings.add(reason);
    else this.#faults.constraints.push(`${at}: ${reason}`);
  }

  toChecks({ task }: ReturnContext): CheckResult['checks'] {
    const { claims, constraints } = this.#faults;
    const checked = task.brief.constraints.some(({ check }) => check);
    return [{ name: 'claims', faults: claims }, ...(checked ? [{ name: 'constraints', faults: constraints }] : [])];
  }

  get warnings(): string[] {
    return [...this.#warnings];
  }
}

/** Appends this return's refusals to those of earlier returns, so that a report can say what was kept out and why. */
export function mergeEarlierRefusals({ earlier }: ReturnContext, refused: Refusal[]): Refusal[] {
  return [...new Map([...(earlier?.refused ?? []), ...refused].map((one) => [toCanonicalJson(one), one])).values()];
}
