import { z } from 'zod';
import { QUESTION_TYPES } from '../boundary/contract.ts';
import type { Hooks } from '../boundary/hooks.ts';
import { isObject } from '../boundary/json.ts';
import { type ModelSettings, REASONING_EFFORTS } from '../boundary/model-settings.ts';
import type { Limits, SandboxSettings } from '../boundary/spec.ts';
import { isStandardSchema } from '../schema/validator.ts';
import type { WebSettings } from '../sources/web/settings.ts';
import { isCodeTool } from '../tools/adapt.ts';
import type { Job, JobAgentType, Retrieval, Role } from './job.ts';
import { isToolSet } from './tool-list.ts';

/** This message marks a union branch that only a job written in code can match. Users never see it. */
export const CODE_ONLY = 'in code';

function codeOnly(test: (value: unknown) => boolean): z.ZodType {
  return z.custom(test, CODE_ONLY);
}

function objectWithMethod(name: string): z.ZodType {
  return codeOnly((value) => isObject(value) && typeof value[name] === 'function');
}

/** Refuses unknown keys. The error message is the known keys joined by spaces, so that the nearest can be suggested. */
function closedObject(shape: z.ZodRawShape): z.ZodType {
  const known = Object.keys(shape).join(' ');
  return z.strictObject(shape, { error: ({ code }) => (code === 'unrecognized_keys' ? known : undefined) });
}

/** Zod skips an entry named `__proto__`, so this map checks that entry under another name. */
function namedMap(value: z.ZodType): z.ZodType {
  const renamed = (map: unknown): unknown =>
    isObject(map) && Object.hasOwn(map, '__proto__') ? { ...map, '__proto__ ': Reflect.get(map, '__proto__') } : map;
  return z.preprocess(renamed, z.record(z.string(), value));
}

function oneOrMore(value: z.ZodType): z.ZodType {
  return z.union([value, z.array(value)]);
}

function optional(schema: z.ZodType, description: string): z.ZodType {
  return schema.optional().describe(description);
}

type Shape<T> = Record<keyof T, z.ZodType>;

const text = z.string().regex(/\S/, 'is blank. Fill it in or remove it.');
const count = z.int().min(1);
const amount = z.number().min(0);
const date = z.union([text, codeOnly((value) => value instanceof Date)]);
const model = z.union([text, objectWithMethod('doStream')]);
const freeForm = z.record(z.string(), z.unknown());

const check = closedObject({
  asOfFrom: optional(date, 'The earliest date that a claim may be as of: YYYY-MM-DD.'),
  sources: optional(oneOrMore(text), "Globs, one of which the source's path or URL must match."),
  notSources: optional(oneOrMore(text), "Globs that the source's path and URL must not match."),
  questions: optional(oneOrMore(text), 'Limits the check to these question ids.'),
});

const checkedConstraint = closedObject({
  text: text.describe('The rule in your own words.'),
  check: optional(
    z.union([check, codeOnly((value) => typeof value === 'function')]),
    'What code checks in every claim.',
  ),
});
const constraints = z.array(z.union([text, checkedConstraint]));

const question = closedObject({
  ask: optional(text, 'The question.'),
  terms: optional(oneOrMore(text), 'More words to search for.'),
  type: optional(z.enum(QUESTION_TYPES), 'The kind of answer.'),
  label: optional(text, 'The heading of its column.'),
  choices: optional(z.array(z.union([text, z.number()])), 'The answers that a choice may have.'),
  many: optional(z.boolean(), 'Makes the answer a list of named values.'),
  formula: optional(text, 'Arithmetic over the ids of other questions. Code calculates it, and no model is asked.'),
});

const sourceWithOrigin = closedObject({
  path: optional(text, 'A file, folder or glob, relative to the job file.'),
  url: optional(text, "The file's origin; without a path, the page to fetch."),
  date: optional(date, 'When it was published: YYYY-MM-DD.'),
});
const source = z.union([text, sourceWithOrigin]);

const csvScope = closedObject({
  from: text.describe('A CSV, XLSX or ODS file with one row for each item.'),
  sheet: optional(text, 'The sheet, if several have the column that names the item.'),
  item: text.describe('The column that names the item.'),
  groupBy: optional(oneOrMore(text), 'The columns that name its groups, outermost first.'),
});

const groups: z.ZodType = z.union([
  z.array(text),
  z.record(
    z.string(),
    z.lazy((): z.ZodType => groups),
  ),
]);

const tool = closedObject({
  name: text,
  params: optional(freeForm, "The tool's settings, such as maxChildren for delegate."),
});

