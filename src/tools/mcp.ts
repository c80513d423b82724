import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { CallToolResult, Client, Tool as ListedTool, Transport } from '@modelcontextprotocol/client';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { isObject, type Json, type JsonObject } from '../boundary/json.ts';
import { MANIFEST } from '../this-package.ts';
import { CappedText } from './capped-text.ts';
import { formatCitableResult, formatResult } from './mcp-result.ts';
import { type Environment, expandServerSettings, findServerSecrets, type McpServer } from './mcp-settings.ts';
import { checkToolName } from './names.ts';
import type { AgentContext, Tool } from './tool.ts';

const START_TIMEOUT_MS = 60_000;
/** A call may be silent for this long. Each progress notification restarts the timer. */
const CALL_TIMEOUT_MS = 600_000;
const CLOSE_TIMEOUT_MS = 500;
const MAX_LOG = 2000;
/** A server that has only the old SSE transport answers the first POST with one of these. */
const NOT_STREAMABLE = [400, 404, 405];

export interface McpOptions {
  name: string;
  server: McpServer;
  baseDir: string;
  env: Environment;
}

interface McpTool extends Tool {
  listedName?: string;
}

/** Returns the name that a tool has on its server. An agent may know it by another. */
export function getListedName(tool: McpTool): string {
  return tool.listedName ?? tool.name;
}

interface Session {
  client: Client;
  transport: Transport;
  /** The number of requests that have not been answered yet. */
  pending: number;
  /** The server has forgotten this session, so it is closed once nothing is pending. */
  expired: boolean;
}

/** A connection to one MCP server. It connects on first use, and again if the server exits or forgets the session. */
export class McpConnection {
  readonly #options: McpOptions;
  #connected?: Promise<Session>;
  #transport?: Transport & { terminateSession?(): Promise<void> };
  #log = new CappedText(MAX_LOG);
  #closed = false;

  constructor(options: McpOptions) {
    this.#options = options;
  }

