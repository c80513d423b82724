import { foldName } from '../../boundary/scope.ts';
import { type BoundaryRecord, findParentBoundary, type RunRecord } from '../../journal/record.ts';
import type { BoundaryNamer } from '../../report/boundary-names.ts';
import type { Query } from '../links.ts';

export interface FilteredBoundaries {
  /** The boundaries that pass the filter, with their ancestors. Absent if no filter is set. */
  shown?: Set<string>;
  /** The boundary that a search opens: the one with that very name, or else the first. */
  best?: string;
}

export function filterBoundaries(
  record: RunRecord,
  getName: BoundaryNamer,
  { find = '', only, hide }: Query,
): FilteredBoundaries {
  const wanted = foldName(find);
  if (!wanted && !only && !hide) return {};
  const listPath = (from: BoundaryRecord | undefined): BoundaryRecord[] =>
    from ? [from, ...listPath(findParentBoundary(record, from))] : [];
  const listNames = ({ id, scope, children }: BoundaryRecord): string[] =>
    [getName(id), id, ...(children.length === 0 ? scope : [])].map(foldName);
  const hasProblem = ({ status, refusals }: BoundaryRecord): boolean =>
    (status !== 'accepted' && status !== 'running') || refusals > 0;

  const all = [...record.boundaries.values()];
  const named = new Set(all.filter((boundary) => listNames(boundary).some((name) => name.includes(wanted))));
  // A group is shown with its members. Where leaves are hidden, a leaf that passes is shown by its parent.
  const passing = all.filter((one) => listPath(one).some((at) => named.has(at)) && (!only || hasProblem(one)));
  const visible = passing.flatMap(listPath).filter(({ children }) => !hide || children.length > 0);
  const shown = new Set(visible.map(({ id }) => id));
  const matches = wanted ? [...named].filter(({ id }) => shown.has(id)) : [];
  return { shown, best: (matches.find((boundary) => listNames(boundary).includes(wanted)) ?? matches[0])?.id };
}
