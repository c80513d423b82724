import type { Claim } from '../boundary/claim.ts';
import type { Question } from '../boundary/contract.ts';
import type { Result } from '../boundary/outcome.ts';
import { createSubjectFinder, type Scope } from '../boundary/scope.ts';
import { getAnswer } from '../claims/answer.ts';
import { parseFormula } from '../claims/formulas/parse.ts';
import { flattenResults, indexClaims, type ResultTree } from '../journal/results.ts';
import { buildAnsweredCell } from './answered.ts';
import { type Cell, type CellAddress, createEmptyCell, getCellKey, type Table } from './cell.ts';
import { type ColumnInput, calculateCell } from './formula-column.ts';
import { applyDecision, isOverruled, type StandingDecision } from './settle.ts';

interface TableOptions {
  items?: Scope;
  /** By the key of the cell. */
  decisions?: Map<string, StandingDecision>;
}

const READING_NOTES = {
  whole: 'The worker was shown the whole of its sources.',
  searched: 'The worker searched its sources, and did not read them whole.',
};

/** Builds the answers from the results in some trees. It has a row for each of `items`, and for each other item that was asked. */
export function buildTable(
  trees: ResultTree[],
  questions: Question[],
  { items = [], decisions }: TableOptions = {},
): Table {
  const results = flattenResults(trees);
  const claims = indexClaims(trees);
  const doubted = new Map(results.flatMap((result) => result.doubted ?? []).map((claim) => [claim.id, claim]));
  const made = new Map<string, Claim[]>();
  for (const claim of [...claims.values(), ...doubted.values()])
    made.set(getCellKey(claim), [...(made.get(getCellKey(claim)) ?? []), claim]);

  const workers = indexLastWorkers(results);
  const ancestors = new Map(
    results.flatMap((result) =>
      result.status === 'accepted' ? [] : result.scope.map((item) => [item, result] as const),
    ),
  );
  const columns = new Map(
    questions.map((question) => [
      question.id,
      { question, expression: question.formula ? parseFormula(question.formula) : undefined },
    ]),
  );

  const overruled = new Map<string, Claim>();
  const buildRow = (item: string): Cell[] => {
    const row = new Map<string, ColumnInput>();
    const getInput = (id: string): ColumnInput => {
      const input = row.get(id) ?? buildInput(id);
      row.set(id, input);
      return input;
    };
    const buildInput = (id: string): ColumnInput => {
      const { question, expression } = columns.get(id) as NonNullable<ReturnType<typeof columns.get>>;
      const address = { item, question: id };
      const standing = decisions?.get(getCellKey(address));
      if (expression && !('error' in expression)) {
        const { cell, claim } = calculateCell(address, { question, expression }, getInput);
        if (claim) (claim.doubt ? doubted : claims).set(claim.id, claim);
        // A formula follows its inputs, so its confirmation lasts only while its result is the same.
        const isConfirmed = standing?.decision.answer.value === cell.value && cell.value !== null;
        return {
          question,
          cell: standing && isConfirmed ? applyDecision(cell, { ...standing, holds: true }) : cell,
          claim,
        };
      }
      const own = made.get(getCellKey(address));
      const read = own
        ? buildAnsweredCell(address, question, own)
        : explainEmptyCell(address, workers.get(item) ?? ancestors.get(item));
      const cell = standing ? applyDecision(read, standing) : read;
      for (const claim of isOverruled(cell) ? (own ?? []) : [])
        if (getAnswer(claim).display !== cell.display) overruled.set(claim.id, claim);
      return { question, cell, claim: own?.find((claim) => claim.id === cell.claims[0]) };
    };
    return questions.map(({ id }) => getInput(id).cell);
  };
  const cells = [...new Set([...items, ...workers.keys()])].flatMap(buildRow);

  // The root may have cited a calculation that a correction has since changed.
  for (const [id, claim] of decisions?.size ? buildTable(trees, questions, { items }).claims : []) {
    if (!claims.has(id)) overruled.set(id, claim);
  }
  return { cells, claims, doubted, overruled };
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

function explainEmptyCell(address: CellAddress, result: Result | undefined): Cell {
  if (!result) return createEmptyCell(address, 'missing', 'No worker was asked about it.');
  const gap = result.gaps?.find(({ question }) => question === address.question);
  if (result.status !== 'accepted' && !gap) {
    const { code, message } = result.cause;
    const lead =
      code === 'source'
        ? 'Its sources could not be read'
        : result.status === 'failed'
          ? 'Its worker failed'
          : 'Its worker has not finished';
    return createEmptyCell(address, 'failed', toSentence(`${lead}: ${message}`));
  }
  const reason = gap?.reason ?? findEntry(address, result);
  const notes = [reason, ...(result.unreadable ?? []), result.reading && READING_NOTES[result.reading]];
  return createEmptyCell(address, 'missing', notes.flatMap((note) => (note ? toSentence(note) : [])).join(' '));
}

/** A result of format 1 has its reasons only as entries of `unresolved`. */
function findEntry({ item, question }: CellAddress, { unresolved }: Result): string {
  const subject = `${item}: ${question}`;
  const findSubject = createSubjectFinder([subject]);
  return (
    unresolved
      .find((entry) => findSubject(entry))
      ?.slice(subject.length + 1)
      .trim() ?? 'It was not answered.'
  );
}

function toSentence(text: string): string {
  return text
    .replace(/^\p{Ll}+(?= )/u, (word) => word.charAt(0).toUpperCase() + word.slice(1))
    .replace(/(?<![.!?]["”]?)$/, '.');
}
