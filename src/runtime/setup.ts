import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { AgentSpec } from '../agent/context.ts';
import type { Constraint, Predicate } from '../boundary/constraint.ts';
import type { Question } from '../boundary/contract.ts';
import type { HookName, Hooks } from '../boundary/hooks.ts';
import type { Image } from '../boundary/image.ts';
import { inheritSettings, type ModelSettings } from '../boundary/model-settings.ts';
import type { AgentType, InstructionFile, Limits, SandboxSettings, TreeNode } from '../boundary/spec.ts';
import { findSecrets, hasVariable } from '../boundary/variables.ts';
import type { FollowUp } from '../cells/followed-run.ts';
import type { EmbeddingModel } from '../models/embedder.ts';
import type { CustomProviders, Env, LanguageModel, Prices } from '../models/model.ts';
import type { SourceSetup } from '../retrieval/source-library.ts';
import type { CodeTool } from '../tools/adapt.ts';
import type { McpServers } from '../tools/tool.ts';

/** A job or a conversation with every choice made. It is plain JSON, stored with the run, and all that `resume` needs. */
export interface Setup extends SourceSetup {
  kind: 'job' | 'conversation';
  name: string;
  /** Set when the run answers a question about an earlier run. */
  followUp?: FollowUp;
  /** The declared agents. A conversation, and a job without a scope, have only the root. */
  tree: TreeNode;
  constraints: Constraint[];
  /** The job's questions. The findings contract has a copy, and a worker with a custom contract is asked them too. */
  questions: Question[];
  /** The agent types by name. There is always `root`, and a declared tree adds `supervisor` and `worker`. */
  types: Record<string, AgentType>;
  /** The model of every type that names none, and that has no delegating parent to inherit one from. */
  model: string;
  /** What every agent inherits. */
  settings?: ModelSettings;
  fallback?: string[];
  providers?: CustomProviders;
  /** Absent if the job has none. Its model is the run's, unless it names one. */
  reviewer?: { model?: string; instructions?: string };
  /** The ids of the models that are objects in the caller's program. */
  modelObjects?: string[];
  /** `inCode` marks a model that is an object in the caller's program. */
  retrieval?: { embeddings: string; inCode?: true };
  /** The hooks that the caller's program has. The run is never resumed without them. */
  hooks?: HookName[];
  notes: [item: string, notes: string[]][];
  /** The most tokens of sources that an agent is shown whole. Runs of the first release have none, and only search. */
  readingTokens?: number;
  limits: Limits;
  prices: Prices;
  /** The absolute folder in which tools work. */
  workspace: string;
  sandbox?: SandboxSettings;
  /** The project's instructions, which every agent is shown. */
  projectInstructions?: InstructionFile[];
  /** The images that were sent with a conversation's message. */
  images?: Image[];
  /** Modules that register tools, relative to `baseDir`. */
  modules: string[];
  mcpServers: McpServers;
}

/** The parts of a job that are code, and so cannot be stored. */
export interface Bindings {
  /** By model id. */
  models: Map<string, LanguageModel>;
  embeddings?: EmbeddingModel;
  /** By name, for each tool spec that is marked `inCode`. */
  tools: Map<string, CodeTool>;
  /** By agent type, for each that is marked `validator`. */
  validators: Map<string, StandardSchemaV1>;
  /** By the constraint's text. */
  predicates: Map<string, Predicate>;
  hooks: Hooks;
}

export function createEmptyBindings(): Bindings {
  return { models: new Map(), tools: new Map(), validators: new Map(), predicates: new Map(), hooks: {} };
}

/**
 * Lists the checks, tools and models that the setup needs and the bindings lack. Without them, a resumed run would be a
 * different job under the same id.
 */
export function findMissingBindings(setup: Setup, bindings: Bindings): string[] {
  const { types, constraints, modelObjects = [], hooks = [] } = setup;
  const { models, tools, validators, predicates } = bindings;
  const missing = Object.entries(types).flatMap(([name, type]) => [
    ...(type.validator && !validators.has(name) ? [`the schema of ${name}`] : []),
    ...(type.tools ?? []).filter((tool) => tool.inCode && !tools.has(tool.name)).map((tool) => `the tool ${tool.name}`),
  ]);
  for (const { text, check } of [...constraints, ...Object.values(types).flatMap((type) => type.constraints ?? [])]) {
    if (check?.predicate && !predicates.has(text)) missing.push(`the check of "${text}"`);
  }
  // An object may have its own address and key, so a model of the same name is no stand-in for it.
  for (const id of modelObjects) if (!models.has(id)) missing.push(`the model object ${id}`);
  if (setup.retrieval?.inCode && !bindings.embeddings) missing.push(`the model object ${setup.retrieval.embeddings}`);
  for (const name of hooks) if (!bindings.hooks[name]) missing.push(`the hook ${name}`);
  return [...new Set(missing)];
}

/** The model, settings and fallback models of a declared agent: its type's own, or else the job's. */
export function resolveModel(
  setup: Setup,
  type: Pick<AgentType, 'model' | 'settings' | 'fallback'>,
): Pick<AgentSpec, 'model' | 'settings' | 'fallback'> {
  const { model = setup.model, settings, fallback = setup.fallback } = type;
  return { model, settings: inheritSettings(setup, { model, settings }), fallback };
}

/** Lists the columns of a run's table. A run whose workers have a contract of the user's own has none. */
export function listColumns({ types, questions }: Setup): Question[] {
  const contract = (types.worker ?? types.root)?.contract;
  if (contract?.kind !== 'findings') return [];
  return questions.length > 0 ? questions : contract.questions;
}

export function resolveReviewer(setup: Setup): AgentSpec {
  return { ...resolveModel(setup, { model: setup.reviewer?.model }), tools: [] };
}

/** The id of every model that may be called for agents of these types, with fallback models and the reviewer's. */
export function listModels(setup: Setup, types: AgentType[] = Object.values(setup.types)): string[] {
  const choices = [
    ...types.map((type) => resolveModel(setup, type)),
    ...(setup.reviewer ? [resolveReviewer(setup)] : []),
  ];
  return [...new Set(choices.flatMap(({ model, fallback = [] }) => [model, ...fallback]))];
}

/** Whether the root, the supervisors or the workers run on this model. */
export function isModelOfRole(setup: Setup, model: string): boolean {
  const { root, supervisor, worker } = setup.types;
  return [root, supervisor, worker].some((type) => type && resolveModel(setup, type).model === model);
}

/** The secrets that the job's headers and providers take from the environment. The journal masks them. */
export function findJobSecrets({ settings, types, web, sandbox, providers = {} }: Setup, env: Env): string[] {
  const maps = [
    settings?.headers ?? {},
    sandbox?.env ?? {},
    ...Object.values(types).map((type) => type.settings?.headers ?? {}),
    ...Object.values(web?.headers ?? {}),
    ...Object.values(providers).map(({ apiKey = '' }) => ({ apiKey })),
  ];
  // A value that is written out is no secret: the job's check refuses one in a header that holds credentials.
  const fromEnvironment = maps.map((map) => Object.entries(map).filter(([, value]) => hasVariable(value)));
  return fromEnvironment.flatMap((entries) => findSecrets(Object.fromEntries(entries), env));
}
