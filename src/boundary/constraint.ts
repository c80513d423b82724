import type { Claim } from './claim.ts';
import { toCanonicalJson } from './json.ts';

/** The part of a constraint that code applies to every claim. */
export interface ConstraintCheck {
  /** YYYY-MM-DD. */
  asOfFrom?: string;
  /** Globs, matched against a source's path and URL. */
  sources?: string[];
  notSources?: string[];
  /** Limits the check to these question ids. */
  questions?: string[];
  /** Marks a check that also has a predicate in code. The predicate is looked up by the constraint's text. */
  predicate?: true;
}

/** Returns `true` to pass a claim, and `false` or a reason to refuse it. */
export type Predicate = (claim: Claim) => boolean | string | Promise<boolean | string>;

/** A rule in the user's words. The model is always told the rule, and code enforces it only if it has a check. */
export interface Constraint {
  text: string;
  check?: ConstraintCheck;
}

/**
 * Guarantee 3: a parent can add a constraint, and can never reword or remove one. A constraint that repeats an
 * inherited text still brings its check.
 */
export function inheritConstraints(parent: Constraint[], added: Constraint[]): Constraint[] {
  const all = [...parent];
  for (const constraint of added) {
    const same = all.filter(({ text }) => text === constraint.text);
    const isKnown = ({ check }: Constraint): boolean =>
      !constraint.check || toCanonicalJson(check ?? null) === toCanonicalJson(constraint.check);
    if (same.some(isKnown)) continue;
    const unchecked = same.find(({ check }) => !check);
    all[unchecked ? all.indexOf(unchecked) : all.length] = constraint;
  }
  return all;
}
