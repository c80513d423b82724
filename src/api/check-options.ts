import { BrieftreeError } from '../boundary/errors.ts';
import { isObject } from '../boundary/json.ts';
import { quote, suggest } from '../text/suggestions.ts';

const hasType = (type: string) => (value: unknown) => typeof value === type;
const TEXT = ['text', hasType('string')] as const;
const FLAG = ['true or false', hasType('boolean')] as const;
const FUNCTION = ['a function', hasType('function')] as const;
const OBJECT = ['an object', isObject] as const;

/** The options of all public functions share one table, because callers often pass one object to several of them. */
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
    job: OBJECT,
    limits: OBJECT,
    model: ['`provider/name` or a model object', (value: unknown) => typeof value === 'string' || isObject(value)],
    onEvent: FUNCTION,
    only: TEXT,
    replay: TEXT,
    reuse: FLAG,
    signal: ['an AbortSignal', (value: unknown) => isObject(value) && 'aborted' in value],
    workspace: TEXT,
  } as const),
);

/**
 * Checks options for callers that have no type checker. Otherwise a misspelt option would be ignored in silence, and a
 * value of the wrong type would fail far from its cause.
 */
export function checkOptions(options: unknown, required: string[] = []): void {
  if (!isObject(options)) throw new BrieftreeError('bad-usage', 'The options must be an object.');
  for (const key of new Set([...required, ...Object.keys(options)])) {
    const value = options[key];
    if (value === undefined && !required.includes(key)) continue;
    const [form, fits] = OPTION_TYPES.get(key) ?? [];
    if (!fits)
      process.emitWarning(`brieftree ignores the option ${quote(key)}. ${suggest(key, [...OPTION_TYPES.keys()])}`);
    else if (!fits(value)) throw new BrieftreeError('bad-usage', `The option ${quote(key)} must be ${form}.`);
  }
}
