import type { ToolSpec } from '../boundary/spec.ts';
import { removeTools } from '../boundary/tool-rights.ts';
import { isKnownTool } from '../tools/registry.ts';
import { parseWord, parseYaml } from './front-matter.ts';

/** The tools of an agent file. */
export interface FileTools {
  /** Null means that the agent inherits its parent's. */
  tools: ToolSpec[] | null;
  /** What is taken from the inherited tools. */
  disallowedTools: ToolSpec[];
}

/** The names of the tools that the job adds. Without a job, they are unknown. */
export interface JobToolNames {
  inCode: string[];
  servers: string[];
}

type Warn = (message: string) => void;

const VIEW: ToolSpec = { name: 'file_editor', only: ['view'] };

/** The names that other programs give our tools, in lower case. Each gets the rights that it has there, and no more. */
const ALIASES: [ours: ToolSpec, theirs: string[]][] = [
  [{ name: 'terminal' }, ['terminal', 'bash', 'shell', 'executebash']],
  [{ name: 'file_editor' }, ['fileeditor', 'strreplaceeditor']],
  [VIEW, ['read', 'fileviewer']],
  [{ name: 'file_editor', only: ['create'] }, ['write']],
  [{ name: 'file_editor', only: ['str_replace', 'insert', 'undo_edit'] }, ['edit', 'multiedit']],
  [{ name: 'grep' }, ['grep']],
  [{ name: 'glob' }, ['glob', 'ls']],
  [{ name: 'think' }, ['think']],
  [
    { name: 'task_tracker' },
    ['tasktracker', 'todowrite', 'todoread', 'taskcreate', 'taskupdate', 'tasklist', 'taskget'],
  ],
  [{ name: 'fetch' }, ['fetch', 'webfetch']],
  [{ name: 'web_search' }, ['websearch']],
  [{ name: 'delegate' }, ['delegate', 'task', 'agent']],
];

/** These follow up a command of `Bash`, which the terminal does by itself. They give no right to start one. */
const PARTS_OF_BASH = ['bashoutput', 'killbash', 'killshell'];

const READING_TOOLS = ['file_viewer', 'grep', 'glob', 'think', 'task_tracker', 'search', 'read', 'outline', 'recall'];
const WEB_TOOLS = ['fetch', 'web_search'];

/** Reads `tools`, `disallowedTools`, `mcpServers` and `permissionMode`, which together decide what the agent may use. */
export function parseFileTools(field: (key: string) => string, known: JobToolNames | undefined, warn: Warn): FileTools {
  const allowed = parseToolNames(field('tools'))?.flatMap((name) => resolveAllowed(name, known, warn));
  const servers = parseServers(field('mcpservers'), warn).flatMap((name) =>
    resolveAllowed(`mcp__${name}`, known, warn),
  );
  const refused = parseRefusals(field('disallowedtools'), known, warn);
  const readsOnly = isPlanMode(parseWord(field('permissionmode')), warn);

  const listed = allowed ?? (readsOnly ? [VIEW, { name: 'grep' }, { name: 'glob' }] : undefined);
  if (!listed) return { tools: null, disallowedTools: refused };
  const tools = removeTools(mergeTools([...listed, ...servers]), refused);
  return { tools: readsOnly ? tools.flatMap(keepReading) : tools, disallowedTools: [] };
}

function resolveAllowed(written: string, known: JobToolNames | undefined, warn: Warn): ToolSpec[] {
  const [name = '', limit] = written.split('(');
  const tools = resolveToolName(name, known);
  if (!tools) warn(`there is no tool "${written}", so it is left out`);
  else if (limit === undefined) return tools;
  else if (tools[0]?.name !== 'delegate')
    warn(`"${written}" is left out, because a tool cannot be limited to some of its uses`);
  else {
    warn(`the types in "${written}" are ignored, so the agent may delegate to any type`);
    return tools;
  }
  return [];
}

