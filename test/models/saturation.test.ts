import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Capacity } from '../../src/models/scheduling/capacity.ts';
import { watchSaturation } from '../../src/models/scheduling/saturation.ts';

it('holds a process with no time to spare at 256 calls, and lets it grow once it has some', async () => {
  await nextTurn();
  const capacity = new Capacity(undefined, watchSaturation());
  const answer = () => {
    for (let i = 0; i < 1000; i++) capacity.grow();
  };
  answer();
  expect(capacity.slots).toBe(256);

  for (let waits = 0; waits < 500 && capacity.slots < 1024; waits++) {
    await sleep(20);
    answer();
  }
  expect(capacity.slots).toBe(1024);
});
