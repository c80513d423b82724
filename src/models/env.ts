import type { Env } from './model.ts';

/** Returns the value of the first of these variables that is set. A blank one counts as unset. */
export function readVariable(env: Env, ...names: string[]): string | undefined {
  return names.map((name) => env[name]?.trim()).find(Boolean);
}
