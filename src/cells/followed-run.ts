import type { Answer, Claim, Source } from '../boundary/claim.ts';
import { getLabel, type Question } from '../boundary/contract.ts';
import { type Ref, toCanonicalJson } from '../boundary/json.ts';
import type { Result } from '../boundary/outcome.ts';
import type { Passage } from '../boundary/passage.ts';
import type { Scope } from '../boundary/scope.ts';
import { formatAmount, toAmount } from '../claims/format.ts';
import { measureWordOverlap } from '../claims/wording.ts';
import type { Blobs } from '../journal/blobs.ts';
import { hexDigest } from '../journal/refs.ts';
import { loadTrees, type ResultTree } from '../journal/results.ts';
import { type Cell, getCellKey, isSettled, type Table } from './cell.ts';
import { isOverruled, type StandingDecision } from './settle.ts';
import { buildTable } from './table.ts';

/**
 * The run that a follow-up question is about, as it stood when the question was asked. It is stored in the follow-up's
 * setup, so later decisions and `prune` cannot change what a resumed follow-up reads.
 */
export interface FollowUp {
  runId: string;
  startedAt: number;
  job: string;
  task: string;
  items: Scope;
  columns: Question[];
  results: Ref<Result>[];
  decisions: [cellKey: string, StandingDecision][];
  /** The source that code wrote from the user's corrections, so that a corrected value can be cited like any other. */
  corrections?: Pick<Claim['source'], 'name' | 'hash' | 'ref'>;
  /** The job's sources that the run has no text of. */
  unread: string[];
  /** Set if the run was under way or interrupted, so that some of its workers had no result yet. */
  isUnfinished?: true;
}

/** What a follow-up question may be answered from. */
export interface FollowedRun extends FollowUp {
  /** The run's results, in which the user's answers stand in place of the claims that they overrule. */
  trees: ResultTree[];
  /** Its `overruled` has the claims that the user replaced. Unlike a run's own, they are not among its `claims`. */
  table: Table;
}

const CORRECTIONS = "the user's corrections";

const loaded = new WeakMap<FollowUp, Promise<FollowedRun>>();

export function loadFollowedRun(blobs: Blobs, followUp: FollowUp): Promise<FollowedRun> {
  const run = loaded.get(followUp) ?? loadTrees(blobs, followUp.results).then((trees) => settleRun(followUp, trees));
  loaded.set(followUp, run);
  run.catch(() => loaded.delete(followUp));
  return run;
}

/** Writes the user's corrections as a source with a passage for each. Returns undefined if there are none. */
export function writeCorrections(cells: Cell[], columns: Question[]): Source | undefined {
  const passages = cells.filter(isOverruled).map((cell) => describeCorrection(cell, columns));
  return passages.length > 0
    ? { name: CORRECTIONS, hash: hexDigest(toCanonicalJson(passages), 64), passages }
    : undefined;
}

/** Lists the columns that a question in free words may be asking about. */
export function listRelatedColumns(text: string, columns: Question[]): Question[] {
  return columns.filter(
    (column) =>
      column.id === text ||
      measureWordOverlap(getLabel(column), text) === 1 ||
      measureWordOverlap(column.ask, text) >= 0.5,
  );
}

function settleRun(followUp: FollowUp, stored: ResultTree[]): FollowedRun {
  const { items, columns } = followUp;
  const options = { items, decisions: new Map(followUp.decisions) };
  const before = buildTable(stored, columns, options);
  const formulas = new Set(columns.flatMap(({ id, formula }) => (formula ? id : [])));
  const settled = before.cells.filter((cell) => cell.decision && isSettled(cell));
  const answered = settled.filter(({ question }) => !formulas.has(question));
  const decided = answered.flatMap((cell) =>
    isOverruled(cell) ? makeCorrectedClaims(cell, followUp) : listConfirmedClaims(cell, before),
  );

  const keys = new Set(answered.map(getCellKey));
  const isOpen = (claim: Claim): boolean => !keys.has(getCellKey(claim));
  const withdraw = ({ result, previous, below }: ResultTree): ResultTree => ({
    result: { ...result, claims: result.claims.filter(isOpen), doubted: result.doubted?.filter(isOpen) },
    previous: previous && withdraw(previous),
    below: below.map(withdraw),
  });
  const trees = stored.map(withdraw);
  trees[0]?.result.claims.push(...decided);

  const table = buildTable(trees, columns, options);
  for (const cell of table.cells.filter((one) => one.status === 'confirmed' && formulas.has(one.question)))
    for (const claim of listConfirmedClaims(cell, table)) table.claims.set(claim.id, claim);
  return { ...followUp, trees, table: { ...table, overruled: before.overruled } };
}

/** The user's confirmation lifts a doubt. */
function listConfirmedClaims(cell: Cell, { claims, doubted }: Table): Claim[] {
  return cell.claims
    .flatMap((id) => claims.get(id) ?? doubted.get(id) ?? [])
    .map(({ doubt: _, ...claim }) => ({ ...claim, decision: cell.decision }));
}

function makeCorrectedClaims(cell: Cell, { columns, corrections }: FollowUp): Claim[] {
  const { item, question, value, unit, currency, sign, asOf, display, decision } = cell;
  if (value === null || !corrections) return [];
  const passage = describeCorrection(cell, columns);
  const answers = Array.isArray(value)
    ? value.map(({ name, value: own }) => ({ name, value: own, display: formatEntry(own, cell) }))
    : [{ name: undefined, value, display }];
  return answers.map(({ name, ...answer }) => {
    const start = passage.text.indexOf(answer.display, passage.text.indexOf(' is '));
    return {
      id: `c${hexDigest(toCanonicalJson([item, question, name ?? null, passage.id]), 10)}`,
      item,
      question,
      ...(name && { name }),
      statement: `${[findLabel(cell, columns), name].filter(Boolean).join(', ')} is ${answer.display}.`,
      value: answer.value,
      unit: currency ?? sign ?? unit,
      asOf,
      source: corrections,
      passage,
      answer: { ...answer, unit, currency, ...(sign && { sign }), asOf },
      found: start < 0 ? [] : [{ start, end: start + answer.display.length }],
      decision,
    };
  });
}

/** An entry of a list has only its value, and shares the cell's unit and currency. */
function formatEntry(value: Answer['value'], cell: Cell): string {
  const amount = toAmount({ ...cell, value });
  return amount ? formatAmount(amount) : typeof value === 'boolean' ? (value ? 'Yes' : 'No') : String(value);
}

function describeCorrection(cell: Cell, columns: Question[]): Passage {
  const { item, display, decision } = cell;
  const text = [
    `${item}: ${findLabel(cell, columns)} is ${display || 'not known'}, as the user ${decision?.action} it on ${decision?.at.slice(0, 10)}.`,
    decision?.note && `Note: ${decision.note}`,
  ]
    .filter(Boolean)
    .join('\n');
  return { id: `p${hexDigest(text, 8)}`, text };
}

function findLabel({ question }: Cell, columns: Question[]): string {
  return columns.find(({ id }) => id === question)?.label ?? question;
}
