import { findMissingItems } from './carry-up.ts';
import type { Json } from './json.ts';
import { findValuesAtPath } from './json-path.ts';
import { createItemFinder, foldName, type Scope } from './scope.ts';

export interface CoverageContext {
  scope: Scope;
  /** What its children answered. Undefined for an agent without children. */
  fromChildren?: Scope;
  /** A declared parent only reconciles. One that chose to delegate may also do some of the work itself. */
  declared: boolean;
}

/** What a return answers when its contract does not say where it names its items. */
export function inferAnsweredItems({ scope, fromChildren, declared }: CoverageContext): Scope {
  return fromChildren === undefined || (!declared && scope.length === 1) ? scope : fromChildren;
}

/** Guarantee 4: no item is answered twice, nothing outside the scope is, and what is not answered is unresolved. */
export function checkCoverage(
  returned: { value: Json; covers: string; unresolved: string[] },
  { scope, fromChildren = [], declared }: CoverageContext,
): { answered: Scope; faults: string[] } {
  const inScope = scope.length > 0 ? createItemFinder(scope) : (name: string): string => name;
  const fromChild = createItemFinder(fromChildren);
  const answered = new Map<string, string>();
  const faults: string[] = [];

  for (const { at, value } of findValuesAtPath(returned.value, returned.covers)) {
    const item = inScope(String(value));
    if (item === undefined) faults.push(`${at}: "${value}" is outside your scope. Remove it.`);
    else if (answered.has(foldName(item))) faults.push(`${at}: "${item}" is answered twice. Answer it once.`);
    else if (declared && fromChild(item) === undefined) {
      faults.push(`${at}: no child answered "${item}", so you cannot. Remove it.`);
    } else answered.set(foldName(item), item);
  }

  for (const item of fromChildren) {
    if (!answered.has(foldName(item)))
      faults.push(`"${item}" was answered by a child and is missing from ${returned.covers}.`);
  }
  // Under a declared parent, code names the rest.
  const rest = declared ? [] : findMissingItems(scope, [...answered.values(), ...fromChildren], returned.unresolved);
  for (const item of rest) {
    faults.push(`"${item}" is not answered. Add it to ${returned.covers}, or add "${item}: REASON" to unresolved.`);
  }
  return { answered: [...answered.values()], faults };
}
