import { BrieftreeError } from './errors.ts';

/** Loads code that imports optional packages. If one is missing, the error gives the command that installs them. */
export function importOptional<T>(feature: string, packages: string[], load: () => Promise<T>): Promise<T> {
  return load().catch((cause: NodeJS.ErrnoException) => {
    if (cause.code !== 'ERR_MODULE_NOT_FOUND') throw cause;
    const needs = packages.length > 1 ? 'optional packages. Install them' : 'an optional package. Install it';
    throw new BrieftreeError('bad-usage', `${feature} needs ${needs} with: npm install ${packages.join(' ')}`, {
      cause,
    });
  });
}
