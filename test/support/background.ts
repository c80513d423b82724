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
