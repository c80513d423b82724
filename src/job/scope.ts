import { foldName } from '../boundary/scope.ts';
import type { Path } from '../schema/close.ts';
import { quote } from '../text/suggestions.ts';
import type { ReportFault } from './faults.ts';
import type { Groups } from './job.ts';
import { listOrderedEntries } from './key-order.ts';
import type { PlaceholderValues } from './placeholders.ts';

export const MAX_ITEMS = 250_000;
const MAX_NAME = 500;

/** An item or, if it has `members`, a group. `values` fills its placeholders. */
export interface ScopeEntry {
  name: string;
  values: PlaceholderValues;
  members?: ScopeEntry[];
}

export interface DeclaredScope {
  members: ScopeEntry[];
  /** `itemNames` lists the placeholders that every item has, and `groupNames` those that groups have. */
  itemNames: string[];
  groupNames: string[];
}

export const TOO_MANY_ITEMS = `has more than ${MAX_ITEMS.toLocaleString('en')} items. Split the job.`;

export function checkName(name: string): string | undefined {
  if (name.trim() === '') return 'is blank. Give it a name.';
  if (name.length > MAX_NAME) return `is over ${MAX_NAME} characters long. Shorten it.`;
  return /\p{Cc}/u.test(name.trim()) ? 'holds a line break or a control character. Remove that.' : undefined;
}

export function createItemEntry(name: string, group?: string): ScopeEntry {
  return { name, values: (key) => (key === 'item' ? name : group) };
}

/** Reads a scope that is written out in the job itself. */
export function parseInlineScope(scope: Groups, report: ReportFault): DeclaredScope {
  const owners = new Map<string, { name: string; group?: string }>();

  const items = (names: readonly string[], path: Path, group?: string): ScopeEntry[] => {
    if (owners.size + names.length > MAX_ITEMS) {
      report([], TOO_MANY_ITEMS);
      return [];
    }
    return names.map((name, index) => {
      const first = owners.get(foldName(name));
      const fault = first ? describeDuplicate(name, first) : checkName(name);
      if (fault) report([...path, index], fault);
      else owners.set(foldName(name), { name, group });
      return createItemEntry(name, group);
    });
  };

  const groups = (map: Readonly<Record<string, Groups>>, path: Path): ScopeEntry[] => {
    const siblings = new Set<string>();
    return listOrderedEntries(map).map(([name, inner]) => {
      const fault = siblings.has(foldName(name))
        ? 'names a group twice. Merge the two or rename one.'
        : checkName(name);
      if (fault) report([...path, name], fault);
      siblings.add(foldName(name));
      return { name, values: () => name, members: members(inner, [...path, name], name) };
    });
  };

  const members = (inner: Groups, path: Path, group?: string): ScopeEntry[] => {
    if (Object.keys(inner).length === 0) report(path, 'is empty. List at least one item, or remove it.');
    return isList(inner) ? items(inner, path, group) : groups(inner, path);
  };

  return {
    members: members(scope, []),
    itemNames: isList(scope) ? ['item'] : ['item', 'group'],
    groupNames: ['group'],
  };
}

function isList(groups: Groups): groups is readonly string[] {
  return Array.isArray(groups);
}

function describeDuplicate(name: string, first: { name: string; group?: string }): string {
  const where = first.group === undefined ? 'the scope' : `the group ${quote(first.group)}`;
  const spelling = first.name === name ? '' : `, as ${quote(first.name)}`;
  return `${quote(name)} is already in ${where}${spelling}. Scopes cannot overlap: keep one of the two.`;
}
