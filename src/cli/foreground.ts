import { createInterface } from 'node:readline/promises';
import { exportRun } from '../api/library.ts';
import type { CommonOptions } from '../api/options.ts';
import { getAgentId } from '../boundary/ids.ts';
import type { Limits } from '../boundary/spec.ts';
import type { Approval } from '../journal/events.ts';
import type { RunResult } from '../report/summary.ts';
import { formatCount, formatUsage } from '../report/text.ts';
import { summariseCells } from './cell-summary.ts';
import { chooseExitStatus, EXIT } from './exit.ts';
import { indent, type JsonFlag, print, printResult, printToStderr } from './output.ts';
import { Progress } from './progress.ts';

/** The flags that `run`, `ask` and `resume` share. */
export interface RunFlags extends JsonFlag {
  engine?: CommonOptions['engine'];
  yes?: boolean;
  strict?: boolean;
  maxUsd?: number;
  maxCalls?: number;
  maxSeconds?: number;
  maxAgents?: number;
  maxDepth?: number;
  maxTurns?: number;
  concurrency?: number;
}

export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const EXIT_GRACE_MS = 300;

export function readLimitFlags(flags: RunFlags): Limits {
  const { maxUsd: usd, maxCalls: calls, maxSeconds: seconds, maxAgents: agents, concurrency } = flags;
  const limits = { usd, calls, seconds, agents, concurrency, depth: flags.maxDepth, turns: flags.maxTurns };
  return Object.fromEntries(Object.entries(limits).filter(([, limit]) => limit !== undefined));
}

/** What a run needs in order to be shown, asked about and cancelled from the terminal. */
export type Controls = Required<Pick<CommonOptions, 'signal' | 'approve' | 'onEvent'>>;

/** Runs `execute` while it shows progress, asks for approvals and cancels on Ctrl-C. It closes `progress` afterwards. */
export async function controlRun(
  { yes }: RunFlags,
  progress: Progress,
  execute: (controls: Controls) => Promise<RunResult>,
): Promise<RunResult> {
  const controller = new AbortController();
  const cancel = (): void => (controller.signal.aborted ? process.exit(EXIT.cancelled) : controller.abort());
  const canAsk = process.stdin.isTTY && process.stderr.isTTY;
  const approve: Controls['approve'] = (approval) =>
    yes || (canAsk ? progress.pause(() => askForApproval(approval, controller)) : undefined);

  for (const name of STOP_SIGNALS) process.on(name, cancel);
  try {
    return await execute({ signal: controller.signal, approve, onEvent: (event) => progress.handleEvent(event) });
  } finally {
    for (const name of STOP_SIGNALS) process.off(name, cancel);
    controller.abort(); // withdraws a question that is still open
    await progress.close();
  }
}

/** Runs `execute` under `controlRun`, prints the result and returns the exit status. */
export async function runInForeground(
  flags: RunFlags,
  execute: (options: CommonOptions, progress: Progress) => Promise<RunResult>,
): Promise<number> {
  const progress = await Progress.open();
  const result = await controlRun(flags, progress, (controls) =>
    execute({ ...controls, engine: flags.engine }, progress),
  );

  if (flags.json) printResult(result, flags, String);
  else if (typeof result.output === 'string') printReply(result.output, result.unresolved);
  else print(await exportRun(result.runId));
  printToStderr(formatRunEnding(result));
  if (result.status !== 'complete') exitSoon();
  return chooseExitStatus(result, flags.strict);
}

/** A tool or a download that ignored the signal must not keep a stopped run's process alive. */
export function exitSoon(): void {
  process.stdout.write('', () => setTimeout(() => process.exit(), EXIT_GRACE_MS).unref());
}

/** The agent's reply may not mention sub-agents that failed, so the unresolved entries are printed after it. */
function printReply(reply: string, unresolved: string[]): void {
  print(reply);
  printUnresolved(unresolved);
}

export function printUnresolved(unresolved: string[]): void {
  if (unresolved.length > 0) printToStderr(`Unresolved\n${indent(unresolved.join('\n'))}`);
}

async function askForApproval(approval: Approval, controller: AbortController): Promise<boolean | undefined> {
  if (controller.signal.aborted) return undefined;
  printToStderr(formatApproval(approval));
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on('SIGINT', () => controller.abort());
  const closed = new Promise<undefined>((resolve) => terminal.on('close', () => resolve(undefined)));
  const asked = terminal.question('Allow it? [y/N] ', { signal: controller.signal }).catch(() => undefined);
  const answer = await Promise.race([asked, closed]);
  terminal.close();
  return answer === undefined ? undefined : /^y(es)?$/i.test(answer.trim());
}

export function formatApproval({ id, path, tool, action }: Approval): string {
  return `${path.join(' → ')} asks to use ${tool} (approval ${id}):\n${indent(action, '  │ ')}`;
}

export function formatRunEnding(result: RunResult): string {
  const { runId, status, cause, output, usage, unresolved, approvals, boundaries } = result;
  const open = unresolved.length > 0 ? `, ${formatCount(unresolved.length, 'entry', 'entries')} unresolved` : '';
  const lines = [`Run ${runId} is ${status}: ${formatUsage(usage)}${open}.`];
  if (cause) lines.push(`Cause: ${cause.message}`);
  lines.push(...summariseCells(result.cells));
  const worktrees = new Map(boundaries.map(({ id, worktree }) => [getAgentId(id), worktree]));
  for (const [id, kept] of worktrees)
    if (kept) lines.push(`${id} worked on the branch ${kept.branch}, in ${kept.folder}.`);
  lines.push(...approvals.map(formatApproval));
  if (status === 'waiting') lines.push(`Answer with: brieftree resume ${runId} --approve ID (or --deny ID)`);
  else if (status === 'partial' && typeof output === 'string') {
    lines.push('The agent has read these failures and replied, so a resume would change nothing.');
  } else if (status !== 'complete' && status !== 'running') {
    const raised = cause?.code === 'limit' ? ', with a higher limit (see its --help)' : '';
    lines.push(`Continue with: brieftree resume ${runId}${raised}`);
  }
  return lines.join('\n');
}
