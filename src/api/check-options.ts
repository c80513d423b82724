import { BrieftreeError } from '../boundary/errors.ts';
import { isObject } from '../boundary/json.ts';
import { quote, suggest } from '../text/suggestions.ts';

const hasType = (type: string) => (value: unknown) => typeof value === type;
const TEXT = ['text', hasType('string')] as const;
const FLAG = ['true or false', hasType('boolean')] as const;
const FUNCTION = ['a function', hasType('function')] as const;
const OBJECT = ['an object', isObject] as const;

const OPTION_TYPES = new Map<string, readonly [form: string, fits: (value: unknown) => boolean]>(
  Object.entries({
    agent: ['an Agent: write `new Agent({ … })`', (value: unknown) => isObject(value) && isObject(value.options)],
    approve: FUNCTION,
    engine: TEXT,
    env: OBJECT,
    flat: FLAG,
    format: TEXT,
    home: TEXT,
    id: TEXT,
    images: ['a list of paths or bytes', Array.isArray],
    job: OBJECT,
    limits: OBJECT,
    model: ['`provider/name` or a model object', (value: unknown) => typeof value === 'string' || isObject(value)],
    note: TEXT,
    onEvent: FUNCTION,
    only: TEXT,
    projectInstructions: FLAG,
    replay: TEXT,
    returns: ['a schema', (value: unknown) => isObject(value) || typeof value === 'function'],
    reuse: FLAG,
    runId: TEXT,
    sandbox: OBJECT,
    signal: ['an AbortSignal', (value: unknown) => isObject(value) && 'aborted' in value],
    wide: FLAG,
    workspace: TEXT,
  } as const),
);

const STORE = ['home', 'env'];
const COMMON = [...STORE, 'signal', 'onEvent', 'approve', 'engine'];

/** The options that each function heeds. */
const HEEDED = {
  run: [...COMMON, 'flat', 'only', 'model', 'limits', 'reuse', 'replay'],
  resume: [...COMMON, 'limits', 'job', 'model'],
  askRun: [...COMMON, 'limits', 'job', 'model', 'constraints'],
  plan: [...STORE, 'model'],
  exportRun: [...STORE, 'format', 'wide'],
  confirm: [...STORE, 'runId', 'note'],
  correct: [...STORE, 'runId', 'note'],
  'new Conversation': [...COMMON, 'agent', 'workspace', 'id', 'limits', 'returns', 'sandbox', 'projectInstructions'],
  'conversation.run': ['signal'],
  'conversation.send': ['images'],
};
type Callee = keyof typeof HEEDED;

const JOB_KEYS = [
  'workspace',
  'sandbox',
  'projectInstructions',
  'limits',
  'constraints',
  'settings',
  'sources',
  'scope',
];
const AGENT_KEYS = ['model', 'tools', 'instructions', 'constraints', 'settings', 'agentTypes', 'mcpServers'];
/** An `Agent` is stored as a job's root, which takes these keys, but they mean nothing in a conversation. */
const ROLE_KEYS = ['task', 'covers', 'claims', 'estimate'];

/**
 * Checks options for callers that have no type checker. Otherwise a misspelt or misplaced option would be ignored in
 * silence, and a value of the wrong type would fail far from its cause. Without `callee`, only the types are checked.
 */
export function checkOptions(options: unknown, callee?: Callee): void {
  if (!isObject(options)) throw new BrieftreeError('bad-usage', 'The options must be an object.');
  const required = callee === 'new Conversation' ? ['agent'] : [];
  for (const key of new Set([...required, ...Object.keys(options)])) {
    const value = options[key];
    if (value === undefined && !required.includes(key)) continue;
    const [form, fits] = OPTION_TYPES.get(key) ?? [];
    if (fits && !fits(value)) throw new BrieftreeError('bad-usage', `The option ${quote(key)} must be ${form}.`);
    if (callee && !HEEDED[callee].includes(key)) warnOfIgnored(key, findPlace(key, callee));
  }
}

/** Warns of each option of an `Agent` that belongs elsewhere, and returns the others. Unknown ones fail the first run. */
export function dropMisplacedOptions<Options extends object>(options: Options): Options {
  if (!isObject(options)) throw new BrieftreeError('bad-usage', 'The options must be an object.');
  const isMisplaced = (key: string): boolean => [...HEEDED['new Conversation'], ...ROLE_KEYS].includes(key);
  const misplaced = Object.keys(options).filter((key) => isMisplaced(key) && options[key] !== undefined);
  for (const key of misplaced) {
    const place = ROLE_KEYS.includes(key) ? "a job's role" : '`new Conversation`';
    warnOfIgnored(key, `It belongs in ${place}, not in \`new Agent\`.`);
  }
  if (misplaced.length === 0) return options;
  return Object.fromEntries(Object.entries(options).filter(([key]) => !misplaced.includes(key))) as Options;
}

function findPlace(key: string, callee: Callee): string {
  const others = Object.entries(HEEDED).flatMap(([name, keys]) => (keys.includes(key) ? [`\`${name}\``] : []));
  const near = callee.toLowerCase().includes('conversation')
    ? [AGENT_KEYS.includes(key) && '`new Agent`', HEEDED['new Conversation'].includes(key) && '`new Conversation`']
    : [callee !== 'exportRun' && JOB_KEYS.includes(key) && 'the job'];
  const place = near.find(Boolean) || others.join(' or ');
  return place ? `It belongs in ${place}, not in \`${callee}\`.` : suggest(key, HEEDED[callee]);
}

function warnOfIgnored(key: string, advice: string): void {
  process.emitWarning(`brieftree ignores the option ${quote(key)}. ${advice}`);
}
