import { MANIFEST } from '../../this-package.ts';
import type { Diagnosis } from './check.ts';

export async function checkNode(): Promise<Diagnosis[]> {
  const oldest: string = MANIFEST.engines.node.replace('>=', '');
  const subject = process.versions.node;
  return subject.localeCompare(oldest, 'en', { numeric: true }) >= 0
    ? [{ status: 'ok', subject, message: `brieftree needs ${oldest} or later.` }]
    : [{ status: 'fault', subject, message: `This version is too old. Install Node ${oldest} or later.` }];
}
