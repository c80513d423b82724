import type { Assertion, Claim, SourceSpec } from '../boundary/claim.ts';
import { isObject, type Json, type JsonObject, toCanonicalJson } from '../boundary/json.ts';
import { findValuesAtPath } from '../boundary/json-path.ts';
import { createItemFinder, foldName } from '../boundary/scope.ts';
import { findSupport } from '../claims/check-assertion.ts';
import { flattenResults, indexClaims } from '../journal/results.ts';
import type { LocatedPassage } from '../retrieval/source-library.ts';
import { getSourceUri } from '../sources/uri.ts';
import type { ReturnContext } from './contract-kind.ts';
import { listPossibleOwners, makeClaim } from './make-claim.ts';
import { findConstraintViolation, Refusals } from './refusals.ts';

interface Paths {
  claims: string;
  covers?: string;
}

/**
 * Checks the claims in a custom return. Each must be an unchanged copy of a child's claim, or be found in a source that
 * was read in this subtree.
 */
export async function checkCustomClaims(
  returned: ReturnContext,
  paths: Paths,
): Promise<{ value: Json; claims: Claim[]; kept: string[]; refusals: Refusals }> {
  const trees = [...returned.previous, ...returned.below];
  const fromBelow = new Map<string, Claim[]>();
  for (const claim of indexClaims(trees).values())
    fromBelow.set(claim.statement, [...(fromBelow.get(claim.statement) ?? []), claim]);
  // If a child made claims from what it read, its parent may use that material only through those claims.
  const unclaimed = flattenResults(trees).filter(
    ({ claims, contract }) => claims.length === 0 && contract !== 'findings',
  );
  const read = await returned.library.loadShown([...returned.shown, ...unclaimed.flatMap(({ shown }) => shown)]);
  const itemAt = createItemLookup(returned, paths);

  const claims = new Map<string, Claim>();
  const kept = new Set<string>();
  const refused = new Set<Json>();
  const refusals = new Refusals();
  for (const { at, value } of findValuesAtPath(returned.value, paths.claims)) {
    if (!isObject(value)) continue;
    const item = itemAt(at);
    const statement = String(value.statement);
    const copied = fromBelow.get(statement)?.find((claim) => isCopy(value, item, claim));
    const claim = copied ?? buildCheckedClaim(returned, value, { item, read, hasChildren: fromBelow.size > 0 });
    const reason = typeof claim === 'string' ? claim : await findConstraintViolation(returned, claim);
    if (reason !== undefined) {
      refusals.add(reason === claim ? 'claims' : 'constraints', at, { item, question: null, statement, reason });
      refused.add(value);
    } else if (typeof claim !== 'string') {
      kept.add(claim.id);
      if (!copied) claims.set(claim.id, claim);
    }
  }
  return { value: removeValues(returned.value, refused), claims: [...claims.values()], kept: [...kept], refusals };
}

/** Returns the claim if its source supports it, and otherwise the reason for refusing it. */
function buildCheckedClaim(
  returned: ReturnContext,
  fields: JsonObject,
  where: { item: string | null; read: LocatedPassage[]; hasChildren: boolean },
): Claim | string {
  const { item, read, hasChildren } = where;
  const passages = read.filter(({ source }) => citesSource(fields.source_url, source));
  const [first] = passages;
  if (!first) {
    return hasChildren
      ? "It is not a claim that a child made. Copy a child's claim unchanged, under the same item, or leave it out."
      : `Its source, ${JSON.stringify(fields.source_url)}, was never read. Cite only a source that you were shown or fetched.`;
  }
  const assertion = toAssertion(fields);
  const found = findSupport(assertion, {
    passages: passages.map(({ passage }) => passage),
    source: first.source,
    item: item ?? undefined,
    items: listPossibleOwners(returned, item, first.source),
  });
  return found.supported
    ? makeClaim({ item, question: null, ...assertion, fields }, { ...first, passage: found.passage })
    : found.reason;
}

function toAssertion({ statement, value, unit, as_of }: JsonObject): Assertion {
  const readText = (field: Json | undefined): string | null =>
    typeof field === 'string' && field !== '' ? field : null;
  return {
    statement: String(statement),
    value: typeof value === 'number' ? value : readText(value),
    unit: readText(unit),
    asOf: readText(as_of),
  };
}

function isCopy(fields: JsonObject, item: string | null, claim: Claim): boolean {
  const { value = null, unit = null, asOf = null } = claim;
  const { source_url: _, ...original } = claim.fields ?? { source_url: null, value, unit, as_of: asOf };
  // The parent may add fields that the child's contract lacks, except for those that code checks.
  const known: JsonObject = { value: null, unit: null, as_of: null, ...original };
  return (
    (item === null || claim.item === null || foldName(item) === foldName(claim.item)) &&
    citesSource(fields.source_url, claim.source) &&
    Object.entries(fields).every(
      ([key, field]) => !Object.hasOwn(known, key) || toCanonicalJson(known[key]) === toCanonicalJson(field),
    )
  );
}

function citesSource(written: Json | undefined, source: SourceSpec & { name: string; hash: string }): boolean {
  const plain = (url: string): string => (URL.parse(url)?.href ?? url).replace(/#.*/, '').replace(/\/$/, '');
  const known = [getSourceUri(source), source.name, source.redirectedTo ?? source.name];
  return typeof written === 'string' && known.some((url) => plain(url) === plain(written.trim()));
}

/** A claim at `companies[1].claims[0]` is about the item named at `companies[1].name`. */
function createItemLookup({ value, task }: ReturnContext, { covers }: Paths): (at: string) => string | null {
  const { scope } = task.brief;
  const spelling = createItemFinder(scope);
  const findParentPath = (at: string): string => at.slice(0, at.lastIndexOf(']') + 1);
  const named = new Map(
    (covers ? findValuesAtPath(value, covers) : []).map((name) => [findParentPath(name.at), String(name.value)]),
  );
  return (at) => {
    let holder = findParentPath(at);
    while (holder !== '' && !named.has(holder)) holder = findParentPath(holder.slice(0, -1));
    const name = named.get(holder);
    return name === undefined ? (scope.length === 1 ? (scope[0] ?? null) : null) : (spelling(name) ?? name);
  };
}

function removeValues(value: Json, refused: Set<Json>): Json {
  if (refused.size === 0) return value;
  if (Array.isArray(value))
    return value.filter((inner) => !refused.has(inner)).map((inner) => removeValues(inner, refused));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).filter(([, inner]) => !refused.has(inner));
  return Object.fromEntries(entries.map(([key, inner]) => [key, removeValues(inner, refused)]));
}
