import type { Claim } from '../../boundary/claim.ts';
import { isObject, type Json, toCanonicalJson } from '../../boundary/json.ts';
import type { Result } from '../../boundary/outcome.ts';
import { foldName } from '../../boundary/scope.ts';
import { type Cell, getCellKey } from '../../cells/cell.ts';
import { flattenResults } from '../../journal/results.ts';
import { collectWorkerResults, getTable } from '../answers.ts';
import { RUNTIME_FIELDS } from '../markdown.ts';
import type { StoredRun } from '../stored-run.ts';

/** What one run says about one item. */
export interface ItemFacts {
  name: string;
  /** The accepted result of the item's worker. */
  result?: Result;
  /** The reason why the item has no accepted result. */
  failure?: string;
  claims: Claim[];
  /** Under a contract without claims, the fields of the return by path. A plain reply has the empty path. */
  fields: Map<string, Json>;
}

/** Returns a run's items keyed by normalised name, so that a change of case or spacing does not make a new item. */
export function collectItemFacts(run: StoredRun): Map<string, ItemFacts> {
  const { setup, tree } = run;
  const items = new Map<string, ItemFacts>();
  const ensureItem = (name: string): ItemFacts => {
    const item = items.get(foldName(name)) ?? { name, claims: [], fields: new Map() };
    items.set(foldName(name), item);
    return item;
  };
  for (const name of setup.tree.scope) ensureItem(name).failure = 'it never started';
  for (const result of flattenResults([tree])) {
    if (result.status !== 'accepted') for (const name of result.scope) ensureItem(name).failure = result.cause.message;
  }
  const { claims, doubted, cells } = getTable(run);
  const settled = new Map(
    cells.filter(({ decision }) => decision?.was !== undefined).map((cell) => [getCellKey(cell), cell]),
  );
  for (const claim of [...claims.values(), ...doubted.values()]) {
    const cell = settled.get(getCellKey(claim));
    if (!cell || cell.claims[0] === claim.id)
      ensureItem(claim.item ?? setup.name).claims.push(cell ? withDecision(claim, cell) : claim);
  }
  const workers = tree.below.length > 0 ? collectWorkerResults(tree) : treatRootAsWorker(tree.result, setup.name);
  for (const [name, result] of workers) {
    const contract = setup.types[result.type ?? '']?.contract;
    const hasClaims = contract?.kind === 'findings' || (contract?.kind === 'custom' && contract.claims !== undefined);
    const fields = new Map(hasClaims ? [] : flattenFields(result.value ?? null, ''));
    Object.assign(ensureItem(name), { result, failure: undefined, fields });
  }
  return items;
}

/** A settled cell is compared by what the user decided, and traced to the passage that it cited. */
function withDecision(claim: Claim, { value, display, unit, currency, sign, asOf }: Cell): Claim {
  const answer = { value: Array.isArray(value) ? display : value, display, unit, currency, sign, asOf };
  return {
    ...claim,
    statement: display,
    value: answer.value,
    unit: currency ?? sign ?? unit,
    answer,
    doubt: undefined,
  };
}

function treatRootAsWorker(root: Result, name: string): [string, Result][] {
  return root.status === 'accepted' ? [[root.scope[0] ?? name, root]] : [];
}

/**
 * Flattens a value into paths and values. If every element of a list has a distinct `name`, the path uses that name
 * instead of the index, so that reordering the list is not a change.
 */
function flattenFields(value: Json, path: string): [string, Json][] {
  if (isObject(value)) {
    return Object.entries(value)
      .filter(([key]) => path !== '' || !RUNTIME_FIELDS.has(key))
      .flatMap(([key, inner]) => flattenFields(inner as Json, path === '' ? key : `${path}.${key}`));
  }
  if (!Array.isArray(value)) return value === null ? [] : [[path, value]];
  if (!value.some(isObject)) {
    return value.length === 0
      ? []
      : [[path, value.toSorted((a, b) => toCanonicalJson(a).localeCompare(toCanonicalJson(b)))]];
  }
  const names = value.map((inner) => (isObject(inner) && typeof inner.name === 'string' ? inner.name : undefined));
  const areNamed = !names.includes(undefined) && new Set(names).size === names.length;
  return value.flatMap((inner, i) => {
    if (!areNamed || !isObject(inner)) return flattenFields(inner, `${path}[${i}]`);
    const { name = null, ...rest } = inner;
    const fields = flattenFields(rest, `${path}[${names[i]}]`);
    return fields.length > 0 ? fields : [[`${path}[${names[i]}].name`, name]];
  });
}
