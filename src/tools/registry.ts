import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { type JsonObject, toCanonicalJson } from '../boundary/json.ts';
import type { ToolSpec } from '../boundary/spec.ts';
import { allowsPart } from '../boundary/tool-rights.ts';
import { adaptTool, type ChangedTool, type CodeTool, checkCodeTool, isCodeTool } from './adapt.ts';
import { type AiSdkTool, isAiSdkTool } from './ai-sdk.ts';
import { BUILT_IN_TOOLS, isReplaceableTool } from './built-in.ts';
import { getListedName, McpConnection } from './mcp.ts';
import { type Environment, findServerSecrets } from './mcp-settings.ts';
import { checkToolName, REPLACEABLE_RUNTIME_TOOLS, RUNTIME_TOOLS } from './names.ts';
import { narrowCommands } from './narrow.ts';
import type { McpServers, Tool } from './tool.ts';

/** Makes a tool from the `params` that a job file gives. */
export type ToolFactory<Params = JsonObject> = (params: Params) => RegisteredTool | Promise<RegisteredTool>;

type RegisteredTool = ChangedTool | AiSdkTool;

// The registry is global, because a job's module may import a different copy of this package from the one that runs it.
const REGISTRY: unique symbol = Symbol.for('brieftree.tools');
const shared: typeof globalThis & { [REGISTRY]?: Map<string, RegisteredTool | ToolFactory> } = globalThis;
shared[REGISTRY] ??= new Map();
const registered = shared[REGISTRY];

/** Lets a job file name a tool. Call it in a module that the job lists under `modules`. */
export function registerTool<Params = JsonObject>(
  name: string,
  toolOrFactory: RegisteredTool | ToolFactory<Params>,
): void {
  if (registered.has(name) && registered.get(name) === toolOrFactory) return;
  const fault = checkToolName(name) ?? checkRegistration(name, toolOrFactory);
  if (fault) throw new BrieftreeError('bad-usage', `Cannot register the tool ${JSON.stringify(name)}: ${fault}.`);
  registered.set(name, toolOrFactory as RegisteredTool | ToolFactory);
}

function checkRegistration(name: string, toolOrFactory: unknown): string | undefined {
  if (isTakenName(name)) return 'another tool has that name, so choose a different one';
  if (typeof toolOrFactory === 'function') return undefined;
  if (isTool(toolOrFactory)) return checkCodeTool({ name, ...toolOrFactory });
  return 'pass what defineTool returns, or a function that returns it';
}

function isTool(value: unknown): value is RegisteredTool {
  return isAiSdkTool(value) || (isCodeTool(value) && 'readOnly' in value);
}

/** Runs the modules that register a job's tools. */
export async function loadModules(modules: string[], baseDir: string): Promise<void> {
  for (const module of modules) {
    try {
      await import(pathToFileURL(resolve(baseDir, module)).href);
    } catch (error) {
      const message = `Cannot load ${module}, which the job lists under \`modules\`: ${getErrorMessage(error)}`;
      throw new BrieftreeError('bad-job', message, { cause: error });
    }
  }
}

/** Lists every tool name that a job may use, apart from the names of its MCP servers. */
export function listKnownTools(): string[] {
  const builtIn = BUILT_IN_TOOLS.map(({ name }) => name);
  return [...new Set([...builtIn, ...RUNTIME_TOOLS, ...REPLACEABLE_RUNTIME_TOOLS, ...registered.keys()])];
}

export function isKnownTool(name: string): boolean {
  return listKnownTools().includes(name);
}

/** Whether a further tool or an MCP server cannot have this name. */
export function isTakenName(name: string): boolean {
  const isReplaceable = isReplaceableTool(name) || REPLACEABLE_RUNTIME_TOOLS.includes(name);
  return registered.has(name) || (isKnownTool(name) && !isReplaceable);
}

/** Whether these tools include the built-in `web_search`, and not one of the user's by that name. */
export function hasWebSearch(specs: readonly ToolSpec[], mcpServers: McpServers = {}): boolean {
  const name = 'web_search';
  return (
    !registered.has(name) &&
    !Object.hasOwn(mcpServers, name) &&
    specs.some((spec) => spec.name === name && !spec.inCode)
  );
}

export interface ToolboxOptions {
  /** The tools of the specs that are marked `inCode`, by name. */
  inCode: Map<string, CodeTool>;
  mcpServers: McpServers;
  baseDir: string;
  env: Environment;
}

/** Creates each of a run's tools once, and owns the run's MCP connections. */
export class Toolbox {
  readonly #options: ToolboxOptions;
  readonly #opened = new Map<string, Promise<Tool[]>>();
  readonly #connections: McpConnection[] = [];

  constructor(options: ToolboxOptions) {
    this.#options = options;
  }

