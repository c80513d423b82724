import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { cli, startCli } from '../support/cli.ts';
import { modelServer } from '../support/server.ts';
import { answering, CLOUD, findings, idOf, opinions, pointing, prose, RIGHT, typedJob } from '../support/typed.ts';

const SLOW = { timeout: 180_000 };

const compare = (call) =>
  answering([CLOUD], `Acme had {${idOf(call, 'Acme', 'revenue')}}, of which Cloud earned {n1}.`);

async function project({ worker = () => findings(RIGHT), answer = compare, reviewer } = {}) {
  const { baseDir: cwd, ...job } = typedJob({ reviewer: reviewer !== undefined });
  writeFileSync(join(cwd, 'job.json'), JSON.stringify(job));
  const { env, calls } = await modelServer((call) => {
    if (call.brief.boundaryId.endsWith(':review')) return reviewer(call);
    if (call.brief.boundaryId !== 'root') return worker(call);
    return call.system.includes('earlier run') ? answer(call) : prose('Done.');
  });
  return { cwd, env, calls, brieftree: (...args) => cli(args, { cwd, env }) };
}

it('a question changes nothing for the commands of a weekly user', SLOW, async () => {
  const { brieftree, calls } = await project();
  const ids = [
    (await brieftree('run', 'job.json', '--json')).json().runId,
    (await brieftree('run', 'job.json', '--json')).json().runId,
  ];
  const diff = (await brieftree('diff')).stdout;
  const asked = await brieftree('ask', '--run', 'latest', 'What did Cloud earn?');
  expect(asked).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Acme had $412.5 million, of which Cloud earned $30.1 million.'),
  });
  const [followUp] = (await brieftree('runs', '--json')).json();
  expect(followUp).toMatchObject({ name: 'typed: What did Cloud earn?', followUpOf: ids[1] });

  expect((await brieftree('diff')).stdout).toBe(diff);
  expect((await brieftree('diff', 'latest', followUp.runId)).stderr).toContain('is a follow-up question');
  expect((await brieftree('resume', '--json')).json().runId).toBe(ids[1]);
  expect((await brieftree('correct', 'Acme', 'revenue', '825 million')).status).toBe(0);
  expect((await brieftree('prune', '--keep', '1', '--json')).json().deleted).toEqual([ids[0]]);
  const before = calls.length;
  expect((await brieftree('run', 'job.json', '--reuse')).stderr).toContain(
    '6 cells: 5 found, 0 need review, 0 missing, 1 settled by you.\nOpen them',
  );
  expect(calls).toHaveLength(before);

  const cloud = /Cloud is as printed.*Claim `(\w+)`/.exec(asked.stdout)[1];
  expect((await brieftree('why', cloud)).stdout).toMatch(
    /Answer +\$30\.1 million[\s\S]*row “Cloud”, column “2026”[\s\S]*read at/,
  );
  expect((await brieftree('prune', '--keep', '1', '--json')).json().deleted).toEqual([followUp.runId, ids[1]]);
});

it('a question that was killed is what `resume` continues', SLOW, async () => {
  const answer = (call) => {
    if (!started.child.killed) started.child.kill('SIGKILL');
    return compare(call);
  };
  const { brieftree, cwd, env } = await project({ answer });
  await brieftree('run', 'job.json');
  const started = startCli(['ask', '--run', 'latest', 'What did Cloud earn?'], { cwd, env });
  await started.ended;
  expect((await brieftree('resume')).stdout).toContain('Cloud earned $30.1 million.');
});

it('names the fault in a wrong use of --run', SLOW, async () => {
  const { brieftree } = await project();
  for (const [args, message] of [
    [['--run', 'What did Cloud earn?'], 'brieftree ask --run latest "QUESTION"'],
    [['--run', 'latest', 'Why?'], 'There are no runs here yet'],
    [['--run', 'latest', 'Why?', '--continue'], 'cannot be used with'],
  ])
    expect(await brieftree('ask', ...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});

it('`run` counts the cells, and `why` and `show` give doubts, reviews, inputs and decisions', SLOW, async () => {
  const { brieftree } = await project({
    worker: ({ brief }) =>
      findings(brief.scope[0] === 'Brix' ? [pointing('revenue', 'Cost of revenue'), RIGHT[1]] : RIGHT),
    reviewer: opinions(({ statement }) => (statement.startsWith('Cost') ? 'beside the question' : 'supported')),
  });
  const ran = await brieftree('run', 'job.json', '--json');
  expect(ran.stderr).toMatch(/\n6 cells: 4 found, 1 needs review, 1 missing\.\nReview them with: brieftree view\n$/);
  const { cells, doubted } = ran.json();

  expect((await brieftree('why', doubted[0].id)).stdout).toMatch(
    /Answer +\$61\.02 million \(61,020,000 USD\)\nCell +row “Cost of revenue”, column “2026”\nLocation +Brix\.md.*\nDoubt +The reviewer finds it beside the question.*\nReviewer +has read it\nIts cell +needs review\n/,
  );
  expect((await brieftree('show', '--boundary', 'Brix')).stdout).toMatch(
    /The reviewer read it:\n +beside the question: What was revenue.*\n +It reads so\.[\s\S]*Claims in doubt\n +c\w+ · revenue · \$61\.02 million\n/,
  );

  await brieftree('correct', 'Acme', 'revenue', '825 million', '--note', 'Restated.');
  expect((await brieftree('why', cells[0].claims[0])).stdout).toMatch(
    /Answer +\$412\.5 million[\s\S]*Decision +You corrected it to \$825 million on [\d-]+: “Restated\.”/,
  );
  expect((await brieftree('why', cells[2].claims[0])).stdout).toMatch(
    /Answer +10%[\s\S]*Its cell +is now 5%[\s\S]*revenue +\$412\.5 million +Acme\.md/,
  );
  const [margin] = (await brieftree('show', '--json')).json().cells[2].claims;
  expect((await brieftree('why', margin)).stdout).toMatch(
    /income +\$41\.25 million +Acme\.md.*row “Net income \(loss\)”.*claim c\w+\n +revenue +\$825 million +you corrected it on/,
  );
});
