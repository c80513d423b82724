import type { Constraint } from './constraint.ts';
import type { Contract } from './contract.ts';
import type { JsonObject } from './json.ts';
import type { ModelSettings } from './model-settings.ts';
import type { Scope } from './scope.ts';

/** The limits on a run's spending, time and size. */
export interface Limits {
  /** For the whole run. */
  usd?: number;
  calls?: number;
  seconds?: number;
  depth?: number;
  agents?: number;
  concurrency?: number;
  /** For each agent. */
  turns?: number;
  repairs?: number;
  /** For each model call: how long it may send nothing before it is given up and tried again. */
  stallSeconds?: number;
}

/** Names a tool, or an MCP server for all of its tools, so that another process can make it again. */
export interface ToolSpec {
  name: string;
  params?: JsonObject;
  /** The tool is an object in the caller's program, and is not registered. */
  inCode?: true;
}

/** For one agent. `input` leaves out the children's returns; `output` is the return. */
export interface Estimate {
  calls?: number;
  toolCalls?: number;
  input?: number;
  output?: number;
}

/** What the `delegate` tool lets an agent do. */
export interface Delegation {
  maxChildren: number;
  /** The agent types that it may name. */
  types: string[];
  /** The type of a sub-agent for which none is named. Without one, a sub-agent gives a plain reply. */
  defaultType?: string;
  /** Tools that it may hand down besides its own. */
  grant: ToolSpec[];
}

/** A role of a declared tree, or a kind of sub-agent. */
export interface AgentType {
  /** Tells a delegating model when to choose this type. */
  description?: string;
  /** The user's part of the system prompt. */
  instructions?: string;
  model?: string;
  /** Laid over the settings that it inherits. */
  settings?: ModelSettings;
  /** In place of the fallback models that it would inherit. */
  fallback?: string[];
  /** Without `delegate`, which is `delegation`. A sub-agent whose type lists none gets all that its parent may grant. */
  tools?: ToolSpec[];
  /** On a sub-agent's type it only allows delegating: the settings are the parent's. So does listing no tools. */
  delegation?: Delegation;
  contract: Contract;
  /** A validator in code runs after the contract's schema. */
  validator?: true;
  constraints?: Constraint[];
  maxOutputTokens?: number;
  /** The model's window, where the built-in table lacks it or has it wrong. */
  contextTokens?: number;
  estimate?: Estimate;
}

/** One declared agent. */
export interface TreeNode {
  /** The item or group as the user typed it; the job's name at the root. */
  name: string;
  type: 'root' | 'supervisor' | 'worker';
  task: string;
  /** Every item below it. */
  scope: Scope;
  children: TreeNode[];
}
