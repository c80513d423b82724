import { collectAnsweredItems } from '../boundary/carry-up.ts';
import type { Claim, Source } from '../boundary/claim.ts';
import type { CoverageContext } from '../boundary/coverage.ts';
import { toCanonicalJson } from '../boundary/json.ts';
import type { Refusal } from '../boundary/outcome.ts';
import { createSubjectFinder } from '../boundary/scope.ts';
import { findFigureSpans, redactUnsupportedFigures } from '../claims/check-sentence.ts';
import { checkClaimConstraints } from '../claims/constraints.ts';
import { hexDigest } from '../journal/refs.ts';
import type { LocatedPassage } from '../retrieval/source-library.ts';
import type { CheckResult, ReturnContext } from './contract-kind.ts';

export function getExpectedCoverage({ task, below }: ReturnContext): CoverageContext {
  const fromChildren = below.length > 0 ? collectAnsweredItems(below.map(({ result }) => result)) : undefined;
  return { scope: task.brief.scope, fromChildren, declared: task.hasDeclaredChildren === true };
}

/** The ids of the claims that the children handed up. */
export function listChildClaimIds({ below }: ReturnContext): string[] {
  return below.flatMap(({ result }) => result.kept);
}

export function makeClaim(
  content: Omit<Claim, 'id' | 'source' | 'passage'>,
  { ref, source, passage }: LocatedPassage,
): Claim {
  const { name, path, url, redirectedTo, date, hash } = source;
  return {
    id: `c${hexDigest(toCanonicalJson([content, name, passage.id]), 10)}`,
    ...content,
    source: { name, path, url, redirectedTo, date, hash, ref },
    passage: { id: passage.id, text: passage.text },
  };
}

/** The items whose figures a claim about `item` could take for its own. An item's own source has none. */
export function listPossibleOwners(
  { library, allItems }: ReturnContext,
  item: string | null,
  source: Source,
): string[] | undefined {
  return item === null || library.belongsOnlyTo(item, source) ? undefined : allItems;
}

/** An agent's own `unresolved` entries reach the report unrefused, so they lose any amount that no claim supports. */
export function redactUnresolved({ task: { brief } }: ReturnContext, entries: string[], claims: Claim[]): string[] {
  const given = [brief.task, ...brief.constraints.map(({ text }) => text)];
  if (brief.contract.kind === 'findings') given.push(...brief.contract.questions.map(({ ask }) => ask));
  const subjectOf = createSubjectFinder(entries.length > 0 ? brief.scope : []);
  return entries.map((entry) => {
    if (findFigureSpans(entry).length === 0) return entry;
    const item = subjectOf(entry);
    const cited = claims.filter((claim) => item === undefined || claim.item === item);
    return redactUnsupportedFigures(entry, { cited, names: brief.scope.filter((name) => entry.includes(name)), given });
  });
}

/** Why this boundary's constraints refuse a claim, if they do. */
export async function findConstraintViolation(
  { predicates, task }: ReturnContext,
  claim: Claim,
): Promise<string | undefined> {
  return (await checkClaimConstraints(claim, task.brief.constraints, predicates)).join(' ') || undefined;
}

/** Sorts refusals under the checks that made them, and lists the constraints only where code checks one. */
export class Refusals {
  readonly all: Refusal[] = [];
  readonly #faults = { claims: [] as string[], constraints: [] as string[] };

  add(check: 'claims' | 'constraints', at: string, refusal: Omit<Refusal, 'kind'>): void {
    this.all.push({ kind: 'claim', ...refusal });
    this.#faults[check].push(`${at}: ${refusal.reason}`);
  }

  toChecks({ task }: ReturnContext): CheckResult['checks'] {
    const { claims, constraints } = this.#faults;
    const checked = task.brief.constraints.some(({ check }) => check);
    return [{ name: 'claims', faults: claims }, ...(checked ? [{ name: 'constraints', faults: constraints }] : [])];
  }
}

/** This return's refusals after those of earlier ones, so that a report can say what was kept out and why. */
export function mergeEarlierRefusals({ earlier }: ReturnContext, refused: Refusal[]): Refusal[] {
  return [...new Map([...(earlier?.refused ?? []), ...refused].map((one) => [toCanonicalJson(one), one])).values()];
}