  async listTools(): Promise<Tool[]> {
    try {
      const { client } = await this.#ensureSession();
      if (!client.getServerCapabilities()?.tools) throw new Error('it offers no tools');
      const { tools } = await this.#request((current) => current.listTools(undefined, { timeout: START_TIMEOUT_MS }));
      return tools.map((listed) => this.#createTool(listed));
    } catch (error) {
      await this.close();
      const { name } = this.#options;
      const advice = `Check \`mcpServers.${name}\`.`;
      throw new BrieftreeError(
        'bad-job',
        `The MCP server "${name}" did not start: ${this.#describeError(error)}\n${advice}`,
      );
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    const transport = this.#transport;
    // If the server does not answer the request that ends an HTTP session, closing the transport aborts that request.
    const closeTimer = setTimeout(() => void transport?.close(), CLOSE_TIMEOUT_MS);
    await transport?.terminateSession?.().catch(() => {});
    clearTimeout(closeTimer);
    await transport?.close();
  }

  #createTool(listed: ListedTool): McpTool {
    return {
      listedName: listed.name,
      name: chooseToolName(this.#options.name, listed.name),
      description: listed.description ?? listed.title ?? listed.name,
      input: listed.inputSchema as JsonObject,
      readOnly: listed.annotations?.readOnlyHint === true,
      ...(this.#options.server.citable && { citable: true }),
      run: (input, context) => this.#call(listed.name, input, context),
    };
  }

  async #call(name: string, input: Json, context: AgentContext): Promise<string> {
    const { signal } = context;
    if (!isObject(input)) throw new Error('The input must be a JSON object.');
    let result: CallToolResult;
    try {
      const options = { signal, timeout: CALL_TIMEOUT_MS, resetTimeoutOnProgress: true, onprogress: (): void => {} };
      result = await this.#request((client) => client.callTool({ name, arguments: input }, options));
    } catch (error) {
      signal.throwIfAborted();
      throw new Error(`The MCP server "${this.#options.name}" failed: ${this.#describeError(error)}`);
    }
    if (result.isError) throw new Error(formatResult(result) || 'The tool failed, and gave no reason.');
    return this.#options.server.citable ? formatCitableResult(result) : formatResult(result, context) || 'Done.';
  }

  /** A server that does not know the session has not acted on the request, so it is safe to send that once more. */
  async #request<T>(send: (client: Client) => Promise<T>, mayRepeat = true): Promise<T> {
    const session = await this.#ensureSession();
    session.pending++;
    try {
      return await send(session.client);
    } catch (error) {
      if (session.transport.sessionId === undefined || !isSessionUnknown(error)) throw error;
      // Of the requests that were refused together, only the first starts a new session.
      if (!session.expired) this.#connected = undefined;
      session.expired = true;
      if (!mayRepeat) throw error;
    } finally {
      if (--session.pending === 0 && session.expired) await session.client.close();
    }
    return this.#request(send, false);
  }

  #ensureSession(): Promise<Session> {
    this.#connected ??= this.#connect().catch((error: unknown) => {
      this.#connected = undefined;
      throw error;
    });
    return this.#connected;
  }

  async #connect(): Promise<Session> {
    const server = expandServerSettings(this.#options.server, this.#options.env);
    if (!('url' in server)) return this.#initialize(await this.#makeStdioTransport(server), 'legacy');

    const { SSEClientTransport, StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
    const url = new URL(server.url);
    const options = { requestInit: { headers: server.headers } };
    try {
      return await this.#initialize(new StreamableHTTPClientTransport(url, options), 'auto');
    } catch (error) {
      if (!NOT_STREAMABLE.includes(readStatus(error) ?? 0)) throw error;
      return this.#initialize(new SSEClientTransport(url, options), 'legacy').catch((sseError: unknown) => {
        const both = `Streamable HTTP got status ${readStatus(error)} (${getErrorMessage(error).trim().slice(0, MAX_LOG)}), and the older SSE transport failed too (${getErrorMessage(sseError)}).`;
        throw new Error(`${both} The \`url\` must be the server's MCP endpoint, which usually ends in /mcp or /sse.`);
      });
    }
  }

  /**
   * Performs the handshake. HTTP uses `auto`, because only the newer protocol can cancel a call on a stateless server.
   * Stdio uses `legacy`, because some servers exit when they are asked for the newer protocol.
   */
  async #initialize(transport: Transport, mode: 'auto' | 'legacy'): Promise<Session> {
    const { Client, SseError } = await import('@modelcontextprotocol/client');
    if (this.#closed) throw new Error('it has been closed');
    this.#transport = transport;
    this.#log = new CappedText(MAX_LOG);
    const { version } = MANIFEST;
    const client = new Client({ name: 'brieftree', version }, { versionNegotiation: { mode } });
    // An SSE session ends with its stream. If the transport stayed open, it would continue in an uninitialized session.
    client.onerror = (error): void => {
      if (error instanceof SseError) void transport.close();
    };
    // The SDK's timeout does not cover the wait for an SSE server to name its endpoint.
    await awaitConnection(client.connect(transport, { timeout: START_TIMEOUT_MS }), transport);
    const session = { client, transport, pending: 0, expired: false };
    client.onclose = (): void => {
      if (!session.expired) this.#connected = undefined;
    };
    return session;
  }

  async #makeStdioTransport(server: Extract<McpServer, { command: string }>): Promise<Transport> {
    const { getDefaultEnvironment, StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
    const program = {
      command: server.command,
      args: server.args ?? [],
      cwd: resolve(this.#options.baseDir, server.cwd ?? '.'),
      env: { ...getDefaultEnvironment(), ...server.env },
    };
    if (!existsSync(program.cwd)) throw new Error(`its folder, ${program.cwd}, does not exist`);
    // Windows has no process groups.
    if (process.platform === 'win32') return new StdioClientTransport({ ...program, stderr: 'ignore' });
    const { ProcessGroupTransport } = await import('./mcp-stdio.ts');
    return new ProcessGroupTransport(program, (text) => this.#log.add(text));
  }

  /** Describes an error, with the server's log if the server has ended. Secrets are masked. */
  #describeError(error: unknown): string {
    const cause = error instanceof Error && error.cause instanceof Error ? ` (${error.cause.message})` : '';
    const log = this.#connected && !this.#closed ? '' : this.#log.toString().trim();
    const status = readStatus(error) ? ` (HTTP status ${readStatus(error)})` : '';
    let text = `${getErrorMessage(error)}${status}${cause}${log && `\n${log}`}`;
    for (const secret of findServerSecrets(this.#options.server, this.#options.env))
      text = text.replaceAll(secret, '[secret]');
    return text;
  }
}

/** A tool keeps its own name, unless that is reserved or a provider would refuse it. */
function chooseToolName(server: string, tool: string): string {
  const candidates = [tool, `${server}_${tool}`].map((name) => name.replace(/[^\w-]/g, '_').slice(0, 64));
  return candidates.find((name) => !checkToolName(name)) ?? `mcp_${candidates[1]}`.slice(0, 64);
}

async function awaitConnection(connecting: Promise<void>, transport: Transport): Promise<void> {
  const late = once(AbortSignal.timeout(START_TIMEOUT_MS), 'abort').then(() => true);
  if (!(await Promise.race([connecting, late]))) return;
  await transport.close();
  throw new Error(`it did not answer within ${START_TIMEOUT_MS / 1000} s`);
}

function readStatus(error: unknown): number | undefined {
  return error instanceof Error && 'status' in error && typeof error.status === 'number' ? error.status : undefined;
}

/** The protocol specifies 404 for an unknown session, but many servers answer 400 with an explanation. */
function isSessionUnknown(error: unknown): boolean {
  const status = readStatus(error);
  return status === 404 || (status === 400 && /session|not initialized/i.test(getErrorMessage(error)));
}
