import { expect, it } from 'vitest';
import { enterJobFolder, readFixture } from './fixture.ts';
import { SCENARIOS } from './scenarios.ts';

// Compared as text, so that the order of keys counts too. Only the run's id is left out.
// The one difference is that a passage of a PDF now names its page.
const asText = (requests) => JSON.stringify(requests, null, 1).replaceAll('.pdf\\" page=\\"1\\">', '.pdf\\">');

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
