import { readFile, realpath, stat } from 'node:fs/promises';
import { basename, extname, join } from 'node:path';
import { glob } from 'tinyglobby';
import { getErrorMessage } from '../boundary/errors.ts';
import { isObject, type JsonObject } from '../boundary/json.ts';
import { checkAgainstMetaSchema } from '../schema/validator.ts';
import { defaultTools } from '../tools/defaults.ts';
import { isKnownTool } from '../tools/registry.ts';
import { parseProse, parseWord, parseYaml, readFrontMatter } from './front-matter.ts';

/** An agent type, as a Markdown file defines it. */
export interface AgentFile {
  name: string;
  description: string;
  /** The tools by brieftree's names. Null means that the agent inherits its parent's. */
  tools: string[] | null;
  /** The model as `provider/name`. Without it, the agent inherits its parent's. */
  model?: string;
  returns?: JsonObject;
  covers?: string;
  claims?: string;
  constraints: string[];
  instructions: string;
  file: string;
}

type Warn = (message: string) => void;

/** Of two agents with one name, the one in the earlier folder is kept. */
const FOLDERS = ['.agents/agents', '.claude/agents'];
const MAX_BYTES = 200_000;

const INHERITING_MODELS = /^(?:|inherit|default|sonnet|opus|opusplan|haiku)(?:\[1m\])?$/i;

/**
 * The names that other programs give our tools. Search tools map to the editor, so that an agent that only reads gets
 * no shell.
 */
const TOOL_ALIASES: Record<string, string[]> = {
  terminal: ['bash', 'shell', 'executebash', 'bashoutput', 'killbash', 'killshell'],
  file_editor: ['read', 'write', 'edit', 'multiedit', 'glob', 'grep', 'ls', 'strreplaceeditor', 'fileeditor'],
  task_tracker: ['todowrite', 'todoread', 'tasktracker'],
  fetch: ['webfetch'],
  delegate: ['task', 'agent'],
};

/** Loads the agent types defined under `dir`. An unusable file gives a warning, and the others still load. */
export async function loadAgentFiles(dir: string): Promise<{ agents: AgentFile[]; warnings: string[] }> {
  const agents = new Map<string, AgentFile>();
  const warnings: string[] = [];
  for (const file of await findFiles(dir)) {
    const warn: Warn = (message) => warnings.push(`${file}: ${message}.`);
    try {
      const agent = await readAgent(file, warn);
      const key = agent.name.normalize('NFKC').toLowerCase();
      const earlier = agents.get(key);
      if (!earlier) agents.set(key, agent);
      else warn(`skipped, because ${earlier.file} already defines "${agent.name}"`);
    } catch (error) {
      warn(`skipped, because ${getErrorMessage(error)}`);
    }
  }
  return { agents: [...agents.values()], warnings };
}

/** Lists each agent file once, even if one folder is a link to the other. */
async function findFiles(dir: string): Promise<string[]> {
  const byRealPath = new Map<string, string>();
  for (const folder of FOLDERS.map((name) => join(dir, name))) {
    const names = await glob('*.md', { cwd: folder, caseSensitiveMatch: false });
    for (const file of names.sort().map((name) => join(folder, name))) {
      const real = await realpath(file).catch(() => file);
      if (!byRealPath.has(real)) byRealPath.set(real, file);
    }
  }
  return [...byRealPath.values()];
}

async function readAgent(file: string, warn: Warn): Promise<AgentFile> {
  if ((await stat(file)).size > MAX_BYTES) throw new Error(`it is over the limit of ${MAX_BYTES} bytes`);
  const { fields, body } = readFrontMatter(decodeUtf8(await readFile(file)));
  const field = (key: string): string => fields.get(key) ?? '';

  const name = parseWord(field('name')) || basename(file, extname(file));
  if (name.includes('\n')) throw new Error('`name` must be one line');
  const model = parseModel(parseWord(field('model')), warn);
  const returns = await parseReturns(field('returns'));
  const covers = parseWord(field('covers'));
  const claims = parseWord(field('claims'));
  return {
    name,
    description: parseProse(field('description')),
    tools: resolveAllowedTools(parseToolNames(field('tools')), parseToolNames(field('disallowedtools')), warn),
    ...(model && { model }),
    ...(returns && { returns }),
    ...(covers && { covers }),
    ...(claims && { claims }),
    constraints: parseConstraints(field('constraints')),
    instructions: body,
    file,
  };
}

function decodeUtf8(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not saved as UTF-8');
  }
}

function parseModel(model: string, warn: Warn): string | undefined {
  if (model.includes('/')) return model;
  if (!INHERITING_MODELS.test(model)) warn(`the model "${model}" is not provider/name, so the parent's is used`);
  return undefined;
}

async function parseReturns(source: string): Promise<JsonObject | undefined> {
  const parsed = parseYaml(source);
  if ('fault' in parsed) throw new Error(`\`returns\` is not valid YAML: ${parsed.fault}`);
  if (parsed.value === null) return undefined;
  if (!isObject(parsed.value)) throw new Error('`returns` must be a JSON Schema');
  const [fault] = await checkAgainstMetaSchema(parsed.value);
  if (fault) throw new Error(`\`${['returns', ...fault.path].join('.')}\` ${fault.message}`);
  return parsed.value;
}

/** A rule such as `- Dates: ISO only` is text, though YAML would make a map of it. */
function parseConstraints(source: string): string[] {
  const parsed = parseYaml(source);
  if (source.trim().startsWith('[') && 'value' in parsed && Array.isArray(parsed.value)) {
    if (parsed.value.every((rule) => typeof rule === 'string')) return parsed.value;
    throw new Error('each of `constraints` must be text: put it in quotes');
  }
  const lines = source.split('\n');
  const bullet = lines.slice(1).find((line) => /^\s*- /.test(line));
  const isList = bullet !== undefined && /^\s*(?:#.*)?$/.test(lines[0] ?? '');
  const rules = isList ? source.split(`\n${bullet.slice(0, bullet.indexOf('-'))}- `).slice(1) : [source];
  if (rules.some((rule) => /^[ \t]*\{?(?:text|check):/m.test(rule))) {
    throw new Error('each of `constraints` must be text: a rule with a `check` belongs in a job file');
  }
  return rules.map(parseProse).filter((rule) => rule !== '');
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

function resolveAllowedTools(allowed: string[] | null, disallowed: string[] | null, warn: Warn): string[] | null {
  if (!allowed && !disallowed?.length) return null;
  const tools = new Set<string>();
  for (const name of allowed ?? defaultTools().map((tool) => tool.name)) {
    const ours = resolveToolName(name);
    if (ours) tools.add(ours);
    else if (name.includes('(')) warn(`"${name}" is left out, because a tool cannot be limited to some of its uses`);
    else warn(`there is no tool "${name}", so it is left out`);
  }
  const refused = (disallowed ?? []).map((name) => resolveToolName(name.split('(')[0] ?? name));
  return [...tools].filter((name) => !refused.includes(name));
}

function resolveToolName(name: string): string | undefined {
  if (isKnownTool(name)) return name;
  const plain = name.toLowerCase().replace(/[-_]/g, '').replace(/tool$/, '');
  return Object.entries(TOOL_ALIASES).find(([ours, others]) => ours === plain || others.includes(plain))?.[0];
}
