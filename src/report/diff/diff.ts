import type { Claim, Source } from '../../boundary/claim.ts';
import { type Json, type Ref, toCanonicalJson } from '../../boundary/json.ts';
import type { Location } from '../../boundary/passage.ts';
import { foldName } from '../../boundary/scope.ts';
import { getAnswer } from '../../claims/answer.ts';
import { readRows } from '../../journal/rows.ts';
import { getTable } from '../answers.ts';
import { assertNotFollowUp } from '../follow-up.ts';
import type { StoredRun } from '../stored-run.ts';
import { collectItemFacts, type ItemFacts } from './facts.ts';
import { buildRunHeading, type RunHeading } from './heading.ts';
import { type ClaimPair, findDifferingClaims } from './pairing.ts';

export interface Diff {
  before: RunHeading;
  after: RunHeading;
  /** The changes, in the order of the later run's items. */
  changes: Change[];
  /** Items that neither run answered. The diff can say nothing about them. */
  unanswered: string[];
}

export interface Change {
  item: string;
  /** A question id, or the path of a field under a contract without claims. Null for a claim that has no question. */
  question: string | null;
  kind: 'new' | 'changed' | 'gone';
  /**
   * - `source`: the cited passage changed.
   * - `reading`: the passage is the same, and the model read it differently.
   * - `failed`: in one of the runs, the item's worker failed or could not read the source.
   * - `job`: the scope, the question or the instructions changed.
   * - `unknown`: the fact depends on a tool's output, which is not compared.
   */
  cause: 'source' | 'reading' | 'failed' | 'job' | 'unknown';
  /** The cause, explained for a reader. */
  reason: string;
  /** This list is empty for a new fact. It has several entries if the run made several claims for the question. */
  before: Fact[];
  after: Fact[];
}

/** A claim, or a field of a custom return. A field has only `value`. */
export interface Fact {
  value: string;
  claim?: string;
  statement?: string;
  asOf?: string | null;
  passage?: string;
  source?: { name: string; url?: string; hash: string };
  location?: Location;
  /** Why the claim needs review, if it does. */
  doubt?: string;
}

type ChangeCause = Pick<Change, 'cause' | 'reason'>;

/** One side of the diff for an item: what one of the two runs says about it. */
interface Side {
  run: StoredRun;
  facts?: ItemFacts;
  /** Returns the run's sources by name. They are read on first use. */
  sources(): Promise<Map<string, Ref<Source>>>;
}

/** Lists the facts that are new, changed or gone from run `a` to run `b`, each with its cause. */
export async function diffRuns(a: StoredRun, b: StoredRun): Promise<Diff> {
  assertNotFollowUp(a);
  assertNotFollowUp(b);
  const [factsA, factsB] = [collectItemFacts(a), collectItemFacts(b)];
  const [sourcesA, sourcesB] = [createSourceLoader(a), createSourceLoader(b)];
  const changes: Change[] = [];
  const unanswered: string[] = [];
  for (const key of new Set([...factsB.keys(), ...factsA.keys()])) {
    const was: Side = { run: a, facts: factsA.get(key), sources: sourcesA };
    const is: Side = { run: b, facts: factsB.get(key), sources: sourcesB };
    const item = (is.facts ?? (was.facts as ItemFacts)).name;
    if ([was, is].every(({ facts }) => !facts || facts.failure !== undefined)) unanswered.push(item);
    changes.push(...(await diffItem(item, was, is)));
  }
  return { before: buildRunHeading(a), after: buildRunHeading(b), changes, unanswered };
}

async function diffItem(item: string, was: Side, is: Side): Promise<Change[]> {
  const changes: Change[] = [];
  const add = (question: string | null, why: ChangeCause, before: Fact[], after: Fact[]): void => {
    const kind = before.length === 0 ? 'new' : after.length === 0 ? 'gone' : 'changed';
    changes.push({ item, question, kind, ...why, before, after });
  };
  for (const pair of findDifferingClaims(was.facts?.claims ?? [], is.facts?.claims ?? [])) {
    const why = explainAbsence(was, is, pair.question) ?? (await explainPassageChange(pair, was, is));
    add(
      pair.question,
      why ?? explainSameSourceChange(was, is, pair.question),
      pair.before.map(claimToFact),
      pair.after.map(claimToFact),
    );
  }
  for (const path of new Set([is, was].flatMap(({ facts }) => [...(facts?.fields.keys() ?? [])]))) {
    const [before, after] = [was.facts?.fields.get(path), is.facts?.fields.get(path)];
    if (toCanonicalJson(before ?? null) === toCanonicalJson(after ?? null)) continue;
    const why = explainAbsence(was, is, null) ?? explainInputChange(was, is) ?? explainSameSourceChange(was, is, null);
    add(path || null, why, fieldToFacts(before), fieldToFacts(after));
  }
  return changes;
}

/** Explains a change that arose because one of the runs did not ask the question, or its worker failed. */
function explainAbsence(was: Side, is: Side, question: string | null): ChangeCause | undefined {
  if (!is.facts) return { cause: 'job', reason: 'the item is no longer in the scope' };
  if (!was.facts) return { cause: 'job', reason: 'the item is new in the scope' };
  if (question !== null && !findQuestionText(is, question))
    return { cause: 'job', reason: 'the question is no longer asked' };
  if (question !== null && !findQuestionText(was, question)) return { cause: 'job', reason: 'the question is new' };
  if (is.facts.failure) return { cause: 'failed', reason: `its worker failed: ${is.facts.failure}` };
  if (was.facts.failure) return { cause: 'failed', reason: `its worker had failed: ${was.facts.failure}` };
  return undefined;
}

