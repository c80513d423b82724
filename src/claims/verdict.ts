/** What a rule has against a claim. A rule refuses only what is certain, and doubts what it merely suspects. */
export interface Objection {
  verdict: 'refused' | 'doubted';
  reason: string;
  /** Set on a doubt that costs no repair where the claim has no pointer and its question no type. */
  isQuiet?: true;
}

export interface Fault extends Objection {
  rule: string;
}

export type Verdict = 'found' | Objection['verdict'];

export function refuse(reason: string): Objection {
  return { verdict: 'refused', reason };
}

export function doubt(reason: string): Objection & { verdict: 'doubted' } {
  return { verdict: 'doubted', reason };
}

/** Runs every rule of a table, so that an author hears of all the faults at once. */
export function applyRules<Subject>(
  rules: Record<string, (subject: Subject) => Objection | undefined>,
  subject: Subject,
): Fault[] {
  return Object.entries(rules).flatMap(([rule, check]) => {
    const objection = check(subject);
    return objection ? [{ rule, ...objection }] : [];
  });
}

export function decideVerdict(faults: Objection[]): Verdict {
  if (faults.length === 0) return 'found';
  return faults.some(({ verdict }) => verdict === 'refused') ? 'refused' : 'doubted';
}

/** Picks the first of the candidates that have the fewest refusals, and then the fewest doubts. */
export function pickLeastFaulty<T extends { faults: Objection[] }>(candidates: T[]): T | undefined {
  const weigh = ({ faults }: T): number => faults.reduce((sum, one) => sum + (one.verdict === 'refused' ? 100 : 1), 0);
  return candidates.reduce<T | undefined>((best, one) => (best && weigh(best) <= weigh(one) ? best : one), undefined);
}
