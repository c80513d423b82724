// If one of these fails, a change has broken the stores or recordings that users already have. Results are compared
// with `toMatchObject`, because a later version may add keys.

import { join } from 'node:path';
import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { source } from '../sources/documents.ts';
import { enterJobFolder, FIXTURES, readFixture } from './fixture.ts';
import { command, SCENARIOS } from './scenarios.ts';
import { weeklyScript } from './script.ts';
import { withScript } from './script-server.ts';

const parseCsv = (text) => Papa.parse(text, { header: true, skipEmptyLines: true }).data;
const listCalls = ({ requests }) => requests.map(({ name }) => name);

async function readJson(brieftree, args, options) {
  const { stdout, stderr } = await command(brieftree, [...args, '--json'], options);
  expect(stdout, stderr).not.toBe('');
  return JSON.parse(stdout);
}

describe.each(Object.keys(SCENARIOS))('the released store "%s"', (name) => {
  const { listed, shown, csv, resumed } = readFixture(name, 'results.json');

  it('is listed and shown as the release showed it', async () => {
    const brieftree = enterJobFolder(name);
    expect(await readJson(brieftree, ['runs'])).toMatchObject(listed);
    expect(await readJson(brieftree, ['show'])).toMatchObject(shown);
  });

  it('is exported in every format', async () => {
    const { api } = enterJobFolder(name);
    const exportAs = (format) => api.exportRun(shown.runId, { format, env: {} });
    expect(JSON.parse(await exportAs('json'))).toMatchObject(readFixture(name, 'recording.json'));
    expect(parseCsv(await exportAs('csv'))).toMatchObject(parseCsv(csv));
    const replies = typeof shown.output === 'string' ? [shown.output] : [];
    const texts = [...replies, ...shown.claims.map(({ value }) => value), ...shown.approvals.map(({ tool }) => tool)];
    expect(texts).not.toEqual([]);
    const { passages } = await source('brief.docx', await exportAs('docx'));
    for (const report of [await exportAs('md'), await exportAs('html'), passages.map(({ text }) => text).join()]) {
      for (const text of texts) expect(report).toContain(text);
    }
  });

  it('resumes to the result of the release, and repeats no recorded call or step', async () => {
    const outcome = await SCENARIOS[name].resume(enterJobFolder(name), shown.runId);
    expect(listCalls(outcome)).toEqual(resumed.calls);
    expect(outcome.steps).toEqual(resumed.steps);
    expect(outcome.result).toMatchObject({ ...resumed.result, status: 'complete' });
  });
});

it.each(['killed-halfway', 'killed-after-repair'])('resumes "%s" from the command line', async (name) => {
  const [brieftree, { resumed }] = [enterJobFolder(name), readFixture(name, 'results.json')];
  const outcome = await withScript(weeklyScript({ recovers: true }), async (env) => ({
    result: await readJson(brieftree, ['resume'], { env }),
  }));
  expect(outcome.result).toMatchObject(resumed.result);
  expect(listCalls(outcome)).toEqual(resumed.calls);

  const { replies } = readFixture(name, 'recording.json');
  const recorded = Object.entries(replies).flatMap(([id, turns]) => turns.map((_, i) => `${id} ${i + 1}`));
  expect(recorded).toContain('makers>brix 2');
  // Ember had failed, and a failed boundary starts a new attempt from its first turn.
  expect(listCalls(outcome).filter((call) => recorded.includes(call))).toEqual(['sellers>ember 1']);
});

it('replays a released recording to the same result, with no model', async () => {
  const { runId, ...replayed } = readFixture('finished', 'results.json').replayed;
  const args = ['run', 'job.yaml', '--replay', join(FIXTURES, 'finished/recording.json')];
  expect(await readJson(enterJobFolder(), args)).toMatchObject(replayed);
});
