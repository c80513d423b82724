import { resolve } from 'node:path';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import type { HookName } from '../boundary/hooks.ts';
import { inheritSettings, isSameProvider } from '../boundary/model-settings.ts';
import { foldName } from '../boundary/scope.ts';
import type { TreeNode } from '../boundary/spec.ts';
import { chooseModel, toModelId } from '../models/choose.ts';
import { isLocalModel } from '../models/local/facts.ts';
import type { LanguageModel } from '../models/model.ts';
import { DEFAULT_READING_TOKENS } from '../prompts/reading.ts';
import { type Bindings, createEmptyBindings, listModels, type Setup } from '../runtime/setup.ts';
import { quote, suggest } from '../text/suggestions.ts';
import { isTakenName, loadModules } from '../tools/registry.ts';
import { withoutUndefined } from './agent-type.ts';
import { resolveAliases } from './aliases.ts';
import { buildConstraints, dropUnusableChecks } from './constraints.ts';
import { FaultCollector, formatFault, prefixFaults, type ReportFault } from './faults.ts';
import { tryStat } from './files.ts';
import { checkHeaders } from './headers.ts';
import { type CsvScope, type Groups, type Job, toArray } from './job.ts';
import { bindEmbeddings, bindModel, buildReviewer, checkModelOptions, checkProviders } from './models.ts';
import { fillTemplate, parseTemplate } from './placeholders.ts';
import { loadProjectInstructions } from './project-instructions.ts';
import { buildQuestions } from './questions.ts';
import { buildAgentTypes } from './roles.ts';
import { resolveSandbox } from './sandbox.ts';
import { createItemEntry, type DeclaredScope, parseInlineScope, type ScopeEntry } from './scope.ts';
import { loadCsvScope, type ScopeContext } from './scope-csv.ts';
import { resolveSources } from './sources.ts';
import { buildTree, flattenItems, measureTree, pruneToItem, type TreeEntry } from './tree.ts';
import { validateJob } from './validate.ts';

export interface PrepareOptions {
  /** Leaves out the supervisors. */
  flat?: boolean;
  /** Keeps one item and the agents above it. */
  only?: string;
  /** Replaces the job's `model`. A role that names its own model keeps it. */
  model?: string | LanguageModel;
  env: NodeJS.ProcessEnv;
  /** Offers the agent files in the user's home folder too. */
  withUserAgents?: boolean;
  /** Chooses the tree of a job with `shape: auto`. Without it, such a job keeps the groups that it was written with. */
  chooseTree?: ChooseTree;
}

export type ChooseTree = (
  prepared: Pick<PreparedJob, 'setup' | 'bindings'>,
  scope: { members: ScopeEntry[]; buildTree(members: ScopeEntry[]): TreeNode; warn(message: string): void },
) => Promise<TreeNode>;

export interface PreparedJob {
  setup: Setup;
  bindings: Bindings;
  modelReason: string;
  warnings: string[];
}

