import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { IS_BUNDLED, MANIFEST } from '../this-package.ts';

/** The folders whose code decides what is cached. */
const FOLDERS = ['sources', 'retrieval', 'text'];

let version: string | undefined;

/**
 * Returns the version of the readers and the ranking. It is the hash of their code and of package.json, which pins
 * their libraries, so no change to them can leave a stale result in use. A bundle has only the package's version.
 */
export function getCodeVersion(): string {
  version ??= IS_BUNDLED ? `bundled ${MANIFEST.version}` : hashCode(fileURLToPath(new URL('..', import.meta.url)));
  return version;
}

function hashCode(root: string): string {
  const hash = createHash('sha256').update(readFileSync(join(root, '../package.json')));
  for (const folder of FOLDERS.map((name) => join(root, name))) {
    const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(
      (name) => extname(name) === extname(import.meta.url),
    );
    for (const file of files.sort()) hash.update(readFileSync(join(folder, file)));
  }
  return hash.digest('hex');
}
