import type { CallToolResult } from '@modelcontextprotocol/server';
import { exportRun } from '../api/library.ts';
import type { RunResult } from '../report/summary.ts';
import { quoteForShell } from '../tools/process-group.ts';

// Some clients show their model only `content`, and others only `structuredContent`, so each must be complete.

export function createTextResult(...texts: string[]): CallToolResult {
  return { content: texts.map((text) => ({ type: 'text', text })) };
}

export function createJsonResult(value: object): CallToolResult {
  return { ...createTextResult(JSON.stringify(value)), structuredContent: { ...value } };
}

/**
 * Returns the report of a run that is stored in `home`, its summary and the commands that approve its waiting calls.
 */
export async function createRunResult(result: RunResult, home: string): Promise<CallToolResult> {
  const { runId, status, cause, model, unresolved, usage } = result;
  // The command names the store, because the user's shell is not in the server's folder.
  const resume = `BRIEFTREE_HOME=${quoteForShell(home)} brieftree resume ${runId}`;
  const approvals = result.approvals.map((approval) => ({
    ...approval,
    command: `${resume} --approve ${approval.id}`,
  }));
  const requests = approvals.map(
    ({ tool, action, command }) => `${tool} ${JSON.stringify(action)} waits for the user to run: ${command}`,
  );
  const summary = { runId, status, cause, model, unresolved, usage, approvals };
  const report = await exportRun(runId, { home });
  return {
    ...createTextResult(report, ...requests, JSON.stringify(summary)),
    structuredContent: { ...summary, report },
    isError: status === 'failed',
  };
}