/** A refusal of some uses of a tool, such as `Bash(rm:*)`, takes the whole tool. */
function parseRefusals(source: string, known: JobToolNames | undefined, warn: Warn): ToolSpec[] {
  const names = parseToolNames(source);
  if (!names && source.includes('*')) throw new Error('`disallowedTools` cannot be "*": write `tools: []`');
  return (names ?? []).flatMap((written) => {
    const [name = ''] = written.split('(');
    if (name === 'mcp__*') return (known?.servers ?? []).map((server) => ({ name: server }));
    const tools = resolveToolName(name, known) ?? (name.startsWith('mcp__') ? [] : undefined);
    if (!tools && !/^(?:notebook|websearch|skill)/i.test(name))
      warn(`\`disallowedTools\` names "${name}", which is no tool`);
    return (tools ?? []).flatMap((tool) => (tool === VIEW ? [VIEW, { name: 'file_viewer' }] : [tool]));
  });
}

function resolveToolName(name: string, known: JobToolNames | undefined): ToolSpec[] | undefined {
  if (isKnownTool(name) || known?.inCode.includes(name) || known?.servers.includes(name)) return [{ name }];
  const [, server, tool = '*'] = /^mcp__(.+?)(?:__(.+))?$/.exec(name) ?? [];
  if (server) {
    if (known && !known.servers.includes(server)) return undefined;
    return [{ name: server, ...(tool !== '*' && { only: [tool] }) }];
  }
  const plain = name.toLowerCase().replace(/[-_]/g, '').replace(/tool$/, '');
  if (PARTS_OF_BASH.includes(plain)) return [];
  const [ours] = ALIASES.find(([, theirs]) => theirs.includes(plain)) ?? [];
  return ours && isKnownTool(ours.name) ? [ours] : undefined;
}

/** Joins the parts of one tool, as those of `Read` and `Edit`, into one spec. */
function mergeTools(tools: ToolSpec[]): ToolSpec[] {
  return [...new Set(tools.map(({ name }) => name))].map((name) => {
    const same = tools.filter((tool) => tool.name === name);
    const only = [...new Set(same.flatMap((tool) => tool.only ?? []))];
    return same.every((tool) => tool.only) ? { name, only } : { name };
  });
}

function keepReading(tool: ToolSpec): ToolSpec[] {
  if (tool.name === 'file_editor') return (tool.only?.includes('view') ?? true) ? [VIEW] : [];
  return [...READING_TOOLS, ...WEB_TOOLS].includes(tool.name) ? [tool] : [];
}

function isPlanMode(mode: string, warn: Warn): boolean {
  const isPlan = mode.toLowerCase() === 'plan';
  if (!isPlan && !/^(?:|default|manual|acceptEdits)$/i.test(mode)) {
    warn(`\`permissionMode: ${mode}\` has no effect: a file cannot change which calls need approval`);
  }
  return isPlan;
}

function parseServers(source: string, warn: Warn): string[] {
  const parsed = parseYaml(source);
  const entries = 'value' in parsed ? [parsed.value ?? []].flat() : [source.trim()];
  if (entries.some((entry) => typeof entry !== 'string')) {
    warn("a server that `mcpServers` defines is not started: define it in the job's or the agent's `mcpServers`");
  }
  return entries.flatMap((entry) => (typeof entry === 'string' ? entry.split(/[\s,]+/) : Object.keys(entry ?? {})));
}

/**
 * Reads tool names from a list, or from one string with commas or spaces. Returns null for an empty field, `*` or
 * `all`.
 */
function parseToolNames(source: string): string[] | null {
  if (/^(?:\*|all)$/i.test(parseWord(source))) return null;
  const parsed = parseYaml(source);
  const value = 'value' in parsed ? parsed.value : source;
  if (value === null) return null;
  const entries = [value].flat();
  if (!entries.every((entry) => typeof entry === 'string')) throw new Error('tools must be given as a list of names');
  const names = entries.flatMap((entry) => entry.match(/[^\s,;()[\]"']+(?:\([^()]*\))?/g) ?? []);
  return names.includes('*') ? null : names.filter((name) => name !== '-');
}
