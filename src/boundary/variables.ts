import { BrieftreeError } from './errors.ts';

type Environment = Readonly<Record<string, string | undefined>>;

/** Matches `${NAME}` and `${NAME:-default}`. */
const VARIABLE = /\$\{([A-Za-z_]\w*)(?::-([^${}]*))?\}/g;

const SECRET_NAME = /key|token|secret|passw|credential|auth|cookie|(?:^|_)pat$/i;

/** Fills in each variable of a setting. A job keeps the variable's name, so that its value is never stored. */
export function fillVariables(text: string, env: Environment): string {
  return text.replace(VARIABLE, (_match, name: string, fallback?: string) => {
    const value = lookUp(env, name) || fallback;
    if (value === undefined) throw new BrieftreeError('bad-usage', `the environment variable ${name} is not set`);
    return value;
  });
}

/** Fills in the variables of every value, such as those of a map of headers. */
export function fillValues(map: Readonly<Record<string, string>>, env: Environment): Record<string, string> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, fillVariables(value, env)]));
}

/** The values of the variables that a text refers to. An unset one is left out. */
export function readVariables(text: string, env: Environment): [name: string, value: string][] {
  return [...text.matchAll(VARIABLE)].flatMap(([, name = '']): [string, string][] => {
    const value = lookUp(env, name);
    return value ? [[name, value]] : [];
  });
}

export function hasVariable(text: string): boolean {
  return text.search(VARIABLE) !== -1;
}

/**
 * The secrets in a map of settings, such as headers: each value or variable whose name says that it is one, and
 * passwords in URLs. `texts` are other settings, of which only the variables count.
 */
export function findSecrets(
  settings: Readonly<Record<string, string>>,
  env: Environment,
  texts: string[] = [],
): string[] {
  const variables = [...Object.values(settings), ...texts].flatMap((text) => readVariables(text, env));
  return [...Object.entries(settings), ...variables]
    .flatMap(([name, written]) => {
      const value = written.replace(VARIABLE, (_match, inner: string, fallback = '') => lookUp(env, inner) || fallback);
      if (SECRET_NAME.test(name)) return [value.replace(/^(?:Bearer|Basic|Token)(?: +|$)/i, '')];
      return URL.canParse(value) ? [new URL(value).password] : [];
    })
    .filter((value) => value !== '' && !/^(?:true|false|\d{1,5})$/i.test(value));
}

function lookUp(env: Environment, name: string): string | undefined {
  return Object.hasOwn(env, name) ? env[name] : undefined;
}
