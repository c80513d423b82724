import { BrieftreeError, messageOf } from '../boundary/errors.ts';
import { canonical } from '../boundary/json.ts';
import type { Estimate, TreeNode } from '../boundary/spec.ts';
import type { Job } from '../job/job.ts';
import { type StoreOptions, withStore } from '../journal/open-store.ts';
import type { LanguageModel } from '../models/model.ts';
import { type Design, designOf, type Share } from '../report/compare/design.ts';
import { limitsOf } from '../runtime/budget/limits.ts';
import type { Setup } from '../runtime/setup.ts';
import { type Advice, adviceOf, warningsOf } from './advice.ts';
import { rehearse } from './dry-run.ts';
import { type Basis, basisOf, forecast } from './forecast.ts';
import { type History, historyOf, NO_HISTORY } from './history.ts';
import { prepareShapedJob } from './prepare.ts';
import { type Agents, type Sized, sizePrompts } from './prompt-sizes.ts';
import { typeOf } from './sample-results.ts';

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
  const history = await withStore(options, (store) => historyOf(store, setup)).catch((error) => {
    if (!(error instanceof BrieftreeError && error.code === 'store')) throw error;
    prepared.warnings.push(`Earlier runs are not counted. ${error.message}`);
    return NO_HISTORY;
  });
  const treeWith = async (more: Partial<Job>): Promise<TreeNode> =>
    (await prepareShapedJob({ ...job, sources: undefined, limits: undefined, ...more }, { model, env })).setup.tree;

  return rehearse({ ...prepared, env }, async (rehearsal) => {
    const sized = new Map<string, Agents>();
    const size = async (tree: TreeNode): Promise<Agents> => {
      const key = canonical(tree);
      const agents = sized.get(key) ?? (await sizePrompts(tree, rehearsal, history));
      sized.set(key, agents);
      return agents;
    };
    const flat = await size(await treeWith({ shape: 'flat' }));
    const written = await size(await treeWith({ shape: undefined }));

    // `shape: auto` knows nothing of earlier runs. The advice does, and says so where that makes a difference.
    const auto = await treeWith({ shape: 'auto' });
    const output =
      history.habits.has('worker') && job.scope ? meanOf(flat.slice(1).map(({ handsUp }) => handsUp)) : undefined;
    const worker = { ...job.worker, estimate: { output: Math.round(output ?? 0) } };
    const best = output === undefined ? auto : await treeWith({ shape: 'auto', worker });
    const advised = await size(best);
    const current = await size(setup.tree);

    const all = [...sized.values()];
    const designs = all.map((agents) => ({
      ...designFor(agents, setup, history),
      current: agents === current,
      advised: agents === advised,
    }));
    const needs = canonical(best) === canonical(auto) ? undefined : worker.estimate.output;
    const plan = {
      model: setup.model,
      designs,
      advice: adviceOf({ flat, written, advised, current, needs }),
      assumptions: assumptionsOf(all.flat(), setup, history),
      warnings: [
        ...prepared.warnings,
        ...rehearsal.leftOut.map((reason) => `${reason} Its tools are not counted in the prompts.`),
        ...(await limitsOf(setup).then(
          () => [],
          (error) => [messageOf(error)],
        )),
        ...warningsOf(current, designs[all.indexOf(current)] as Design, setup),
      ],
    };
    return { plan, trees: all.map(([root]) => root.node), modelReason: prepared.modelReason };
  });
}

function designFor(agents: Agents, setup: Setup, { habits }: History): Design & Pick<PlannedDesign, 'range'> {
  const at = (end: 'usual' | 'least' | 'most'): Design => {
    const shareOf = (agent: Sized): Share =>
      forecast(agent, typeOf(setup, agent.node.type), habits.get(agent.node.type)?.[end]);
    return designOf(agents.map(shareOf), agents[0].node.scope.length);
  };
  const [usual, least, most] = [at('usual'), at('least'), at('most')];
  const tokens: [number, number] = [least.inputTokens + least.outputTokens, most.inputTokens + most.outputTokens];
  if (tokens[0] === tokens[1]) return usual;
  return { ...usual, range: { tokens, usd: least.usd === null || most.usd === null ? null : [least.usd, most.usd] } };
}

function assumptionsOf(agents: Sized[], setup: Setup, { habits }: History): Assumption[] {
  return (['worker', 'supervisor', 'root'] as const).flatMap((role) => {
    const type = typeOf(setup, role);
    const { usual, runs = [] } = habits.get(role) ?? {};
    const alone = agents.filter(({ node }) => node.type === role).map((agent) => ({ ...agent, comesUp: 0, cut: 0 }));
    const shares = alone.map((agent) => forecast(agent, type, usual));
    if (shares.length === 0) return [];
    const assumed = (key: keyof Estimate, of: (share: Share) => number, step: number): Assumption['calls'] => ({
      value: Math.round(meanOf(shares.map(of)) * step) / step,
      from: basisOf(key, type, usual),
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

function meanOf(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}