const toolSet = codeOnly((value) => isToolSet(value) && Object.keys(value).length > 0);

const estimate = closedObject({
  calls: optional(amount, 'Model calls.'),
  toolCalls: optional(amount, 'Tool calls.'),
  input: optional(amount, "Input tokens, without the children's returns."),
  output: optional(amount, 'Tokens in the return.'),
});

const settings = closedObject({
  temperature: optional(z.number().min(0).max(2), 'How freely the model samples. 0 is the most repeatable.'),
  topP: optional(z.number().positive().max(1), 'The share of probability that the model samples from.'),
  seed: optional(z.int(), 'Makes sampling repeatable, where the provider has seeds.'),
  reasoning: optional(z.enum(REASONING_EFFORTS), 'How hard the model thinks before it answers.'),
  headers: optional(namedMap(z.string()), 'More HTTP headers. Take secrets from environment variables.'),
  providerOptions: optional(namedMap(freeForm), "The AI SDK's own options, by provider."),
} satisfies Shape<ModelSettings>).meta({ id: 'settings' });

const provider = closedObject({
  baseUrl: text.describe('The address of its API, which often ends in /v1.'),
  apiKey: optional(text, 'Its key, as a reference to an environment variable.'),
});

const agentKeys: Shape<Omit<Role, 'task'>> = {
  instructions: optional(text, 'Added to its system prompt.'),
  model: optional(model, "provider/name. Wins over the job's model."),
  settings: optional(settings, "Laid over the job's settings, key by key."),
  fallback: optional(oneOrMore(model), "In place of the job's fallback models."),
  tools: optional(
    z.union([z.array(z.union([codeOnly(isCodeTool), toolSet, text, tool])), toolSet]),
    'Tools and MCP servers, by name.',
  ),
  maxOutputTokens: optional(count, 'The most tokens in one reply.'),
  contextTokens: optional(count, "The model's window, where the built-in table lacks it."),
  returns: optional(z.union([codeOnly(isStandardSchema), freeForm]), 'The JSON Schema of its return.'),
  covers: optional(text, 'Where the return names its scope items: companies[].name'),
  claims: optional(text, 'Where the return holds its claims: companies[].claims[]'),
  estimate: optional(estimate, 'What `plan` assumes for each such agent.'),
};

const role = closedObject({
  task: optional(text, 'The task in its brief. {item}, {group} and {COLUMN} are filled in.'),
  ...agentKeys,
} satisfies Shape<Role>).meta({ id: 'role' });

const agentType = closedObject({
  description: optional(text, 'Tells a delegating model when to choose this type.'),
  isolation: optional(z.enum(['worktree']), 'Gives each sub-agent of this type a git worktree of its own.'),
  maxTurns: optional(count, 'The most turns for one task.'),
  constraints: optional(constraints, 'Added to those that it inherits.'),
  ...agentKeys,
} satisfies Shape<JobAgentType>);

const hook = z.custom((value) => typeof value === 'function', 'must be a function, in a job written in code.');
const hooks = closedObject({
  beforeTool: hook.optional(),
  afterTool: hook.optional(),
  beforeDelegate: hook.optional(),
  afterReturn: hook.optional(),
} satisfies Shape<Hooks>);

const limits = closedObject({
  usd: optional(z.number().positive(), 'Dollars for the run.'),
  calls: optional(count, 'Model calls for the run.'),
  seconds: optional(z.number().positive(), 'Time for the run.'),
  depth: optional(z.int().min(0), 'Boundaries on the longest path from the root.'),
  agents: optional(count, 'Agents below the root.'),
  concurrency: optional(count, 'Model and tool calls at once.'),
  turns: optional(count, 'Turns for each agent.'),
  repairs: optional(z.int().min(0), 'How often a bad return goes back to its author.'),
  stallSeconds: optional(z.number().positive(), 'How long a model call may send nothing.'),
} satisfies Shape<Limits>);

const price = closedObject({
  input: amount,
  output: amount,
  cacheRead: amount.optional(),
  cacheWrite: amount.optional(),
});

const retrieval = closedObject({
  embeddings: optional(
    z.union([text, objectWithMethod('doEmbed')]),
    'Adds a search by meaning: provider/name, such as openai/text-embedding-3-small.',
  ),
} satisfies Shape<Retrieval>);

const web = closedObject({
  userAgent: optional(text, 'The User-Agent header. SEC EDGAR asks for a name and an email address.'),
  headers: optional(namedMap(namedMap(z.string())), 'More headers, by host. They are sent to that host alone.'),
  requestsPerSecond: optional(z.number().positive(), 'The most requests that one host gets in a second.'),
} satisfies Shape<WebSettings>);

