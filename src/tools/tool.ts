import type { Json } from '../boundary/json.ts';
import type { ToolDefinition } from '../boundary/message.ts';
import type { ToolSpec } from '../boundary/spec.ts';

/** What a tool is told about the call. */
export interface ToolContext {
  runId: string;
  boundaryId: string;
  /** The absolute folder that all the run's agents share. */
  workspace: string;
  /** Aborts when the run is cancelled or out of time. */
  signal: AbortSignal;
}

/** What the built-in tools are told besides. */
export interface AgentContext extends ToolContext {
  /** The absolute folder of the run store, which no tool may touch. */
  home: string;
  /** Values that no child process may be given. */
  secrets: string[];
  /** This agent's own value under `key`, made on first use. `end` is called when the agent ends. */
  own<T>(key: string, make: () => T, end?: (value: T) => void | Promise<void>): T;
  /** Whether this agent's transcript has an earlier call of this tool, perhaps made by a process that is gone. */
  calledBefore(): Promise<boolean>;
}

/** Something an agent can call. Make one with `defineTool`. */
export interface Tool extends ToolDefinition {
  /** It changes nothing, so a call that was cut off may simply run again. */
  readOnly: boolean;
  /** How another process makes this tool again. Absent for a tool that exists only in the caller's program. */
  spec?: ToolSpec;
  /** What a person must approve before this call runs, in words; undefined if it needs no approval. */
  approval?(input: Json, context: AgentContext): Promise<string | undefined>;
  /** Validates `input` first. Whatever it throws goes to the model as the tool's error. */
  run(input: Json, context: AgentContext): Promise<string>;
}

/** The usual `mcpServers` map. `${NAME}` in a value is read from the environment when the server is started. */
export type McpServers = Record<
  string,
  | { type?: 'stdio'; command: string; args?: string[]; env?: Record<string, string>; cwd?: string }
  | { type?: 'http' | 'streamable-http' | 'sse'; url: string; headers?: Record<string, string> }
>;
