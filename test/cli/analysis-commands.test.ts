import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, inject, it } from 'vitest';
import { parse } from 'yaml';
import { cli } from '../support/cli.ts';
import { folder, write } from '../support/folder.ts';
import { findingsJob, pageOf } from '../support/jobs.ts';
import { modelServer } from '../support/server.ts';
import { weeks } from '../support/weeks.ts';

const SHAPES = readFileSync(new URL('../../docs/shapes.md', import.meta.url), 'utf8');
const WEEKLY = readFileSync(new URL('../../docs/weekly.md', import.meta.url), 'utf8');
const blockAfter = (text, start) => new RegExp(`\`\`\`\\w*\\n(${start}[\\s\\S]*?)\`\`\``).exec(text)[1];

describe('the commands', () => {
  it('plans with no key, as the page on shapes shows, and stores nothing', async () => {
    const cwd = folder({ 'sectors.yaml': blockAfter(SHAPES, 'name: sectors') });
    const { status, stdout } = await cli(['plan', 'sectors.yaml'], { cwd });
    expect([status, stdout]).toEqual([0, blockAfter(SHAPES, 'flat\\n')]);
    const unpriced = await cli(['plan', 'sectors.yaml', '--model', 'ollama/mine', '--json'], { cwd });
    expect(unpriced.json().designs).toMatchObject([{ usd: null }, { usd: null, rootInputTokens: 2200 }]);
    expect(readdirSync(cwd)).toEqual(['sectors.yaml']);
  });

  it('compares runs that another process made with a model object', async () => {
    const { next, where } = weeks(findingsJob());
    await next();
    await next();
    const { status, json } = await cli(['compare', '--json'], { cwd: folder(), env: { BRIEFTREE_HOME: where.home } });
    expect([status, json().designs[0].model]).toEqual([0, 'scripted/model']);
  });

  it('compares two shapes, and diffs two weeks', async () => {
    const { baseDir: cwd, ...job } = findingsJob();
    const { env } = await modelServer();
    const brieftree = (...args) => cli(args, { cwd, env });
    write(cwd, { 'job.json': JSON.stringify(job) });
    await brieftree('run', 'job.json', '--flat');
    expect(await brieftree('diff')).toMatchObject({ status: 2, stderr: expect.stringContaining('no run "previous"') });

    await brieftree('run', 'job.json');
    const { stdout } = await brieftree('compare', 'previous', 'latest');
    expect(stdout).toMatch(/model calls \/ tool calls +7 \/ 0 +9 \/ 0\n/);
    expect(stdout).toMatch(/total +price unknown +price unknown\n/);
    expect(stdout).toContain('The runs give the same answers.');

    write(cwd, { 'Corveil.txt': pageOf('Corveil', 1).replace('$22', '$25') });
    expect((await brieftree('run', 'job.json', '--reuse', '--json')).json().usage.calls).toBe(3);
    expect((await brieftree('diff')).stdout).toMatch(
      /1 fact changed\.\n\nThe source changed\n {2}Corveil, price: changed; Corveil.txt changed\n {4}was: \$22 .*\n {4}now: \$25 /,
    );
    expect((await brieftree('diff', '--markdown')).stdout).toContain(
      '| Corveil | price | $22, from Corveil.txt | $25, from Corveil.txt |',
    );
  });
});

describe('the recipe for CI', () => {
  it('keeps its report and its diff when --strict fails it, and never hands over an old one', {
    timeout: 180_000,
  }, async () => {
    const { steps, env: jobEnv } = parse(blockAfter(WEEKLY, 'name: weekly brief')).jobs.brief;
    const prices = { 'openai-compatible/scripted': { input: 1, output: 1 } };
    const { baseDir: cwd, ...job } = findingsJob({ prices });
    const server = await modelServer();
    const env = { PATH: process.env.PATH, HOME: cwd, GITHUB_STEP_SUMMARY: 'summary.md', ...jobEnv, ...server.env };
    const npx = `npx() { shift; "${process.execPath}" "${inject('built')}/dist/cli/bin.js" "$@"; }`;
    const script = `${npx}\n${steps.find(({ name }) => name === 'Write the brief').run}`;
    const out = (name) => readFileSync(join(cwd, 'out', name), 'utf8');
    async function monday(files) {
      write(cwd, files);
      rmSync(join(cwd, 'out'), { recursive: true, force: true });
      const { code = 0 } = await promisify(execFile)('bash', ['-ec', script], { cwd, env }).catch((error) => error);
      return code;
    }

    expect(await monday({ 'job.yaml': JSON.stringify(job) })).toBe(0);
    expect([out('changes.md'), out('brief.html').includes('102.5 million')]).toEqual(['', true]);

    expect(await monday({ 'Corveil.txt': pageOf('Corveil', 1).split('\n')[0] })).toBe(3);
    expect(JSON.parse(out('result.json')).usage.calls).toBe(3);
    expect(out('changes.md')).toContain('| Corveil | price | $22, from Corveil.txt | *none* |');
    expect(out('brief.html')).toContain('Reused from run');

    expect(await monday({ 'job.yaml': 'name: broken' })).toBe(2);
    expect(readdirSync(join(cwd, 'out'))).toEqual(['result.json']);
  });
});
