import { type Constraint, inheritConstraints } from '../boundary/constraint.ts';
import { buildChildId, reserveSlug } from '../boundary/ids.ts';
import { toCanonicalJson } from '../boundary/json.ts';
import { inheritSettings } from '../boundary/model-settings.ts';
import { checkScopes, createItemFinder, foldName } from '../boundary/scope.ts';
import type { ToolSpec } from '../boundary/spec.ts';
import type { AgentSpec, Assignment, SubAgent, SubAgentType, Task } from './context.ts';
import type { DelegateCommand } from './delegate-command.ts';

type Types = Map<string, SubAgentType>;
type Faults = { faults: string[] };

export function spawnSubAgents(
  command: DelegateCommand,
  { parent, members, declared, types }: { parent: Task; members: SubAgent[]; declared: string[]; types: Types },
): SubAgent[] | Faults {
  const { maxChildren = 0, defaultType } = parent.agent.delegation ?? {};
  const held = members.filter(({ closed }) => !closed).length;
  if (held + command.ids.length > maxChildren) {
    const room = `You hold ${held} sub-agents and may hold at most ${maxChildren} (maxChildren)`;
    return { faults: [`${room}, so you cannot spawn ${command.ids.length} more. Spawn fewer, or close some first.`] };
  }

  const faults: string[] = [];
  const used = createItemFinder(members.map(({ id }) => id));
  const typeNamed = createItemFinder([...types.keys()]);
  const slugs = new Set([
    ...members.map(({ slug }) => slug),
    ...declared.map((id) => id.slice(id.lastIndexOf('>') + 1)),
  ]);
  const made = command.ids.map((id, i): SubAgent => {
    if (used(id) !== undefined) faults.push(`The id "${id}" is already used. Delegate to it, or choose another.`);
    const asked = command.types[i]?.trim() ?? '';
    const type = typeNamed(asked) ?? (asked === '' || foldName(asked) === 'default' ? defaultType : null);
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
  const owners = made.map(({ id, scope }) => ({ name: id, scope }));
  faults.push(...checkScopes(parent.brief.scope, owners));
  return faults.length > 0 ? { faults } : made;
}

/** The open, idle sub-agents that `ids` name, in that order. */
export function findIdleSubAgents(ids: string[], members: SubAgent[], busy: Assignment[]): SubAgent[] | Faults {
  const open = new Map(members.filter(({ closed }) => !closed).map((member) => [foldName(member.id), member]));
  const known = [...open.values()].map(({ id }) => id).join(', ');
  const faults: string[] = [];
  const named = ids.flatMap((id) => {
    const member = open.get(foldName(id));
    if (!member) faults.push(`There is no sub-agent "${id}". ${known ? `Yours are: ${known}.` : 'Spawn it first.'}`);
    else if (busy.some(({ name }) => name === member.id))
      faults.push(`"${id}" is busy with another task of this turn.`);
    return member ?? [];
  });
  return faults.length > 0 ? { faults } : named;
}

export function assignTasks(
  command: DelegateCommand,
  { parent, named, types }: { parent: Task; named: SubAgent[]; types: Types },
): Assignment[] | Faults {
  const faults: string[] = [];
  const parentsSpelling = createItemFinder(parent.brief.scope);
  const assignments = named.map((member, i): Assignment => {
    const type = member.type === undefined ? undefined : types.get(member.type);
    const contract = type?.contract ?? { kind: 'plain' };
    const scope = (command.scopes[i] ?? member.scope).map((item) => parentsSpelling(item) ?? item);
    if (scope.length === 0 && parent.brief.scope.length > 0) {
      faults.push(`scopes: you have a scope, so give "${member.id}" the items of it that it owns.`);
    } else if (contract.kind === 'findings' && scope.length > 1) {
      faults.push(
        `scopes: a sub-agent of type "${member.type}" takes one item, and "${member.id}" has ${scope.length}.`,
      );
    }
    return {
      name: member.id,
      boundaryId: buildChildId(parent.brief.boundaryId, member.slug, member.tasks + 1),
      task: command.tasks[i] ?? '',
      // Findings are about an item. Where nobody lists items, the sub-agent's id names it.
      scope: contract.kind === 'findings' && scope.length === 0 ? [member.id] : scope,
      agent: inheritAgentSpec(member, parent.agent, type),
      contract,
      constraints: inheritConstraints(type?.constraints ?? [], [...member.constraints, ...readConstraints(command, i)]),
      state: member.state,
    };
  });
  return faults.length > 0 ? { faults } : assignments;
}

/** Says which tools of its type a new sub-agent goes without. */
export function describeWithheldTools(member: SubAgent, parent: Task, types: Types): string[] {
  const wanted = types.get(member.type ?? '')?.tools ?? [];
  const withheld = wanted.filter((tool) => !findGrantedTool(tool, parent.agent)).map(({ name }) => name);
  return withheld.length > 0 ? [`${member.id} was refused ${withheld.join(', ')}, which you may not grant.`] : [];
}

/** Guarantee 7: a sub-agent inherits its parent's settings, and its tools can only be narrower. */
function inheritAgentSpec(member: SubAgent, parent: AgentSpec, type: SubAgentType | undefined): AgentSpec {
  const model = type?.model ?? parent.model;
  const sameModel = model === parent.model;
  const delegates = type?.tools === undefined || type.delegation !== undefined;
  const maxChildren = Math.min(parent.delegation?.maxChildren ?? 0, type?.delegation?.maxChildren ?? Infinity);
  return {
    type: member.type,
    model,
    settings: inheritSettings(parent, { model, settings: type?.settings }),
    fallback: type?.fallback ?? parent.fallback,
    maxOutputTokens: type?.maxOutputTokens ?? (sameModel ? parent.maxOutputTokens : undefined),
    contextTokens: type?.contextTokens ?? (sameModel ? parent.contextTokens : undefined),
    tools:
      type?.tools?.flatMap((tool) => findGrantedTool(tool, parent) ?? []) ?? dedupeByName(listGrantableTools(parent)),
    delegation: delegates && parent.delegation ? { ...parent.delegation, maxChildren, grant: [] } : undefined,
  };
}

function listGrantableTools(parent: AgentSpec): ToolSpec[] {
  return [...parent.tools, ...(parent.delegation?.grant ?? [])];
}

/** The parent's own form of a tool: a type cannot widen one by giving it other parameters. */
function findGrantedTool(tool: ToolSpec, parent: AgentSpec): ToolSpec | undefined {
  const sameName = listGrantableTools(parent).filter(({ name }) => name === tool.name);
  return sameName.find(({ params }) => toCanonicalJson(params) === toCanonicalJson(tool.params)) ?? sameName[0];
}

function dedupeByName(tools: ToolSpec[]): ToolSpec[] {
  return tools.filter((tool, i) => tools.findIndex(({ name }) => name === tool.name) === i);
}

function readConstraints(command: DelegateCommand, i: number): Constraint[] {
  return (command.constraints[i] ?? []).map((text) => ({ text }));
}