/**
 * Compares the cited passage rather than the whole file, so that an edit elsewhere in a source does not hide a
 * misreading.
 */
async function explainPassageChange(
  { before, after }: ClaimPair,
  was: Side,
  is: Side,
): Promise<ChangeCause | undefined> {
  const cited = [
    ...after.flatMap((claim) => listRead(claim, is)).map((claim) => ({ claim, other: was, lacking: 'is new' })),
    ...before
      .flatMap((claim) => listRead(claim, was))
      .map((claim) => ({ claim, other: is, lacking: 'was not read this time' })),
  ];
  for (const { claim, other, lacking } of cited) {
    const { name } = claim.source;
    const ref = (await other.sources()).get(name);
    if (ref === undefined) {
      const wasTried = other.facts?.result?.unresolved.some((entry) => entry.includes(`${name}:`));
      const when = other === is ? 'this time' : 'then';
      return wasTried
        ? { cause: 'failed', reason: `${name} could not be read ${when}` }
        : { cause: 'source', reason: `${name} ${lacking}` };
    }
    const { passages, date } = await other.run.blobs.get(ref);
    if (!passages.some(({ text }) => text === claim.passage.text))
      return { cause: 'source', reason: `${name} changed` };
    if (date !== claim.source.date) return { cause: 'source', reason: `the date of ${name} changed` };
  }
  return undefined;
}

/** Lists the claims that were read for this one: itself or, for a formula column, its inputs. */
function listRead(claim: Claim, side: Side): Claim[] {
  const inputs = (claim.derivation?.inputs ?? []).flatMap(
    (input) => getTable(side.run).claims.get(input.claim ?? '') ?? [],
  );
  return inputs.length > 0 ? inputs.flatMap((input) => listRead(input, side)) : [claim];
}

/** A field cites no passage, so this compares all the sources that its worker was shown. */
function explainInputChange(was: Side, is: Side): ChangeCause | undefined {
  const listShownSources = ({ facts }: Side): string =>
    toCanonicalJson(facts?.result?.shown.map(({ source }) => source).sort() ?? []);
  if (listShownSources(was) !== listShownSources(is))
    return { cause: 'source', reason: 'its worker read other or changed sources' };
  if (was.facts?.result?.reusable && is.facts?.result?.reusable) return undefined;
  return { cause: 'unknown', reason: 'its worker used tools, whose output is not compared' };
}

/** When the sources are the same, either the worker had different instructions or it read the sources differently. */
function explainSameSourceChange(was: Side, is: Side, question: string | null): ChangeCause {
  const [before, after] = [collectInstructions(was, question), collectInstructions(is, question)];
  const changed = Object.keys(after).filter(
    (part) => toCanonicalJson(before[part] ?? null) !== toCanonicalJson(after[part] ?? null),
  );
  if (changed.length > 0) return { cause: 'job', reason: `the source is the same; ${changed.join(' and ')} changed` };
  const [first, second] = [was, is].map(
    ({ run, facts }) => run.record.boundaries.get(facts?.result?.boundaryId ?? '')?.model,
  );
  const reader = first === second ? 'the model' : `another model, ${second},`;
  return { cause: 'reading', reason: `${reader} read the same source differently` };
}

function collectInstructions(side: Side, question: string | null): Record<string, unknown> {
  const { setup, record } = side.run;
  const { name = '', result } = side.facts ?? {};
  const type = setup.types[result?.type ?? ''];
  return {
    'the question': question && findQuestionText(side, question),
    'the constraints': setup.constraints,
    'its notes': setup.notes.find(([item]) => foldName(item) === foldName(name))?.[1],
    'the task': [foldName(record.boundaries.get(result?.boundaryId ?? '')?.task ?? ''), type?.instructions ?? null],
    'the contract': type?.contract.kind === 'findings' ? null : type?.contract,
  };
}

function findQuestionText({ run }: Side, id: string): string | undefined {
  const contracts = Object.values(run.setup.types).map(({ contract }) => contract);
  const asked = contracts.flatMap((contract) => (contract.kind === 'findings' ? contract.questions : []));
  const question = [...run.setup.questions.filter(({ formula }) => formula), ...asked].find((one) => one.id === id);
  return question?.formula ?? question?.ask;
}

function createSourceLoader({ store, record }: StoredRun): Side['sources'] {
  const read = async (): Promise<Map<string, Ref<Source>>> => {
    const byName = new Map<string, Ref<Source>>();
    for await (const { event } of readRows(store, record.id)) {
      if (event.type === 'source.read') byName.set(event.name, event.source);
    }
    return byName;
  };
  let sources: ReturnType<typeof read> | undefined;
  return () => {
    sources ??= read();
    return sources;
  };
}

function claimToFact(claim: Claim): Fact {
  const { id, statement, asOf, passage } = claim;
  const { name, url, hash } = claim.source;
  const value = `${claim.name ? `${claim.name}: ` : ''}${getAnswer(claim).display}`;
  const doubt = claim.doubt && { doubt: claim.doubt.reason };
  return {
    value,
    claim: id,
    statement,
    asOf,
    passage: passage.text,
    source: { name, url, hash },
    location: claim.location,
    ...doubt,
  };
}

function fieldToFacts(value: Json | undefined): Fact[] {
  return value === undefined ? [] : [{ value: typeof value === 'string' ? value : JSON.stringify(value) }];
}
