import type { Contract, Question } from '../boundary/contract.ts';
import type { AgentType } from '../boundary/spec.ts';
import {
  type AgentTypeOptions,
  buildAgentType,
  buildTypesFromFiles,
  isRole,
  withDelegationOptions,
  withoutUndefined,
} from './agent-type.ts';
import { prefixFaults, type ReportFault } from './faults.ts';
import type { Job } from './job.ts';
import { listOrderedEntries } from './key-order.ts';

export interface RoleOptions extends AgentTypeOptions {
  questions: Question[];
  baseDir: string;
  /** The environment that names the user's home folder, if the agent files there count too. */
  userEnv?: NodeJS.ProcessEnv;
  report: ReportFault;
  warn(message: string): void;
}

/** Builds a job's agent types: its roles and, if any type can delegate, its `agentTypes` and the agent files. */
export async function buildAgentTypes(job: Job, options: RoleOptions): Promise<Record<string, AgentType>> {
  const roles = await buildRoles(job, options);
  const own = await buildCustomTypes(job, options);
  if (![...roles.values(), ...own.values()].some(({ delegation }) => delegation)) return Object.fromEntries(roles);

  const { describeIgnoredModels, loadAgentFiles } = await import('./agent-files.ts');
  const found = await loadAgentFiles(options.baseDir, {
    env: options.userEnv,
    tools: { inCode: [...options.bindings.tools.keys()], servers: Object.keys(options.mcpServers ?? {}) },
  });
  const files = await buildTypesFromFiles(
    found.agents.filter(({ name }) => !own.has(name)),
    options,
  );
  for (const warning of [...found.warnings, ...files.warnings, ...describeIgnoredModels(found.agents)])
    options.warn(warning);

  // A worker without a scope is a sub-agent, so it is offered like the job's own types.
  const worker = job.scope ? undefined : roles.get('worker');
  const granting = new Map(worker ? [['worker', worker], ...own] : own);
  const offer = {
    types: [...granting.keys(), ...Object.keys(files.types)],
    grant: [...granting.values()].flatMap(({ tools = [] }) => tools),
    ...(worker && { defaultType: 'worker' }),
  };
  const all = [...roles, ...own, ...Object.entries(files.types)];
  return Object.fromEntries(all.map(([name, type]) => [name, withDelegationOptions(type, offer)]));
}

async function buildRoles(job: Job, options: RoleOptions): Promise<Map<string, AgentType>> {
  const { questions, report, warn } = options;
  const findings: Contract = { kind: 'findings', questions: questions.filter(({ formula }) => !formula) };
  const roles = new Map<string, AgentType>();
  const add = async (name: 'root' | 'supervisor' | 'worker', contract: Contract): Promise<AgentType> => {
    const written = job[name] || {};
    const role = { ...written, tools: written.tools ?? [] };
    const type = await buildAgentType(name, role, { ...options, contract, report: prefixFaults(report, name) });
    if (!written.tools) type.readsByDefault = true;
    roles.set(name, type);
    return type;
  };

  const root = await add('root', { kind: 'prose' });
  if (job.scope || (root.delegation && (job.worker || job.questions))) await add('worker', findings);
  else if (job.worker) report(['worker'], 'would never run. Give the job a `scope`, or the root the `delegate` tool.');
  if (job.scope) await add('supervisor', { kind: 'selection' });
  else if (job.supervisor)
    report(['supervisor'], 'would never run. Give the job a `scope` with groups, or remove this.');

  if (job.root === false) {
    // The root calls no model, so it must not make the run open one that no worker uses.
    Object.assign(root, withoutUndefined({ onlyCollects: true, model: roles.get('worker')?.model }));
    if (!job.scope) report(['root'], 'is false, so no agent would run. Give the job a `scope`.');
    if (job.supervisor)
      report(
        ['supervisor'],
        'would never run, because `root: false` leaves out the supervisors. Remove one of the two.',
      );
    if (job.shape === 'tree')
      report(['shape'], 'is "tree", but `root: false` leaves out the supervisors. Remove one of the two.');
  } else if (!job.scope && !job.root?.returns) {
    if (!root.delegation) root.contract = findings;
    else if (roles.get('worker')?.contract.kind !== 'findings') root.contract = { kind: 'plain' };
  }
  if (!job.scope && job.worker?.task)
    warn("`worker.task` is not used: without a scope, the root writes its workers' tasks.");
  return roles;
}

async function buildCustomTypes(job: Job, options: RoleOptions): Promise<Map<string, AgentType>> {
  const types = new Map<string, AgentType>();
  for (const [name, written] of listOrderedEntries(job.agentTypes ?? {})) {
    const report = prefixFaults(options.report, 'agentTypes', name);
    if (isRole(name) || name.trim() === '') report([], 'needs a name other than root, supervisor and worker.');
    else types.set(name, await buildAgentType(name, written, { ...options, report }));
  }
  return types;
}
