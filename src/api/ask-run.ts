import { inheritConstraints } from '../boundary/constraint.ts';
import { BrieftreeError } from '../boundary/errors.ts';
import { inheritSettings } from '../boundary/model-settings.ts';
import type { AgentType } from '../boundary/spec.ts';
import { withoutUndefined } from '../job/agent-type.ts';
import { validateJob } from '../job/validate.ts';
import { withStore } from '../journal/open-store.ts';
import { newRunId } from '../journal/run-id.ts';
import { findRun } from '../journal/runs.ts';
import type { Store } from '../journal/store.ts';
import { chooseModel } from '../models/choose.ts';
import { isLocalModel, NO_MODEL_NAMED } from '../models/local/facts.ts';
import { DEFAULT_READING_TOKENS } from '../prompts/reading.ts';
import { snapshotRun } from '../report/follow-up.ts';
import { loadRun, type StoredRun } from '../report/stored-run.ts';
import type { RunResult } from '../report/summary.ts';
import { truncateLine } from '../report/text.ts';
import { type Bindings, findMissingBindings, listModels, resolveModel, type Setup } from '../runtime/setup.ts';
import { chooseEngine, withRunLock } from './drive.ts';
import { emitWarnings, execute } from './execute.ts';
import type { AskOptions } from './options.ts';
import { collectBindings } from './resume.ts';

type ModelChoice = ReturnType<typeof chooseModel>;

const AS_IN_THE_RUN = 'as in the run';
const MAX_QUESTION_LENGTH = 4000;
const MAX_NAME_LENGTH = 80;

/** Answers a question about a run, in a run of its own. `onReady` is called before any model is. */
export async function askAboutRun(
  { run: name, question }: { run: string | undefined; question: string },
  options: AskOptions,
  onReady?: (model: ModelChoice) => void,
): Promise<RunResult> {
  if (typeof question !== 'string' || question.trim() === '' || question.length > MAX_QUESTION_LENGTH)
    throw new BrieftreeError('bad-usage', `Give a question of 1 to ${MAX_QUESTION_LENGTH} characters.`);
  const bindings = await collectBindings(options);
  const runId = newRunId();
  return withStore(options, async (store) => {
    const id = await findRun(store, name);
    // The lock is taken first, because it keeps `prune` from deleting what is about to be read.
    return withRunLock(store, runId, async (record) => {
      const run = await loadAskedRun(store, id);
      const model = chooseAnsweringModel(run, bindings, options);
      const { blobs, ...snapshot } = await snapshotRun(run);
      const { setup, warnings } = buildSetup(
        run.setup,
        { ...snapshot, question: question.trim(), model, bindings },
        options,
      );
      const missing = chooseEngine(record, options.engine) === 'embedded' ? findMissingBindings(setup, bindings) : [];
      if (missing.length > 0) {
        const problem = `Run ${run.record.id} needs code that is not stored with it: ${missing.join(', ')}.`;
        throw new BrieftreeError('bad-usage', `${problem} Ask from its program, with askRun(id, question, { job }).`);
      }
      onReady?.(model);
      emitWarnings(warnings, runId, options);
      if (blobs.length > 0) await store.append(runId, { rows: [], blobs });
      return execute(store, record, { setup, bindings, usesDefaultModel: model.reason === NO_MODEL_NAMED }, options);
    });
  });
}

/** A question that is put to a follow-up is one more question about the same run. */
async function loadAskedRun(store: Store, id: string): Promise<StoredRun> {
  const run = await loadRun(store, id);
  if (run.setup.followUp) return loadRun(store, run.setup.followUp.runId);
  if (run.setup.kind === 'job') return run;
  const fix = `Go on with it by \`brieftree ask --conversation ${id}\`, or name a job's run from \`brieftree runs\`.`;
  throw new BrieftreeError('bad-usage', `Run ${id} is a conversation, which has no cells. ${fix}`);
}

/** The model that wrote the run up answers, unless the caller names another. A replay had none, so one is chosen. */
function chooseAnsweringModel({ record, setup }: StoredRun, bindings: Bindings, options: AskOptions): ModelChoice {
  const { model: flag, env = process.env } = options;
  if (flag || record.start?.replay) return chooseModel({ flag, env, providers: setup.providers });
  const { model: id } = resolveModel(setup, setup.types.root as AgentType);
  if (!setup.modelObjects?.includes(id) || bindings.models.has(id) || options.engine === 'temporal')
    return { id, reason: AS_IN_THE_RUN };
  const problem = `The model of run ${record.id}, ${id}, was an object in a program, and is not stored.`;
  throw new BrieftreeError('bad-usage', `${problem} Name one with --model, or with the option \`model\`.`);
}

/** A follow-up has one agent, which has the run's rules, reviewer and limits, and no tool that reaches outside the store. */
function buildSetup(
  earlier: Setup,
  parts: Pick<Setup, 'sources'> &
    Required<Pick<Setup, 'followUp'>> & { question: string; model: ModelChoice; bindings: Bindings },
  options: AskOptions,
): { setup: Setup; warnings: string[] } {
  const { followUp, sources, question, model, bindings } = parts;
  const { root, worker } = earlier.types as Record<string, AgentType> & { root: AgentType };
  const before = resolveModel(earlier, root);
  const isSameModel = before.model === model.id;
  const name = `${earlier.name}: ${truncateLine(question, MAX_NAME_LENGTH)}`;
  const limits = validateJob({ name, task: question, limits: options.limits ?? {} }).limits ?? {};
  const added = (options.constraints ?? []).map((text) => ({ text }));
  const bounds = isSameModel && { contextTokens: root.contextTokens, maxOutputTokens: root.maxOutputTokens };

  const { modelObjects: objects = [] } = earlier;
  // As in a run, a reviewer that names no model follows the caller's choice.
  const reviewerModel = earlier.reviewer?.model ?? (model.reason === AS_IN_THE_RUN ? earlier.model : model.id);
  const isTooSmall = earlier.reviewer && !earlier.reviewer.model && isLocalModel(reviewerModel);

  const setup: Setup = {
    ...earlier,
    name,
    followUp,
    sources,
    tree: { name, type: 'root', task: question, scope: [], children: [] },
    otherItems: [...followUp.items, ...(earlier.otherItems ?? [])],
    types: { root: { contract: { kind: 'answer' }, tools: [], readsByDefault: true, ...bounds } },
    constraints: inheritConstraints(earlier.constraints, [
      ...(worker?.constraints ?? []),
      ...(root.constraints ?? []),
      ...added,
    ]),
    model: model.id,
    settings: inheritSettings(isSameModel ? before : earlier, { model: model.id }),
    fallback: before.fallback,
    reviewer: earlier.reviewer && !isTooSmall ? { ...earlier.reviewer, model: reviewerModel } : undefined,
    readingTokens: earlier.readingTokens ?? DEFAULT_READING_TOKENS,
    limits: { ...earlier.limits, ...withoutUndefined(limits) },
    modules: [],
    mcpServers: {},
  };
  const wasObject = (id: string): boolean =>
    (id !== model.id || model.reason === AS_IN_THE_RUN) && objects.includes(id);
  setup.modelObjects = listModels(setup).filter((id) => wasObject(id) || bindings.models.has(id));
  return {
    setup,
    warnings: isTooSmall ? ['The reviewer is left out, since the embedded model is too small to judge.'] : [],
  };
}
