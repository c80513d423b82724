import type { Claim } from '../../boundary/claim.ts';
import { isObject, type Json, toCanonicalJson } from '../../boundary/json.ts';
import type { Result } from '../../boundary/outcome.ts';
import { foldName } from '../../boundary/scope.ts';
import { flattenResults } from '../../journal/results.ts';
import { collectWorkerResults } from '../answers.ts';
import { RUNTIME_FIELDS } from '../markdown.ts';
import type { StoredRun } from '../stored-run.ts';

/** What one run says of one item. */
export interface ItemFacts {
  name: string;
  /** The accepted return of its worker. */
  result?: Result;
  /** Why there is none. */
  failure?: string;
  claims: Claim[];
  /** Under a contract without claims, the fields of the return by path. A plain reply has the empty path. */
  fields: Map<string, Json>;
}

/** Every item of a run by its folded name, so that a name which was only respelled is the same item. */
export function collectItemFacts({ setup, tree }: StoredRun): Map<string, ItemFacts> {
  const items = new Map<string, ItemFacts>();
  const itemOf = (name: string): ItemFacts => {
    const item = items.get(foldName(name)) ?? { name, claims: [], fields: new Map() };
    items.set(foldName(name), item);
    return item;
  };
  for (const name of setup.tree.scope) itemOf(name).failure = 'it never started';
  for (const result of flattenResults([tree])) {
    if (result.status !== 'accepted') for (const name of result.scope) itemOf(name).failure = result.cause.message;
    for (const claim of result.claims) itemOf(claim.item ?? setup.name).claims.push(claim);
  }
  const workers = tree.below.length > 0 ? collectWorkerResults(tree) : treatRootAsWorker(tree.result, setup.name);
  for (const [name, result] of workers) {
    const contract = setup.types[result.type ?? '']?.contract;
    const hasClaims = contract?.kind === 'findings' || (contract?.kind === 'custom' && contract.claims !== undefined);
    const fields = new Map(hasClaims ? [] : flattenFields(result.value ?? null, ''));
    Object.assign(itemOf(name), { result, failure: undefined, fields });
  }
  return items;
}

function treatRootAsWorker(root: Result, name: string): [string, Result][] {
  return root.status === 'accepted' ? [[root.scope[0] ?? name, root]] : [];
}

/** An element of a list goes by its `name` where each has its own, so that a new order is no change. */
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
