import { type Constraint, inheritConstraints } from '../boundary/constraint.ts';
import { buildChildId, reserveSlug } from '../boundary/ids.ts';
import { toCanonicalJson } from '../boundary/json.ts';
import { inheritSettings } from '../boundary/model-settings.ts';
import { checkScopes, createItemFinder, foldName } from '../boundary/scope.ts';
import type { ToolSpec } from '../boundary/spec.ts';
import { listImpliedTools, narrowTool, removeTools } from '../boundary/tool-rights.ts';
import type { AgentSpec, Assignment, SubAgent, SubAgentType, Task } from './context.ts';
import type { DelegateCommand } from './delegate-command.ts';

type Types = Map<string, SubAgentType>;
type Faults = { faults: string[] };

export function spawnSubAgents(
  command: DelegateCommand,
  { parent, subAgents, declared, types }: { parent: Task; subAgents: SubAgent[]; declared: string[]; types: Types },
): SubAgent[] | Faults {
  const { defaultType } = parent.agent.delegation ?? {};
  const faults: string[] = [];
  const findUsedId = createItemFinder(subAgents.map(({ id }) => id));
  const findType = createItemFinder([...types.keys()]);
  const slugs = new Set([
    ...subAgents.map(({ slug }) => slug),
    ...declared.map((id) => id.slice(id.lastIndexOf('>') + 1)),
  ]);
  const spawned = command.ids.map((id, i): SubAgent => {
    if (findUsedId(id) !== undefined) faults.push(`The id "${id}" is already used. Delegate to it, or choose another.`);
    const asked = command.types[i]?.trim() ?? '';
    const type = findType(asked) ?? (asked === '' || foldName(asked) === 'default' ? defaultType : null);
    if (type === null) {
      faults.push(
        `agent_types: there is no type "${asked}". The types are: ${['default', ...types.keys()].join(', ')}.`,
      );
    }
    return {
      id,
      slug: reserveSlug(id, slugs),
      type: type ?? undefined,
      scope: command.scopes[i] ?? [],
      owns: [],
      constraints: readConstraints(command, i),
      tasks: 0,
    };
  });
  const owners = spawned.map(({ id, scope }) => ({ name: id, scope }));
  faults.push(...checkScopes(parent.brief.scope, owners));
  return faults.length > 0 ? { faults } : spawned;
}

/** Finds the sub-agents that `ids` name, in that order. An id that is unknown or closed is a fault. */
export function findSubAgents(ids: string[], subAgents: SubAgent[]): SubAgent[] | Faults {
  const open = new Map(subAgents.filter(({ closed }) => !closed).map((subAgent) => [foldName(subAgent.id), subAgent]));
  const known = [...open.values()].map(({ id }) => id).join(', ');
  const faults = ids
    .filter((id) => !open.has(foldName(id)))
    .map((id) => `There is no sub-agent "${id}". ${known ? `Yours are: ${known}.` : 'Spawn it first.'}`);
  return faults.length > 0 ? { faults } : ids.map((id) => open.get(foldName(id)) as SubAgent);
}

/** Finds sub-agents as `findSubAgents` does. One that is busy is a fault too. */
export function findIdleSubAgents(ids: string[], subAgents: SubAgent[], busy: Assignment[]): SubAgent[] | Faults {
  const named = findSubAgents(ids, subAgents);
  if ('faults' in named) return named;
  const faults = busy
    .filter(({ name }) => named.some(({ id }) => id === name))
    .map(({ name, mailbox }) =>
      mailbox
        ? `"${name}" is at work in the background. Wait for it, cancel it, or send it a message.`
        : `"${name}" is busy with another task of this turn.`,
    );
  return faults.length > 0 ? { faults } : named;
}

