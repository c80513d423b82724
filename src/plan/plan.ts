import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { ROOT } from '../boundary/ids.ts';
import { toCanonicalJson } from '../boundary/json.ts';
import type { Estimate, TreeNode } from '../boundary/spec.ts';
import { addUsage } from '../boundary/usage.ts';
import type { Job } from '../job/job.ts';
import type { RunEvent } from '../journal/events.ts';
import { type StoreOptions, withStore } from '../journal/open-store.ts';
import type { LanguageModel } from '../models/model.ts';
import { type AgentMetrics, type Design, summariseDesign } from '../report/compare/design.ts';
import type { AgentResources } from '../runtime/agent-resources.ts';
import { resolveLimits } from '../runtime/budget/limits.ts';
import { findJobSecrets, type Setup } from '../runtime/setup.ts';
import { withFileCache } from '../sources/file-cache.ts';
import { type Advice, adviseShape, collectWarnings } from './advice.ts';
import { type DryRun, withDryRun } from './dry-run.ts';
import { type Basis, determineBasis, forecastReview, forecastUsage } from './forecast.ts';
import { type History, loadHistory, NO_HISTORY } from './history.ts';
import { prepareShapedJob } from './prepare.ts';
import { measurePrompts, type SizedAgent, type SizedAgents } from './prompt-sizes.ts';
import { getAgentType } from './sample-results.ts';

/** The options of `plan`. */
export interface PlanOptions extends StoreOptions {
  /** Replaces the job's `model`. A role that names its own model keeps it. */
  model?: string | LanguageModel;
}

/** What a job would cost in each shape. */
export interface Plan {
  model: string;
  /** The flat design comes first, then the written groups, if any, then the advised tree, if it differs from both. */
  designs: PlannedDesign[];
  advice: Advice;
  assumptions: Assumption[];
  warnings: string[];
}

/** The forecast for one shape of a job. */
export interface PlannedDesign extends Design {
  /** Whether `run` would use this design. */
  current: boolean;
  advised: boolean;
  /** The totals if every agent matched the lowest, or the highest, usage of its role in earlier runs. */
  range?: { tokens: [number, number]; usd: [number, number] | null };
}

/** What is assumed of one agent, on average. As in a job's `estimate`, `input` leaves out its children's returns. */
export interface Assumption extends Record<keyof Estimate, { value: number; from: Basis }> {
  role: TreeNode['type'];
  model: string;
  /** The ids of the earlier runs that the figures are based on. */
  runs: string[];
}

interface PlannedJob {
  plan: Plan;
  trees: TreeNode[];
  modelReason: string;
}

