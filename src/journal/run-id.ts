import { randomBytes } from 'node:crypto';

/** Creates an id that sorts by time and can be read aloud, such as `20261225-093000-4f2a9c`. */
export function newRunId(): string {
  const time = new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  return `${time}-${randomBytes(3).toString('hex')}`;
}
