import { expect, it } from 'vitest';
import { runInTurns } from '../../src/retrieval/turns.ts';

it('lets a timer fire during the work, and starts later work only after it, even if it fails', async () => {
  const log = [];
  function* first() {
    setTimeout(() => log.push('timer'));
    while (log.length === 0) yield;
    throw new Error('failed');
  }
  function* second() {
    yield log.push('second');
  }
  const results = await Promise.allSettled([runInTurns(first()), runInTurns(second())]);
  expect(results.map(({ status }) => status)).toEqual(['rejected', 'fulfilled']);
  expect(log).toEqual(['timer', 'second']);
});
