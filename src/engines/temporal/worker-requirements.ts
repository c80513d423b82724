import { existsSync } from 'node:fs';
import { BrieftreeError } from '../../boundary/errors.ts';
import type { ToolSpec } from '../../boundary/spec.ts';
import { listDeclaredAgents } from '../../runtime/budget/limits.ts';
import { type Bindings, findMissingBindings, type Setup } from '../../runtime/setup.ts';
import { isKnownTool } from '../../tools/registry.ts';
import { isWithin, resolveRealPath } from '../../tools/workspace.ts';

const WORKSPACE_TOOLS = ['terminal', 'file_editor'];

/** Throws, with the reason, if a worker with these bindings and this workspace cannot run the job. */
export function assertWorkerCanRun(
  setup: Setup,
  worker: { bindings: Bindings; workspace?: string; probe?: string },
): void {
  const refuse = (problem: string, fix: string): never => {
    throw new BrieftreeError('cluster', `${problem}. ${fix}`);
  };

  const missing = findMissingBindings(setup, worker.bindings);
  if (missing.length > 0) {
    const option =
      setup.kind === 'job' ? `jobs: [job] }), with the job named "${setup.followUp?.job ?? setup.name}"` : 'agent })';
    refuse(`It lacks code that cannot be stored: ${missing.join(', ')}`, `Start it with startWorker({ ${option}.`);
  }

  const isAvailable = ({ name, inCode }: ToolSpec): boolean =>
    inCode || isKnownTool(name) || Object.hasOwn(setup.mcpServers, name);
  const unknown = new Set(listReachableTools(setup).flatMap((tool) => (isAvailable(tool) ? [] : [tool.name])));
  if (unknown.size > 0) {
    const modules = setup.modules.map((module) => `--module ${module}`).join(' ') || '--module FILE';
    refuse(`It has no tool ${[...unknown].join(' or ')}`, `Start it with: brieftree worker ${modules}`);
  }

  if (!usesWorkspace(setup)) return;
  const needs = `The job's tools work in ${setup.workspace}`;
  const fix = 'Mount that folder at the same path on every worker, and start each with --workspace DIR.';
  const { workspace, probe = setup.workspace } = worker;
  if (!workspace || !isWithin(resolveRealPath(workspace), resolveRealPath(setup.workspace))) {
    refuse(`${needs}, which is not in a workspace that it shares`, fix);
  }
  if (!existsSync(probe)) refuse(`${needs}, and it does not see the same files there`, fix);
}

export function usesWorkspace(setup: Setup): boolean {
  const isolates = Object.values(setup.types).some(({ isolation }) => isolation);
  return isolates || listReachableTools(setup).some(({ name }) => WORKSPACE_TOOLS.includes(name));
}

/** Lists every tool that an agent of the job could have. A sub-agent has only tools that a declared agent may grant. */
export function listReachableTools(setup: Setup): ToolSpec[] {
  const types = new Set(listDeclaredAgents(setup).map(({ type }) => type));
  return [...types].flatMap(({ tools = [], delegation }) => [...tools, ...(delegation?.grant ?? [])]);
}
