import { getAgentId, ROOT } from '../boundary/ids.ts';
import type { BoundaryRecord } from '../journal/record.ts';
import { indexDeclaredNodes } from '../runtime/steps/assign.ts';
import type { StoredRun } from './stored-run.ts';

/** Gives the name by which the user knows a boundary. */
export type BoundaryNamer = (id: string) => string;

/** An item or a group is named as the job writes it. A sub-agent has its item's name, or the one that its parent chose. */
export function createBoundaryNamer({ record, setup }: Pick<StoredRun, 'record' | 'setup'>): BoundaryNamer {
  const declared = indexDeclaredNodes(setup.tree);
  const findItem = ({ agentType, scope }: BoundaryRecord): string | undefined =>
    agentType === 'worker' && scope.length === 1 ? scope[0] : undefined;
  return (id) => {
    if (id === ROOT) return ROOT;
    const boundary = record.boundaries.get(id);
    const name = declared.get(getAgentId(id))?.name ?? (boundary && findItem(boundary));
    return name ?? id.slice(id.lastIndexOf('>') + 1);
  };
}
