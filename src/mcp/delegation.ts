import { Agent, delegateTool } from '../api/agent.ts';
import { converse } from '../api/converse.ts';
import type { CommonOptions } from '../api/options.ts';
import { Outbox } from '../api/outbox.ts';
import { ROOT } from '../boundary/ids.ts';
import type { Limits } from '../boundary/spec.ts';
import { newRunId } from '../journal/run-id.ts';
import type { Client } from '../runtime/runtime.ts';
import { CLIENT_TASK } from '../runtime/steps/client.ts';
import { ToolState } from '../runtime/tool-state.ts';
import { defaultTools } from '../tools/built-in.ts';

export interface DelegationOptions {
  workspace: string;
  model?: string;
  maxChildren?: number;
  constraint?: string[];
}

/**
 * Runs an MCP client's sub-agents, in a conversation whose root is the client itself. Each of the client's tool calls
 * is one message, so it goes through the same loop, boundary checks and journal as a model's call.
 */
export class ClientDelegation {
  readonly id = newRunId();
  readonly #agent: Agent;
  readonly #workspace: string;
  readonly #toolState = new ToolState();
  #calls = 0;

  constructor({ workspace, model, maxChildren, constraint }: DelegationOptions) {
    this.#workspace = workspace;
    this.#agent = new Agent({
      model,
      tools: [...defaultTools(), delegateTool({ maxChildren })],
      constraints: constraint,
    });
  }

  async call(
    name: string,
    input: unknown,
    options: CommonOptions & { limits: Limits },
  ): Promise<{ text: string; isError: boolean }> {
    const id = `call-${++this.#calls}`;
    let isError = false;
    const client: Client = (last) => {
      if (last?.role !== 'tool') return [{ type: 'call', id, name, input: JSON.stringify(input) }];
      isError = last.isError === true;
      return [{ type: 'text', text: last.text }];
    };
    const outbox = new Outbox([{ text: CLIENT_TASK }]);
    const thread = { id: this.id, outbox, toolState: this.#toolState, client };
    const { output, cause } = await converse(thread, { ...options, agent: this.#agent, workspace: this.#workspace });
    const text = [output, cause && `Stopped: ${cause.message}`].filter(Boolean).join('\n\n');
    return { text, isError: isError || output === null };
  }

  close(): Promise<void> {
    return this.#toolState.end(ROOT);
  }
}
