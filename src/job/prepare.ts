import { resolve } from 'node:path';
import { BrieftreeError, messageOf } from '../boundary/errors.ts';
import { inheritSettings, isSameProvider } from '../boundary/model-settings.ts';
import { fold } from '../boundary/scope.ts';
import type { TreeNode } from '../boundary/spec.ts';
import { chooseModel, modelId } from '../models/choose.ts';
import type { LanguageModel } from '../models/model.ts';
import { type Bindings, listModels, noBindings, type Setup } from '../runtime/setup.ts';
import { quote, suggest } from '../text/suggestions.ts';
import { isKnownTool, loadModules } from '../tools/registry.ts';
import { withoutUndefined } from './agent-type.ts';
import { constraintsOf, withLiveChecks } from './constraints.ts';
import { Faults, faultText, type Report, within } from './faults.ts';
import { statOf } from './files.ts';
import { checkHeaders } from './headers.ts';
import { type CsvScope, type Groups, type Job, listOf } from './job.ts';
import { bindModel, checkModelOptions, checkProviders } from './models.ts';
import { fill, templateOf } from './placeholders.ts';
import { questionsOf, typesOf } from './roles.ts';
import { type DeclaredScope, type Entry, itemEntry, writtenScope } from './scope.ts';
import { csvScope } from './scope-csv.ts';
import { sourcesOf } from './sources.ts';
import { branchOf, itemsOf, type Member, sizeOf, treeOf } from './tree.ts';
import { checkedForm } from './validate.ts';

export interface PrepareOptions {
  /** Leaves out the supervisors. */
  flat?: boolean;
  /** Keeps one item and the agents above it. */
  only?: string;
  /** In place of the job's `model`. A role's own model stays. */
  model?: string | LanguageModel;
  env: NodeJS.ProcessEnv;
  /** Chooses the tree of a job with `shape: auto`. Without it, such a job keeps the groups that it was written with. */
  chooseTree?: ChooseTree;
}

export type ChooseTree = (
  prepared: Pick<Prepared, 'setup' | 'bindings'>,
  scope: { members: Entry[]; treeOf(members: Entry[]): TreeNode; warn(message: string): void },
) => Promise<TreeNode>;

export interface Prepared {
  setup: Setup;
  bindings: Bindings;
  modelReason: string;
  warnings: string[];
}

/** Checks a job and makes every choice in it. It needs no key, opens no model and reads no source. */
export async function prepareJob(written: Job, options: PrepareOptions): Promise<Prepared> {
  const job = checkedForm(written);
  const faults = new Faults(job);
  const { report } = faults;
  const warnings: string[] = [];
  const warn = (message: string): void => void warnings.push(message);
  const bindings = noBindings();
  const baseDir = resolve(job.baseDir ?? '.');
  const { mcpServers = {}, providers } = job;

  await checkTools(job, baseDir, report);
  checkProviders(providers ?? {}, within(report, 'providers'));
  for (const [host, headers] of Object.entries(job.web?.headers ?? {})) {
    checkHeaders(headers, within(report, 'web', 'headers', host));
  }
  const named = options.model ?? job.model;
  if (named) bindModel(named, { bindings, providers }, options.model ? refuseUsage : within(report, 'model'));
  const { settings, fallback } = checkModelOptions(job, { bindings, providers }, report);
  const questions = questionsOf(job, report);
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
  const constraints = constraintsOf(job.constraints ?? [], { ...shared, report: within(report, 'constraints') });
  const types = await typesOf(job, shared);

  const scope = await scopeOf(job, types.root?.contract.kind === 'findings', baseDir, report);
  // With nothing read of the scope, every item and placeholder would be reported as unknown.
  if (job.scope && scope.members.length === 0) faults.throwIfAny();
  const { members, items, itemAt } = select(scope, options.only);
  const tree = declaredTree(job, { ...scope, members }, options, report);
  const placeholders = scope.itemNames;
  const sources = sourcesOf(job.sources, {
    items,
    itemAt,
    placeholders,
    baseDir,
    report: within(report, 'sources'),
    warn,
  });
  const notes = notesOf(job, itemAt, within(report, 'notes'));
  const isAuto = job.shape === 'auto' && job.scope !== undefined && !options.flat;
  if (!isAuto) checkLimits(job, tree, within(report, 'limits'));
  faults.throwIfAny();

  const model = chooseModel({ flag: options.model, job: job.model, env: options.env, providers });
  // The job's headers were written for the job's model, which `--model` may have replaced.
  const writtenFor = { model: job.model ? modelId(job.model) : model.id, settings };
  const setup: Setup = {
    kind: 'job',
    name: job.name,
    tree,
    constraints: withLiveChecks(constraints, types, warn),
    questions: job.questions ? questions : [],
    types,
    model: model.id,
    ...withoutUndefined({ settings: inheritSettings(writtenFor, { model: model.id }), fallback, providers }),
    modelObjects: [...bindings.models.keys()],
    sources,
    notes,
    limits: withoutUndefined(job.limits ?? {}),
    prices: Object.fromEntries(Object.entries(job.prices ?? {}).map(([id, price]) => [modelId(id), price])),
    allowHosts: listOf(job.allowHosts),
    ...(job.web && { web: withoutUndefined(job.web) }),
    baseDir,
    workspace: resolve(baseDir, job.workspace ?? '.'),
    modules: listOf(job.modules),
    mcpServers,
  };
  if (settings?.headers && !listModels(setup).some((id) => isSameProvider(id, writtenFor.model))) {
    warn(`\`settings.headers\` go only to the provider of ${writtenFor.model}, which no agent calls.`);
  }
  if (isAuto && options.chooseTree) {
    const treeOver = (top: Entry[]): TreeNode => declaredTree(job, { ...scope, members: top }, options, report);
    setup.tree = await options.chooseTree({ setup, bindings }, { members, treeOf: treeOver, warn });
    checkLimits(job, setup.tree, within(report, 'limits'));
    faults.throwIfAny();
  }
  return { setup, bindings, modelReason: model.reason, warnings };
}

