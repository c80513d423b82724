import type { Claim } from './claim.ts';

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

/** Guarantee 3: a parent can add a constraint, and can never reword or remove one. */
export function inheritConstraints(parent: Constraint[], added: Constraint[]): Constraint[] {
  const all = [...parent];
  for (const constraint of added) {
    if (!all.some(({ text }) => text === constraint.text)) all.push(constraint);
  }
  return all;
}
