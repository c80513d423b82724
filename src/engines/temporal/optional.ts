import { importOptional } from '../../boundary/optional-package.ts';

const VERSION = '1.28.0';
const REQUIRED_PACKAGES = { client: ['client'], worker: ['client', 'worker', 'workflow', 'activity'] };

/** Loads the client or the worker on demand, so that users of the embedded engine need none of Temporal's packages. */
export function loadTemporalModule<T>(part: keyof typeof REQUIRED_PACKAGES, load: () => Promise<T>): Promise<T> {
  const packages = ['pg', ...REQUIRED_PACKAGES[part].map((name) => `@temporalio/${name}@${VERSION}`)];
  return importOptional('The Temporal engine', packages, load);
}
