import type { ModelSettings } from '../boundary/model-settings.ts';
import type { JobAgentType, JobConstraint, JobTool, OneOrMore } from '../job/job.ts';
import type { CustomProviders, LanguageModel, Prices } from '../models/model.ts';
import type { WebSettings } from '../sources/web/settings.ts';
import type { McpServers } from '../tools/tool.ts';

export interface AgentOptions {
  /** `provider/name`, or any AI SDK language model. By default it is chosen by the environment. */
  model?: string | LanguageModel;
  /** How its model is called. Its sub-agents inherit them. */
  settings?: ModelSettings;
  /** The models that take a call, in turn, when its own is overloaded, out of quota or gone. */
  fallback?: OneOrMore<string | LanguageModel>;
  /** Servers that speak OpenAI's chat-completions protocol. Each name can be used as `NAME/MODEL`. */
  providers?: CustomProviders;
  /** Starts its system prompt. */
  instructions?: string;
  tools?: readonly JobTool[];
  /** Servers whose tools it gets too. */
  mcpServers?: McpServers;
  /** Bind it and every agent below it, word for word. */
  constraints?: readonly JobConstraint[];
  /** Kinds of sub-agent that it may name, beside the agent files in its workspace. */
  agentTypes?: Readonly<Record<string, JobAgentType>>;
  maxOutputTokens?: number;
  /** The model's window, where the built-in table lacks it. */
  contextTokens?: number;
  /** Dollars per million tokens, over the built-in table. */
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
    this.options = options;
  }
}

/** Lets an agent spawn sub-agents and hand them tasks. It may hold `maxChildren` at once; by default, 5. */
export function delegateTool(options: { maxChildren?: number } = {}): JobTool {
  // Every key goes on, so that a misspelt limit is refused with the agent's other faults.
  const params = Object.entries(options).filter(([, value]) => value !== undefined);
  return { name: 'delegate', params: Object.fromEntries(params) };
}
