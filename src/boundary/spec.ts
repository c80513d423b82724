import type { Constraint } from './constraint.ts';
import type { Contract } from './contract.ts';
import type { JsonObject } from './json.ts';
import type { ModelSettings } from './model-settings.ts';
import type { Scope } from './scope.ts';

/** The limits on a run's spending, time and size. */
export interface Limits {
  /** `usd`, `calls`, `seconds`, `depth`, `agents` and `concurrency` limit the whole run. */
  usd?: number;
  calls?: number;
  seconds?: number;
  depth?: number;
  agents?: number;
  concurrency?: number;
  /** `turns` and `repairs` limit each agent. */
  turns?: number;
  repairs?: number;
  /** How long a model call may send nothing before it is abandoned and tried again. */
  stallSeconds?: number;
}

/** Names a tool, or an MCP server for all of its tools, so that another process can make it again. */
export interface ToolSpec {
  name: string;
  params?: JsonObject;
  /** The tool is an object in the caller's program, and is not registered. */
  inCode?: true;
  /** The tool is the built-in one, even if a registered tool or an MCP server has the same name. */
  builtIn?: true;
  /** The only parts that may be used: commands of the editor, or tools of an MCP server. */
  only?: string[];
  /** The parts that may not be used. */
  except?: string[];
}

/** What the terminal's sandbox allows besides the workspace. */
export interface SandboxSettings {
  /** Files and folders that commands may read. A path may start with `~`, and is otherwise relative to the workspace. */
  read?: readonly string[];
  /** Files and folders that commands may read and change. */
  write?: readonly string[];
  /** Variables for the shell. `${NAME}` in a value is read from the environment, and is not stored. */
  env?: Readonly<Record<string, string>>;
  /** Allows all of the network, local services included. */
  network?: boolean;
}

/** A project's instructions for agents, such as its AGENTS.md. */
export interface InstructionFile {
  /** The path from the workspace. */
  path: string;
  text: string;
}

/**
 * The user's estimate for one agent. `input` does not count the children's returns, and `output` is the size of the
 * agent's own return.
 */
export interface Estimate {
  calls?: number;
  toolCalls?: number;
  input?: number;
  output?: number;
}

/** The tools with which an agent hands work to sub-agents. */
export type DelegationTool = 'delegate' | 'task';

/** What the `delegate` and `task` tools let an agent do. */
export interface Delegation {
  /** Which of the two the agent has. By default, only `delegate`. */
  tools?: DelegationTool[];
  maxChildren: number;
  /** The agent types that it may name. */
  types: string[];
  /** The type of a sub-agent for which none is named. Without one, a sub-agent gives a plain reply. */
  defaultType?: string;
  /** The tools that the agent may give to sub-agents, besides its own. */
  grant: ToolSpec[];
}

/** A role of a declared tree, or a kind of sub-agent. */
export interface AgentType {
  /** Tells a delegating model when to choose this type. */
  description?: string;
  /** The user's part of the system prompt. */
  instructions?: string;
  model?: string;
  /** These override the inherited settings, key by key. */
  settings?: ModelSettings;
  /** These replace the inherited fallback models. */
  fallback?: string[];
  /**
   * The tools other than `delegate`, which `delegation` configures. A sub-agent whose type omits this gets every tool
   * that its parent may grant.
   */
  tools?: ToolSpec[];
  /** What a sub-agent does not get of the tools that it inherits. */
  disallowedTools?: ToolSpec[];
  /** The agent calls no model, and only passes on its children's results. It is the root of a job with `root: false`. */
  onlyCollects?: true;
  /** The most turns for one task. It can only lower `limits.turns`. */
  maxTurns?: number;
  /** Gives each sub-agent of this type a git worktree of its own. */
  isolation?: 'worktree';
  /** The job names no tools for this role, so it gets the reading tools if its sources are too large to show whole. */
  readsByDefault?: true;
  /**
   * Lets the agent delegate. A sub-agent may also delegate if its type omits `tools`. Either way it uses its parent's
   * delegation settings, and its type can only lower `maxChildren`.
   */
  delegation?: Delegation;
  contract: Contract;
  /** A validator in code runs after the contract's schema. */
  validator?: true;
  constraints?: Constraint[];
  maxOutputTokens?: number;
  /** The model's context window, for a model that the built-in table lacks or has wrong. */
  contextTokens?: number;
  estimate?: Estimate;
}

/** One declared agent. */
export interface TreeNode {
  /** The item or group as the user typed it; the job's name at the root. */
  name: string;
  type: 'root' | 'supervisor' | 'worker';
  task: string;
  /** Every item that the agent or its descendants own. */
  scope: Scope;
  children: TreeNode[];
}