/** Checks a job and resolves it into a run's setup. This needs no API key, opens no model and reads no source. */
export async function prepareJob(written: Job, options: PrepareOptions): Promise<PreparedJob> {
  const job = validateJob(written);
  const faults = new FaultCollector(job);
  const { report } = faults;
  const warnings: string[] = [];
  const warn = (message: string): void => void warnings.push(message);
  const bindings = { ...createEmptyBindings(), hooks: withoutUndefined(job.hooks ?? {}) };
  const baseDir = resolve(job.baseDir ?? '.');
  const { mcpServers = {}, providers } = job;

  await checkTools(job, baseDir, report);
  checkProviders(providers ?? {}, prefixFaults(report, 'providers'));
  for (const [host, headers] of Object.entries(job.web?.headers ?? {})) {
    checkHeaders(headers, prefixFaults(report, 'web', 'headers', host));
  }
  const named = options.model ?? job.model;
  if (named) bindModel(named, { bindings, providers }, options.model ? throwUsageError : prefixFaults(report, 'model'));
  const { settings, fallback } = checkModelOptions(job, { bindings, providers }, report);
  const reviewer = buildReviewer(job, { bindings, providers }, prefixFaults(report, 'reviewer'));
  const retrieval = bindEmbeddings(job.retrieval ?? {}, { bindings, providers }, prefixFaults(report, 'retrieval'));
  const questions = buildQuestions(job, report);
  const shared = {
    bindings,
    providers,
    baseDir,
    mcpServers,
    questions,
    questionIds: questions.map(({ id }) => id),
    report,
    warn,
  };
  const constraints = buildConstraints(job.constraints ?? [], {
    ...shared,
    report: prefixFaults(report, 'constraints'),
  });
  const types = await buildAgentTypes(job, { ...shared, userEnv: options.withUserAgents ? options.env : undefined });

  const scope = await loadScope(job, types.root?.contract.kind === 'findings', shared);
  // If the scope could not be read, stop here: every item and placeholder would be reported as unknown.
  if (job.scope && scope.members.length === 0) faults.throwIfAny();
  const { members, items, all, findItem } = selectItems(scope, options.only);
  const tree = buildDeclaredTree(job, { ...scope, members }, options, report);
  const placeholders = scope.itemNames;
  const sources = resolveSources(job.sources, {
    items,
    findItem,
    placeholders,
    baseDir,
    report: prefixFaults(report, 'sources'),
    warn,
  });
  const aliases =
    job.aliases && resolveAliases(job.aliases, { items: all, placeholders, report: prefixFaults(report, 'aliases') });
  const leftOut = sources.all.length > 0 && items !== all ? all.filter((item) => !items.includes(item)) : undefined;
  const notes = collectNotes(job, findItem, prefixFaults(report, 'notes'));
  const workspace = resolve(baseDir, job.workspace ?? '.');
  const sandbox =
    job.sandbox && resolveSandbox(job.sandbox, { workspace, env: options.env }, prefixFaults(report, 'sandbox'));
  const isAuto = job.shape === 'auto' && job.scope !== undefined && !options.flat && job.root !== false;
  if (!isAuto) checkLimits(job, tree, prefixFaults(report, 'limits'));
  faults.throwIfAny();

  const model = chooseModel({ flag: options.model, job: job.model, env: options.env, providers });
  // The job's headers were written for the job's model, which `--model` may have replaced.
  const jobModel = { model: job.model ? toModelId(job.model) : model.id, settings };
  const isTooSmall = reviewer && !reviewer.model && isLocalModel(model.id);
  if (isTooSmall)
    warn(
      'The reviewer is left out, since the embedded model is too small to judge. Name a model for it in `reviewer.model`.',
    );
  const setup: Setup = {
    kind: 'job',
    name: job.name,
    tree,
    constraints: dropUnusableChecks(constraints, types, warn),
    questions: job.questions ? questions : [],
    types,
    model: model.id,
    ...withoutUndefined({ settings: inheritSettings(jobModel, { model: model.id }), fallback, providers }),
    ...(job.hooks && { hooks: Object.keys(bindings.hooks) as HookName[] }),
    ...(reviewer && !isTooSmall && { reviewer }),
    modelObjects: [...bindings.models.keys()],
    sources,
    ...withoutUndefined({ aliases: aliases || undefined, otherItems: leftOut?.map(({ name }) => name) }),
    notes,
    ...(retrieval && { retrieval }),
    readingTokens: job.readingTokens ?? DEFAULT_READING_TOKENS,
    limits: withoutUndefined(job.limits ?? {}),
    prices: Object.fromEntries(Object.entries(job.prices ?? {}).map(([id, price]) => [toModelId(id), price])),
    allowHosts: toArray(job.allowHosts),
    ...(job.web && { web: withoutUndefined(job.web) }),
    baseDir,
    workspace,
    ...(sandbox && { sandbox }),
    ...(job.projectInstructions && { projectInstructions: await loadProjectInstructions(workspace, warn) }),
    modules: toArray(job.modules),
    mcpServers,
  };
  if (settings?.headers && !listModels(setup).some((id) => isSameProvider(id, jobModel.model))) {
    warn(`\`settings.headers\` go only to the provider of ${jobModel.model}, which no agent calls.`);
  }
  if (isAuto && options.chooseTree) {
    const buildFromEntries = (top: ScopeEntry[]): TreeNode =>
      buildDeclaredTree(job, { ...scope, members: top }, options, report);
    setup.tree = await options.chooseTree({ setup, bindings }, { members, buildTree: buildFromEntries, warn });
    checkLimits(job, setup.tree, prefixFaults(report, 'limits'));
    faults.throwIfAny();
  }
  return { setup, bindings, modelReason: model.reason, warnings };
}

const throwUsageError: ReportFault = (path, message) => {
  throw new BrieftreeError('bad-usage', formatFault(path, message));
};

