import type { Claim, Sentence, SourceSpec } from '../boundary/claim.ts';
import { getLabel, type Question } from '../boundary/contract.ts';
import type { Json } from '../boundary/json.ts';
import type { Result } from '../boundary/outcome.ts';
import { createSubjectFinder } from '../boundary/scope.ts';
import { type Cell, type CellStatus, getCellKey } from '../cells/cell.ts';
import { findFigureSpans } from '../claims/check-sentence.ts';
import { replaceGlobs } from '../claims/constraints.ts';
import type { FindingsReturn } from '../contracts/findings.ts';
import type { ProseReturn } from '../contracts/prose.ts';
import { flattenResults } from '../journal/results.ts';
import { listColumns } from '../runtime/setup.ts';
import { collectWorkerResults, getTable, hasConflict, listCellClaims, listUnresolved } from './answers.ts';
import { findCellsChangedSince } from './follow-up.ts';
import { formatIsoDate, listOriginNotices, listPendingItems, listStatusNotices, type Notice } from './notices.ts';
import type { StoredRun } from './stored-run.ts';

/** The content of a report, in any format. A model writes only `prose`, `output` and `items`; code builds the rest. */
export interface Report {
  runId: string;
  name: string;
  model: string;
  /** The day on which the run started, as YYYY-MM-DD in UTC. */
  date: string;
  /** What a reader must know first: that the run is not complete, is a replay, used a fallback model or reuses earlier results. */
  notices: Notice[];
  /** The root's paragraphs, if the job uses the findings contract. */
  prose: ReportSentence[][];
  /** The root's return, if the job uses any other contract. */
  output?: Json;
  scope: string[];
  questions: Question[];
  /** Under the findings contract, there is one row for each item, with one cell for each question. */
  rows: { item: string; cells: ReportCell[] }[];
  /** The returns of workers that do not use the findings contract, with the claims made in them. */
  items: { name: string; value: Json; claims: Claim[] }[];
  claims: Claim[];
  /** The claims that are held for review. */
  doubted: Claim[];
  /** Every claim that a cell or a sentence may cite, with those that a correction has overruled. */
  citable: Claim[];
  unresolved: string[];
  /** Claims that a constraint refused, where `unresolved` does not already say so. */
  keptOut: string[];
  constraints: { text: string; checked: boolean }[];
  /** Every source that an agent was shown. */
  sources: ReportSource[];
}

export interface ReportSentence extends Sentence {
  /** Says how the user has since corrected what the sentence cites. */
  correction?: string;
}

export interface ReportCell extends Omit<Cell, 'status'> {
  /** A cell is `running` while it is empty only because the run is still under way. */
  status: CellStatus | 'running';
  /** Its claims, found or doubted. */
  evidence: Claim[];
  conflict: boolean;
}

export interface ReportSource extends SourceSpec {
  name: string;
  hash: string;
  /** Whether any claim cites this source. */
  cited: boolean;
}

export async function buildReport(run: StoredRun): Promise<Report> {
  const { record, setup, tree } = run;
  const results = flattenResults([tree]);
  const claims = [...getTable(run).claims.values()];
  const doubted = [...getTable(run).doubted.values()];
  const findPending = createSubjectFinder(listPendingItems(run));
  const unresolved = listUnresolved(run).filter((entry) => !findPending(entry));
  const { overruled } = getTable(run);
  const toPlainWords = (entry: string): string => replaceGlobs(entry, setup.constraints);
  const items = [...collectWorkerResults(tree)].filter(([, { contract }]) => contract !== 'findings');
  return {
    runId: record.id,
    name: setup.followUp?.job ?? setup.name,
    model: setup.model,
    date: formatIsoDate(record.startedAt),
    notices: [...listStatusNotices(run), ...listOriginNotices(run), ...listUncheckedNotice(tree.result, claims)],
    ...(await markCorrections(extractRootReturn(tree.result), run)),
    scope: setup.tree.scope,
    ...buildFindingsTable(run),
    items: items.map(([name, { value = null, claims }]) => ({ name, value, claims })),
    claims,
    doubted,
    citable: [...new Set([...claims, ...doubted, ...overruled.values()])],
    unresolved: unresolved.map(toPlainWords),
    keptOut: listKeptOutClaims(run, results).map(toPlainWords),
    constraints: setup.constraints.map(({ text, check }) => ({ text, checked: check !== undefined })),
    sources: await loadReportSources(run, results, [...claims, ...doubted]),
  };
}

