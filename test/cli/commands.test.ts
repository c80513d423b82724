import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { cli } from '../support/cli.ts';
import { delegate, diligent, except, spawn } from '../support/diligent.ts';
import { folder, write } from '../support/folder.ts';
import { findingsJob } from '../support/jobs.ts';
import { modelServer } from '../support/server.ts';

/** A folder with job.json and its sources, and the command set up to call a scripted server. */
async function project(respond = diligent, more = {}) {
  const server = await modelServer(respond);
  const { baseDir: cwd, ...job } = findingsJob(more);
  write(cwd, { 'job.json': JSON.stringify(job, null, 2) });
  return { server, cwd, brieftree: (...args) => cli(args, { cwd, env: server.env }) };
}

it('takes a new user from `init` to a report, and from a footnote to its passage', async () => {
  const { brieftree } = await project();
  expect((await brieftree('init', 'mine')).status).toBe(0);
  expect(await brieftree('init', 'mine')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('exists already'),
  });

  const ran = await brieftree('run', 'mine/job.yaml');
  expect(ran.status).toBe(0);
  expect(ran.stdout).toMatch(/^# weekly-brief\n/);
  expect(ran.stderr).toMatch(/^Model: openai-compatible\/scripted \(from LLM_MODEL\)[\s\S]*infra>corveil: accepted/);
  expect((await brieftree('export')).stdout).toBe(ran.stdout);
  expect((await brieftree('runs', '--json')).json()).toMatchObject([{ name: 'weekly-brief', status: 'complete' }]);
});

it("writes a job for the user's own documents with `init --from`, which is ready to run", async () => {
  const { brieftree, cwd } = await project();
  write(cwd, { 'accounts/Acme.txt': 'Revenue was $12 million.', 'accounts/Bolt/2025.md': 'Revenue was $7 million.' });
  expect(await brieftree('init', '--ask', 'Why?')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--from'),
  });
  const wrote = await brieftree('init', 'review', '--from', 'accounts', '--ask', 'What was total revenue?');
  expect(wrote.stdout).toContain('2 items from accounts');
  expect((await brieftree('run', 'review/job.yaml', '--json')).json().claims).toMatchObject([
    { item: 'Acme', question: 'revenue', statement: 'Revenue was $12 million.' },
    { item: 'Bolt', question: 'revenue', statement: 'Revenue was $7 million.' },
  ]);
});

it('explains a claim by its passage, its source and the boundaries that it crossed', async () => {
  const { brieftree } = await project(
    except({ 'root>infra': () => ({ returns: { keep: [], summary: [], unresolved: [] } }) }),
  );
  const { claims } = (await brieftree('run', 'job.json', '--json')).json();
  const { id } = claims.find(({ item, question }) => item === 'Corveil' && question === 'price');
  expect((await brieftree('why', id.slice(0, 8))).stdout).toMatch(
    /\$22 a month[\s\S]*Found in source[\s\S]*│ The price of[\s\S]*Corveil\.txt[\s\S]*infra>corveil +made[\s\S]*root>infra +left it out/,
  );
  const { passage, found } = (await brieftree('why', id, '--json')).json();
  expect(passage.text.slice(found[0].start, found[0].end)).toMatch(/^\$?22$/);
  expect(await brieftree('why', 'cffffffffff')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no claim'),
  });
});

it('shows a boundary: its brief, each refused return with its faults, its result and its path', async () => {
  const { brieftree } = await project(
    except({ 'infra>corveil': (call) => (call.turn === 1 ? 'Hello \u001b[2J there' : diligent(call)) }),
  );
  const ran = await brieftree('run', 'job.json', '--json');
  expect((await brieftree('show', '--json')).json()).toEqual(ran.json());
  const { stdout } = await brieftree('show', '--boundary', 'infra>corveil');
  expect(stdout).toMatch(
    /Scope: Corveil[\s\S]*Return 1 was refused:\s+│ Hello[\s\S]*JSON[\s\S]*Return 2 passed[\s\S]*\$102\.5[\s\S]*infra>corveil → root>infra → root/,
  );
  expect(stdout + ran.stderr).not.toContain('\u001b');
  expect(await brieftree('show', '--boundary', 'infra>corvel')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('infra>corveil'),
  });
});

