import type { Claim } from '../boundary/claim.ts';
import type { Question } from '../boundary/contract.ts';
import type { Result } from '../boundary/outcome.ts';
import type { Scope } from '../boundary/scope.ts';
import { getAnswer } from '../claims/answer.ts';
import { type Expression, parseFormula } from '../claims/formulas/parse.ts';
import { flattenResults, indexClaims, type ResultTree } from '../journal/results.ts';
import { buildAnsweredCell } from './answered.ts';
import { getCellKey, parseCellKey, type Table } from './cell.ts';
import { explainEmptyCell } from './empty.ts';
import { type ColumnInput, calculateCell } from './formula-column.ts';
import { applyDecision, isOverruled, type StandingDecision } from './settle.ts';

interface TableOptions {
  /** The items that get a row. Any other item that a worker was asked about gets one too. */
  items?: Scope;
  /** By the key of the cell. */
  decisions?: Map<string, StandingDecision>;
}

interface Column {
  question: Question;
  expression?: Expression;
}

/** What an item's row is built from, apart from the user's decisions. */
interface RowBasis {
  item: string;
  questions: Question[];
  claims: Claim[];
  /** The result that accounts for an empty cell. */
  result?: Result;
}

interface KnownRow {
  basis: RowBasis;
  row: ColumnInput[];
}

/** A run that is watched or reviewed has its table built again and again, and most of its rows stay the same. */
const knownRows = new WeakMap<Result, Map<string, KnownRow>>();

/** Builds the answers from the results in some trees. */
export function buildTable(
  trees: ResultTree[],
  questions: Question[],
  { items = [], decisions }: TableOptions = {},
): Table {
  const results = flattenResults(trees);
  const doubted = new Map(results.flatMap((result) => result.doubted ?? []).map((claim) => [claim.id, claim]));
  const table: Table = { cells: [], claims: indexClaims(trees), doubted, overruled: new Map() };
  const columns = new Map(questions.map((question) => [question.id, toColumn(question)]));
  const workers = indexLastWorkers(results);
  const unfinished = indexUnfinished(results);
  const claimsByItem = new Map<string | null, Claim[]>();
  for (const claim of [...table.claims.values(), ...doubted.values()]) {
    if (!claimsByItem.has(claim.item)) claimsByItem.set(claim.item, []);
    claimsByItem.get(claim.item)?.push(claim);
  }
  const decided = new Set([...(decisions?.keys() ?? [])].map((key) => parseCellKey(key).item));

  for (const item of new Set([...items, ...workers.keys()])) {
    const result = workers.get(item) ?? unfinished.get(item);
    const basis = { item, questions, claims: claimsByItem.get(item) ?? [], result };
    const undecided = recallRow(basis, columns);
    const row = decided.has(item) ? buildRow(basis, columns, decisions) : undecided;
    for (const { question, cell, claim } of row) {
      table.cells.push(cell);
      if (question.formula && claim) table[claim.doubt ? 'doubted' : 'claims'].set(claim.id, claim);
    }
    if (row === undecided) continue;
    for (const claim of listOverruled(basis, row, undecided)) table.overruled.set(claim.id, claim);
  }
  return table;
}

function recallRow(basis: RowBasis, columns: Map<string, Column>): ColumnInput[] {
  const { item, questions, claims, result } = basis;
  if (!result) return buildRow(basis, columns);
  const rows = knownRows.get(result) ?? new Map<string, KnownRow>();
  knownRows.set(result, rows);
  const known = rows.get(item);
  const isSame =
    known?.basis.questions === questions &&
    known.basis.claims.length === claims.length &&
    known.basis.claims.every((claim, i) => claim === claims[i]);
  if (isSame) return known.row;
  const row = buildRow(basis, columns);
  rows.set(item, { basis, row });
  return row;
}

function buildRow(basis: RowBasis, columns: Map<string, Column>, decisions?: TableOptions['decisions']): ColumnInput[] {
  // A formula may name a later column, so each cell is built when it is first needed.
  const row = new Map<string, ColumnInput>();
  const getInput = (id: string): ColumnInput => {
    const input = row.get(id) ?? buildCell(id);
    row.set(id, input);
    return input;
  };
  const buildCell = (id: string): ColumnInput => {
    const { question, expression } = columns.get(id) as Column;
    const address = { item: basis.item, question: id };
    const standing = decisions?.get(getCellKey(address));
    if (!expression) return readCell(basis, question, standing);

    const { cell, claim } = calculateCell(address, { question, expression }, getInput);
    // A formula follows its inputs, so its confirmation lasts only while its result is the same.
    const isConfirmed = standing && cell.value !== null && standing.decision.answer.value === cell.value;
    return { question, cell: isConfirmed ? applyDecision(cell, { ...standing, holds: true }) : cell, claim };
  };
  return [...columns.keys()].map(getInput);
}

function readCell({ item, claims, result }: RowBasis, question: Question, standing?: StandingDecision): ColumnInput {
  const address = { item, question: question.id };
  const own = claims.filter((claim) => claim.question === question.id);
  const read = own.length > 0 ? buildAnsweredCell(address, question, own) : explainEmptyCell(address, result);
  const cell = standing ? applyDecision(read, standing) : read;
  return { question, cell, claim: own.find(({ id }) => id === cell.claims[0]) };
}

/** Lists the claims that a decision has replaced, and the calculations that it changed, which the root may have cited. */
function listOverruled({ claims }: RowBasis, row: ColumnInput[], undecided: ColumnInput[]): Claim[] {
  return row.flatMap(({ question, cell, claim }, i) => {
    const before = undecided[i]?.claim;
    if (question.formula) return before && !before.doubt && (claim?.id !== before.id || claim.doubt) ? before : [];
    if (!isOverruled(cell)) return [];
    return claims.filter((one) => one.question === question.id && getAnswer(one).display !== cell.display);
  });
}

/** By item, the lowest agent that had it and was not accepted. It accounts for a worker that never started. */
function indexUnfinished(results: Result[]): Map<string, Result> {
  const unfinished = results.filter(({ status }) => status !== 'accepted');
  return new Map(unfinished.flatMap((result) => result.scope.map((item) => [item, result] as const)));
}

/** The job's check has already refused a formula that cannot be read. */
function toColumn(question: Question): Column {
  return { question, expression: question.formula ? (parseFormula(question.formula) as Expression) : undefined };
}

/** An item that was asked more than once is accounted for by its last accepted result or, with none, by its last. */
function indexLastWorkers(results: Result[]): Map<string, Result> {
  const workers = new Map<string, Result>();
  for (const result of results.filter(({ contract }) => contract === 'findings')) {
    for (const item of result.scope)
      if (result.status === 'accepted' || workers.get(item)?.status !== 'accepted') workers.set(item, result);
  }
  return workers;
}
