import { isObject, type Json, type JsonObject } from '../boundary/json.ts';
import { foldName, type Scope } from '../boundary/scope.ts';
import { checkArgumentNames, isAbsent, parseIfJson, readFlag, readStrings, readText } from './arguments.ts';

const COMMANDS = ['spawn', 'delegate', 'close', 'wait', 'status', 'cancel', 'send'] as const;

/** A well-formed `delegate` call. Position `i` of each list belongs to `ids[i]`. */
export interface DelegateCommand {
  command: (typeof COMMANDS)[number];
  ids: string[];
  tasks: string[];
  types: string[];
  scopes: (Scope | undefined)[];
  constraints: string[][];
  background?: boolean;
  /** Makes `wait` end with the first result. */
  any?: boolean;
  message?: string;
}

const ARGUMENTS = ['command', 'ids', 'tasks', 'agent_types', 'scopes', 'constraints', 'background', 'any', 'message'];
const MAX_ID_LENGTH = 200;

/**
 * Parses the arguments of a `delegate` call, and accepts the variations that models write wherever they are
 * unambiguous. Every fault names its field.
 */
export function parseDelegateCommand(input: string): DelegateCommand | { faults: string[] } {
  const args = parseIfJson(input);
  if (!isObject(args)) return { faults: ['The arguments must be one JSON object.'] };
  const command = COMMANDS.find((name) => typeof args.command === 'string' && foldName(args.command) === name);
  if (!command) return { faults: [`command: must be one of ${COMMANDS.map((name) => `"${name}"`).join(', ')}.`] };

  const faults = checkArgumentNames(args, ARGUMENTS);
  const options = readOptions(command, args, faults);
  if (command !== 'delegate' && !isAbsent(args.tasks))
    faults.push('tasks: send them in a "delegate" call of their own.');
  if (command !== 'spawn' && !isAbsent(args.agent_types)) faults.push('agent_types: a type is chosen at "spawn".');

  const tasks = command === 'delegate' ? readTasks(args.tasks, input, faults) : [];
  const written = command === 'delegate' ? tasks.map(([id]) => id) : readStrings(args.ids, 'ids', faults);
  const ids = written.map((id) => id.trim());
  const meansAll = ids.length === 0 && (command === 'wait' || command === 'status');
  if (!meansAll) faults.push(...checkIds(ids, command === 'delegate' ? 'tasks' : 'ids'));

  const types = readStrings(args.agent_types, 'agent_types', faults);
  if (types.length > ids.length) faults.push(`agent_types: has ${types.length} entries for ${ids.length} ids.`);
  const scopes = readListsById(args.scopes, { field: 'scopes', ids, faults });
  const forAll = isObject(parseIfJson(args.constraints))
    ? undefined
    : readStrings(args.constraints, 'constraints', faults);
  const added = forAll ? ids.map(() => forAll) : readListsById(args.constraints, { field: 'constraints', ids, faults });
  const constraints = added.map((texts = []) => texts.filter((text) => text.trim() !== ''));

  if (faults.length > 0) return { faults };
  return { command, ids, tasks: tasks.map(([, task]) => task), types, scopes, constraints, ...options };
}

/** Reads the arguments that belong to one command each. */
function readOptions(
  command: DelegateCommand['command'],
  args: JsonObject,
  faults: string[],
): Pick<DelegateCommand, 'background' | 'any' | 'message'> {
  const background = readFlag(args.background, 'background', faults);
  const any = readFlag(args.any, 'any', faults);
  const message = readText(args.message, 'message', faults);
  if (background && command !== 'delegate') faults.push('background: belongs in the "delegate" call, with the tasks.');
  if (any && command !== 'wait') faults.push('any: belongs in a "wait" call.');
  if (message && command !== 'send') faults.push('message: belongs in a "send" call.');
  if (!message && command === 'send') faults.push('message: write what the sub-agents should read.');
  for (const field of ['wait', 'status', 'cancel', 'send'].includes(command) ? ['scopes', 'constraints'] : []) {
    if (!isAbsent(args[field])) faults.push(`${field}: give them at "spawn", or with a task.`);
  }
  return { background, any, message };
}

function checkIds(ids: string[], field: string): string[] {
  if (ids.length === 0) return [`${field}: name at least one sub-agent.`];
  const seen = new Set<string>();
  return ids.flatMap((id) => {
    const repeated = seen.has(foldName(id));
    seen.add(foldName(id));
    if (id === '') return [`${field}: an id is blank.`];
    if (id.length > MAX_ID_LENGTH) return [`${field}: an id is over ${MAX_ID_LENGTH} characters. Use a short name.`];
    return repeated ? [`${field}: the id "${id}" is repeated.`] : [];
  });
}

function readTasks(raw: Json | undefined, input: string, faults: string[]): [id: string, task: string][] {
  const value = parseIfJson(raw);
  if (isAbsent(value)) return [];
  const pairs = Array.isArray(value)
    ? readTaskList(value)
    : isObject(value)
      ? listEntriesAsWritten(value, input)
      : undefined;
  if (!pairs) faults.push('tasks: must map each sub-agent id to its task, as in {"lodging": "Find three hotels."}.');
  return (pairs ?? []).map(([id, written]) => {
    const inner = isObject(written) ? Object.values(written) : [written];
    const task = inner.length === 1 ? inner[0] : undefined;
    if (typeof task !== 'string') faults.push(`tasks.${id.trim()}: must be one string.`);
    else if (task.trim() === '') faults.push(`tasks.${id.trim()}: the task is empty.`);
    return [id, String(task)];
  });
}

/** Reads tasks that were written as a list, as in `[{id: "a", task: "…"}]`. */
function readTaskList(list: Json[]): [string, Json][] | undefined {
  const pairs: [string, Json][] = [];
  for (const entry of list) {
    if (!isObject(entry) || typeof entry.id !== 'string') return undefined;
    const { id, ...task } = entry;
    pairs.push([id, task]);
  }
  return pairs;
}

/**
 * Restores the order in which the model wrote the keys. JavaScript sorts keys such as "2" and "1", but results must
 * come back in the order asked.
 */
function listEntriesAsWritten(object: JsonObject, input: string): [string, Json][] {
  const pairs = Object.entries(object);
  if (!pairs.some(([id]) => /^\d+$/.test(id))) return pairs;
  const tasks = input.slice(input.indexOf('"tasks"'));
  const keys = [...tasks.matchAll(/"([^"\\]*)\\?"\s*:/g)].map(([, key]) => key);
  return pairs.sort(([a], [b]) => keys.indexOf(a) - keys.indexOf(b));
}

function readListsById(
  raw: Json | undefined,
  to: { field: string; ids: string[]; faults: string[] },
): DelegateCommand['scopes'] {
  const { field, ids, faults } = to;
  const value = parseIfJson(raw);
  const lists: DelegateCommand['scopes'] = ids.map(() => undefined);
  if (isAbsent(value)) return lists;
  if (!isObject(value)) faults.push(`${field}: must map sub-agent ids to lists.`);
  const positions = new Map(ids.map((id, i) => [foldName(id), i]));
  for (const [id, list] of Object.entries(isObject(value) ? value : {})) {
    const position = positions.get(foldName(id));
    if (position === undefined) faults.push(`${field}: "${id}" is not one of this call's ids (${ids.join(', ')}).`);
    else lists[position] = readStrings(list, `${field}.${id}`, faults);
  }
  return lists;
}
