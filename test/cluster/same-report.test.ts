import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { cli } from '../support/cli.ts';
import { diligent, passagesOf } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { findingsJob, IN_GROUPS } from '../support/jobs.ts';
import { modelServer } from '../support/server.ts';
import { launch, newCluster, workerProcess } from './cluster.ts';

/** A job file that asks for each country's `population`, over real documents that are not part of this repository. */
const COUNTRIES = process.env.BRIEFTREE_TEST_COUNTRIES;

/** Claims the first large number that stands near the word "population". */
function counting(call) {
  if (!call.schema?.properties.claims) return diligent(call);
  for (const { id, text } of passagesOf(call)) {
    const value = /population\D{0,40}(\d{1,3}(?:,\d{3})+)/i.exec(text)?.[1];
    const claim = {
      question: 'population',
      passage: id,
      statement: `The total population is ${value}.`,
      value,
      unit: null,
      asOf: null,
    };
    if (value && call.messages.length === 1) return { returns: { claims: [claim], unresolved: [], summary: 'Read.' } };
  }
  return { returns: { claims: [], unresolved: ['population: not found'], summary: 'Read.' } };
}

const save = (job) => join(folder({ 'job.json': JSON.stringify(job) }), 'job.json');

describe.each([
  ['six companies', true, () => save(findingsJob()), diligent],
  ['questions in groups', true, () => save(findingsJob({ scope: ['Acme', 'Bolt'], ...IN_GROUPS })), diligent],
  ['countries.yaml', Boolean(COUNTRIES), () => resolve(COUNTRIES), counting],
])('%s', (_name, isHere, jobFile, respond) => {
  it.runIf(isHere)('gives the same report on both engines', { timeout: 1_800_000 }, async () => {
    const job = jobFile();
    const [cluster, { env: model }] = [await newCluster(), await modelServer(respond)];
    await Promise.all([0, 1].map(() => workerProcess({ ...cluster, ...model })));

    async function reportOf(engine, env) {
      const here = { cwd: folder(), env };
      const result = (await cli(['run', job, '--engine', engine, '--model', model.LLM_MODEL, '--json'], here)).json();
      const read = async (...args) => (await cli(args, here)).stdout.replaceAll(result.runId, 'RUN');
      const [md, csv] = [await read('export'), await read('export', '--format', 'csv')];
      return { here, result, report: { ...result, runId: 'RUN', md: withoutTimes(md), csv: withoutTimes(csv) } };
    }
    const embedded = await reportOf('embedded', model);
    const { here, result, report } = await reportOf('temporal', cluster);
    expect(report).toEqual(embedded.report);
    expect(result.status).toBe('complete');
    expect(result.claims.length).toBeGreaterThan(result.items.length / 2);

    const [claim] = result.claims;
    expect((await cli(['why', claim.id], here)).stdout).toContain(claim.source.name);
    const viewer = launch(['view', '--port', '0'], here);
    const address = String((await once(viewer.child.stdout, 'data'))[0]).trim();
    expect(await (await fetch(address)).text()).toContain(result.runId);
  });
});

function withoutTimes(text) {
  return text.replace(/\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*|[\d.]+ s\b/g, 'TIME');
}
