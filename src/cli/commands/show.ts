import type { Constraint } from '../../boundary/constraint.ts';
import { withStore } from '../../journal/open-store.ts';
import { type Attempt, type BoundaryDetail, detailOf, findBoundary } from '../../report/boundary-detail.ts';
import { loadRun, type StoredRun } from '../../report/stored-run.ts';
import { type RunResult, summaryOf } from '../../report/summary.ts';
import { enforcementOf } from '../../report/text.ts';
import { endingOf } from '../foreground.ts';
import { indent, type JsonFlag, report } from '../output.ts';
import { stateOf, treeLines } from '../tree.ts';

export function show(name: string | undefined, flags: JsonFlag & { boundary?: string }): Promise<undefined> {
  return withStore({}, async (store): Promise<undefined> => {
    const run = await loadRun(store, name);
    if (flags.boundary === undefined) return void report(summaryOf(run), flags, (summary) => runText(run, summary));
    const boundary = findBoundary(run.record, flags.boundary);
    const detail = await detailOf(run, boundary);
    // The run's own keys stay, so that a script can read any `show --json` in one way.
    report(
      { ...summaryOf(run), boundary: detail },
      flags,
      () => `${boundary.id}  ${stateOf(boundary)}\n\n${detailText(detail)}`,
    );
  });
}

function runText({ record, setup }: StoredRun, summary: RunResult): string {
  return blocks([
    `${setup.name} · ${setup.model}${summary.replay ? ' · a replay' : ''}`,
    treeLines(record).join('\n'),
    titled('Constraints', setup.constraints.map(constraintText)),
    titled('Unresolved', summary.unresolved),
    endingOf(summary),
  ]);
}

function detailText({ brief, model, path, attempts, result }: BoundaryDetail): string {
  const scope = brief.scope.join(', ') || 'none';
  return blocks([
    titled('Brief', [`Task: ${brief.task}`, `Scope: ${scope}`, `Contract: ${brief.contract.kind}`, `Model: ${model}`]),
    titled('Constraints', brief.constraints.map(constraintText)),
    ...attempts.map((attempt) => titled(`Attempt ${attempt.attempt}`, attemptLines(attempt))),
    titled('Result', result?.value == null ? [] : [JSON.stringify(result.value, null, 2)]),
    titled('Claims kept', result?.kept ?? []),
    titled('Claims dropped', result?.dropped ?? []),
    titled('Unresolved', result?.unresolved ?? []),
    titled('Path to the root', [path.join(' → ')]),
  ]);
}

function attemptLines({ returns, errors, cause }: Attempt): string[] {
  const returned = returns.flatMap(({ text, checks }, i) => {
    const faults = checks.flatMap(({ name, faults }) => faults.map((fault) => indent(`${name}: ${fault}`)));
    if (faults.length === 0) return [`Return ${i + 1} passed: ${checks.map(({ name }) => name).join(', ')}`];
    return [`Return ${i + 1} was refused:`, indent(text || '(empty)', '  │ '), ...faults];
  });
  return [
    ...errors.map((error) => `A call failed: ${error}`),
    ...returned,
    ...(cause ? [`Ended: ${cause.message}`] : []),
  ];
}

function constraintText({ text, check }: Constraint): string {
  return `${text} (${enforcementOf(check !== undefined)})`;
}

function titled(title: string, lines: string[]): string {
  return lines.length > 0 ? `${title}\n${indent(lines.join('\n'))}` : '';
}

function blocks(texts: string[]): string {
  return texts.filter(Boolean).join('\n\n');
}