/** Returns the plan and the tree of each design. Planning calls no model, and stores only the files' cache. */
export async function planJob(
  job: Job,
  options: PlanOptions & { onEvent?: (event: RunEvent) => void },
): Promise<PlannedJob> {
  const { model, home, env = process.env, onEvent } = options;
  const prepared = await prepareShapedJob(job, { model, env });
  const { setup } = prepared;
  const history = await withStore(options, (store) => loadHistory(store, setup)).catch((error) => {
    if (!(error instanceof BrieftreeError && error.code === 'store')) throw error;
    prepared.warnings.push(`Earlier runs are not counted. ${error.message}`);
    return NO_HISTORY;
  });
  const buildVariant = async (more: Partial<Job>): Promise<TreeNode> =>
    (await prepareShapedJob({ ...job, sources: undefined, limits: undefined, ...more }, { model, env })).setup.tree;

  const rehearse = async (rehearsal: DryRun): Promise<PlannedJob> => {
    const sized = new Map<string, SizedAgents>();
    const size = async (tree: TreeNode): Promise<SizedAgents> => {
      const key = toCanonicalJson(tree);
      const agents = sized.get(key) ?? (await measurePrompts(tree, rehearsal, history));
      sized.set(key, agents);
      return agents;
    };
    const flat = await size(await buildVariant({ shape: 'flat' }));
    const written = await size(await buildVariant({ shape: undefined }));

    // `shape: auto` ignores earlier runs. The advice uses them, and says so when they lead to another tree.
    const auto = await buildVariant({ shape: 'auto' });
    const output =
      history.usageByRole.has('worker') && job.scope
        ? average(flat.slice(1).map(({ resultTokens }) => resultTokens))
        : undefined;
    const worker = { ...job.worker, estimate: { output: Math.round(output ?? 0) } };
    const best = output === undefined ? auto : await buildVariant({ shape: 'auto', worker });
    const advised = await size(best);
    const current = await size(setup.tree);

    const all = [...sized.values()];
    const reviewer = setup.reviewer && (await rehearsal.getContext(setup.tree, [ROOT]).runtime.resources.getReviewer());
    const designs = all.map((agents) => ({
      ...forecastDesign(agents, setup, { ...history, reviewer }),
      current: agents === current,
      advised: agents === advised,
    }));
    const requiredEstimate = toCanonicalJson(best) === toCanonicalJson(auto) ? undefined : worker.estimate.output;
    const plan = {
      model: setup.model,
      designs,
      advice: adviseShape({ flat, written, advised, current, requiredEstimate }, setup),
      assumptions: listAssumptions(all.flat(), setup, history),
      warnings: [
        ...prepared.warnings,
        ...rehearsal.leftOut.map((reason) => `${reason} Its tools are not counted in the prompts.`),
        ...(await resolveLimits(setup).then(
          () => [],
          (error) => [getErrorMessage(error)],
        )),
        ...(await rehearsal.embeddings.describe(setup)),
        ...collectWarnings(current, designs[all.indexOf(current)] as Design, setup),
      ],
    };
    return { plan, trees: all.map(([root]) => root.node), modelReason: prepared.modelReason };
  };
  return withFileCache({ home, env, secrets: findJobSecrets(setup, env) }, (cache) =>
    withDryRun({ ...prepared, env, cache, onEvent }, rehearse),
  );
}

function forecastDesign(
  agents: SizedAgents,
  setup: Setup,
  { usageByRole, reviewer }: History & { reviewer?: AgentResources },
): Design & Pick<PlannedDesign, 'range'> {
  const at = (end: 'usual' | 'least' | 'most'): Design => {
    const forecastAgent = (agent: SizedAgent): AgentMetrics => {
      const type = getAgentType(setup, agent.node.type);
      const own = forecastUsage(agent, type, usageByRole.get(agent.node.type)?.[end]);
      return reviewer ? { ...own, usage: addUsage(own.usage, forecastReview(agent, type, reviewer)) } : own;
    };
    return summariseDesign(agents.map(forecastAgent), agents[0].node.scope.length);
  };
  const [usual, least, most] = [at('usual'), at('least'), at('most')];
  const tokens: [number, number] = [least.inputTokens + least.outputTokens, most.inputTokens + most.outputTokens];
  if (tokens[0] === tokens[1]) return usual;
  return { ...usual, range: { tokens, usd: least.usd === null || most.usd === null ? null : [least.usd, most.usd] } };
}

function listAssumptions(agents: SizedAgent[], setup: Setup, { usageByRole }: History): Assumption[] {
  return (['worker', 'supervisor', 'root'] as const).flatMap((role) => {
    const type = getAgentType(setup, role);
    const { usual, runs = [] } = usageByRole.get(role) ?? {};
    const alone = agents
      .filter(({ node }) => node.type === role)
      .map((agent) => ({ ...agent, childTokens: 0, cut: 0 }));
    const shares = alone.map((agent) => forecastUsage(agent, type, usual));
    if (shares.length === 0 || type.onlyCollects) return [];
    const buildAssumption = (
      key: keyof Estimate,
      of: (share: AgentMetrics) => number,
      step: number,
    ): Assumption['calls'] => ({
      value: Math.round(average(shares.map(of)) * step) / step,
      from: determineBasis(key, { type, agents: alone }, usual),
    });
    const figures = {
      calls: buildAssumption('calls', ({ usage }) => usage.calls, 10),
      toolCalls: buildAssumption('toolCalls', ({ toolCalls }) => toolCalls, 10),
      input: buildAssumption('input', ({ usage }) => usage.inputTokens, 1),
      output: buildAssumption('output', ({ usage }) => usage.outputTokens, 1),
    };
    const usesRuns = Object.values(figures).some(({ from }) => from === 'runs');
    return { role, model: type.model ?? setup.model, ...figures, runs: usesRuns ? runs : [] };
  });
}

function average(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
