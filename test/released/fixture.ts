import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inject, onTestFinished } from 'vitest';
import * as api from '../../src/index.ts';
import { folder } from '../support/folder.ts';

export const FIXTURES = fileURLToPath(new URL('fixtures', import.meta.url));

export function readFixture(name, file) {
  return JSON.parse(readFileSync(join(FIXTURES, name, file), 'utf8'));
}

/** Moves the test into a copy of the job's folder, with the named fixture as its store, and gives today's package. */
export function enterJobFolder(name) {
  const [before, copy] = [process.cwd(), folder()];
  cpSync(join(FIXTURES, 'job'), copy, { recursive: true });
  if (name) cpSync(join(FIXTURES, name, 'journal.db'), join(copy, '.brieftree/journal.db'));
  process.chdir(copy);
  onTestFinished(() => process.chdir(before));
  return { api, bin: join(inject('built'), 'dist/cli/bin.js') };
}
