import { expect, it } from 'vitest';
import { enterJobFolder, readFixture } from './fixture.ts';
import { SCENARIOS } from './scenarios.ts';

// Compared as text, so that the order of keys counts too. Only the run's id is left out.
// A passage of a PDF now names its page, and the delegate tool has more to offer.
const asText = (requests) =>
  JSON.stringify(requests, dropBackground, 1).replaceAll('.pdf\\" page=\\"1\\">', '.pdf\\">');

/** Cuts the delegate tool down to its released commands and arguments, without their descriptions. */
function dropBackground(_key, value) {
  if (value?.name !== 'delegate' || !value.parameters) return value;
  const { command, ids, background, any, message, ...others } = value.parameters.properties;
  const properties = { commands: command.enum.slice(0, 3), ids: ids.items, ...others };
  return { ...value, description: undefined, parameters: { ...value.parameters, properties } };
}

it.each(['finished', 'waiting', 'conversation'])(
  'sends the messages, tools and schemas that the release sent, in a new run of the job "%s"',
  async (name) => {
    const [brieftree, released] = [enterJobFolder(), readFixture(name, 'requests.json')];
    const started = await SCENARIOS[name].start(brieftree);
    expect(asText(started.requests)).toBe(asText(released.start));
    const resumed = await SCENARIOS[name].resume(brieftree, started.result.runId);
    expect(asText(resumed.requests)).toBe(asText(released.resume));
  },
);
