import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { cli } from '../support/cli.ts';
import { modelServer } from '../support/server.ts';
import { answering, CLOUD, findings, idOf, RIGHT, typedJob } from '../support/typed.ts';
import { newCluster, workerProcess } from './cluster.ts';

it('a worker answers a follow-up question from the store alone, with a correction', { timeout: 300_000 }, async () => {
  const { baseDir: cwd, ...job } = typedJob({ root: false });
  writeFileSync(join(cwd, 'job.json'), JSON.stringify(job));
  const { env: model } = await modelServer((call) =>
    call.brief.boundaryId === 'root'
      ? answering([CLOUD], `Acme had {${idOf(call, 'Acme', 'revenue')}}, and Cloud earned {n1}.`)
      : findings(RIGHT),
  );
  const cluster = await newCluster();
  await workerProcess({ ...cluster, ...model });
  await cli(['run', 'job.json'], { cwd, env: { ...cluster, ...model } });
  await cli(['correct', 'Acme', 'revenue', '825 million'], { cwd, env: cluster });
  rmSync(join(cwd, 'Acme.md'));

  const asked = await cli(['ask', '--run', 'latest', 'And Cloud?', '--engine', 'temporal'], { cwd, env: cluster });
  expect(asked.stdout, asked.stderr).toContain('Acme had $825 million, and Cloud earned $30.1 million.');
  expect((await cli(['runs', '--json'], { cwd, env: cluster })).json()).toHaveLength(2);
});
