import { getAgentId } from './ids.ts';
import type { CheckedReturn, Ending, Result } from './outcome.ts';
import { createSubjectFinder, foldName, type Scope } from './scope.ts';

type Carried = Pick<Result, 'answered' | 'unresolved' | 'kept' | 'dropped' | 'failures'>;

interface Boundary {
  boundaryId: string;
  scope: Scope;
  ending: Ending;
  /** The agent's checked return. It is absent unless the agent was accepted. */
  checked?: CheckedReturn;
}

/**
 * Guarantee 5: no failure is silent. Whatever the agent wrote, its result includes its children's failures and
 * unresolved entries, and names each item that nobody answered. A failed agent passes on the claims of its accepted
 * descendants.
 */
export function carryUp({ boundaryId, scope, ending, checked }: Boundary, below: Result[]): Carried {
  const children = dropRetriedFailures(below);
  const offered = unique(children.flatMap((child) => child.kept));
  const kept = new Set(checked?.kept ?? offered);
  const answered = checked?.answered ?? collectAnsweredItems(children);
  const unresolved = unique([...(checked?.unresolved ?? []), ...children.flatMap((child) => child.unresolved)]);
  const failures = children.flatMap((child) => child.failures);

  const reason = ending.status === 'accepted' ? 'no agent answered it' : ending.cause.message;
  const missing = findMissingItems(scope, answered, unresolved);
  if (ending.status !== 'accepted') {
    // A task that its parent chose to cancel is unresolved, and is no failure.
    if (!ending.cause.byParent) failures.push({ boundaryId, cause: ending.cause });
    if (scope.length === 0) unresolved.push(`${boundaryId}: ${reason}`);
  }
  return {
    answered,
    unresolved: [...unresolved, ...missing.map((item) => `${item}: ${reason}`)],
    kept: [...kept],
    dropped: offered.filter((id) => !kept.has(id)),
    failures,
  };
}

export function collectAnsweredItems(children: Result[]): Scope {
  return unique(children.flatMap((child) => child.answered));
}

/** The scope items that are neither answered nor named in `unresolved`. */
export function findMissingItems(scope: Scope, answered: Scope, unresolved: string[]): Scope {
  const accounted = new Set([...answered, ...unresolved.map(createSubjectFinder(scope))]);
  return scope.filter((item) => !accounted.has(item));
}

/**
 * Drops each failed child whose work was redone: later accepted tasks answered all of its items or, if it has no scope,
 * the same agent was accepted later.
 */
function dropRetriedFailures(below: Result[]): Result[] {
  const laterItems = new Set<string>();
  const laterAgents = new Set<string>();
  const remaining: Result[] = [];
  for (const child of below.toReversed()) {
    if (child.status === 'accepted') {
      laterAgents.add(getAgentId(child.boundaryId));
      for (const item of child.answered) laterItems.add(foldName(item));
      remaining.push(child);
      continue;
    }
    const isAnsweredLater = (item: string | undefined): boolean => item !== undefined && laterItems.has(foldName(item));
    const cleared =
      child.scope.length > 0 ? child.scope.every(isAnsweredLater) : laterAgents.has(getAgentId(child.boundaryId));
    const findSubject = createSubjectFinder(child.scope);
    if (!cleared)
      remaining.push({
        ...child,
        unresolved: child.unresolved.filter((entry) => !isAnsweredLater(findSubject(entry))),
      });
  }
  return remaining.reverse();
}

function unique(texts: string[]): string[] {
  return [...new Set(texts)];
}
