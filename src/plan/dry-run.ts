import type { Task, WriteUp } from '../agent/context.ts';
import { inherit } from '../boundary/constraint.ts';
import { messageOf } from '../boundary/errors.ts';
import { ROOT } from '../boundary/ids.ts';
import type { AgentType, ToolSpec, TreeNode } from '../boundary/spec.ts';
import { newRecord } from '../journal/record.ts';
import { newRunId } from '../journal/run-id.ts';
import { openSqliteStore } from '../journal/sqlite-store.ts';
import { openHost } from '../runtime/open-runtime.ts';
import type { Host, Site } from '../runtime/runtime.ts';
import type { Bindings, Setup } from '../runtime/setup.ts';
import { assignmentOf } from '../runtime/steps/assign.ts';

export interface Rehearsal {
  /** Where this agent's steps would run. `path` has the boundary ids from the root down to its own. */
  siteOf(node: TreeNode, path: string[]): Site;
  /** Tools whose descriptions are not in the prompts, and why. */
  leftOut: string[];
}

/**
 * Gives `work` a host like a run's, so that prompts are sized by the code that builds them. Its journal is in memory,
 * and it opens no model and starts no MCP server. `env` gives downloads their variables.
 */
export async function rehearse<T>(
  { setup, bindings, env = {} }: { setup: Setup; bindings: Bindings; env?: Host['env'] },
  work: (rehearsal: Rehearsal) => Promise<T>,
): Promise<T> {
  const store = openSqliteStore(undefined, { create: true });
  const runId = newRunId();
  const options = { runId, setup: { ...setup, limits: {} }, bindings, home: '', env };
  const host = await openHost(store, newRecord(runId), options);
  try {
    const leftOut = await unavailableTools(host);
    const siteOf = (node: TreeNode, path: string[]): Site => {
      const task = taskOf(host, node, path);
      const tools = task.agent.tools.filter((spec) => !leftOut.has(spec));
      return {
        host,
        task: { ...task, agent: { ...task.agent, tools } },
        place: { id: '', kit: node.type, attempt: 1 },
      };
    };
    return await work({ siteOf, leftOut: [...new Set(leftOut.values())] });
  } finally {
    await host.journal.flush();
    await host.close();
    await store.close();
  }
}

async function unavailableTools({ setup, kits }: Host): Promise<Map<ToolSpec, string>> {
  const reasons = new Map<ToolSpec, string>();
  for (const spec of Object.values(setup.types).flatMap(({ tools = [] }: AgentType) => tools)) {
    if (Object.hasOwn(setup.mcpServers, spec.name)) reasons.set(spec, `The MCP server "${spec.name}" is not started.`);
    else await kits.tools([spec]).catch((error) => reasons.set(spec, messageOf(error)));
  }
  return reasons;
}

function taskOf({ runId, setup, limits }: Host, node: TreeNode, path: string[]): Task {
  const [boundaryId = ROOT, parent = ROOT] = path.toReversed();
  const { task, scope, contract, constraints, agent, hasDeclaredChildren } = assignmentOf(setup, node, boundaryId);
  const parentId = parent === ROOT ? null : parent;
  return {
    brief: { runId, boundaryId, parentId, task, scope, constraints: inherit(setup.constraints, constraints), contract },
    agent,
    hasDeclaredChildren,
    limits,
    above: path.slice(0, -1).map((id): WriteUp => ({ boundaryId: id, usd: 0, usdPerByte: 0, mostUsd: 0 })),
  };
}
