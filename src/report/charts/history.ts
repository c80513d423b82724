import type { Question } from '../../boundary/contract.ts';
import { foldName } from '../../boundary/scope.ts';
import type { Cell } from '../../cells/cell.ts';
import { listRuns, type RunListing, readRecord } from '../../journal/runs.ts';
import { listColumns } from '../../runtime/setup.ts';
import { getTable } from '../answers.ts';
import { getQuestionText } from '../decisions.ts';
import { loadRunFromRecord, type StoredRun } from '../stored-run.ts';
import { type Figure, listFigures } from './figures.ts';

/** What a cell held in one run. */
export interface HistoryEntry extends Pick<Cell, 'item' | 'question' | 'status' | 'display' | 'asOf'> {
  runId: string;
  startedAt: number;
  /** Its number, if it has exactly one. */
  amount?: Figure['amount'];
}

/** A run's cells, by their item and their question's text. A question that was reworded starts a new history. */
export type Snapshot = Map<string, HistoryEntry>;

/** Gives a cell's entries, oldest first. The last is from the cell's own run. */
export type History = (cell: Cell) => HistoryEntry[];

const MAX_RUNS = 12;
/** Each earlier run is read whole, so a large table gets fewer of them. */
const MAX_EARLIER_CELLS = 30_000;

/** Loads the history of a run's cells, over that run and the earlier runs of its job. `keep` may cache a snapshot. */
export async function loadHistory(
  run: StoredRun,
  keep: (listing: RunListing, load: () => Promise<Snapshot>) => Promise<Snapshot> = (_, load) => load(),
): Promise<History> {
  const { store, record, setup } = run;
  const table = getTable(run);
  const questions = new Map(listColumns(setup).map((question) => [question.id, question]));
  const most = Math.min(MAX_RUNS - 1, Math.ceil(MAX_EARLIER_CELLS / table.cells.length));
  const all = table.cells.length > 0 ? await listRuns(store) : [];
  // A replay repeats an earlier run's answers under a later date.
  const earlier = all
    .slice(all.findIndex(({ runId }) => runId === record.id) + 1)
    .filter(
      ({ name, status, replay, followUpOf }) => name === setup.name && !replay && !followUpOf && status !== 'running',
    );

  const snapshots: Snapshot[] = [];
  for (const listing of earlier.slice(0, most).reverse()) {
    const load = async (): Promise<Snapshot> =>
      takeSnapshot(await loadRunFromRecord(store, await readRecord(store, listing.runId)));
    snapshots.push(await keep(listing, load));
  }
  return (cell) => {
    const key = getHistoryKey(cell, questions.get(cell.question) as Question);
    return [...snapshots.flatMap((snapshot) => snapshot.get(key) ?? []), toEntry(cell, run)];
  };
}

/** Whether the cell has had more than one answer. A run that found none is a gap, and no change. */
export function hasChanged(entries: HistoryEntry[]): boolean {
  return new Set(entries.filter(({ display }) => display).map(identifyAnswer)).size > 1;
}

/** Finds the last answer that an earlier run gave, if it is not the cell's answer now. */
export function findEarlierAnswer(entries: HistoryEntry[]): HistoryEntry | undefined {
  const [earlier, now] = [entries.slice(0, -1).findLast(({ display }) => display), entries.at(-1)];
  return earlier && now && identifyAnswer(earlier) !== identifyAnswer(now) ? earlier : undefined;
}

/** Two runs may word one amount differently. */
export function identifyAnswer({ amount, display }: HistoryEntry): string {
  return amount ? JSON.stringify([amount.value, amount.currency, amount.unit]) : display;
}

function takeSnapshot(run: StoredRun): Snapshot {
  const questions = new Map(listColumns(run.setup).map((question) => [question.id, question]));
  return new Map(
    getTable(run).cells.map((cell) => [
      getHistoryKey(cell, questions.get(cell.question) as Question),
      toEntry(cell, run),
    ]),
  );
}

function getHistoryKey({ item }: Cell, question: Question): string {
  return JSON.stringify([foldName(item), getQuestionText(question)]);
}

function toEntry(cell: Cell, run: StoredRun): HistoryEntry {
  const { item, question, status, display, asOf, value } = cell;
  const [figure] = Array.isArray(value) ? [] : listFigures(cell, getTable(run));
  return {
    runId: run.record.id,
    startedAt: run.record.startedAt,
    item,
    question,
    status,
    display,
    asOf,
    amount: figure?.amount,
  };
}
