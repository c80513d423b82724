import { BrieftreeError } from './errors.ts';

/**
 * Returns the handler for a failed import of optional packages. If one is missing, its error gives the command that
 * installs them. Write `import(…).catch(…)`: in that form, a bundler does not insist on the package.
 */
export function explainMissing(feature: string, packages: string[]): (cause: NodeJS.ErrnoException) => never {
  return (cause) => {
    if (!cause.code?.endsWith('MODULE_NOT_FOUND')) throw cause;
    const needs = packages.length > 1 ? 'optional packages. Install them' : 'an optional package. Install it';
    throw new BrieftreeError('bad-usage', `${feature} needs ${needs} with: npm install ${packages.join(' ')}`, {
      cause,
    });
  };
}
