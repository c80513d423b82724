import { importOptional } from '../../boundary/optional-package.ts';

const VERSION = '1.28.0';
const NEEDS = { client: ['client'], worker: ['client', 'worker', 'workflow', 'activity'] };

/** Loads a part of this engine. Nothing else imports it, so users of the embedded engine need none of its packages. */
export function loadOptional<T>(part: keyof typeof NEEDS, load: () => Promise<T>): Promise<T> {
  const packages = ['pg', ...NEEDS[part].map((name) => `@temporalio/${name}@${VERSION}`)];
  return importOptional('The Temporal engine', packages, load);
}
