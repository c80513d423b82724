// Scripted agents that go by their transcript alone, so that they act the same before and after a resume.

/** How many replies the agent has given since its latest brief. */
export function repliesIn({ messages }) {
  const briefAt = messages.findLastIndex(({ role, text }) => role === 'user' && text.startsWith('<brief>'));
  return messages.slice(briefAt).filter(({ role }) => role === 'assistant').length;
}

export function calling(tool, input = {}) {
  return { calls: [{ tool, input }] };
}

/** One turn that spawns a sub-agent for each id, and gives each a task. */
export function handingOut(ids, scopes, more = {}) {
  const tasks = Object.fromEntries(ids.map((id) => [id, `Do ${id}.`]));
  return {
    calls: [
      { tool: 'delegate', input: { command: 'spawn', ids, scopes } },
      { tool: 'delegate', input: { command: 'delegate', tasks, ...more } },
    ],
  };
}

/** Each boundary's turns in order. After them it replies with the last thing that it read. */
export function following(turns) {
  return (call) => {
    const turn = turns[call.brief.boundaryId]?.[repliesIn(call)];
    if (turn !== undefined) return typeof turn === 'function' ? turn(call) : turn;
    const last = call.messages.at(-1);
    return last.role === 'tool' ? `Read: ${last.text}` : 'Done.';
  };
}

/** Never answers, as a provider that hangs. */
export function hanging() {
  return new Promise(() => {});
}

export function httpError(statusCode, message) {
  return Object.assign(new Error(message), { statusCode });
}

export const idsOf = (calls) => calls.map(({ brief }) => brief.boundaryId);

export const statusesOf = ({ boundaries }) => Object.fromEntries(boundaries.map(({ id, status }) => [id, status]));

export const boundaryOf = ({ boundaries }, id) => boundaries.find((boundary) => boundary.id === id);