  /** Opens the tools for these specs. A spec that names an MCP server stands for all of that server's tools. */
  async open(specs: ToolSpec[]): Promise<Tool[]> {
    const distinct = new Map(specs.map((spec) => [toCanonicalJson(spec), spec]));
    const tools = (await Promise.all([...distinct].map(([, spec]) => this.#openAllowed(spec)))).flat();
    const byName = new Map<string, Tool>();
    for (const tool of tools) {
      const other = byName.get(tool.name);
      if (other) {
        const origins = `one from "${other.spec?.name}" and one from "${tool.spec?.name}"`;
        throw new BrieftreeError('bad-job', `An agent has two tools named "${tool.name}", ${origins}. Remove one.`);
      }
      byName.set(tool.name, tool);
    }
    return tools;
  }

  /** Whether a spec names something of the user's: a tool in code, a registered tool or an MCP server. */
  isUserTool({ name, inCode }: ToolSpec): boolean {
    return inCode === true || registered.has(name) || Object.hasOwn(this.#options.mcpServers, name);
  }

  /** Lists the secrets in the settings of all the MCP servers, whether or not they have been started. */
  listSecrets(): string[] {
    const { mcpServers, env } = this.#options;
    return [...new Set(Object.values(mcpServers).flatMap((server) => findServerSecrets(server, env)))];
  }

  async close(): Promise<void> {
    this.#opened.clear();
    await Promise.all(this.#connections.splice(0).map((connection) => connection.close()));
  }

  /** Agents that may use different parts of a tool or a server still share it. */
  async #openAllowed(spec: ToolSpec): Promise<Tool[]> {
    const { only: _, except: __, ...whole } = spec;
    const key = toCanonicalJson(whole);
    const opened = this.#opened.get(key) ?? this.#createTools(whole);
    this.#opened.set(key, opened);
    const tools = await opened;
    const allowed = this.#findServer(spec)
      ? tools.filter((tool) => allowsPart(spec, getListedName(tool)))
      : tools.map((tool) => narrowCommands(tool, spec));
    return allowed.map((tool) => ({ ...tool, spec }));
  }

  #findServer({ name, inCode, builtIn }: ToolSpec): McpServers[string] | undefined {
    const { mcpServers } = this.#options;
    return !inCode && !builtIn && Object.hasOwn(mcpServers, name) ? mcpServers[name] : undefined;
  }

  async #createTools(spec: ToolSpec): Promise<Tool[]> {
    const { inCode, mcpServers, baseDir, env } = this.#options;
    const { name } = spec;
    if (spec.inCode) {
      const tool = inCode.get(name);
      if (tool) return [await makeTool(name, () => tool)];
      const advice = 'Resume from that program and pass the tool again, or register it in a module.';
      throw new BrieftreeError(
        'bad-job',
        `The tool "${name}" exists only in the program that began the run. ${advice}`,
      );
    }

    const server = this.#findServer(spec);
    const source = server || spec.builtIn ? undefined : registered.get(name);
    const builtIn = server ? undefined : BUILT_IN_TOOLS.find((tool) => tool.name === name);
    if (typeof source === 'function') return [await makeTool(name, () => callToolFactory(source, spec))];
    if ((server || source || builtIn) && Object.keys(spec.params ?? {}).length > 0) {
      throw new BrieftreeError('bad-job', `The tool "${name}" takes no \`params\`. Remove them.`);
    }
    if (source) return [await makeTool(name, () => source)];
    if (builtIn) return [builtIn];
    if (server) {
      const connection = new McpConnection({ name, server, baseDir, env });
      this.#connections.push(connection);
      return connection.listTools();
    }
    const known = [...listKnownTools(), ...Object.keys(mcpServers)].join(', ');
    const advice = 'To add your own, list the module that registers it under `modules`.';
    throw new BrieftreeError('bad-job', `There is no tool "${name}". The tools are ${known}. ${advice}`);
  }
}

async function callToolFactory(factory: ToolFactory, { params = {} }: ToolSpec): Promise<RegisteredTool> {
  const tool = await factory(structuredClone(params));
  if (!isTool(tool)) throw new Error('its factory must return what defineTool returns.');
  return tool;
}

async function makeTool(name: string, make: () => RegisteredTool | Promise<RegisteredTool>): Promise<Tool> {
  try {
    const made = await make();
    const tool = ('name' in made ? made : { ...made, name }) as CodeTool;
    const fault = checkCodeTool(tool);
    if (fault) throw new Error(`${fault}.`);
    return await adaptTool(tool);
  } catch (error) {
    throw new BrieftreeError('bad-job', `Cannot make the tool "${name}": ${getErrorMessage(error)}`, { cause: error });
  }
}
