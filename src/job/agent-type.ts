import type { Contract } from '../boundary/contract.ts';
import { toCanonicalJson } from '../boundary/json.ts';
import type { AgentType, Delegation, DelegationTool, ToolSpec } from '../boundary/spec.ts';
import { quote, suggest } from '../text/suggestions.ts';
import { checkCodeTool, isCodeTool } from '../tools/adapt.ts';
import { findToolSpec } from '../tools/built-in.ts';
import { hasWebSearch, isKnownTool, listKnownTools } from '../tools/registry.ts';
import type { McpServers } from '../tools/tool.ts';
import type { AgentFile } from './agent-files.ts';
import { buildConstraints, type ConstraintOptions } from './constraints.ts';
import { buildDeclaredContract } from './contracts.ts';
import { formatFault, prefixFaults, type ReportFault, throwFault } from './faults.ts';
import type { JobAgentType, JobTool } from './job.ts';
import { bindModel, checkModelOptions, type ModelOptions } from './models.ts';
import { listTools } from './tool-list.ts';

const ROLES = ['root', 'supervisor', 'worker'] as const;

export const DEFAULT_MAX_CHILDREN = 5;

export interface AgentTypeOptions extends ConstraintOptions, ModelOptions {
  /** The contract to use when the role has no `returns`. The default is `plain`. */
  contract?: Contract;
  mcpServers?: McpServers;
  /** The names of the tools have been checked already. */
  isResolved?: boolean;
}

/**
 * Builds the stored form of a role or a sub-agent type, and puts its code into `bindings`. If it may delegate, its
 * `types` and `grant` stay empty until `withDelegationOptions` fills them. Without a `report`, the first fault is
 * thrown.
 */
export async function buildAgentType(name: string, role: JobAgentType, options: AgentTypeOptions): Promise<AgentType> {
  const { bindings, contract = { kind: 'plain' }, report = throwFault } = options;
  const declared = await buildDeclaredContract(role, report);
  if (declared?.validator) bindings.validators.set(name, declared.validator);
  const constraintOptions = { ...options, report: prefixFaults(report, 'constraints') };
  return withoutUndefined({
    description: role.description,
    instructions: role.instructions,
    model: role.model && bindModel(role.model, options, prefixFaults(report, 'model')),
    ...checkModelOptions(role, options, report),
    ...(role.tools && resolveTools(listTools(role.tools), options, prefixFaults(report, 'tools'))),
    contract: declared?.contract ?? contract,
    validator: declared?.validator && true,
    constraints: role.constraints?.length ? buildConstraints(role.constraints, constraintOptions) : undefined,
    maxTurns: role.maxTurns,
    isolation: role.isolation,
    maxOutputTokens: role.maxOutputTokens,
    contextTokens: role.contextTokens,
    estimate: role.estimate,
  });
}

/** Builds a type from each agent file. The files are not part of the job, so an unusable one only gives a warning. */
export async function buildTypesFromFiles(
  files: AgentFile[],
  options: Omit<AgentTypeOptions, 'report'>,
): Promise<{ types: Record<string, AgentType>; warnings: string[] }> {
  const types: [string, AgentType][] = [];
  const warnings: string[] = [];
  for (const { name, file, tools, disallowedTools, modelAlias: _, ...role } of files) {
    const faults = isRole(name) ? [`The name "${name}" belongs to a role. Rename it.`] : [];
    const report: ReportFault = (path, message) => faults.push(formatFault(path, message));
    const built = await buildAgentType(
      name,
      { ...role, tools: tools?.map((tool) => tool.name) },
      { ...options, report, isResolved: true },
    );
    const narrowed = built.tools?.map((spec) => tools?.find((tool) => tool.name === spec.name) ?? spec);
    const refused = disallowedTools.length > 0 ? disallowedTools : undefined;
    if (faults.length === 0)
      types.push([name, withoutUndefined({ ...built, tools: narrowed, disallowedTools: refused })]);
    else warnings.push(`${file} is left out. ${faults.join(' ')}`);
  }
  return { types: Object.fromEntries(types), warnings };
}

export function isRole(name: string): boolean {
  return ROLES.some((role) => role === name);
}

