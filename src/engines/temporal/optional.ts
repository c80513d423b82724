import { extname } from 'node:path';
import { BrieftreeError } from '../../boundary/errors.ts';
import { explainMissing } from '../../boundary/optional-package.ts';
import { IS_BUNDLED } from '../../this-package.ts';

const VERSION = '1.28.0';
const REQUIRED_PACKAGES = { client: ['client'], worker: ['client', 'worker', 'workflow', 'activity'] };

/** Loads the client or the worker on demand, so that users of the embedded engine need none of Temporal's packages. */
export async function loadTemporalModule<T>(part: keyof typeof REQUIRED_PACKAGES): Promise<T> {
  if (IS_BUNDLED) {
    throw new BrieftreeError('bad-usage', 'The Temporal engine cannot be bundled. Mark brieftree as external.');
  }
  const packages = ['pg', ...REQUIRED_PACKAGES[part].map((name) => `@temporalio/${name}@${VERSION}`)];
  // A bundler does not follow a computed path. If it did, it would need Temporal's packages.
  const { href } = new URL(`./${part}${extname(import.meta.url)}`, import.meta.url);
  return import(href).catch(explainMissing('The Temporal engine', packages));
}
