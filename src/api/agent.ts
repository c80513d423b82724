import type { Hooks } from '../boundary/hooks.ts';
import type { ModelSettings } from '../boundary/model-settings.ts';
import type { JobAgentType, JobConstraint, JobTool, JobTools, OneOrMore } from '../job/job.ts';
import type { CustomProviders, LanguageModel, Prices } from '../models/model.ts';
import type { WebSettings } from '../sources/web/settings.ts';
import type { McpServers } from '../tools/tool.ts';
import { dropMisplacedOptions } from './check-options.ts';

/** The model, instructions, tools and constraints of an `Agent`. */
export interface AgentOptions {
  /** `provider/name`, or any AI SDK language model. By default, environment variables choose the model. */
  model?: string | LanguageModel;
  /** How the agent's model is called. Sub-agents inherit these settings. */
  settings?: ModelSettings;
  /** The models to try, in order, when the agent's own model is overloaded, out of quota or gone. */
  fallback?: OneOrMore<string | LanguageModel>;
  /** Servers that speak OpenAI's chat-completions protocol. Each name can be used as `NAME/MODEL`. */
  providers?: CustomProviders;
  /** The text that opens the agent's system prompt. */
  instructions?: string;
  /** A list of tools, or a map of them by name as in the AI SDK. */
  tools?: JobTools;
  /** MCP servers whose tools the agent gets in addition to `tools`. */
  mcpServers?: McpServers;
  /** Rules that are copied word for word to this agent and to every agent below it. */
  constraints?: readonly JobConstraint[];
  /** The kinds of sub-agent that the agent may spawn, in addition to the agent files in its workspace. */
  agentTypes?: Readonly<Record<string, JobAgentType>>;
  /** Functions that watch or steer the tool calls, hand-offs and returns of this agent and every agent below it. */
  hooks?: Hooks;
  maxOutputTokens?: number;
  /** The model's context window, for a model that the built-in table lacks. */
  contextTokens?: number;
  /** Prices in dollars per million tokens. They override the built-in table. */
  prices?: Prices;
  /** Private hosts that its `fetch` tool may reach, as `host` or `host:port`. */
  allowHosts?: readonly string[];
  /** The user agent, headers and pace of its `fetch` tool. */
  web?: WebSettings;
}

/** A model with its tools and rules. It holds no state, so one agent can serve many conversations. */
export class Agent {
  readonly options: Readonly<AgentOptions>;

  constructor(options: AgentOptions = {}) {
    this.options = dropMisplacedOptions(options);
  }
}

/** Lets an agent spawn sub-agents and give them tasks. The agent may have `maxChildren` at once; the default is 5. */
export function delegateTool(options: { maxChildren?: number } = {}): JobTool {
  return toToolSpec('delegate', options);
}

/**
 * Lets an agent give a task to a new sub-agent in one call, and continue that sub-agent by its id. At most
 * `maxChildren` work at once; the default is 5.
 */
export function taskTool(options: { maxChildren?: number } = {}): JobTool {
  return toToolSpec('task', options);
}

function toToolSpec(name: string, options: { maxChildren?: number }): JobTool {
  // Unknown keys are passed on too, so that a misspelt limit is reported when the agent is validated.
  const params = Object.entries(options).filter(([, value]) => value !== undefined);
  return { name, params: Object.fromEntries(params) };
}