/** Adds the sub-agent types that `type` may name and the tools that it may grant, if it can delegate. */
export function withDelegationOptions(type: AgentType, offer: Omit<Delegation, 'maxChildren'>): AgentType {
  if (!type.delegation) return type;
  const grant = [...new Map(offer.grant.map((spec) => [toCanonicalJson(spec), spec])).values()];
  return { ...type, delegation: { ...type.delegation, ...offer, grant } };
}

function resolveTools(
  written: readonly JobTool[],
  options: AgentTypeOptions,
  report: ReportFault,
): Pick<AgentType, 'tools' | 'delegation'> {
  const specs = new Map<string, ToolSpec>();
  const delegating: DelegationTool[] = [];
  const limits: number[] = [];
  for (const [index, tool] of written.entries()) {
    const spec = resolveToolSpec(tool, options, prefixFaults(report, index));
    if (specs.has(spec.name)) report([index], `${quote(spec.name)} is listed twice. Keep one of the two.`);
    specs.set(spec.name, spec);
    if (!isDelegationTool(spec, options)) continue;
    const maxChildren = parseMaxChildren(spec, prefixFaults(report, index, 'params'));
    if (maxChildren !== undefined) limits.push(maxChildren);
    delegating.push(spec.name as DelegationTool);
  }
  for (const name of delegating) specs.delete(name);
  // Nothing that a search finds can be cited without `fetch`. An agent file gets only the rights that it names.
  if (!options.isResolved && !specs.has('fetch') && hasWebSearch([...specs.values()], options.mcpServers)) {
    specs.set('fetch', { name: 'fetch' });
  }
  const delegation: Delegation = {
    maxChildren: limits.length > 0 ? Math.min(...limits) : DEFAULT_MAX_CHILDREN,
    types: [],
    grant: [],
    ...(delegating.includes('task') && { tools: delegating }),
  };
  return { tools: [...specs.values()], delegation: delegating.length > 0 ? delegation : undefined };
}

/** The name `task` is not reserved, so a tool or an MCP server of the user's may have it. */
function isDelegationTool({ name, inCode }: ToolSpec, { mcpServers = {} }: AgentTypeOptions): boolean {
  return name === 'delegate' || (name === 'task' && !inCode && !isKnownTool(name) && !Object.hasOwn(mcpServers, name));
}

function resolveToolSpec(
  tool: JobTool,
  { bindings, mcpServers = {}, isResolved }: AgentTypeOptions,
  report: ReportFault,
): ToolSpec {
  if (isCodeTool(tool)) {
    const known = findToolSpec(tool);
    if (known) return known;
    const fault = checkCodeTool(tool);
    if (fault) report([], `This tool cannot be used: ${fault}.`);
    if ((bindings.tools.get(tool.name) ?? tool) !== tool) {
      report([], `Two different tools are named ${quote(tool.name)}. Rename one, or use one object in both places.`);
    }
    bindings.tools.set(tool.name, tool);
    return { name: tool.name, inCode: true };
  }
  const spec = typeof tool === 'string' ? { name: tool } : withoutUndefined(tool);
  if (!isResolved && spec.name !== 'task' && !isKnownTool(spec.name) && !Object.hasOwn(mcpServers, spec.name)) {
    const fix = suggest(spec.name, [...listKnownTools(), ...Object.keys(mcpServers)]);
    report([], `There is no tool ${quote(spec.name)}. ${fix} Your own tools come from \`modules\` or \`mcpServers\`.`);
  }
  return spec;
}

function parseMaxChildren({ params = {} }: ToolSpec, report: ReportFault): number | undefined {
  const { maxChildren, ...others } = params;
  for (const key of Object.keys(others)) report([key], `is not a known key. ${suggest(key, ['maxChildren'])}`);
  if (maxChildren === undefined) return undefined;
  if (!Number.isInteger(maxChildren) || Number(maxChildren) < 1) {
    report(['maxChildren'], `must be a whole number, at least 1, got ${JSON.stringify(maxChildren)}.`);
  }
  return Number(maxChildren);
}

/** Drops undefined values, because a setup is stored as JSON and must be the same when it is read back. */
export function withoutUndefined<T extends object>(object: T): T {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined)) as T;
}
