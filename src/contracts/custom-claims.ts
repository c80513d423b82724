import type { Assertion, Claim, SourceSpec } from '../boundary/claim.ts';
import { isObject, type Json, type JsonObject, toCanonicalJson } from '../boundary/json.ts';
import { findValuesAtPath } from '../boundary/json-path.ts';
import { createItemFinder, foldName } from '../boundary/scope.ts';
import { isPointed, readAssertion } from '../claims/assertion.ts';
import { flattenResults, indexClaims } from '../journal/results.ts';
import { getSourceUri } from '../sources/uri.ts';
import { ClaimChecker } from './claim-checker.ts';
import type { ReturnContext } from './contract-kind.ts';
import { findViolation } from './refusals.ts';

const NOT_A_COPY =
  "It is not a claim that a child made. Copy a child's claim unchanged, under the same item, or leave it out.";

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
): Promise<{ value: Json; kept: string[]; checker: ClaimChecker }> {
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

  const checker = new ClaimChecker(returned, read);
  const checkFields = async (at: string, fields: JsonObject): Promise<Claim | undefined> => {
    const item = itemAt(at);
    const subject = { item, question: null, statement: String(fields.statement) };
    const copied = fromBelow.get(subject.statement)?.find((claim) => isCopy(fields, item, claim));
    if (copied) {
      const violation = await findViolation(returned, copied);
      if (violation) checker.refusals.keepOut(at, subject, violation);
      return violation ? undefined : copied;
    }
    const cited = read.filter(({ source }) => citesSource(fields.source_url, source));
    if (cited.length > 0) return checker.check({ at, assertion: toAssertion(fields), item, cited, fields });
    const unread = `Its source, ${JSON.stringify(fields.source_url)}, was never read. Cite only a source that you were shown or fetched.`;
    checker.refusals.refuse(at, subject, fromBelow.size > 0 ? NOT_A_COPY : unread);
    return undefined;
  };

  const kept = new Set<string>();
  const left = new Set<Json>();
  for (const { at, value } of findValuesAtPath(returned.value, paths.claims)) {
    if (!isObject(value)) continue;
    const claim = await checkFields(at, value);
    if (claim) kept.add(claim.id);
    else left.add(value);
  }
  return { value: removeValues(returned.value, left), kept: [...kept], checker };
}

/** Without a pointer, `name`, `asOf` and a boolean `value` are the user's own fields, and mean nothing to code. */
function toAssertion(fields: JsonObject): Assertion {
  const assertion = readAssertion(fields);
  if (isPointed(assertion)) return assertion;
  const { statement = null, value = null, unit = null, as_of: asOf = null } = fields;
  return readAssertion({ statement, value: typeof value === 'boolean' ? null : value, unit, asOf });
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