function extractRootReturn({ contract, value, claims }: Result): Pick<Report, 'prose' | 'output'> {
  if (value === undefined) return { prose: [] };
  if (contract === 'prose' || contract === 'answer') return { prose: (value as unknown as ProseReturn).paragraphs };
  if (contract !== 'findings') return { prose: [], output: value };
  return { prose: [[{ text: (value as unknown as FindingsReturn).summary, cites: claims.map(({ id }) => id) }]] };
}

async function markCorrections(
  { prose, output }: Pick<Report, 'prose' | 'output'>,
  run: StoredRun,
): Promise<Pick<Report, 'prose' | 'output'>> {
  const { followUp } = run.setup;
  const table = getTable(run);
  // A follow-up has no cells, and keeps copies of the claims that it cites.
  const cells = followUp ? [...(await findCellsChangedSince(run)).values()] : table.cells;
  const overruled = followUp ? new Map([...table.claims].filter(([, { fromRun }]) => fromRun)) : table.overruled;
  const labels = new Map(
    (followUp?.columns ?? listColumns(run.setup)).map((question) => [question.id, getLabel(question)]),
  );
  const mark = (sentence: Sentence): ReportSentence => {
    const keys = new Set(sentence.cites.flatMap((id) => overruled.get(id) ?? []).map(getCellKey));
    const changed = keys.size > 0 ? cells.filter((cell) => keys.has(getCellKey(cell))) : [];
    const now = changed.map(
      ({ item, question, display }) => `${item}, ${labels.get(question)} is now ${display || 'missing'}`,
    );
    return now.length > 0 ? { ...sentence, correction: `Corrected since: ${now.join('; ')}.` } : sentence;
  };
  return { prose: prose.map((paragraph) => paragraph.map(mark)), output };
}

function buildFindingsTable(run: StoredRun): Pick<Report, 'questions' | 'rows'> {
  const table = getTable(run);
  const pending = new Set(listPendingItems(run));
  const rows = new Map<string, ReportCell[]>();
  for (const cell of table.cells) {
    const cells = rows.get(cell.item) ?? [];
    const isRunning = pending.has(cell.item) && (cell.status === 'failed' || cell.status === 'missing');
    const state = isRunning && ({ status: 'running', reason: 'Its worker has not finished.' } as const);
    cells.push({ ...cell, ...state, evidence: listCellClaims(cell, table), conflict: hasConflict(cell, table) });
    rows.set(cell.item, cells);
  }
  return { questions: listColumns(run.setup), rows: [...rows].map(([item, cells]) => ({ item, cells })) };
}

/**
 * Warns that the figures in a free-form return were not checked. Next to checked claims, a reader would assume that
 * they were.
 */
function listUncheckedNotice({ contract, value }: Result, claims: Claim[]): Notice[] {
  const isFree = contract === 'custom' || contract === 'plain';
  if (!isFree || claims.length === 0 || findFigureSpans(JSON.stringify(value ?? null)).length === 0) return [];
  const text = "Code checked the claims against their sources. It did not check other figures in the root's return.";
  return [{ kind: 'note', text }];
}

/**
 * Lists the claims that a constraint refused. Their statements are omitted, so that nobody can copy a refused figure
 * from the report.
 */
function listKeptOutClaims({ setup, tree }: StoredRun, results: Result[]): string[] {
  const said = tree.result.unresolved.join('\n');
  const lines = results
    .flatMap(({ refused }) => refused)
    .filter(({ kind, reason }) => kind === 'claim' && setup.constraints.some(({ text }) => reason.includes(text)))
    .filter(({ reason }) => !said.includes(reason))
    .map(({ item, question, reason }) => [item, question, reason].filter(Boolean).join(': '));
  return [...new Set(lines)];
}

async function loadReportSources({ blobs }: StoredRun, results: Result[], claims: Claim[]): Promise<ReportSource[]> {
  const cited = new Set(claims.map(({ source }) => source.ref));
  const inputs = new Set(
    claims.flatMap(({ derivation }) => derivation?.inputs.map(({ evidence }) => evidence?.hash) ?? []),
  );
  const sources: ReportSource[] = [];
  for (const ref of new Set([...results.flatMap(({ shown }) => shown.map(({ source }) => source)), ...cited])) {
    const { name, path, url, redirectedTo, date, hash } = await blobs.get(ref);
    sources.push({ name, path, url, redirectedTo, date, hash, cited: cited.has(ref) || inputs.has(hash) });
  }
  return sources;
}
