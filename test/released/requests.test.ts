import { expect, it } from 'vitest';
import { enterJobFolder, readFixture } from './fixture.ts';
import { SCENARIOS } from './scenarios.ts';

// What a released script reads must stay as it was: the calls, their order, the tools, and the briefs, passages and results.
// Instructions, the schema of a claim and the wording of a fault may improve. A passage of a PDF names its page, the root's
// table has more lines at its end, and the delegate tool has more to offer.
function asText(requests) {
  const read = requests.map(({ name, sent: { messages, tools } }) => ({
    name,
    tools: tools?.map((tool) => (tool.function.name === 'finish' ? 'finish' : tool)),
    messages: messages.filter(({ role }) => role !== 'system'),
  }));
  return JSON.stringify(read, dropBackground, 1)
    .replaceAll('.pdf\\" page=\\"1\\">', '.pdf\\">')
    .replace(/, where the nearest is .*?\)\./g, '.')
    .replace(/\\n\\n(?:Not settled|The questions were):.*?(?=\\n<\/table>)/g, '');
}

/** Cuts the delegate tool down to its released commands and arguments, without their descriptions. */
function dropBackground(_key, value) {
  if (value?.name !== 'delegate' || !value.parameters) return value;
  const { command, ids, background, any, message, ...others } = value.parameters.properties;
  const properties = { commands: command.enum.slice(0, 3), ids: ids.items, ...others };
  return { ...value, description: undefined, parameters: { ...value.parameters, properties } };
}

it.each(['finished', 'waiting', 'conversation'])(
  'sends the messages and tools that the release sent, in a new run of the job "%s"',
  async (name) => {
    const [brieftree, released] = [enterJobFolder(), readFixture(name, 'requests.json')];
    const started = await SCENARIOS[name].start(brieftree);
    expect(asText(started.requests)).toBe(asText(released.start));
    const resumed = await SCENARIOS[name].resume(brieftree, started.result.runId);
    expect(asText(resumed.requests)).toBe(asText(released.resume));
  },
);
