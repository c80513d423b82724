import type { Image } from '../boundary/image.ts';
import type { Json, JsonObject } from '../boundary/json.ts';
import type { ToolDefinition } from '../boundary/message.ts';
import type { SandboxSettings, ToolSpec } from '../boundary/spec.ts';

/** The information that a tool receives about a call. */
export interface ToolContext {
  runId: string;
  boundaryId: string;
  /** The absolute folder in which the agent works: the run's workspace, or the agent's own worktree. */
  workspace: string;
  /** Aborts when the run is cancelled or out of time. */
  signal: AbortSignal;
}

/** The additional context that the built-in tools receive. */
export interface AgentContext extends ToolContext {
  /** The absolute folder of the run store, which no tool may touch. */
  home: string;
  /** The id that the model gave this call. */
  callId?: string;
  /** The run's environment variables. By default, `process.env`. */
  env?: Record<string, string | undefined>;
  /** What the sandbox allows besides the workspace. Its paths are absolute. */
  sandbox?: SandboxSettings;
  /** Adds an image to this call's result. */
  showImage?(image: Image): void;
  /** Values that no child process may be given. */
  secrets: string[];
  /** Returns this agent's value under `key`, which `make` creates on first use. `end` is called when the agent ends. */
  own<T>(key: string, make: () => T, end?: (value: T) => void | Promise<void>): T;
  /** Whether this agent's transcript has an earlier call of this tool, perhaps made by a process that is gone. */
  calledBefore(): Promise<boolean>;
}

/** Where a program runs, and what it may be given. */
export type Place = Pick<AgentContext, 'workspace' | 'home' | 'env' | 'sandbox' | 'secrets'>;

/** Something an agent can call. Make one with `defineTool`. */
export interface Tool extends ToolDefinition {
  /** True if the tool changes nothing, so that an interrupted call can safely run again. */
  readOnly: boolean;
  /** True if its results are stored as sources, so that claims can cite them. */
  citable?: boolean;
  /**
   * The spec from which another process can rebuild this tool. It is absent if the tool exists only in the caller's
   * code.
   */
  spec?: ToolSpec;
  /** Gives the schema in place of `input`, where a converter must be loaded first. */
  loadInput?(): Promise<JsonObject>;
  /** Describes the action that a person must approve before this call runs. Returns undefined if none is needed. */
  approval?(input: Json, context: AgentContext): Promise<string | undefined>;
  /** Validates `input` and runs the tool. Anything that it throws goes to the model as the tool's error. */
  run(input: Json, context: AgentContext): Promise<string>;
}

/**
 * The usual `mcpServers` map. `${NAME}` in a value is read from the environment when the server is started. The results
 * of a `citable` server's tools are stored as sources.
 */
export type McpServers = Record<
  string,
  | { type?: 'stdio'; command: string; args?: string[]; env?: Record<string, string>; cwd?: string; citable?: boolean }
  | { type?: 'http' | 'streamable-http' | 'sse'; url: string; headers?: Record<string, string>; citable?: boolean }
>;
