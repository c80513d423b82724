import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, inject, onTestFinished, test, vi } from 'vitest';
import { cli, startCli } from '../support/cli.ts';
import { delegate, spawn as spawnAgents } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { modelServer } from '../support/server.ts';

vi.setConfig({ testTimeout: 90_000 });
const PATIENT = { timeout: 30_000 };

const echo = ({ brief }) => `You said ${JSON.stringify(brief.task)}`;
const run = (command) => ({ calls: [{ tool: 'terminal', input: { command } }] });

async function setUp(respond = echo, files = {}) {
  const { calls, env } = await modelServer(respond);
  return { calls, here: { cwd: folder(files), env: { ...env, BRIEFTREE_SANDBOX: 'off' } } };
}

function pipeInto(args, text, here) {
  const { child, ended } = startCli(['ask', ...args], here);
  child.stdin.end(text);
  return ended;
}

test('--continue goes on with the latest conversation, in its workspace and under its rules', async () => {
  const { calls, here } = await setUp(echo, { 'app/AGENTS.md': 'Use tabs.' });
  expect(await cli(['ask', 'Hi.', '--continue'], here)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no conversation'),
  });
  const first = (await cli(['ask', 'One.', '--workspace', 'app', '--constraint', 'Be brief.', '--json'], here)).json();
  await cli(['ask', 'Another.'], here);
  await cli(['ask', 'Two.', '--conversation', first.runId], here);
  expect((await cli(['ask', '-c', 'Three.', '--json'], here)).json()).toMatchObject({
    runId: first.runId,
    usage: { calls: 3 },
  });

  const { system, messages, tools } = calls.at(-1);
  expect([system.includes('Use tabs.'), system.includes('Be brief.'), messages.length]).toEqual([true, true, 5]);
  expect(tools).toEqual(expect.arrayContaining(['terminal', 'grep', 'glob', 'think', 'delegate']));
  await cli(['ask', 'Hi.', '--workspace', 'app', '--no-project-instructions'], here);
  expect(calls.at(-1).system).not.toContain('Use tabs.');
});

test('--allow-env passes a variable to the shell, and --image attaches a file', async () => {
  const { calls, here } = await setUp(({ turn, messages }) => (turn === 1 ? run('echo $A.$B') : messages.at(-1).text));
  const env = { ...here.env, A: 'a', B: 'b' };
  expect((await cli(['ask', 'Go.', '--yes', '--allow-env', 'A'], { ...here, env })).stdout).toBe('a.\n[exit code 0]\n');
  writeFileSync(join(here.cwd, 'a.png'), 'text');
  const refused = await cli(['ask', 'Go.', '--image', 'a.png'], here);
  expect([refused.status, refused.stderr.includes('a.png is not a PNG'), calls.length]).toEqual([2, true, 2]);
});

test('text that is piped in is one message, and an empty pipe is bad usage', async () => {
  const { here } = await setUp();
  expect(await pipeInto([], 'One.\r\n\r\nTwo.', here)).toMatchObject({
    status: 0,
    stdout: 'You said "One.\\n\\nTwo."\n',
  });
  expect((await pipeInto([], '', here)).status).toBe(2);
  expect((await pipeInto(['--json'], 'Hi.', here)).status).toBe(2);
});

test('a piped message that needs approval leaves the run waiting', async () => {
  const { here } = await setUp(() => run('touch made'));
  const { status, stderr } = await pipeInto([], 'Go.\n', here);
  expect([status, stderr.includes('--approve'), existsSync(join(here.cwd, 'made'))]).toEqual([4, true, false]);
});

const hasScript = String(spawnSync('script', ['--version']).stdout).includes('util-linux');

describe.skipIf(!hasScript)('in a terminal', () => {
  function openChat({ cwd, env }) {
    const command = `stty rows 40 cols 100; exec ${process.execPath} ${inject('built')}/dist/cli/bin.js ask`;
    const child = spawn('script', ['-qec', command, '/dev/null'], {
      cwd,
      env: { PATH: process.env.PATH, HOME: cwd, ...env },
    });
    onTestFinished(() => void child.kill('SIGKILL'));
    let unread = '';
    child.stdout.setEncoding('utf8').on('data', (text) => {
      unread += text;
    });
    async function see(text) {
      await expect.poll(() => unread, PATIENT).toContain(text);
      unread = unread.slice(unread.indexOf(text) + text.length);
    }
    const type = (keys) => child.stdin.write(keys);
    const say = (line) => see('\u001b[0J> ').then(() => type(`${line}\r`));
    return { see, type, say, closed: once(child, 'close') };
  }

  test('it asks for approval in place, keeps the shell between messages, and draws sub-agents', async () => {
    const root = [
      run('X=kept'),
      'Set.',
      run('echo $X'),
      ({ messages }) => messages.at(-1).text,
      spawnAgents(['a']),
      delegate({ a: 'Go.' }),
      'All done.',
    ];
    const { here } = await setUp((call) => {
      const turn = call.brief.boundaryId === 'root' ? root[call.turn - 1] : 'Found.';
      return typeof turn === 'function' ? turn(call) : turn;
    });
    const { see, type, say, closed } = openChat(here);
    for (const reply of ['Set.', 'kept\r\n[exit code 0]']) {
      await say('Run it.');
      await see('Allow it?');
      type('y\r');
      await see(reply);
    }
    await say('Delegate.');
    await see('All done.');
    await see('└─ ✓ root>a');
    await say('/exit');
    await see('ask --continue');
    expect(await closed).toEqual([0, null]);
  });

  test('Ctrl-C stops a turn, which can be dropped or finished', async () => {
    const { calls, here } = await setUp((call) => (call.turn % 2 === 1 ? once(call.signal, 'abort') : echo(call)));
    const { see, type, say, closed } = openChat(here);
    for (const [count, next, reply] of [
      [1, 'Other.', 'You said "Other."'],
      [3, '/continue', 'You said "Slow."'],
    ]) {
      await say('Slow.');
      await expect.poll(() => calls.length, PATIENT).toBe(count);
      type('\u0003');
      await see('Stopped.');
      await say(next);
      await see(reply);
    }
    await see('\u001b[0J> ');
    type('\u0004');
    expect(await closed).toEqual([0, null]);
  });
});
