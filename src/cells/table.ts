import type { Claim } from '../boundary/claim.ts';
import type { Question } from '../boundary/contract.ts';
import type { Result } from '../boundary/outcome.ts';
import type { Scope } from '../boundary/scope.ts';
import { getAnswer } from '../claims/answer.ts';
import { type Expression, parseFormula } from '../claims/formulas/parse.ts';
import { flattenResults, indexClaims, type ResultTree } from '../journal/results.ts';
import { buildAnsweredCell } from './answered.ts';
import { type CellAddress, getCellKey, type Table } from './cell.ts';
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

/** Builds the answers from the results in some trees. */
export function buildTable(
  trees: ResultTree[],
  questions: Question[],
  { items = [], decisions }: TableOptions = {},
): Table {
  const table = new TableBuilder(trees, questions, decisions).build(items);
  // The root may have cited a calculation that a correction has since changed.
  for (const [id, claim] of decisions?.size ? buildTable(trees, questions, { items }).claims : []) {
    if (!table.claims.has(id)) table.overruled.set(id, claim);
  }
  return table;
}

class TableBuilder {
  readonly #table: Table;
  readonly #columns: Map<string, Column>;
  readonly #decisions: TableOptions['decisions'];
  readonly #claimsByCell = new Map<string, Claim[]>();
  readonly #workers: Map<string, Result>;
  /** By item, the lowest agent that had it and was not accepted. It accounts for a worker that never started. */
  readonly #unfinished = new Map<string, Result>();

  constructor(trees: ResultTree[], questions: Question[], decisions: TableOptions['decisions']) {
    const results = flattenResults(trees);
    const doubted = new Map(results.flatMap((result) => result.doubted ?? []).map((claim) => [claim.id, claim]));
    this.#table = { cells: [], claims: indexClaims(trees), doubted, overruled: new Map() };
    this.#columns = new Map(questions.map((question) => [question.id, toColumn(question)]));
    this.#decisions = decisions;
    this.#workers = indexLastWorkers(results);
    for (const claim of [...this.#table.claims.values(), ...doubted.values()]) {
      const key = getCellKey(claim);
      this.#claimsByCell.set(key, [...(this.#claimsByCell.get(key) ?? []), claim]);
    }
    for (const result of results.filter(({ status }) => status !== 'accepted')) {
      for (const item of result.scope) this.#unfinished.set(item, result);
    }
  }

  build(items: Scope): Table {
    for (const item of new Set([...items, ...this.#workers.keys()])) {
      // A formula may name a later column, so each cell is built when it is first needed.
      const row = new Map<string, ColumnInput>();
      const getInput = (id: string): ColumnInput => {
        const input = row.get(id) ?? this.#buildCell({ item, question: id }, getInput);
        row.set(id, input);
        return input;
      };
      for (const id of this.#columns.keys()) this.#table.cells.push(getInput(id).cell);
    }
    return this.#table;
  }

  #buildCell(address: CellAddress, getInput: (id: string) => ColumnInput): ColumnInput {
    const { question, expression } = this.#columns.get(address.question) as Column;
    if (!expression) return this.#readCell(address, question);

    const { cell, claim } = calculateCell(address, { question, expression }, getInput);
    if (claim) this.#table[claim.doubt ? 'doubted' : 'claims'].set(claim.id, claim);
    // A formula follows its inputs, so its confirmation lasts only while its result is the same.
    const decision = this.#decisions?.get(getCellKey(address))?.decision;
    const isConfirmed = decision && cell.value !== null && decision.answer.value === cell.value;
    return { question, cell: isConfirmed ? applyDecision(cell, { decision, holds: true }) : cell, claim };
  }

  #readCell(address: CellAddress, question: Question): ColumnInput {
    const { item } = address;
    const claims = this.#claimsByCell.get(getCellKey(address)) ?? [];
    const read =
      claims.length > 0
        ? buildAnsweredCell(address, question, claims)
        : explainEmptyCell(address, this.#workers.get(item) ?? this.#unfinished.get(item));
    const standing = this.#decisions?.get(getCellKey(address));
    const cell = standing ? applyDecision(read, standing) : read;
    for (const claim of isOverruled(cell) ? claims : []) {
      if (getAnswer(claim).display !== cell.display) this.#table.overruled.set(claim.id, claim);
    }
    return { question, cell, claim: claims.find(({ id }) => id === cell.claims[0]) };
  }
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
