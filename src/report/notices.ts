import { ROOT } from '../boundary/ids.ts';
import type { Cause, Failure } from '../boundary/outcome.ts';
import type { BoundaryRecord, RunRecord } from '../journal/record.ts';
import { createBoundaryNamer } from './boundary-names.ts';
import type { StoredRun } from './stored-run.ts';
import { listDescendants } from './summary.ts';
import { formatCount } from './text.ts';

/** Something that a reader must know before they trust a run. */
export interface Notice {
  kind: 'running' | 'failed' | 'note';
  text: string;
  /** The agents that failed, grouped by their cause. */
  failures?: FailureGroup[];
  /** What to do. It leads up to the `command`. */
  advice?: string;
  command?: string;
}

export interface FailureGroup {
  agents: { id: string; name: string }[];
  reason: string;
}

const MAX_NAMES_SHOWN = 20;
const MAX_CAUSES_SHOWN = 5;

/** What must be put right before a resume can help. */
const REMEDIES: Partial<Record<Cause['code'], string>> = {
  source: 'Check that the sources exist and can be opened.',
  limit: 'Add a higher limit to the command.',
  turns: 'Allow more turns.',
};

/** Such a cause quotes the repair request, which is written for the model. The boundary's checks have it in full. */
const REFUSED = 'its replies did not pass the checks, even after repairs.';

/** Says that a run is a follow-up, a replay or not complete, what failed, and what to do about it. */
export function listStatusNotices(run: StoredRun): Notice[] {
  const { start, status } = run.record;
  const replay = 'This is a replay of recorded replies. No model was called; every check ran.';
  const { followUp, tree } = run.setup;
  const asked = followUp && `Asked of run ${followUp.runId} of ${formatIsoDate(followUp.startedAt)}: ${tree.task}`;
  return [
    ...(asked ? [{ kind: 'note', text: asked } as const] : []),
    ...(start?.replay ? [{ kind: 'note', text: replay } as const] : []),
    ...(status === 'complete' ? [] : [status === 'running' ? describeProgress(run) : describeEnding(run)]),
  ];
}

/** Says which answers came from a fallback model or from an earlier run. */
export function listOriginNotices(run: StoredRun): Notice[] {
  const getName = createBoundaryNamer(run);
  const byOrigin = new Map<string, string[]>();
  for (const { id, model, reused, reusedAnswers = [], answeredBy = [] } of listAgents(run.record)) {
    const origins = answeredBy.map((fallback) => `Answered by ${fallback}, because ${model} was not available`);
    if (reused) origins.push(`Reused from run ${reused.runId} of ${formatIsoDate(reused.at)}`);
    for (const { runId, at, questions } of reusedAnswers)
      origins.push(`Answers to ${formatNames(questions)} reused from run ${runId} of ${formatIsoDate(at)}`);
    for (const origin of origins) {
      if (!byOrigin.has(origin)) byOrigin.set(origin, []);
      byOrigin.get(origin)?.push(getName(id));
    }
  }
  return [...byOrigin].map(([origin, names]) => ({ kind: 'note', text: `${origin}: ${formatNames(names)}.` }));
}

/** Lists the items whose workers have yet to end, in a run that is under way. */
export function listPendingItems({ record, setup }: StoredRun): string[] {
  if (record.status !== 'running') return [];
  const ended = [...record.boundaries.values()].filter(({ status }) => status === 'accepted' || status === 'failed');
  const done = new Set(ended.flatMap(({ scope }) => scope));
  return setup.tree.scope.filter((item) => !done.has(item));
}

function describeProgress(run: StoredRun): Notice {
  const [all, pending] = [run.setup.tree.scope, listPendingItems(run)];
  const done = `${(all.length - pending.length).toLocaleString('en-US')} of ${formatCount(all.length, 'item')} done`;
  const text = `This run is still under way${all.length > 0 ? `, with ${done}` : ''}.`;
  return { kind: 'running', text, failures: groupFailures(run, listFailures(run)) };
}

