import { readFile, realpath, stat } from 'node:fs/promises';
import { basename, extname, join } from 'node:path';
import { getErrorMessage } from '../boundary/errors.ts';
import { isObject, type JsonObject } from '../boundary/json.ts';
import { type ModelSettings, REASONING_EFFORTS } from '../boundary/model-settings.ts';
import { checkAgainstMetaSchema } from '../schema/validator.ts';
import { listProjectFolders } from '../tools/repository.ts';
import { type FileTools, type JobToolNames, parseFileTools } from './agent-file-tools.ts';
import { tryStat } from './files.ts';
import { type FrontMatter, parseProse, parseWord, parseYaml, readFrontMatter } from './front-matter.ts';
import { glob } from './tinyglobby.cjs';

/** An agent type, as a Markdown file defines it. */
export interface AgentFile extends FileTools {
  name: string;
  description: string;
  /** The model as `provider/name`. Without it, the agent inherits its parent's. */
  model?: string;
  /** A name such as `haiku`, which chooses a model only in Claude Code. */
  modelAlias?: string;
  settings?: ModelSettings;
  maxTurns?: number;
  isolation?: 'worktree';
  returns?: JsonObject;
  covers?: string;
  claims?: string;
  constraints: string[];
  instructions: string;
  file: string;
}

interface LoadOptions {
  /** Names the user's home folder, whose agent files then count too. */
  env?: NodeJS.ProcessEnv;
  tools?: JobToolNames;
}

interface ReadOptions {
  /** The folders that may hold `agents` and `skills`, the nearest first. */
  roots: string[];
  tools?: JobToolNames;
  warn: Warn;
}

type Warn = (message: string) => void;

const MAX_BYTES = 200_000;
const MAX_FOLDER_DEPTH = 5;

const MODEL_ALIAS = /^(?:sonnet|opus|opusplan|haiku|fable)(?:\[1m\])?$/i;

/** These only matter to another program's screen, or to an agent that is not a sub-agent. */
const DISPLAY_KEYS = ['color', 'argumenthint', 'initialprompt'];

/**
 * Loads the agent types of `dir`, of the folders above it in its git checkout, and of the user. Of two with one name,
 * the nearer is kept. An unusable file gives a warning, and the others still load.
 */
export async function loadAgentFiles(
  dir: string,
  { env, tools }: LoadOptions = {},
): Promise<{ agents: AgentFile[]; warnings: string[] }> {
  const agents = new Map<string, { agent: AgentFile; level: number }>();
  const warnings: string[] = [];
  const levels = listRoots(dir, env);
  for (const { file, level } of await findFiles(levels)) {
    const own: string[] = [];
    const warn: Warn = (message) => own.push(`${file}: ${message}.`);
    try {
      const agent = await readAgent(file, { roots: levels.flat(), tools, warn });
      const key = agent.name.normalize('NFKC').toLowerCase();
      const earlier = agents.get(key);
      if (!earlier) agents.set(key, { agent, level });
      else if (earlier.level < level) continue;
      else warn(`skipped, because ${earlier.agent.file} already defines "${agent.name}"`);
    } catch (error) {
      warn(`skipped, because ${getErrorMessage(error)}`);
    }
    warnings.push(...own);
  }
  return { agents: [...agents.values()].map(({ agent }) => agent), warnings };
}

/** Gives one warning for all the files that name a model by an alias, since most published files do. */
export function describeIgnoredModels(agents: AgentFile[]): string[] {
  const named = agents.flatMap(({ name, modelAlias }) => (modelAlias ? [`${name} (${modelAlias})`] : []));
  const fix = 'To choose a model in an agent file, write provider/name.';
  return named.length > 0 ? [`These agent types run on their parent's model: ${named.join(', ')}. ${fix}`] : [];
}

/** Lists the folders of agent settings for each level: the project's folders from the nearest, and then the user's. */
function listRoots(dir: string, { HOME, USERPROFILE, CLAUDE_CONFIG_DIR }: NodeJS.ProcessEnv = {}): string[][] {
  const home = HOME ?? USERPROFILE;
  const project = listProjectFolders(dir).map((folder) => [join(folder, '.agents'), join(folder, '.claude')]);
  return home ? [...project, [join(home, '.agents'), CLAUDE_CONFIG_DIR || join(home, '.claude')]] : project;
}

