import type { Source } from '../boundary/claim.ts';
import { BrieftreeError } from '../boundary/errors.ts';
import { ROOT } from '../boundary/ids.ts';
import type { Ref } from '../boundary/json.ts';
import type { Result } from '../boundary/outcome.ts';
import { type Cell, getCellKey } from '../cells/cell.ts';
import { type FollowUp, writeCorrections } from '../cells/followed-run.ts';
import { buildTable } from '../cells/table.ts';
import { readDecisions } from '../journal/decisions.ts';
import type { RunRecord } from '../journal/record.ts';
import { computeRef } from '../journal/refs.ts';
import { flattenResults, loadTrees } from '../journal/results.ts';
import { readRows } from '../journal/rows.ts';
import type { RunSource } from '../retrieval/source-library.ts';
import { listColumns, type Setup } from '../runtime/setup.ts';
import { getTable } from './answers.ts';
import { getQuestionText } from './decisions.ts';
import type { StoredRun } from './stored-run.ts';

interface Snapshot {
  followUp: FollowUp;
  sources: Setup['sources'];
  /** What must be stored with the follow-up, by reference. */
  blobs: [ref: string, text: string][];
}

/** Describes a run as it stands now, for a follow-up question to read. */
export async function snapshotRun(run: StoredRun): Promise<Snapshot> {
  const { record, setup, tree } = run;
  const columns = listColumns(setup);
  const { cells } = getTable(run);
  const corrections = writeCorrections(cells, columns);
  const text = JSON.stringify(corrections ?? null);
  const ref = computeRef(text);
  const { sources, unread } = await pinSources(run);
  const followUp: FollowUp = {
    runId: record.id,
    startedAt: record.startedAt,
    job: setup.name,
    task: setup.tree.task,
    items: [...new Set([setup.tree.scope, ...flattenResults([tree]).map(({ scope }) => scope)].flat())],
    columns,
    results: listEndedResults(record, ROOT),
    decisions: [...run.decisions],
    corrections: corrections && { name: corrections.name, hash: corrections.hash, ref },
    unread,
    ...(!record.boundaries.get(ROOT)?.outcome && { isUnfinished: true }),
  };
  return { followUp, sources, blobs: corrections ? [[ref, text]] : [] };
}

export function assertNotFollowUp({ record, setup: { followUp } }: StoredRun): void {
  if (!followUp) return;
  const problem = `Run ${record.id} is a follow-up question, and has no cells.`;
  throw new BrieftreeError('bad-usage', `${problem} Name the run that it is about: ${followUp.runId}.`);
}

/** Finds the cells of a follow-up's run that the user has changed since the question was asked, by their keys. */
export async function findCellsChangedSince({
  store,
  blobs,
  record,
  setup: { followUp },
}: StoredRun): Promise<Map<string, Cell>> {
  const all = followUp ? await readDecisions(store, followUp.job) : [];
  const later = all.filter(({ runId, at }) => runId === followUp?.runId && at >= record.startedAt);
  if (!followUp || later.length === 0) return new Map();

  const { columns, items } = followUp;
  const trees = await loadTrees(blobs, followUp.results);
  const decisions = new Map(followUp.decisions);
  const before = buildTable(trees, columns, { items, decisions }).cells;
  for (const decision of later) {
    for (const { id } of columns.filter((column) => getQuestionText(column) === decision.question))
      decisions.set(getCellKey({ item: decision.item, question: id }), { decision, holds: true });
  }
  const changed = buildTable(trees, columns, { items, decisions }).cells.filter(
    (cell, i) => cell.display !== before[i]?.display,
  );
  return new Map(changed.map((cell) => [getCellKey(cell), cell]));
}

/** Lists an agent's result or, if it has not ended, those of the nearest agents below it that have. */
function listEndedResults(record: RunRecord, id: string): Ref<Result>[] {
  const { outcome, children = [] } = record.boundaries.get(id) ?? {};
  return outcome ? [outcome.result] : children.flatMap((child) => listEndedResults(record, child));
}

/** Points each of the run's sources at its stored text. A page that an agent fetched goes to that agent's items. */
async function pinSources({
  store,
  record,
  setup,
  tree,
  blobs,
}: StoredRun): Promise<Pick<Snapshot, 'sources'> & Pick<FollowUp, 'unread'>> {
  const read: NonNullable<RunSource['stored']>[] = [];
  for await (const { event } of readRows(store, record.id))
    if (event.type === 'source.read') read.push({ ref: event.source, name: event.name, readAt: event.at });
  const byName = new Map<string, typeof read>();
  for (const stored of read) byName.set(stored.name, [...(byName.get(stored.name) ?? []), stored]);

  const unread = new Set<string>();
  const unassigned = new Map(read.map((stored) => [stored.ref, stored]));
  const pin = (spec: RunSource): RunSource[] => {
    const name = spec.path ?? spec.url ?? '';
    const readings = byName.get(name) ?? [];
    if (readings.length === 0) unread.add(name);
    for (const { ref } of readings) unassigned.delete(ref);
    return readings.map((stored) => ({ ...spec, stored }));
  };
  const all = setup.sources.all.flatMap(pin);
  const byItem = new Map(setup.sources.byItem.map(([item, specs]) => [item, specs.flatMap(pin)]));

  const results = flattenResults([tree]);
  for (const stored of unassigned.values()) {
    const { url, tool }: Source = await blobs.get(stored.ref);
    const readers = results.filter(({ shown }) => shown.some(({ source }) => source === stored.ref));
    const isShared = readers.length === 0 || readers.some(({ scope }) => scope.length !== 1);
    if (isShared) all.push({ url, tool, stored });
    for (const item of new Set(isShared ? [] : readers.flatMap(({ scope }) => scope)))
      byItem.set(item, [...(byItem.get(item) ?? []), { url, tool, stored }]);
  }
  return { sources: { all, byItem: [...byItem] }, unread: [...unread] };
}
