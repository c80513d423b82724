import type { Claim } from '../boundary/claim.ts';
import type { Contract, Question } from '../boundary/contract.ts';
import { isObject } from '../boundary/json.ts';
import { keepLimitName, type Result, stripLimitFigures } from '../boundary/outcome.ts';
import { createSubjectFinder } from '../boundary/scope.ts';
import type { Section } from '../boundary/transcript.ts';
import type { Table } from '../cells/cell.ts';
import { formatTable } from '../cells/format-table.ts';
import { isPointed } from '../claims/assertion.ts';
import { summarizeReturn } from '../contracts/kinds.ts';
import { indexClaims, listResultsForParent, type ResultTree } from '../journal/results.ts';
import { getSourceUri } from '../sources/uri.ts';

const MAX_FILES = 50;

/**
 * Presents children's results to their parent. `reader` is the parent's contract, which decides how claims are
 * formatted. With `namesLimits`, a failure says which limit it met.
 */
export function buildResultSections(trees: ResultTree[], reader: Contract, { namesLimits = false } = {}): Section[] {
  const claims = indexClaims(trees);
  const shortenLimits = namesLimits ? keepLimitName : stripLimitFigures;
  const shown = new Set<string>();
  return listResultsForParent(trees).map((result) => ({
    tag: 'result',
    attributes: { id: result.boundaryId, status: result.status },
    text: shortenLimits(
      [...describeWorktree(result), ...describeResult(dropRepeatedEntries(result, shown), claims, reader)].join('\n'),
    ),
  }));
}

/** An entry that is about none of a child's items, such as a shared file that could not be read, is shown only once. */
function dropRepeatedEntries(result: Result, shown: Set<string>): Result {
  if (result.scope.length === 0 || result.unresolved.length === 0) return result;
  const findSubject = createSubjectFinder(result.scope);
  const unresolved = result.unresolved.filter((entry) => findSubject(entry) !== undefined || !shown.has(entry));
  for (const entry of unresolved) shown.add(entry);
  return { ...result, unresolved };
}

export function formatClaimLine(claim: Claim, reader: Contract): string {
  const subject = [claim.item, claim.question].filter(Boolean).join(', ');
  if (reader.kind === 'custom' && reader.claims) {
    const fields = claim.fields ?? {
      statement: claim.statement,
      source_url: getSourceUri(claim.source),
      as_of: claim.asOf,
    };
    return `${subject}: ${JSON.stringify(fields)}`;
  }
  const source = citesById(reader) ? '' : ` (${getSourceUri(claim.source)})`;
  // A claim that points may leave its figure to code.
  const answer =
    isPointed(claim) && claim.answer && claim.answer.value !== null ? ` Answer: ${claim.answer.display}` : '';
  return `[${claim.id}] ${subject}: ${claim.statement}${answer}${claim.asOf ? ` (as of ${claim.asOf})` : ''}${source}`;
}

/** Every answer in the subtree, kept or not, so that the root can compare across supervisors. */
export function buildTableSection(table: Table, questions: Question[]): Section {
  return { tag: 'table', attributes: {}, text: formatTable(table, questions) };
}

function citesById({ kind }: Contract): boolean {
  return kind === 'selection' || kind === 'prose' || kind === 'answer';
}

function describeResult(result: Result, claims: Map<string, Claim>, reader: Contract): string[] {
  if (result.status !== 'accepted') {
    return [
      `${result.cause.byParent ? 'Stopped' : 'Failed'}: ${result.cause.message}`,
      ...describeProgress(result),
      ...result.claims.map((claim) => formatClaimLine(claim, reader)),
      ...(result.below.length > 0 ? ['The results from below it follow.'] : []),
    ];
  }
  const listed = result.contract === 'custom' && !citesById(reader) ? [] : result.kept;
  const inValue = result.contract === 'custom' && isObject(result.value) ? result.value.unresolved : [];
  const said = new Set(Array.isArray(inValue) ? inValue : []);
  const unresolved = result.unresolved.filter((entry) => !said.has(entry));
  return [
    summarizeReturn(result.contract, result.value ?? null),
    ...listed.flatMap((id) => claims.get(id) ?? []).map((claim) => formatClaimLine(claim, reader)),
    ...unresolved.map((entry) => `Unresolved: ${entry}`),
  ].filter((line) => line !== '');
}

function describeProgress({ progress }: Result): string[] {
  if (!progress) return [];
  const { calls, total } = progress;
  const which = calls.length < total ? `${total} tool calls, the last of them these` : 'these tool calls';
  const lines = calls.map(({ tool, input, status }) => `- ${tool} ${input}: ${status}`);
  return [`It had made ${which}, and nothing that they did was undone:`, ...lines];
}

/** This comes first, so that it stays when a long result is cut. */
function describeWorktree({ worktree }: Result): string[] {
  if (!worktree) return [];
  if (worktree === 'unchanged') return ['Its worktree held nothing that your checkout lacks, and was removed.', ''];
  const { branch, folder, files, isCommitted, fault } = worktree;
  const more = files.length > MAX_FILES ? `, and ${files.length - MAX_FILES} more` : '';
  return [
    `Branch: ${branch}`,
    `Worktree: ${folder}`,
    `Changed files: ${fault ? `not known. ${fault}` : files.slice(0, MAX_FILES).join(', ') || 'none that git tracks'}${more}`,
    isCommitted
      ? 'The changes are committed on that branch, and reach your workspace only if you merge it.'
      : 'Some changes are only in the worktree, and are not committed.',
    '',
  ];
}
