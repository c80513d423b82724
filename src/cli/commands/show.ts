import type { Claim } from '../../boundary/claim.ts';
import type { Constraint } from '../../boundary/constraint.ts';
import { getAnswer } from '../../claims/answer.ts';
import { withStore } from '../../journal/open-store.ts';
import {
  type Attempt,
  type BoundaryDetail,
  findBoundary,
  loadBoundaryDetail,
  type Review,
} from '../../report/boundary-detail.ts';
import { loadRun, type StoredRun } from '../../report/stored-run.ts';
import { type RunResult, summariseRun } from '../../report/summary.ts';
import { formatEnforcement } from '../../report/text.ts';
import { formatRunEnding } from '../foreground.ts';
import { formatSection, indent, type JsonFlag, joinSections, printResult } from '../output.ts';
import { formatBoundaryState, formatRunTree } from '../tree.ts';

export function show(name: string | undefined, flags: JsonFlag & { boundary?: string }): Promise<undefined> {
  return withStore({}, async (store): Promise<undefined> => {
    const run = await loadRun(store, name);
    if (flags.boundary === undefined)
      return void printResult(summariseRun(run), flags, (summary) => formatRun(run, summary));
    const boundary = findBoundary(run.record, flags.boundary);
    const detail = await loadBoundaryDetail(run, boundary);
    // The run's own keys stay, so that a script can read any `show --json` in one way.
    printResult(
      { ...summariseRun(run), boundary: detail },
      flags,
      () => `${boundary.id}  ${formatBoundaryState(boundary)}\n\n${formatBoundaryDetail(detail)}`,
    );
  });
}

function formatRun({ record, setup }: StoredRun, summary: RunResult): string {
  return joinSections([
    `${setup.name} · ${setup.model}${summary.replay ? ' · a replay' : ''}`,
    formatRunTree(record).join('\n'),
    formatSection('Constraints', setup.constraints.map(formatConstraint)),
    formatSection('Unresolved', summary.unresolved),
    formatRunEnding(summary),
  ]);
}

function formatBoundaryDetail({ brief, model, path, attempts, result }: BoundaryDetail): string {
  const scope = brief.scope.join(', ') || 'none';
  return joinSections([
    formatSection('Brief', [
      `Task: ${brief.task}`,
      `Scope: ${scope}`,
      `Contract: ${brief.contract.kind}`,
      `Model: ${model}`,
    ]),
    formatSection('Constraints', brief.constraints.map(formatConstraint)),
    ...attempts.map((attempt) => formatSection(`Attempt ${attempt.attempt}`, formatAttempt(attempt))),
    formatSection('Result', result?.value == null ? [] : [JSON.stringify(result.value, null, 2)]),
    formatSection('Claims in doubt', result?.doubted.flatMap(formatDoubtedClaim) ?? []),
    formatSection('Claims kept', result?.kept ?? []),
    formatSection('Claims dropped', result?.dropped ?? []),
    formatSection('Unresolved', result?.unresolved ?? []),
    formatSection('Path to the root', [path.join(' → ')]),
  ]);
}

function formatDoubtedClaim(claim: Claim): string[] {
  const about = [claim.id, claim.question, claim.name, getAnswer(claim).display].filter(Boolean).join(' · ');
  return [about, indent(`${claim.doubt?.reason} (rule ${claim.doubt?.rule})`)];
}

function formatReview({ opinions, failure }: Review): string[] {
  const lines = opinions.flatMap(({ question, statement, answer, judgement, reason }) => [
    `${judgement ?? 'no opinion'}: ${[question, statement, answer && `Answer: ${answer}`].filter(Boolean).join(' ')}`,
    ...(reason ? [indent(reason)] : []),
  ]);
  return [
    failure ? `The reviewer failed, so code's verdicts stand: ${failure}` : 'The reviewer read it:',
    indent(lines.join('\n')),
  ];
}

function formatAttempt({ returns, errors, cause }: Attempt): string[] {
  const returned = returns.flatMap(({ text, checks, reviews = [] }, i) => {
    const faults = checks.flatMap(({ name, faults }) => faults.map((fault) => indent(`${name}: ${fault}`)));
    const reviewed = reviews.flatMap(formatReview).map((line) => indent(line));
    if (faults.length === 0)
      return [`Return ${i + 1} passed: ${checks.map(({ name }) => name).join(', ')}`, ...reviewed];
    return [`Return ${i + 1} was refused:`, indent(text || '(empty)', '  │ '), ...faults, ...reviewed];
  });
  return [
    ...errors.map((error) => `A call failed: ${error}`),
    ...returned,
    ...(cause ? [`Ended: ${cause.message}`] : []),
  ];
}

function formatConstraint({ text, check }: Constraint): string {
  return `${text} (${formatEnforcement(check !== undefined)})`;
}
