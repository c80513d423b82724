import { expect } from 'vitest';
import { seenBy } from './diligent.ts';

/** One turn that makes one call of the delegate tool. */
export function command(name, input = {}) {
  return { calls: [{ tool: 'delegate', input: { command: name, ...input } }] };
}

/** One turn that spawns a sub-agent for each id, and starts a task for each in the background. */
export function inBackground(ids, spawning = {}) {
  const tasks = Object.fromEntries(ids.map((id) => [id, `Do ${id}.`]));
  const turns = [command('spawn', { ids, ...spawning }), command('delegate', { tasks, background: true })];
  return { calls: turns.flatMap(({ calls }) => calls) };
}

/** One turn of a parent whose sub-agents have these ids. */
export function followUpAtRandom(ids, random) {
  const one = { ids: [random.pick(ids)] };
  return random.pick([
    command('wait', one),
    command('wait', { any: true }),
    command('status'),
    command('send', { ...one, message: `Note ${random.int(1, 1e9)}.` }),
    command('send', { ids, message: `Note ${random.int(1, 1e9)}.` }),
    command('cancel', one),
  ]);
}

/** The results and messages that a prompt holds more than once, where each sub-agent has had one task. */
export function listRepeatedResults(call) {
  const given = seenBy(call).match(/<result id="[^"]*"|^Note \d+\.$/gm) ?? [];
  return given.filter((one, i) => given.indexOf(one) !== i);
}

/** Checks what must hold for the events of any run whose agents only delegate, over all its processes. */
export function checkBackgroundEvents(events) {
  const [attempts, running, turns] = [new Map(), new Map(), []];
  let [cancelled, cancelledEarlier] = [new Set(), []];
  for (const { type, boundaryId, parentId, attempt, terms, turn, final } of events) {
    if (type === 'run.started') {
      running.clear();
      cancelledEarlier = [...cancelled];
    }
    if (type === 'boundary.started') {
      // A parent's new attempt hands its tasks out anew.
      if (attempt > (attempts.get(boundaryId)?.attempt ?? attempt)) [cancelled, cancelledEarlier] = [new Set(), []];
      attempts.set(boundaryId, { attempt, terms });
      running.set(boundaryId, boundaryId === 'root' ? undefined : (parentId ?? 'root'));
    }
    if (type === 'task.cancelled' && final) cancelled.add(boundaryId);
    if (type === 'boundary.ended') {
      expect([...running.values()], 'a parent that ended before its child').not.toContain(boundaryId);
      running.delete(boundaryId);
    }
    if (type === 'call.ended') turns.push(`${boundaryId} ${JSON.stringify(attempts.get(boundaryId))} ${turn}`);
    if (type === 'call.started') expect(cancelledEarlier, 'a cancelled task that went on').not.toContain(boundaryId);
  }
  expect(turns, 'turns that were taken twice').toEqual([...new Set(turns)]);
}
