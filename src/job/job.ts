import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Predicate } from '../boundary/constraint.ts';
import type { Question } from '../boundary/contract.ts';
import type { Hooks } from '../boundary/hooks.ts';
import type { JsonObject } from '../boundary/json.ts';
import type { ModelSettings } from '../boundary/model-settings.ts';
import type { Estimate, Limits, SandboxSettings } from '../boundary/spec.ts';
import type { EmbeddingModel } from '../models/embedder.ts';
import type { CustomProviders, LanguageModel, Prices } from '../models/model.ts';
import type { WebSettings } from '../sources/web/settings.ts';
import type { ChangedTool, CodeTool } from '../tools/adapt.ts';
import type { AiSdkTool } from '../tools/ai-sdk.ts';
import type { McpServers } from '../tools/tool.ts';

/** A JSON Schema, or in code a Zod schema or any other Standard Schema. */
export type Returns = JsonSchema | StandardSchemaV1;

/** This type is read-only JSON, so that a schema written `as const` fits too. */
type JsonSchema = { readonly [keyword: string]: SchemaPart };
type SchemaPart = null | boolean | number | string | undefined | readonly SchemaPart[] | JsonSchema;

/** The value that an agent returns under `Schema`; `Otherwise` where the schema has no static type. */
export type InferReturn<Schema, Otherwise = unknown> = [Schema] extends [StandardSchemaV1]
  ? StandardSchemaV1.InferOutput<Schema> & { unresolved?: string[] }
  : Otherwise;

export type OneOrMore<T> = T | readonly T[];

/** Items, or named groups of items to any depth. Each group gets a supervisor. */
export type Groups = readonly string[] | { readonly [group: string]: Groups };

/** A scope with one item for each row of a CSV file or a spreadsheet. */
export interface CsvScope {
  from: string;
  /** The sheet of a spreadsheet. Default: the only one that has the column `item`. */
  sheet?: string;
  /** The column that names the item. */
  item: string;
  /** The columns that name its groups, outermost first. */
  groupBy?: OneOrMore<string>;
}

/** What code checks in every claim. */
export interface JobCheck {
  /** The earliest date that a claim may be as of. */
  asOfFrom?: string | Date;
  /** Globs, one of which the source's path or URL must match. */
  sources?: OneOrMore<string>;
  /** Globs that the source's path and URL must not match. */
  notSources?: OneOrMore<string>;
  /** Limits the check to these question ids. */
  questions?: OneOrMore<string>;
}

/** A rule in your own words. Without a check, the model is only told. */
export type JobConstraint = string | { text: string; check?: JobCheck | Predicate };

/** A question, or a column that code calculates from other questions. */
export type JobQuestion =
  | string
  | {
      ask?: string;
      /** More words to search for. */
      terms?: OneOrMore<string>;
      type?: Question['type'];
      /** The heading of its column. */
      label?: string;
      /** The answers that a question of the type `choice` may have. */
      choices?: readonly (string | number)[];
      /** Makes the answer a list of named values. */
      many?: boolean;
      /** Arithmetic over the ids of other questions, such as `netIncome / revenue * 100`. */
      formula?: string;
    };

/** A file, folder, glob or URL. With both `path` and `url`, the file is read and the URL is its origin. */
export type JobSource = string | { path?: string; url?: string; date?: string | Date };

/** A tool or MCP server by name, a registered tool with its parameters, or a tool in code. */
export type JobTool = string | { name: string; params?: JsonObject } | CodeTool;

/** Tools in code by name, as the AI SDK writes them. */
export type ToolSet = Readonly<Record<string, AiSdkTool | ChangedTool>>;

export type JobTools = readonly (JobTool | ToolSet)[] | ToolSet;

/** How passages are found. */
export interface Retrieval {
  /** Adds a search by meaning to the search by words: `provider/name`, or any AI SDK embedding model. */
  embeddings?: string | EmbeddingModel;
}

/** The settings of one kind of agent. */
export interface Role<Schema extends Returns = Returns> {
  /**
   * The task in the agent's brief. `{item}`, `{group}` and `{COLUMN}` are filled in. The default is its part of the
   * job's task.
   */
  task?: string;
  /** Text that is added to the agent's system prompt. */
  instructions?: string;
  /** Overrides the job's model. */
  model?: string | LanguageModel;
  /** Overrides the job's settings, key by key. */
  settings?: ModelSettings;
  /** Replaces the job's fallback models. An empty list turns them off. */
  fallback?: OneOrMore<string | LanguageModel>;
  tools?: JobTools;
  maxOutputTokens?: number;
  /** The model's window, where the built-in table lacks it. */
  contextTokens?: number;
  /** The schema of its return. Objects are closed, and `unresolved: string[]` is added. */
  returns?: Schema;
  /** Where the return names its scope items: `companies[].name`. */
  covers?: string;
  /** Where the return holds its claims: `companies[].claims[]`. */
  claims?: string;
  /** What `plan` assumes for each such agent. */
  estimate?: Estimate;
}