/** Runs the job's modules, so that their tools are known, and checks what else tools will need. */
async function checkTools(job: Job, baseDir: string, report: ReportFault): Promise<void> {
  for (const [index, module] of toArray(job.modules).entries()) {
    await loadModules([module], baseDir).catch((error) => report(['modules', index], getErrorMessage(error)));
  }
  for (const name of Object.keys(job.mcpServers ?? {})) {
    if (isTakenName(name)) report(['mcpServers', name], 'is the name of a tool. Give the server another.');
  }
  for (const [index, host] of toArray(job.allowHosts).entries()) {
    if (/[/*@\s]/.test(host)) report(['allowHosts', index], `${quote(host)} is not a host. Write host or host:port.`);
  }
  const workspace = resolve(baseDir, job.workspace ?? '.');
  if (!tryStat(workspace)?.isDirectory()) {
    report([job.workspace ? 'workspace' : 'baseDir'], `${workspace} is not a folder. Make it, or name another.`);
  }
}

/** Loads the job's scope. Without one, a root that answers the questions itself has the job's name as its only item. */
async function loadScope(
  job: Job,
  rootAnswers: boolean,
  { baseDir, report, warn }: ScopeContext,
): Promise<DeclaredScope> {
  const { scope, name } = job;
  if (!scope)
    return {
      members: rootAnswers ? [createItemEntry(name)] : [],
      itemNames: rootAnswers ? ['item'] : [],
      groupNames: [],
    };
  return isCsv(scope)
    ? loadCsvScope(scope, { baseDir, report: prefixFaults(report, 'scope'), warn })
    : parseInlineScope(scope, prefixFaults(report, 'scope'));
}

function isCsv(scope: Groups | CsvScope): scope is CsvScope {
  return 'from' in scope && typeof scope.from === 'string';
}

interface ItemSelection {
  members: ScopeEntry[];
  items: ScopeEntry[];
  /** The items that will run, and those that will not. */
  all: ScopeEntry[];
  findItem(key: string, report: ReportFault): ScopeEntry | undefined;
}

/** Selects the part of the scope that will run: all of it, or the item that `only` names. */
function selectItems(scope: DeclaredScope, only: string | undefined): ItemSelection {
  const all = flattenItems(scope.members);
  const byName = new Map(all.map((item) => [foldName(item.name), item]));
  const names = all.map(({ name }) => name);
  const kept = only === undefined ? undefined : byName.get(foldName(only));
  if (only !== undefined && !kept) {
    throw new BrieftreeError('bad-job', `--only: ${quote(only)} is not an item of the scope. ${suggest(only, names)}`);
  }
  const findItem = (key: string, report: ReportFault): ScopeEntry | undefined => {
    const item = byName.get(foldName(key));
    if (!item) report([key], () => `${quote(key)} is not an item of the scope. ${suggest(key, names)}`);
    return kept && item !== kept ? undefined : item;
  };
  return kept
    ? { members: pruneToItem(scope.members, kept), items: [kept], all, findItem }
    : { members: scope.members, items: all, all, findItem };
}

function buildDeclaredTree(job: Job, scope: DeclaredScope, { flat }: PrepareOptions, report: ReportFault): TreeNode {
  const compileTask = (
    role: 'root' | 'supervisor' | 'worker',
    known: string[],
  ): ((entry: ScopeEntry) => string | undefined) => {
    const { task } = job[role] || {};
    const template = task && parseTemplate(task, known, (message) => report([role, 'task'], message));
    return ({ values }) => template && fillTemplate(template, values);
  };
  const root = {
    ...job,
    root: { task: compileTask('root', job.scope ? [] : scope.itemNames)(createItemEntry(job.name)) },
  };
  if (!job.scope) return { ...buildTree(root, []), scope: scope.members.map(({ name }) => name) };

  const isFlat = flat || job.shape === 'flat' || job.root === false;
  if (!isFlat && job.shape === 'tree' && scope.members.every(({ members }) => !members)) {
    report(['shape'], 'is "tree", but the scope has no groups. Group its items, or write "auto".');
  }
  const workerTask = compileTask('worker', scope.itemNames);
  const supervisorTask = compileTask('supervisor', scope.groupNames);
  const toTreeEntry = (entry: ScopeEntry): TreeEntry => {
    const { name, members } = entry;
    return members
      ? { name, task: supervisorTask(entry), members: members.map(toTreeEntry) }
      : { name, task: workerTask(entry) };
  };
  return buildTree(root, (isFlat ? flattenItems(scope.members) : scope.members).map(toTreeEntry));
}

function collectNotes(job: Job, findItem: ItemSelection['findItem'], report: ReportFault): Setup['notes'] {
  const notes = new Map<string, string[]>();
  for (const [key, texts] of Object.entries(job.notes ?? {})) {
    const item = findItem(key, report);
    if (item) notes.set(item.name, [...(notes.get(item.name) ?? []), ...toArray(texts)]);
  }
  return [...notes];
}

function checkLimits({ limits = {} }: Job, tree: TreeNode, report: ReportFault): void {
  const { depth, boundaries } = measureTree(tree);
  if (limits.depth !== undefined && limits.depth < depth) {
    report(['depth'], `is ${limits.depth}, but the declared tree has depth ${depth}. Raise it, or use fewer levels.`);
  }
  if (limits.agents !== undefined && limits.agents < boundaries) {
    report(['agents'], `is ${limits.agents}, but the declared tree has ${boundaries} agents below its root. Raise it.`);
  }
}
