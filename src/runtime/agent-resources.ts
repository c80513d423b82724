import { listDelegationTools } from '../agent/commands.ts';
import type { AgentSpec, Task } from '../agent/context.ts';
import type { JsonObject, Ref } from '../boundary/json.ts';
import type { PromptHead, ToolDefinition } from '../boundary/message.ts';
import { inheritSettings, type ModelSettings } from '../boundary/model-settings.ts';
import type { AgentType } from '../boundary/spec.ts';
import { getReturnSchema } from '../contracts/kinds.ts';
import type { Journal } from '../journal/journal.ts';
import type { Store } from '../journal/store.ts';
import type { Embedder } from '../models/embedder.ts';
import { describeModel } from '../models/facts.ts';
import { isLocalModel } from '../models/local/facts.ts';
import type { Env, Model, ModelFacts } from '../models/model.ts';
import type { OpenOptions } from '../models/open.ts';
import { fillHeaders } from '../models/requests/settings.ts';
import { Availability } from '../models/scheduling/availability.ts';
import { Pacer } from '../models/scheduling/pacer.ts';
import type { RateLimit } from '../models/scheduling/rate-limits.ts';
import { watchSaturation } from '../models/scheduling/saturation.ts';
import { Scheduler } from '../models/scheduling/scheduler.ts';
import { describeDelegationTools, describeFinishTool } from '../prompts/loop-tool-definitions.ts';
import type { TokenBounds } from '../prompts/messages.ts';
import { buildReviewHead } from '../prompts/review.ts';
import { describeRuntimeTools, isRuntimeTool, READING_TOOLS } from '../prompts/runtime-tool-definitions.ts';
import { buildSystemPrompt } from '../prompts/system-prompt.ts';
import { VectorCache } from '../retrieval/vector-cache.ts';
import type { Toolbox } from '../tools/registry.ts';
import type { Tool } from '../tools/tool.ts';
import { resolveTokenBounds } from './budget/limits.ts';
import { type Bindings, findJobSecrets, resolveReviewer, type Setup } from './setup.ts';

/** One of the models that an agent may call, with the bounds and settings that hold for it. */
export interface AgentModel extends TokenBounds {
  facts: ModelFacts;
  settings?: ModelSettings;
}

/** The models, tools, return schema and prompt head that siblings of one type share. */
export interface AgentResources extends AgentModel {
  /** The agent's own model, then its fallback models. */
  models: AgentModel[];
  /** The user's tools and the default ones. Runtime tools, such as `search`, appear only in the head. */
  tools: Map<string, Tool>;
  schema: JsonObject;
  head: PromptHead;
  headRef: Ref<PromptHead>;
  /** The head for when the sources are not shown whole. Absent if the agent gets no reading tools by default. */
  readingHead?: PromptHead;
}

interface HeadOptions {
  /** The agent's opened tools. */
  tools: Tool[];
  /** Runtime tools that it gets besides those which its type names. */
  added?: string[];
  looksFurther?: boolean;
}

interface OpenedEmbeddings {
  embedder: Embedder;
  cache: VectorCache;
}

interface ResourceOptions {
  setup: Setup;
  bindings: Bindings;
  env: Env;
  journal: Journal;
  store: Store;
  toolbox: Toolbox;
}

/** Creates a run's models, schedulers and agent resources on first use, and keeps them for the rest of the run. */
export class ResourceCache {
  readonly #options: ResourceOptions;
  readonly #resources = new Map<string, Promise<AgentResources>>();
  readonly #models = new Map<string, Promise<Model>>();
  readonly #embeddings = new Map<string, Promise<OpenedEmbeddings>>();
  readonly #availabilities = new Map<string, Availability>();
  readonly #pacers = new Map<string, Pacer>();
  readonly #schedulers = new Map<string, Scheduler>();

  constructor(options: ResourceOptions) {
    this.#options = options;
  }

  get({ task, attemptId }: { task: Task; attemptId: { kit: string } }): Promise<AgentResources> {
    return getOrCreate(this.#resources, attemptId.kit, () => this.#create(task));
  }

  getReviewer(): Promise<AgentResources> {
    return getOrCreate(this.#resources, 'reviewer', async () => {
      const { setup, journal } = this.#options;
      const head = buildReviewHead(setup.reviewer?.instructions);
      const models = await this.#describeModels(resolveReviewer(setup));
      return { ...models, tools: new Map(), schema: head.output ?? {}, head, headRef: journal.put(head) };
    });
  }

  getModel(id: string): Promise<Model> {
    return getOrCreate(this.#models, id, async () => {
      const { openModel } = await import('../models/open.ts');
      return openModel(this.#options.bindings.models.get(id) ?? id, this.#getOpenOptions());
    });
  }

  getEmbeddings(id: string): Promise<OpenedEmbeddings> {
    const { bindings, journal, store } = this.#options;
    return getOrCreate(this.#embeddings, id, async () => {
      const { openEmbedder } = await import('../models/open-embedder.ts');
      const embedder = await openEmbedder(bindings.embeddings ?? id, this.#getOpenOptions());
      const cache = new VectorCache({
        embedder,
        store,
        onSource: ({ name }, keys) => journal.record({ type: 'source.embedded', name, vectors: journal.put(keys) }),
      });
      return { embedder, cache };
    });
  }

