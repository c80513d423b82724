import { collectAnsweredItems } from '../boundary/carry-up.ts';
import type { CoverageContext } from '../boundary/coverage.ts';
import type { ReturnContext } from './contract-kind.ts';

export function getExpectedCoverage({ task, below }: ReturnContext): CoverageContext {
  const fromChildren = below.length > 0 ? collectAnsweredItems(below.map(({ result }) => result)) : undefined;
  return { scope: task.brief.scope, fromChildren, declared: task.hasDeclaredChildren === true };
}

/** Lists the ids of the claims that the children handed up. */
export function listChildClaimIds({ below }: ReturnContext): string[] {
  return below.flatMap(({ result }) => result.kept);
}
