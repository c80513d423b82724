import { isObject, type Json } from './json.ts';

/** `companies[].name` becomes `['companies', '[]', 'name']`. */
export function splitPath(path: string): string[] {
  return path.match(/\[\]|[^.[\]]+/g) ?? [];
}

export interface PathMatch {
  /** The path with its indexes filled in: `companies[2].name`. */
  at: string;
  value: Json;
}

/** Finds every value at a contract's `covers` or `claims` path. */
export function findValuesAtPath(root: Json, path: string): PathMatch[] {
  let found: PathMatch[] = [{ at: '', value: root }];
  for (const segment of splitPath(path)) {
    found = found.flatMap(({ at, value }): PathMatch[] => {
      if (segment === '[]') {
        return Array.isArray(value) ? value.map((inner, i) => ({ at: `${at}[${i}]`, value: inner })) : [];
      }
      const inner = isObject(value) && Object.hasOwn(value, segment) ? value[segment] : undefined;
      return inner === undefined ? [] : [{ at: at ? `${at}.${segment}` : segment, value: inner }];
    });
  }
  return found;
}