  /** Opens an agent's model and its fallback models, so that a missing key or variable shows before any call. */
  async openModels({
    model,
    settings,
    fallback = [],
  }: Pick<AgentSpec, 'model' | 'settings' | 'fallback'>): Promise<void> {
    fillHeaders(model, settings, this.#options.env);
    for (const id of [model, ...fallback]) await this.getModel(id);
  }

  getAvailability(id: string): Availability {
    return getOrCreate(this.#availabilities, id, () => new Availability());
  }

  getPacer(id: string): Pacer {
    const warn = ({ limit, name }: RateLimit): void => {
      const message = `Calls to ${id} are slowed to stay within its rate limit of ${limit} ${name.replaceAll('-', ' ')}.`;
      this.#options.journal.emit({ type: 'warning', message });
    };
    return getOrCreate(this.#pacers, id, () => new Pacer(warn));
  }

  getScheduler(id: string): Scheduler {
    const { concurrency } = this.#options.setup.limits;
    return getOrCreate(this.#schedulers, id, () => new Scheduler({ concurrency, isSaturated: watchSaturation() }));
  }

  openTools(specs: AgentSpec['tools']): Promise<Tool[]> {
    const { toolbox } = this.#options;
    return toolbox.open(specs.filter((spec) => toolbox.isUserTool(spec) || !isRuntimeTool(spec.name)));
  }

  /** Builds an agent's prompt head. It adds `delegate`, `read_result` and `finish` where they are needed. */
  buildHead({ brief, agent }: Task, { tools, added = [], looksFurther }: HeadOptions): PromptHead {
    const { contract, constraints } = brief;
    // The rest of a citable result that is cut to fit can only be reached as a source.
    const forResults = tools.some(({ citable }) => citable) ? ['search', 'read'] : [];
    const names = new Set([...agent.tools.map(({ name }) => name), ...added, ...forResults]);
    const definitions = [
      ...tools.map(({ name, description, input }): ToolDefinition => ({ name, description, input })),
      ...describeRuntimeTools([...names].filter((name) => !tools.some((tool) => tool.name === name))),
    ];
    if (agent.delegation) {
      const types = agent.delegation.types.map((name) => ({ ...this.#findType(name), name }));
      definitions.push(...describeDelegationTools(listDelegationTools(agent), { ...agent.delegation, types }));
    }
    // Runtime tools and citable ones fit their output to the window. The output of any other tool may have to be cut.
    const mayBeCut = tools.some(({ citable }) => !citable) || agent.delegation !== undefined;
    if (mayBeCut) definitions.push(...describeRuntimeTools(['read_result']));

    const hasTools = definitions.length > 0;
    const system = buildSystemPrompt({
      instructions: this.#findType(agent.type)?.instructions,
      project: this.#options.setup.projectInstructions,
      contract,
      constraints,
      hasTools,
      isIsolated: agent.isolation !== undefined,
      looksFurther,
    });
    if (hasTools) return { system, tools: [...definitions, describeFinishTool(contract)] };
    return { system, tools: [], output: contract.kind === 'plain' ? undefined : getReturnSchema(contract) };
  }

  async #create(task: Task): Promise<AgentResources> {
    const { agent, brief } = task;
    const models = await this.#describeModels(agent);
    const tools = await this.openTools(agent.tools);
    const head = this.buildHead(task, { tools });
    const readsByDefault = this.#findType(agent.type)?.readsByDefault && !isLocalModel(agent.model);
    return {
      ...models,
      tools: new Map(tools.map((tool) => [tool.name, tool])),
      schema: getReturnSchema(brief.contract),
      head,
      headRef: this.#options.journal.put(head),
      readingHead: readsByDefault
        ? { ...this.buildHead(task, { tools, added: READING_TOOLS, looksFurther: true }), withoutTools: head }
        : undefined,
    };
  }

  async #describeModels(agent: AgentSpec): Promise<AgentModel & { models: AgentModel[] }> {
    const own = await this.#describe(agent, agent.model);
    const others = [...new Set(agent.fallback)].filter((id) => id !== agent.model);
    return { ...own, models: [own, ...(await Promise.all(others.map((id) => this.#describe(agent, id))))] };
  }

  async #describe(agent: AgentSpec, model: string): Promise<AgentModel> {
    const facts = await describeModel(model, this.#options.setup.prices);
    const settings = inheritSettings(agent, { model });
    // The role's `contextTokens` is the window of its own model, and says nothing of a fallback's.
    const contextTokens = model === agent.model ? agent.contextTokens : undefined;
    return {
      ...resolveTokenBounds({ maxOutputTokens: agent.maxOutputTokens, contextTokens, settings }, facts),
      facts,
      settings,
    };
  }

  #getOpenOptions(): OpenOptions {
    const { setup, env, journal } = this.#options;
    return {
      env,
      prices: setup.prices,
      chosen: setup.model,
      providers: setup.providers,
      secrets: findJobSecrets(setup, env),
      stallSeconds: setup.limits.stallSeconds,
      onWarning: (message) => journal.emit({ type: 'warning', message }),
      onProgress: (progress) => journal.emit({ type: 'model.downloading', ...progress }),
    };
  }

  #findType(name: string | undefined): AgentType | undefined {
    return name === undefined ? undefined : this.#options.setup.types[name];
  }
}

function getOrCreate<T>(cache: Map<string, T>, key: string, make: () => T): T {
  const value = cache.get(key) ?? make();
  cache.set(key, value);
  return value;
}
