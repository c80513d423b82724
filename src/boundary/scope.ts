/** The items that an agent owns, each as the user typed it. */
export type Scope = string[];

/** Normalises a name for comparison. The pass through upper case also folds ß and the final sigma. */
export function foldName(name: string): string {
  return name.normalize('NFKC').trim().toLowerCase().toUpperCase().toLowerCase().normalize('NFKC');
}

/** Returns a function that gives the scope's own spelling of a name, or undefined for a name outside it. */
export function createItemFinder(scope: Scope): (name: string) => string | undefined {
  const items = new Map(scope.map((item) => [foldName(item), item]));
  return (name) => items.get(foldName(name));
}

/**
 * Returns a function that gives the item which an `unresolved` entry is about: the entry equals the item's name or
 * starts with `NAME:`. A name may hold a colon itself, so the longest match wins.
 */
export function createSubjectFinder(scope: Scope): (entry: string) => string | undefined {
  const find = createItemFinder(scope);
  return (entry) => {
    for (let end = entry.length; end > 0; end = entry.lastIndexOf(':', end - 1)) {
      const item = find(entry.slice(0, end));
      if (item !== undefined) return item;
    }
    return undefined;
  };
}

export interface ScopeOwner {
  name: string;
  scope: Scope;
}

/** Guarantee 2: siblings' scopes are disjoint, and lie inside their parent's if it has one. */
export function checkScopes(parent: Scope, siblings: ScopeOwner[]): string[] {
  const inParent = createItemFinder(parent);
  const owners = new Map<string, ScopeOwner>();
  const faults: string[] = [];
  for (const sibling of siblings) {
    for (const item of sibling.scope) {
      const key = foldName(item);
      const owner = owners.get(key);
      if (key === '') faults.push(`The scope of "${sibling.name}" has a blank item.`);
      else if (owner === sibling) faults.push(`"${item}" is twice in the scope of "${sibling.name}".`);
      else if (owner) faults.push(`"${item}" is in the scopes of both "${owner.name}" and "${sibling.name}".`);
      else if (parent.length > 0 && inParent(item) === undefined) {
        faults.push(`"${item}", given to "${sibling.name}", is outside its parent's scope.`);
      }
      owners.set(key, sibling);
    }
  }
  return faults;
}