const sandbox = closedObject({
  read: optional(z.array(text), 'Files and folders that commands may read.'),
  write: optional(z.array(text), 'Files and folders that commands may read and change.'),
  env: optional(namedMap(z.string()), 'Variables for the shell. Take secrets from environment variables.'),
  network: optional(z.boolean(), 'Allows all of the network, local services included.'),
} satisfies Shape<SandboxSettings>);

const citable = optional(
  z.boolean(),
  "Stores the results of the server's tools as sources, so that claims can cite them.",
);

const stdioServer = closedObject({
  type: z.literal('stdio').optional(),
  command: text,
  args: z.array(z.string()).optional(),
  env: namedMap(z.string()).optional(),
  cwd: text.optional(),
  citable,
});

const httpServer = closedObject({
  type: z.enum(['http', 'streamable-http', 'sse']).optional(),
  url: text,
  headers: namedMap(z.string()).optional(),
  citable,
});

/** The schema of a job. It is used only to validate: Zod's output never replaces the job. */
export const jobDefinition = closedObject({
  $schema: optional(text, 'For editors.'),
  name: text.describe('Runs with the same name are runs of the same job.'),
  task: text.describe('What the whole tree is to do.'),
  scope: optional(
    z.union([groups, csvScope]),
    'A list of items, named groups of items, or a CSV file or spreadsheet of them.',
  ),
  shape: optional(z.enum(['flat', 'tree', 'auto']), 'flat: no supervisors. auto: the shallowest tree that fits.'),
  constraints: optional(constraints, "Rules, copied unchanged into every agent's system prompt."),
  questions: optional(namedMap(z.union([text, question])), 'Questions by id, asked of every item.'),
  reviewer: optional(
    z.union([
      z.boolean(),
      closedObject({
        model: optional(model, "Default: the run's model."),
        instructions: optional(text, 'What else it should look for.'),
      }),
    ]),
    "A model that reads each claim against its evidence, and the root's sentences against their claims.",
  ),
  sources: optional(
    z.union([text, z.array(source), namedMap(oneOrMore(source))]),
    'Files, folders, globs or URLs: one list for all, or a map by item. {item} and {COLUMN} are filled in.',
  ),
  aliases: optional(
    z.union([text, z.array(text), namedMap(oneOrMore(text))]),
    'Other names of the items, such as tickers: a map by item, or one list for all in which {COLUMN} is filled in.',
  ),
  retrieval: optional(retrieval, 'How passages are found.'),
  notes: optional(namedMap(oneOrMore(text)), 'Corrections by item. They reach only the agents that own it.'),
  model: optional(model, 'provider/name, such as anthropic/claude-opus-5.'),
  settings: optional(settings, "How every agent's model is called."),
  fallback: optional(
    oneOrMore(model),
    "The models that take a call when an agent's own is overloaded, out of quota or gone.",
  ),
  providers: optional(namedMap(provider), 'Chat-completions servers by name. Each name can be used as NAME/MODEL.'),
  prices: optional(namedMap(price), 'Dollars per million tokens by model, over the built-in table.'),
  worker: optional(role, 'The agent for each item.'),
  supervisor: optional(role, 'The agent for each group.'),
  root: optional(z.union([role, z.literal(false)]), 'The agent at the top. false: cells only, with no write-up.'),
  agentTypes: optional(namedMap(agentType), 'Kinds of sub-agent that delegate can name.'),
  hooks: hooks.optional(),
  limits: optional(limits, 'Bounds on the run and on each agent.'),
  readingTokens: optional(z.int().min(0), 'Sources of up to this many tokens are shown whole. Default 16000.'),
  allowHosts: optional(z.array(text), 'Private hosts that a model-chosen URL may reach: host or host:port.'),
  web: optional(web, 'The user agent, headers and pace of downloads.'),
  modules: optional(z.array(text), 'Modules that register tools, relative to the job file.'),
  mcpServers: optional(namedMap(z.union([stdioServer, httpServer])), 'Servers that a role can list in its tools.'),
  workspace: optional(text, "The folder in which tools work. By default, the job file's."),
  sandbox: optional(sandbox, "What the terminal's sandbox allows besides the workspace."),
  projectInstructions: optional(z.boolean(), "Shows every agent the workspace's AGENTS.md and CLAUDE.md."),
  baseDir: optional(text, "The folder that relative paths start from. By default, the job file's."),
} satisfies Shape<Job>);