describe('the exit status', () => {
  it('is 3 for a failed boundary, and with --strict for anything unresolved', async () => {
    const { brieftree } = await project(except({ 'apps>marlowe': () => ({ status: 400 }) }), {
      questions: { staff: 'How many staff?' },
    });
    const partial = await brieftree('run', 'job.json', '--json');
    expect([partial.status, partial.json().status]).toEqual([3, 'partial']);
    expect((await brieftree('run', 'job.json', '--only', 'Corveil')).status).toBe(0);
    expect((await brieftree('run', 'job.json', '--only', 'Corveil', '--strict')).status).toBe(3);
  });

  it.each([
    [['run', 'bad.yaml'], /bad\.yaml:3.*scoep.*scope/s],
    [['run', 'missing.yaml'], /missing\.yaml/],
    [['run', 'job.json', '--only', 'Corvel'], /Corveil/],
    [['run', 'job.json', '--model', 'gpt-5'], /openai\/gpt-5/],
    [['run', 'job.json', '--max-calls', 'many'], /whole number/],
    [['run', 'job.json', '--replay', 'job.json'], /not a recording/],
    [['ask', ' '], /empty/],
    [['ask', 'Hello', '--workspace', 'nowhere'], /nowhere is not a folder/],
    [['show'], /no runs/],
    [['export', '--format', 'doc'], /no format "doc"/],
    [['search', 'missing.pdf', 'revenue'], /missing\.pdf/],
    [['search', 'job.json', 'revenue', '--top', '0'], /1 or more/],
    [['rnu'], /run/],
  ])('is 2 for %j, before any model call', async (args, message) => {
    const { brieftree, server, cwd } = await project();
    write(cwd, { 'bad.yaml': 'name: n\ntask: t\nscoep: [a]\n' });
    expect(await brieftree(...args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
    expect(server.calls).toEqual([]);
  });

  it('is 2 for a model whose key is missing, and no run is left behind', async () => {
    const { cwd } = await project();
    expect(await cli(['run', 'job.json', '--model', 'anthropic/claude-opus-5'], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('ANTHROPIC_API_KEY'),
    });
    expect((await cli(['runs', '--json'], { cwd })).json()).toEqual([]);
  });
});

it('replays a recording with no model, says so, and checks it against the sources as they are now', async () => {
  const { brieftree, cwd } = await project();
  const live = (await brieftree('run', 'job.json', '--json')).json();
  await brieftree('export', '--out', 'recording.json');
  const replay = (...flags) => cli(['run', 'job.json', '--replay', 'recording.json', ...flags], { cwd });
  expect((await replay('--json')).json()).toMatchObject({
    status: 'complete',
    replay: true,
    claims: live.claims,
    output: live.output,
    usage: { usd: 0 },
  });

  write(cwd, { 'Corveil.txt': readFileSync(join(cwd, 'Corveil.txt'), 'utf8').replace('$22', '$99') });
  const { stdout, status } = await replay();
  expect(status).toBe(3);
  expect(stdout).toContain('This is a replay');
  expect(stdout).not.toContain('$22');
});

it('writes no Markdown into a file whose name promises something else', async () => {
  const { brieftree, cwd } = await project(diligent, { scope: ['Corveil'] });
  await brieftree('run', 'job.json');
  const [pdf] = await Promise.all(['brief.pdf', 'brief.HTM'].map((file) => brieftree('export', '--out', file)));
  expect(pdf).toMatchObject({ status: 2, stderr: expect.stringContaining('print the HTML file') });
  expect(existsSync(join(cwd, 'brief.pdf'))).toBe(false);
  expect(readFileSync(join(cwd, 'brief.HTM'), 'utf8')).toMatch(/^<!doctype html>/i);
});

it('answers `ask` with the reply alone, within the limits given', async () => {
  const turns = [spawn(['a', 'b']), spawn(['a']), delegate({ a: 'Look.' }), 'A *plain* reply.'];
  const { brieftree, server } = await project(({ brief, turn }) =>
    brief.boundaryId === 'root' ? turns[turn - 1] : 'Seen.',
  );
  const asked = await brieftree(
    'ask',
    'Plan it.',
    '--constraint',
    'One.',
    '--constraint',
    'Two.',
    '--max-children',
    '1',
    '--max-depth',
    '1',
  );
  expect(asked).toMatchObject({ status: 0, stdout: 'A *plain* reply.\n' });
  expect(server.calls[1].messages.at(-1).text).toContain('at most 1');
  expect(server.calls[3]).toMatchObject({
    system: expect.stringContaining('- One.\n- Two.'),
    tools: expect.not.arrayContaining(['delegate']),
  });
});

it('names a failed sub-agent that the reply to `ask` passes over', async () => {
  const turns = [spawn(['a']), delegate({ a: 'Look.' }), 'All went well.'];
  const { brieftree } = await project(({ brief, turn }) => (brief.boundaryId === 'root' ? turns[turn - 1] : ''));
  expect(await brieftree('ask', 'Plan it.')).toMatchObject({
    status: 3,
    stderr: expect.stringMatching(/Unresolved\n +root>a: .*empty/),
  });
});

it('searches a file, and verifies claims against the passage that it found', async () => {
  const cwd = folder({ 'a.md': '# Acme\n\nRevenue was $12 million.' });
  const [{ id, text, location }] = (await cli(['search', 'a.md', 'revenue', '--top', '1', '--json'], { cwd })).json();
  expect([text, location]).toEqual([expect.stringContaining('$12 million'), { section: 'Acme' }]);
  expect((await cli(['search', 'a.md', 'revenue'], { cwd })).stdout).toContain(`${id}  a.md, section "Acme"\n`);
  const lines = ['$12 million', '$21 million'].map((figure) =>
    JSON.stringify({ statement: `Revenue was ${figure}.`, source: 'a.md', passage: id }),
  );
  write(cwd, { 'claims.jsonl': lines.join('\n') });
  const verified = await cli(['verify', 'claims.jsonl', '--json'], { cwd });
  expect([verified.status, verified.json().map(({ supported }) => supported)]).toEqual([3, [true, false]]);
});

it('lists agent files, and warns of a tool that it does not know', async () => {
  const cwd = folder({
    '.claude/agents/a.md': '---\nname: a\ndescription: Use when: tests fail\ntools: Bash, Wand\n---\nFix.',
  });
  const listed = await cli(['agents', '--json'], { cwd });
  expect(listed.json()).toEqual([
    { name: 'a', description: 'Use when: tests fail', tools: ['terminal'], file: expect.stringContaining('a.md') },
  ]);
  expect(listed.stderr).toContain('Wand');
});
