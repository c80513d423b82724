import type { Task, WriteUpHold } from '../agent/context.ts';
import { inheritConstraints } from '../boundary/constraint.ts';
import { getErrorMessage } from '../boundary/errors.ts';
import { ROOT } from '../boundary/ids.ts';
import type { AgentType, ToolSpec, TreeNode } from '../boundary/spec.ts';
import { createRunRecord } from '../journal/record.ts';
import { newRunId } from '../journal/run-id.ts';
import { openSqliteStore } from '../journal/sqlite-store.ts';
import { openRuntime } from '../runtime/open-runtime.ts';
import type { Runtime, StepContext } from '../runtime/runtime.ts';
import type { Bindings, Setup } from '../runtime/setup.ts';
import { createAssignment } from '../runtime/steps/assign.ts';
import type { FileCache } from '../sources/file-cache.ts';
import { EmbeddingTally } from './embedding-tally.ts';

export interface DryRun {
  /** Returns the context for an agent's steps. `path` has the boundary ids from the root down to the agent's own. */
  getContext(node: TreeNode, path: string[]): StepContext;
  /** The reasons why some tools could not be loaded. The prompts lack those tools' descriptions. */
  leftOut: string[];
  embeddings: EmbeddingTally;
}

interface DryRunOptions extends Pick<Runtime, 'onEvent'> {
  setup: Setup;
  bindings: Bindings;
  env?: Runtime['env'];
  cache?: FileCache;
}

/**
 * Calls `work` with a real runtime, so that prompts are measured by the code that builds them. The journal is in
 * memory, no model is opened and no MCP server is started. `env` holds the variables that downloads need.
 */
export async function withDryRun<T>(
  { setup, bindings, env = {}, cache, onEvent }: DryRunOptions,
  work: (rehearsal: DryRun) => Promise<T>,
): Promise<T> {
  const store = openSqliteStore(undefined, { create: true });
  const runId = newRunId();
  const options = { runId, setup: { ...setup, limits: {} }, bindings, home: '', env, files: { cache }, onEvent };
  const embeddings = new EmbeddingTally();
  const runtime = await openRuntime(store, createRunRecord(runId), { ...options, vectors: embeddings });
  try {
    const leftOut = await findUnavailableTools(runtime);
    const getContext = (node: TreeNode, path: string[]): StepContext => {
      const task = buildTask(runtime, node, path);
      const tools = task.agent.tools.filter((spec) => !leftOut.has(spec));
      return {
        runtime,
        task: { ...task, agent: { ...task.agent, tools } },
        attemptId: { id: '', kit: node.type, attempt: 1 },
      };
    };
    return await work({ getContext, leftOut: [...new Set(leftOut.values())], embeddings });
  } finally {
    await runtime.journal.flush();
    await runtime.close();
    await store.close();
  }
}

async function findUnavailableTools({ setup, resources }: Runtime): Promise<Map<ToolSpec, string>> {
  const reasons = new Map<ToolSpec, string>();
  for (const spec of Object.values(setup.types).flatMap(({ tools = [] }: AgentType) => tools)) {
    if (Object.hasOwn(setup.mcpServers, spec.name)) reasons.set(spec, `The MCP server "${spec.name}" is not started.`);
    else await resources.openTools([spec]).catch((error) => reasons.set(spec, getErrorMessage(error)));
  }
  return reasons;
}

function buildTask({ runId, setup, limits }: Runtime, node: TreeNode, path: string[]): Task {
  const [boundaryId = ROOT, parent = ROOT] = path.toReversed();
  const { task, scope, contract, constraints, agent, hasDeclaredChildren } = createAssignment(setup, node, boundaryId);
  const parentId = parent === ROOT ? null : parent;
  return {
    brief: {
      runId,
      boundaryId,
      parentId,
      task,
      scope,
      constraints: inheritConstraints(setup.constraints, constraints),
      contract,
    },
    agent,
    hasDeclaredChildren,
    limits,
    above: path.slice(0, -1).map((id): WriteUpHold => ({ boundaryId: id, usd: 0, usdPerByte: 0, mostUsd: 0 })),
  };
}
