import { createRequire } from 'node:module';
import type { Diagnosis } from './check.ts';

export async function checkNode(): Promise<Diagnosis[]> {
  const oldest: string = createRequire(import.meta.url)('../../../package.json').engines.node.replace('>=', '');
  const subject = process.versions.node;
  return subject.localeCompare(oldest, 'en', { numeric: true }) >= 0
    ? [{ status: 'ok', subject, message: `brieftree needs ${oldest} or later.` }]
    : [{ status: 'fault', subject, message: `This version is too old. Install Node ${oldest} or later.` }];
}