/** Lists each agent file once, even if one folder is a link to another. */
async function findFiles(levels: string[][]): Promise<{ file: string; level: number }[]> {
  const byRealPath = new Map<string, { file: string; level: number }>();
  for (const [level, roots] of levels.entries()) {
    for (const cwd of roots.map((root) => join(root, 'agents'))) {
      const options = { cwd, caseSensitiveMatch: false, deep: MAX_FOLDER_DEPTH, ignore: '**/readme.md' };
      for (const file of (await glob('**/*.md', options)).sort().map((name) => join(cwd, name))) {
        const real = await realpath(file).catch(() => file);
        if (!byRealPath.has(real)) byRealPath.set(real, { file, level });
      }
    }
  }
  return [...byRealPath.values()];
}

async function readAgent(file: string, options: ReadOptions): Promise<AgentFile> {
  const { warn } = options;
  const { fields, labels, body } = await readMarkdown(file);
  const unread = new Set([...fields.keys()].filter((key) => !DISPLAY_KEYS.includes(key)));
  const field = (key: string): string => {
    unread.delete(key);
    return fields.get(key) ?? '';
  };

  const name = parseWord(field('name')) || basename(file, extname(file));
  if (name.includes('\n')) throw new Error('`name` must be one line');
  const agent: AgentFile = {
    name,
    description: parseProse(field('description')),
    ...parseFileTools(field, options.tools, warn),
    ...parseModel(parseWord(field('model')), warn),
    settings: parseEffort(parseWord(field('effort')), warn),
    maxTurns: parseMaxTurns(parseWord(field('maxturns'))),
    isolation: parseIsolation(parseWord(field('isolation'))),
    returns: await parseReturns(field('returns')),
    covers: parseWord(field('covers')) || undefined,
    claims: parseWord(field('claims')) || undefined,
    constraints: parseConstraints(field('constraints')),
    instructions: [body, ...(await loadSkills(field('skills'), options))].join('\n\n').trim(),
    file,
  };
  if (unread.delete('hooks')) warn('its `hooks` are not run, so they guard none of its tools');
  const ignored = [...unread].map((key) => `\`${labels.get(key)}\``);
  if (ignored.length > 0) warn(`${ignored.join(', ')} ${ignored.length > 1 ? 'have' : 'has'} no effect`);
  return agent;
}

async function readMarkdown(file: string): Promise<FrontMatter> {
  if ((await stat(file)).size > MAX_BYTES) throw new Error(`it is over the limit of ${MAX_BYTES} bytes`);
  return readFrontMatter(decodeUtf8(await readFile(file)));
}

/** Loads the text of each named skill, which joins the agent's instructions. */
async function loadSkills(source: string, { roots, warn }: ReadOptions): Promise<string[]> {
  const texts: string[] = [];
  for (const name of source.replace(/\s#.*/g, '').match(/\w[\w:.-]*/g) ?? []) {
    const file = roots.map((root) => join(root, 'skills', name, 'SKILL.md')).find((path) => tryStat(path)?.isFile());
    try {
      if (!file) throw new Error(`there is no skills/${name}/SKILL.md`);
      texts.push(`The skill ${name}, from ${file}:\n${(await readMarkdown(file)).body}`);
    } catch (error) {
      warn(`the skill "${name}" is left out, because ${getErrorMessage(error)}`);
    }
  }
  return texts;
}

function decodeUtf8(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not saved as UTF-8');
  }
}

function parseModel(model: string, warn: Warn): Pick<AgentFile, 'model' | 'modelAlias'> {
  if (model.includes('/')) return { model };
  if (MODEL_ALIAS.test(model)) return { modelAlias: model };
  if (!/^(?:|inherit|default)$/i.test(model))
    warn(`the model "${model}" is not provider/name, so the parent's is used`);
  return {};
}

function parseEffort(effort: string, warn: Warn): ModelSettings | undefined {
  const reasoning = REASONING_EFFORTS.find((name) => name === effort.toLowerCase().replace(/^max$/, 'xhigh'));
  if (effort && !reasoning)
    warn(`the effort "${effort}" is not low, medium, high, xhigh or max, so the parent's is used`);
  return reasoning && { reasoning };
}

function parseMaxTurns(turns: string): number | undefined {
  if (turns && !/^[1-9]\d{0,8}$/.test(turns)) throw new Error('`maxTurns` must be a whole number, at least 1');
  return turns ? Number(turns) : undefined;
}

/** A misspelt value is refused, since the agent would otherwise change the shared workspace. */
function parseIsolation(isolation: string): AgentFile['isolation'] {
  if (/^(?:|none)$/i.test(isolation)) return undefined;
  if (isolation.toLowerCase() !== 'worktree') throw new Error('`isolation` must be worktree');
  return 'worktree';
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
