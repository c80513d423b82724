import { getAgentId } from './ids.ts';
import type { CheckedReturn, Ending, Result } from './outcome.ts';
import { createSubjectFinder, foldName, type Scope } from './scope.ts';

type Carried = Pick<Result, 'answered' | 'unresolved' | 'kept' | 'dropped' | 'failures'>;

interface Boundary {
  boundaryId: string;
  scope: Scope;
  ending: Ending;
  /** Absent unless accepted. */
  checked?: CheckedReturn;
}

/**
 * Guarantee 5: what code carries up, whatever the agent wrote. Its children's failures and unresolved entries go on, an
 * item that nobody answered is named, and a failed agent hands up what its accepted descendants found.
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
    failures.push({ boundaryId, cause: ending.cause });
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

/** A successful retry clears a failure: later tasks answered its items or, if it has none, the same agent came through. */
function dropRetriedFailures(below: Result[]): Result[] {
  const laterItems = new Set<string>();
  const laterAgents = new Set<string>();
  const standing: Result[] = [];
  for (const child of below.toReversed()) {
    if (child.status === 'accepted') {
      laterAgents.add(getAgentId(child.boundaryId));
      for (const item of child.answered) laterItems.add(foldName(item));
      standing.push(child);
      continue;
    }
    const mended = (item: string | undefined): boolean => item !== undefined && laterItems.has(foldName(item));
    const cleared = child.scope.length > 0 ? child.scope.every(mended) : laterAgents.has(getAgentId(child.boundaryId));
    const subjectOf = createSubjectFinder(child.scope);
    if (!cleared)
      standing.push({ ...child, unresolved: child.unresolved.filter((entry) => !mended(subjectOf(entry))) });
  }
  return standing.reverse();
}

function unique(texts: string[]): string[] {
  return [...new Set(texts)];
}