const refuseUsage: Report = (path, message) => {
  throw new BrieftreeError('bad-usage', faultText(path, message));
};

/** Runs the job's modules, so that their tools are known, and checks what else tools will need. */
async function checkTools(job: Job, baseDir: string, report: Report): Promise<void> {
  for (const [index, module] of listOf(job.modules).entries()) {
    await loadModules([module], baseDir).catch((error) => report(['modules', index], messageOf(error)));
  }
  for (const name of Object.keys(job.mcpServers ?? {})) {
    if (isKnownTool(name)) report(['mcpServers', name], 'is the name of a tool. Give the server another.');
  }
  for (const [index, host] of listOf(job.allowHosts).entries()) {
    if (/[/*@\s]/.test(host)) report(['allowHosts', index], `${quote(host)} is not a host. Write host or host:port.`);
  }
  const workspace = resolve(baseDir, job.workspace ?? '.');
  if (!statOf(workspace)?.isDirectory()) {
    report([job.workspace ? 'workspace' : 'baseDir'], `${workspace} is not a folder. Make it, or name another.`);
  }
}

/** A root that answers the questions itself has the job's name as its one item. */
async function scopeOf(job: Job, rootAnswers: boolean, baseDir: string, report: Report): Promise<DeclaredScope> {
  const { scope, name } = job;
  if (!scope)
    return { members: rootAnswers ? [itemEntry(name)] : [], itemNames: rootAnswers ? ['item'] : [], groupNames: [] };
  return isCsv(scope)
    ? csvScope(scope, baseDir, within(report, 'scope'))
    : writtenScope(scope, within(report, 'scope'));
}

function isCsv(scope: Groups | CsvScope): scope is CsvScope {
  return 'from' in scope && typeof scope.from === 'string';
}

interface Selection {
  members: Entry[];
  items: Entry[];
  itemAt(key: string, report: Report): Entry | undefined;
}

/** The part of the scope that will run. */
function select(scope: DeclaredScope, only: string | undefined): Selection {
  const all = itemsOf(scope.members);
  const byName = new Map(all.map((item) => [fold(item.name), item]));
  const names = all.map(({ name }) => name);
  const kept = only === undefined ? undefined : byName.get(fold(only));
  if (only !== undefined && !kept) {
    throw new BrieftreeError('bad-job', `--only: ${quote(only)} is not an item of the scope. ${suggest(only, names)}`);
  }
  const itemAt = (key: string, report: Report): Entry | undefined => {
    const item = byName.get(fold(key));
    if (!item) report([key], () => `${quote(key)} is not an item of the scope. ${suggest(key, names)}`);
    return kept && item !== kept ? undefined : item;
  };
  return kept
    ? { members: branchOf(scope.members, kept), items: [kept], itemAt }
    : { members: scope.members, items: all, itemAt };
}

function declaredTree(job: Job, scope: DeclaredScope, { flat }: PrepareOptions, report: Report): TreeNode {
  const taskOf = (role: 'root' | 'supervisor' | 'worker', known: string[]): ((entry: Entry) => string | undefined) => {
    const task = job[role]?.task;
    const template = task && templateOf(task, known, (message) => report([role, 'task'], message));
    return ({ values }) => template && fill(template, values);
  };
  const root = { ...job, root: { task: taskOf('root', job.scope ? [] : scope.itemNames)(itemEntry(job.name)) } };
  if (!job.scope) return { ...treeOf(root, []), scope: scope.members.map(({ name }) => name) };

  const isFlat = flat || job.shape === 'flat';
  if (!isFlat && job.shape === 'tree' && scope.members.every(({ members }) => !members)) {
    report(['shape'], 'is "tree", but the scope has no groups. Group its items, or write "auto".');
  }
  const workerTask = taskOf('worker', scope.itemNames);
  const supervisorTask = taskOf('supervisor', scope.groupNames);
  const memberOf = (entry: Entry): Member => {
    const { name, members } = entry;
    return members
      ? { name, task: supervisorTask(entry), members: members.map(memberOf) }
      : { name, task: workerTask(entry) };
  };
  return treeOf(root, (isFlat ? itemsOf(scope.members) : scope.members).map(memberOf));
}

function notesOf(job: Job, itemAt: Selection['itemAt'], report: Report): Setup['notes'] {
  const notes = new Map<string, string[]>();
  for (const [key, texts] of Object.entries(job.notes ?? {})) {
    const item = itemAt(key, report);
    if (item) notes.set(item.name, [...(notes.get(item.name) ?? []), ...listOf(texts)]);
  }
  return [...notes];
}

function checkLimits({ limits = {} }: Job, tree: TreeNode, report: Report): void {
  const { depth, boundaries } = sizeOf(tree);
  if (limits.depth !== undefined && limits.depth < depth) {
    report(['depth'], `is ${limits.depth}, but the declared tree has depth ${depth}. Raise it, or use fewer levels.`);
  }
  if (limits.agents !== undefined && limits.agents < boundaries) {
    report(['agents'], `is ${limits.agents}, but the declared tree has ${boundaries} agents below its root. Raise it.`);
  }
}
