import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { toCanonicalJson } from '../boundary/json.ts';
import type { Estimate, TreeNode } from '../boundary/spec.ts';
import type { Job } from '../job/job.ts';
import { type StoreOptions, withStore } from '../journal/open-store.ts';
import type { LanguageModel } from '../models/model.ts';
import { type AgentMetrics, type Design, summariseDesign } from '../report/compare/design.ts';
import { resolveLimits } from '../runtime/budget/limits.ts';
import type { Setup } from '../runtime/setup.ts';
import { type Advice, adviseShape, collectWarnings } from './advice.ts';
import { withDryRun } from './dry-run.ts';
import { type Basis, determineBasis, forecastUsage } from './forecast.ts';
import { type History, loadHistory, NO_HISTORY } from './history.ts';
import { prepareShapedJob } from './prepare.ts';
import { measurePrompts, type SizedAgent, type SizedAgents } from './prompt-sizes.ts';
import { getAgentType } from './sample-results.ts';

/** The options of `plan`. */
export interface PlanOptions extends StoreOptions {
  /** In place of the job's `model`. A role's own model stays. */
  model?: string | LanguageModel;
}

/** What a job would cost in each shape. */
export interface Plan {
  model: string;
  /** Flat; then the written groups, if any; then the advised tree, if it is another. */
  designs: PlannedDesign[];
  advice: Advice;
  assumptions: Assumption[];
  warnings: string[];
}

/** The forecast for one shape of a job. */
export interface PlannedDesign extends Design {
  /** `run` would use this one. */
  current: boolean;
  advised: boolean;
  /** With earlier runs: the totals if every agent used as little as the least of its role did, or as much as the most. */
  range?: { tokens: [number, number]; usd: [number, number] | null };
}

/** What is assumed of one agent, on average. As in a job's `estimate`, `input` leaves out its children's returns. */
export interface Assumption extends Record<keyof Estimate, { value: number; from: Basis }> {
  role: TreeNode['type'];
  model: string;
  /** The earlier runs that it rests on. */
  runs: string[];
}

/** The plan, with the tree of each design. It calls no model, and only reads the store. */
export async function planJob(
  job: Job,
  options: PlanOptions,
): Promise<{ plan: Plan; trees: TreeNode[]; modelReason: string }> {
  const { model, env = process.env } = options;
  const prepared = await prepareShapedJob(job, { model, env });
  const { setup } = prepared;
  const history = await withStore(options, (store) => loadHistory(store, setup)).catch((error) => {
    if (!(error instanceof BrieftreeError && error.code === 'store')) throw error;
    prepared.warnings.push(`Earlier runs are not counted. ${error.message}`);
    return NO_HISTORY;
  });
  const treeWith = async (more: Partial<Job>): Promise<TreeNode> =>
    (await prepareShapedJob({ ...job, sources: undefined, limits: undefined, ...more }, { model, env })).setup.tree;

  return withDryRun({ ...prepared, env }, async (rehearsal) => {
    const sized = new Map<string, SizedAgents>();
    const size = async (tree: TreeNode): Promise<SizedAgents> => {
      const key = toCanonicalJson(tree);
      const agents = sized.get(key) ?? (await measurePrompts(tree, rehearsal, history));
      sized.set(key, agents);
      return agents;
    };
    const flat = await size(await treeWith({ shape: 'flat' }));
    const written = await size(await treeWith({ shape: undefined }));

    // `shape: auto` knows nothing of earlier runs. The advice does, and says so where that makes a difference.
    const auto = await treeWith({ shape: 'auto' });
    const output =
      history.habits.has('worker') && job.scope ? average(flat.slice(1).map(({ handsUp }) => handsUp)) : undefined;
    const worker = { ...job.worker, estimate: { output: Math.round(output ?? 0) } };
    const best = output === undefined ? auto : await treeWith({ shape: 'auto', worker });
    const advised = await size(best);
    const current = await size(setup.tree);

    const all = [...sized.values()];
    const designs = all.map((agents) => ({
      ...forecastDesign(agents, setup, history),
      current: agents === current,
      advised: agents === advised,
    }));
    const needs = toCanonicalJson(best) === toCanonicalJson(auto) ? undefined : worker.estimate.output;
    const plan = {
      model: setup.model,
      designs,
      advice: adviseShape({ flat, written, advised, current, needs }),
      assumptions: listAssumptions(all.flat(), setup, history),
      warnings: [
        ...prepared.warnings,
        ...rehearsal.leftOut.map((reason) => `${reason} Its tools are not counted in the prompts.`),
        ...(await resolveLimits(setup).then(
          () => [],
          (error) => [getErrorMessage(error)],
        )),
        ...collectWarnings(current, designs[all.indexOf(current)] as Design, setup),
      ],
    };
    return { plan, trees: all.map(([root]) => root.node), modelReason: prepared.modelReason };
  });
}

function forecastDesign(agents: SizedAgents, setup: Setup, { habits }: History): Design & Pick<PlannedDesign, 'range'> {
  const at = (end: 'usual' | 'least' | 'most'): Design => {
    const shareOf = (agent: SizedAgent): AgentMetrics =>
      forecastUsage(agent, getAgentType(setup, agent.node.type), habits.get(agent.node.type)?.[end]);
    return summariseDesign(agents.map(shareOf), agents[0].node.scope.length);
  };
  const [usual, least, most] = [at('usual'), at('least'), at('most')];
  const tokens: [number, number] = [least.inputTokens + least.outputTokens, most.inputTokens + most.outputTokens];
  if (tokens[0] === tokens[1]) return usual;
  return { ...usual, range: { tokens, usd: least.usd === null || most.usd === null ? null : [least.usd, most.usd] } };
}

function listAssumptions(agents: SizedAgent[], setup: Setup, { habits }: History): Assumption[] {
  return (['worker', 'supervisor', 'root'] as const).flatMap((role) => {
    const type = getAgentType(setup, role);
    const { usual, runs = [] } = habits.get(role) ?? {};
    const alone = agents.filter(({ node }) => node.type === role).map((agent) => ({ ...agent, comesUp: 0, cut: 0 }));
    const shares = alone.map((agent) => forecastUsage(agent, type, usual));
    if (shares.length === 0) return [];
    const assumed = (key: keyof Estimate, of: (share: AgentMetrics) => number, step: number): Assumption['calls'] => ({
      value: Math.round(average(shares.map(of)) * step) / step,
      from: determineBasis(key, type, usual),
    });
    const figures = {
      calls: assumed('calls', ({ usage }) => usage.calls, 10),
      toolCalls: assumed('toolCalls', ({ toolCalls }) => toolCalls, 10),
      input: assumed('input', ({ usage }) => usage.inputTokens, 1),
      output: assumed('output', ({ usage }) => usage.outputTokens, 1),
    };
    const usesRuns = Object.values(figures).some(({ from }) => from === 'runs');
    return { role, model: type.model ?? setup.model, ...figures, runs: usesRuns ? runs : [] };
  });
}

function average(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
