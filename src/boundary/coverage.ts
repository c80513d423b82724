import { findMissingItems } from './carry-up.ts';
import type { Json } from './json.ts';
import { findValuesAtPath } from './json-path.ts';
import { createItemFinder, foldName, type Scope } from './scope.ts';

export interface CoverageContext {
  scope: Scope;
  /** The items that the agent's children answered. It is undefined for an agent without children. */
  fromChildren?: Scope;
  /**
   * True for a declared parent, which may answer only what its children did. An agent that chose to delegate may also
   * answer items itself.
   */
  declared: boolean;
}

/** Returns the items that count as answered when the contract has no `covers` path to read them from. */
export function inferAnsweredItems({ scope, fromChildren, declared }: CoverageContext): Scope {
  return fromChildren === undefined || (!declared && scope.length === 1) ? scope : fromChildren;
}

/** Guarantee 4: no item is answered twice, nothing outside the scope is, and what is not answered is unresolved. */
export function checkCoverage(
  returned: { value: Json; covers: string; unresolved: string[] },
  { scope, fromChildren = [], declared }: CoverageContext,
): { answered: Scope; faults: string[] } {
  const findInScope = scope.length > 0 ? createItemFinder(scope) : (name: string): string => name;
  const findFromChild = createItemFinder(fromChildren);
  const answered = new Map<string, string>();
  const faults: string[] = [];

  for (const { at, value } of findValuesAtPath(returned.value, returned.covers)) {
    const item = findInScope(String(value));
    if (item === undefined) faults.push(`${at}: "${value}" is outside your scope. Remove it.`);
    else if (answered.has(foldName(item))) faults.push(`${at}: "${item}" is answered twice. Answer it once.`);
    else if (declared && findFromChild(item) === undefined) {
      faults.push(`${at}: no child answered "${item}", so you cannot. Remove it.`);
    } else answered.set(foldName(item), item);
  }

  for (const item of fromChildren) {
    if (!answered.has(foldName(item)))
      faults.push(`"${item}" was answered by a child and is missing from ${returned.covers}.`);
  }
  // A declared parent need not name the unanswered items, because `carryUp` adds them to `unresolved`.
  const rest = declared ? [] : findMissingItems(scope, [...answered.values(), ...fromChildren], returned.unresolved);
  for (const item of rest) {
    faults.push(`"${item}" is not answered. Add it to ${returned.covers}, or add "${item}: REASON" to unresolved.`);
  }
  return { answered: [...answered.values()], faults };
}