/** A kind of sub-agent that `delegate` can name. Its parent writes its task. */
export interface JobAgentType extends Omit<Role, 'task'> {
  /** Tells a delegating model when to choose it. */
  description?: string;
  /** The most turns for one task. It can only lower `limits.turns`. */
  maxTurns?: number;
  /** Gives each sub-agent of this type a git worktree of its own. */
  isolation?: 'worktree';
  /** Constraints that are added to those that the sub-agent inherits. */
  constraints?: readonly JobConstraint[];
}

/** What to do. A job file holds the same object, without the parts that are code. */
export interface Job<Worker extends Returns = Returns, Root extends Returns = Returns> {
  /** The location of the job file's JSON Schema. Only editors read it. */
  $schema?: string;
  name: string;
  task: string;
  /** One worker for each item. Without a scope, the root works alone or delegates. */
  scope?: Groups | CsvScope;
  /** `flat` leaves out the supervisors; `auto` builds the shallowest tree that fits. By default, as the scope is written. */
  shape?: 'flat' | 'tree' | 'auto';
  /** Rules that are copied unchanged into every agent's system prompt. */
  constraints?: readonly JobConstraint[];
  /** The questions by id. Each is asked of every item. */
  questions?: Readonly<Record<string, JobQuestion>>;
  /** A model that reads each claim against its evidence, and the root's sentences against their claims. */
  reviewer?: boolean | { model?: string | LanguageModel; instructions?: string };
  /** One list for all items, or a map by item. `{item}`, `{group}` and `{COLUMN}` are filled in. */
  sources?: string | readonly JobSource[] | Readonly<Record<string, OneOrMore<JobSource>>>;
  /** Other names of the items, such as tickers: a map by item, or one list for all in which `{COLUMN}` is filled in. */
  aliases?: OneOrMore<string> | Readonly<Record<string, OneOrMore<string>>>;
  /** How passages are found. */
  retrieval?: Retrieval;
  /** Corrections by item. They reach only the agents that own it. */
  notes?: Readonly<Record<string, OneOrMore<string>>>;
  /** `provider/name`, or any AI SDK language model. */
  model?: string | LanguageModel;
  /** How every agent's model is called: temperature, reasoning effort, headers and more. */
  settings?: ModelSettings;
  /** The models to try, in order, when an agent's own is overloaded, out of quota or no longer available. */
  fallback?: OneOrMore<string | LanguageModel>;
  /** Servers that speak OpenAI's chat-completions protocol. Each name can be used as `NAME/MODEL`. */
  providers?: CustomProviders;
  /** Prices in dollars per million tokens. They override the built-in table. */
  prices?: Prices;
  worker?: Role<Worker>;
  supervisor?: Role;
  /** `false` leaves out the write-up, and the supervisors with it. The result has the workers' cells and no `output`. */
  root?: Role<Root> | false;
  /** Kinds of sub-agent, by name. */
  agentTypes?: Readonly<Record<string, JobAgentType>>;
  /** Functions that watch or steer every agent's tool calls, hand-offs and returns. */
  hooks?: Hooks;
  limits?: Limits;
  /** Sources of up to this many tokens are shown whole, if they also fit a third of the window. Default 16,000. */
  readingTokens?: number;
  /** Private hosts that a model-chosen URL may reach, as `host` or `host:port`. */
  allowHosts?: readonly string[];
  /** The user agent, headers and pace of downloads. */
  web?: WebSettings;
  /** Modules that call `registerTool`. */
  modules?: readonly string[];
  /** Servers that a role can list in `tools`. */
  mcpServers?: McpServers;
  /** The folder in which tools work. By default, `baseDir`. */
  workspace?: string;
  /** What the terminal's sandbox allows besides the workspace. */
  sandbox?: SandboxSettings;
  /** Shows every agent the workspace's AGENTS.md and CLAUDE.md. */
  projectInstructions?: boolean;
  /** The folder that relative paths start from: the job file's, or else the working directory. */
  baseDir?: string;
}

export function toArray<T>(value: OneOrMore<T> | undefined): T[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? [...value] : [value as T];
}