export function assignTasks(
  command: DelegateCommand,
  { parent, named, types }: { parent: Task; named: SubAgent[]; types: Types },
): Assignment[] | Faults {
  const faults: string[] = [];
  const findInParentScope = createItemFinder(parent.brief.scope);
  const assignments = named.map((subAgent, i): Assignment => {
    const type = subAgent.type === undefined ? undefined : types.get(subAgent.type);
    const contract = type?.contract ?? { kind: 'plain' };
    const scope = (command.scopes[i] ?? subAgent.scope).map((item) => findInParentScope(item) ?? item);
    if (scope.length === 0 && parent.brief.scope.length > 0) {
      faults.push(`scopes: you have a scope, so give "${subAgent.id}" the items of it that it owns.`);
    } else if (contract.kind === 'findings' && scope.length > 1) {
      faults.push(
        `scopes: a sub-agent of type "${subAgent.type}" takes one item, and "${subAgent.id}" has ${scope.length}.`,
      );
    }
    return {
      name: subAgent.id,
      boundaryId: buildChildId(parent.brief.boundaryId, subAgent.slug, subAgent.tasks + 1),
      task: command.tasks[i] ?? '',
      // Findings are about an item. Where nobody lists items, the sub-agent's id names it.
      scope: contract.kind === 'findings' && scope.length === 0 ? [subAgent.id] : scope,
      agent: inheritAgentSpec(subAgent, parent.agent, type),
      contract,
      constraints: inheritConstraints(type?.constraints ?? [], [
        ...subAgent.constraints,
        ...readConstraints(command, i),
      ]),
      state: subAgent.state,
    };
  });
  return faults.length > 0 ? { faults } : assignments;
}

/** Tells the parent which tools of a new sub-agent's type were withheld, because the parent may not grant them. */
export function describeWithheldTools(subAgent: SubAgent, parent: Task, types: Types): string[] {
  const wanted = types.get(subAgent.type ?? '')?.tools ?? [];
  const withheld = wanted.filter((tool) => !findGrantedTool(tool, parent.agent)).map(({ name }) => name);
  return withheld.length > 0 ? [`${subAgent.id} was refused ${withheld.join(', ')}, which you may not grant.`] : [];
}

/** Guarantee 7: a sub-agent inherits its parent's settings, and its tools can only be narrower. */
function inheritAgentSpec(subAgent: SubAgent, parent: AgentSpec, type: SubAgentType | undefined): AgentSpec {
  const model = type?.model ?? parent.model;
  const sameModel = model === parent.model;
  const refused = type?.disallowedTools ?? [];
  const delegates = type?.tools ? type.delegation !== undefined : !refused.some(({ name }) => name === 'delegate');
  const maxChildren = Math.min(parent.delegation?.maxChildren ?? 0, type?.delegation?.maxChildren ?? Infinity);
  return {
    type: subAgent.type,
    model,
    settings: inheritSettings(parent, { model, settings: type?.settings }),
    fallback: type?.fallback ?? parent.fallback,
    maxOutputTokens: type?.maxOutputTokens ?? (sameModel ? parent.maxOutputTokens : undefined),
    contextTokens: type?.contextTokens ?? (sameModel ? parent.contextTokens : undefined),
    maxTurns: type?.maxTurns,
    isolation: type?.isolation,
    tools:
      type?.tools?.flatMap((tool) => findGrantedTool(tool, parent) ?? []) ??
      removeTools(dedupeByName(listGrantableTools(parent)), refused),
    delegation: delegates && parent.delegation ? { ...parent.delegation, maxChildren, grant: [] } : undefined,
  };
}

function listGrantableTools(parent: AgentSpec): ToolSpec[] {
  return [...parent.tools, ...(parent.delegation?.grant ?? [])];
}

/** Finds the parent's own spec for a tool, so that a type cannot widen the tool by giving it other parameters. */
function findGrantedTool(tool: ToolSpec, parent: AgentSpec): ToolSpec | undefined {
  const held = listGrantableTools(parent);
  const sameName = [...held, ...listImpliedTools(held)].filter(({ name }) => name === tool.name);
  const own = sameName.find(({ params }) => toCanonicalJson(params) === toCanonicalJson(tool.params)) ?? sameName[0];
  return own && narrowTool(own, tool);
}

function dedupeByName(tools: ToolSpec[]): ToolSpec[] {
  return tools.filter((tool, i) => tools.findIndex(({ name }) => name === tool.name) === i);
}

function readConstraints(command: DelegateCommand, i: number): Constraint[] {
  return (command.constraints[i] ?? []).map((text) => ({ text }));
}
