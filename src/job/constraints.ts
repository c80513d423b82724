import type { Constraint, ConstraintCheck } from '../boundary/constraint.ts';
import type { AgentType } from '../boundary/spec.ts';
import type { Bindings } from '../runtime/setup.ts';
import { quote, suggest } from '../text/suggestions.ts';
import { parseJobDate } from './dates.ts';
import { prefixFaults, type ReportFault, throwFault } from './faults.ts';
import { type JobCheck, type JobConstraint, toArray } from './job.ts';

export interface ConstraintOptions {
  /** Checks that are written as functions are added to these bindings. */
  bindings: Bindings;
  /** The ids that a check may name. */
  questionIds?: string[];
  report?: ReportFault;
}

/** Converts constraints to their stored form. Their text is never changed. */
export function buildConstraints(written: readonly JobConstraint[], options: ConstraintOptions): Constraint[] {
  const { bindings, questionIds = [], report = throwFault } = options;
  const seen = new Set<string>();
  return written.map((entry, index): Constraint => {
    const { text, check } = typeof entry === 'string' ? { text: entry, check: undefined } : entry;
    const otherPredicate = typeof check === 'function' && (bindings.predicates.get(text) ?? check) !== check;
    if (seen.has(text) || otherPredicate) report([index], 'has the same text as another. Merge them or reword one.');
    seen.add(text);
    if (check === undefined) return { text };
    if (typeof check !== 'function')
      return { text, check: buildCheck(check, questionIds, prefixFaults(report, index, 'check')) };
    bindings.predicates.set(text, check);
    return { text, check: { predicate: true } };
  });
}

/** Removes each check that could apply to no claim, so that no output says that code enforced it. */
export function dropUnusableChecks(
  constraints: Constraint[],
  types: Record<string, AgentType>,
  warn: (message: string) => void,
): Constraint[] {
  const contracts = Object.values(types).map(({ contract }) => contract);
  if (contracts.some(({ kind }) => kind === 'findings')) return constraints;
  const hasClaims = contracts.some((contract) => contract.kind === 'custom' && contract.claims);
  return constraints.map(({ text, check }) => {
    if (!check) return { text };
    if (hasClaims && !check.questions) return { text, check };
    const why = hasClaims
      ? 'claims in a `returns` of your own belong to no question. Remove `questions` from its check.'
      : 'no agent makes claims. With `returns`, say in `claims` where they are.';
    warn(`Code cannot check ${quote(text)}, so the model is only told: ${why}`);
    return { text };
  });
}

function buildCheck(written: JobCheck, questionIds: string[], report: ReportFault): ConstraintCheck {
  const check: ConstraintCheck = {};
  if (written.asOfFrom)
    check.asOfFrom = parseJobDate(written.asOfFrom, (message) => report(['asOfFrom'], message), true);
  for (const key of ['sources', 'notSources', 'questions'] as const) {
    if (written[key] === undefined) continue;
    check[key] = toArray(written[key]);
    if (check[key].length === 0) report([key], 'is empty. List at least one, or remove it.');
  }
  if (!written.asOfFrom && !check.sources && !check.notSources) {
    report([], 'checks nothing. Give it asOfFrom, sources or notSources, or remove it.');
  }
  for (const [index, id] of (check.questions ?? []).entries()) {
    if (questionIds.includes(id)) continue;
    report(['questions', index], `${quote(id)} is not the id of a question. ${suggest(id, questionIds)}`);
  }
  return check;
}
