import { measureTree } from '../job/tree.ts';
import { type Design, formatFigure } from '../report/compare/design.ts';
import { formatCount, formatDollars } from '../report/text.ts';
import type { Setup } from '../runtime/setup.ts';
import { computeComfortableInput } from './auto-shape.ts';
import type { SizedAgents } from './prompt-sizes.ts';
import { getAgentType } from './sample-results.ts';

/** The shape that a plan recommends, and why. */
export interface Advice {
  shape: Design['shape'];
  reason: string;
}

interface Candidates extends Record<'flat' | 'written' | 'advised' | 'current', SizedAgents> {
  /** The `worker.estimate.output` that `shape: auto` needs in order to build the advised tree, if it needs one. */
  requiredEstimate?: number;
}

const MAX_UNREADABLE_SHOWN = 5;

/** Advises staying flat while the root's input fits comfortably, and otherwise the shallowest tree that fits. */
export function adviseShape({ flat, written, advised, current, requiredEstimate }: Candidates, setup: Setup): Advice {
  const [root] = flat;
  if (flat.length === 1) return { shape: 'flat', reason: 'The job has no scope, so there is no shape to choose.' };
  if (setup.types.root?.onlyCollects)
    return { shape: 'flat', reason: 'The job has no write-up, so there is no shape to choose.' };
  const comfort = computeComfortableInput(root.resources);
  const load = `Flat, ${formatCount(root.childTokens, 'token')} come up to the root, which reads about ${formatFigure(Number(comfort.toPrecision(2)))} comfortably.`;
  const estimate =
    requiredEstimate === undefined ? '' : ` with \`worker.estimate.output: ${requiredEstimate}\`, as measured,`;
  const setting =
    advised === flat ? '`shape: flat`' : advised === written ? '`shape: tree`' : `\`shape: auto\`${estimate}`;
  const how = advised === current ? '' : ` ${setting} gives that.`;
  const smaller = 'Give the workers less to return, or the parents a larger window.';

  if (advised === flat) {
    if (root.childTokens > comfort)
      return { shape: 'flat', reason: `${load} Supervisors would not bring that down. ${smaller}${how}` };
    return {
      shape: 'flat',
      reason: `${load} Stay flat: a level would add calls and a rewrite that it does not need.${how}`,
    };
  }
  const supervisors = formatCount(advised.filter(({ node }) => node.type === 'supervisor').length, 'supervisor');
  const tree = `${supervisors}, depth ${measureTree(advised[0].node).depth}, and ${formatCount(advised[0].childTokens, 'token')} at the root`;
  const verdict =
    advised[0].childTokens <= comfort
      ? `The shallowest tree that fits has ${tree}.`
      : `No tree fits comfortably; the nearest has ${tree}.`;
  return { shape: 'tree', reason: `${load} ${verdict}${how}${advised[0].childTokens <= comfort ? '' : ` ${smaller}`}` };
}

/** Lists what would go wrong in the design that `run` would use, and what the plan cannot count. */
export function collectWarnings(agents: SizedAgents, design: Design, setup: Setup): string[] {
  const { usd = Infinity, calls = Infinity } = setup.limits;
  const unreadable = [...new Set(agents.flatMap((agent) => agent.unreadable))];
  const resourcesByRole = new Map(agents.map(({ node, resources }) => [node.type, resources]));
  const unpriced = new Set(
    [...resourcesByRole.values()].filter(({ facts }) => facts.price(1, 1) === null).map(({ facts }) => facts.id),
  );
  const cut = agents.filter(({ cut, node }) => cut > 0 && !getAgentType(setup, node.type).onlyCollects);
  const tooLong = agents.find(
    ({ node, resources, returns }) =>
      (getAgentType(setup, node.type).estimate?.output ?? returns) > resources.maxOutputTokens,
  );
  const warnings = [
    ...[...unpriced].map((id) => `The price of ${id} is unknown. Add it to the job's \`prices\` to see dollars.`),
    ...[...resourcesByRole.keys()].map(
      (role) => getAgentType(setup, role).delegation && `The ${role} may delegate. Its sub-agents are not counted.`,
    ),
    cut[0] &&
      `Results would be cut to fit at ${formatCount(cut.length, 'agent')}: ${cut[0].id} would lose ${formatCount(cut[0].cut, 'token')}.`,
    tooLong &&
      `The return of ${tooLong.id} may not fit in a reply of ${formatCount(tooLong.resources.maxOutputTokens, 'token')}. Raise ${tooLong.node.type}.maxOutputTokens.`,
    (design.usd ?? 0) > usd && `limits.usd is ${usd}, and the run is expected to cost ${formatDollars(design.usd)}.`,
    design.modelCalls > calls &&
      `limits.calls is ${calls}, and the run is expected to make ${formatFigure(design.modelCalls)}.`,
    ...unreadable.slice(0, MAX_UNREADABLE_SHOWN),
    unreadable.length > MAX_UNREADABLE_SHOWN &&
      `${formatCount(unreadable.length - MAX_UNREADABLE_SHOWN, 'more source')} cannot be read.`,
  ];
  return warnings.filter((warning) => typeof warning === 'string');
}
