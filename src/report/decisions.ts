import type { Claim, Source } from '../boundary/claim.ts';
import type { Question } from '../boundary/contract.ts';
import type { Ref } from '../boundary/json.ts';
import type { Result } from '../boundary/outcome.ts';
import { createItemFinder } from '../boundary/scope.ts';
import { getCellKey } from '../cells/cell.ts';
import type { StandingDecision } from '../cells/settle.ts';
import { PART_SEPARATOR } from '../claims/passage-figures.ts';
import type { Blobs } from '../journal/blobs.ts';
import { type Decision, readDecisions } from '../journal/decisions.ts';
import type { RunRecord } from '../journal/record.ts';
import { hexDigest } from '../journal/refs.ts';
import { flattenResults, type ResultTree } from '../journal/results.ts';
import type { Store } from '../journal/store.ts';
import type { Setup } from '../runtime/setup.ts';

interface Run {
  store: Store;
  blobs: Blobs;
  record: RunRecord;
  setup: Setup;
  tree: ResultTree;
}

/** Loads the decisions that bear on a run, by the key of their cell: those that were made in it or in an earlier run. */
export async function loadDecisions(run: Run, questions: Question[]): Promise<Map<string, StandingDecision>> {
  const { store, record, setup, tree } = run;
  const all = questions.length > 0 ? await readDecisions(store, setup.name) : [];
  if (all.length === 0) return new Map();

  const workers = flattenResults([tree]).filter(({ contract }) => contract === 'findings');
  const findItem = createItemFinder([...setup.tree.scope, ...workers.flatMap(({ scope }) => scope)]);
  const latest = new Map<string, { item: string; decision: Decision }>();
  for (const decision of all.filter(
    ({ runId, runStartedAt }) => runId === record.id || runStartedAt < record.startedAt,
  )) {
    const item = findItem(decision.item);
    for (const { id } of questions.filter((question) => getQuestionText(question) === decision.question))
      if (item !== undefined) latest.set(getCellKey({ item, question: id }), { item, decision });
  }

  const standing = new Map<string, StandingDecision>();
  for (const [key, { item, decision }] of latest) {
    const own = workers.filter(({ scope }) => scope.includes(item));
    // While the item has no result, nothing is known of its sources.
    const isUnknown = own.every(
      ({ shown, sources, status }) => status !== 'accepted' && shown.length === 0 && !sources,
    );
    if (decision.runId === record.id) standing.set(key, { decision, holds: true });
    else if (!isUnknown) standing.set(key, { decision, holds: await stillHolds(run, decision, own) });
  }
  return standing;
}

export function getQuestionText({ formula, ask }: Question): string {
  return formula ?? ask;
}

/** Describes what a decision about a cell rests on. */
export function describeEvidence(
  claims: Claim[],
  workers: Result[],
): Pick<Decision, 'passages' | 'sourceNames' | 'sources'> {
  const texts = claims.flatMap(({ passage, derivation }) => [
    passage.text,
    ...(derivation?.inputs.flatMap(({ evidence }) => evidence?.passage.text ?? []) ?? []),
  ]);
  const passages = [...new Set(texts.flatMap((text) => text.split(PART_SEPARATOR)).map(hashWords))];
  const sourceNames = [...new Set(claims.map(({ source }) => source.name))];
  return { passages, sourceNames, ...(passages.length === 0 && { sources: hashSources(workers) }) };
}

async function stillHolds({ blobs, record }: Run, decision: Decision, workers: Result[]): Promise<boolean> {
  if (decision.passages.length === 0) return decision.sources === hashSources(workers);
  const missing = new Set(decision.passages);
  // What the worker was shown comes first. The passage may also lie in a source that it did not look into this time.
  const shown = workers.flatMap((worker) => worker.shown.map(({ source }) => source));
  for (const ref of new Set([...shown, ...record.readAt.keys()] as Ref<Source>[])) {
    const source = await blobs.get(ref);
    if (!shown.includes(ref) && !decision.sourceNames.includes(source.name)) continue;
    for (const { text } of source.passages) missing.delete(hashWords(text));
    if (missing.size === 0) return true;
  }
  return false;
}

function hashSources(workers: Result[]): string {
  return workers.map(({ sources, shown }) => sources ?? shown.map(({ source }) => source).join()).join();
}

/** A reader that improves may change a passage's spacing and borders, and it is still the same passage. */
function hashWords(text: string): string {
  return hexDigest(text.replace(/[\s|]+/g, ''), 24);
}