function describeEnding(run: StoredRun): Notice {
  const { id, status, cause } = run.record;
  const failed = listFailures(run);
  const why = {
    interrupted: 'its process ended before it did',
    waiting: 'it is waiting for an approval',
    cancelled: 'it was cancelled',
  }[status as string];
  // An agent that was stopped with the whole run adds nothing to the run's own cause.
  const own = failed.filter((one) => one.cause.message !== cause?.message);
  const isExplained = cause?.code === 'nothing-to-read' && own.length > 0;
  const reason = why ?? ((!isExplained && cause?.message) || `${formatCount(own.length, 'agent')} failed`);
  const remedies = new Set([cause, ...own.map((one) => one.cause)].flatMap((one) => (one && REMEDIES[one.code]) ?? []));
  // A conversation has read its failures and replied, so a resume would change nothing.
  const canResume = status !== 'waiting' && !(status === 'partial' && typeof run.tree.result.value === 'string');
  return {
    kind: own.length > 0 || status === 'failed' ? 'failed' : 'note',
    text: `This run is not complete: ${toSentenceEnd(reason)}`,
    failures: groupFailures(run, own),
    ...(canResume && {
      advice: [...remedies, 'This keeps what is done, and tries the rest again:'].join(' '),
      command: `brieftree resume ${id}`,
    }),
  };
}

/** A parent that failed only because its children did is left out. */
function listFailures({ tree }: StoredRun): Failure[] {
  const silent: Cause['code'][] = ['cancelled', 'approval', 'nothing-to-read'];
  return tree.result.failures.filter(({ cause }) => !silent.includes(cause.code));
}

export function groupFailures(run: StoredRun, failures = listFailures(run)): FailureGroup[] {
  const getName = createBoundaryNamer(run);
  const groups = new Map<string, FailureGroup>();
  for (const { boundaryId: id, cause } of failures) {
    const wasRefused = cause.code === 'contract' && run.record.boundaries.get(id)?.refusals;
    const reason = wasRefused ? REFUSED : toSentenceEnd(cause.message);
    const group = groups.get(reason) ?? { agents: [], reason };
    group.agents.push({ id, name: id === ROOT ? 'The write-up' : getName(id) });
    groups.set(reason, group);
  }
  return [...groups.values()];
}

/** Keeps as many failures as a notice has room for, and counts the agents that are left out. */
export function shortenFailures(groups: FailureGroup[]): { shown: FailureGroup[]; more: number } {
  const countAgents = (some: FailureGroup[]): number => some.reduce((sum, { agents }) => sum + agents.length, 0);
  const shown = groups
    .slice(0, MAX_CAUSES_SHOWN)
    .map(({ agents, reason }) => ({ agents: agents.slice(0, MAX_NAMES_SHOWN), reason }));
  return { shown, more: countAgents(groups) - countAgents(shown) };
}

/** Formats a notice as one paragraph of plain text. */
export function formatNotice({ text, failures = [], advice, command }: Notice): string {
  const { shown, more } = shortenFailures(failures);
  const causes = shown.map(({ agents, reason }) => `${agents.map(({ name }) => name).join(', ')} failed: ${reason}`);
  const rest = more > 0 && `${more.toLocaleString('en-US')} more failed.`;
  return [text, ...causes, rest, advice, command].filter(Boolean).join(' ');
}

function listAgents(record: RunRecord): BoundaryRecord[] {
  const root = record.boundaries.get(ROOT);
  return root ? [root, ...listDescendants(record)] : [];
}

export function formatIsoDate(at: number): string {
  return new Date(at).toISOString().slice(0, 10);
}

function formatNames(names: string[]): string {
  const more = names.length - MAX_NAMES_SHOWN;
  return names.slice(0, MAX_NAMES_SHOWN).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function toSentenceEnd(text: string): string {
  return text.replace(/(?<![.!?])$/, '.');
}
