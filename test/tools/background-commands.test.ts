import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { findSandbox } from '../../src/tools/sandbox.ts';
import { terminal } from '../../src/tools/terminal.ts';
import { folder } from '../support/folder.ts';
import { agentIn, isRunning } from './agent.ts';

const hasSandbox = (await findSandbox({ workspace: process.cwd() })) !== undefined;
const PATIENT = { timeout: 10_000 };

describe.for(['off', 'on'])('a background command, with the sandbox %s', { timeout: 30_000 }, (mode) => {
  beforeEach(({ skip }) => skip(mode === 'on' && !hasSandbox, 'bubblewrap is not installed, or does not work here'));

  function open(files = {}) {
    const agent = agentIn(folder(files), { env: { BRIEFTREE_SANDBOX: mode } });
    const call = (input) => agent.call(terminal, input);
    /** Starts a command, and waits for the first thing that it prints. */
    async function start(command) {
      const first = await call({ command, background: true });
      return first.startsWith('[') && first.includes('still running') ? call({}) : first;
    }
    return { ...agent, call, start, type: (command, more?) => call({ command, is_input: true, ...more }) };
  }

  test("has the shell's directory and variables, asks, and is answered", async () => {
    const { call, start, type } = open({ 'sub/a': '' });
    await call({ command: 'cd sub; X=Name' });
    expect(await start('printf "$X in $(ls)? "; read -r name; echo "Hello, $name"; exit 3')).toMatch(
      /^Name in a\?\n\[background command 1: still running after \d+ s\]$/,
    );
    expect(await type("it's $HOME; ls")).toBe("Hello, it's $HOME; ls\n[background command 1: exit code 3]");
    expect(await type('more')).toContain('The input was not sent');
    expect(await call({ command: 'echo $X' })).toBe('Name\n[exit code 0]');
  });

  test('is read by id, and C-d ends its input although other commands were started since', async () => {
    const { call, start, type } = open();
    await start('echo 1; sort');
    await start('echo 2; cat');
    await call({ command: 'sleep 30 &' });
    await type('b\na', { id: 1, timeout: 0.2 });
    expect(await type('C-d', { id: 1 })).toBe('a\nb\n[background command 1: exit code 0]');
    expect(await type('x')).toMatch(/^x\n\[background command 2: still running/);
    await expect(call({ id: 7 })).rejects.toThrow('There is no background command 7');
  });

  test('can be a server that the next command reaches', async () => {
    const server = `require('http').createServer((_, r) => r.end('pong')).listen(0, '127.0.0.1', function () { console.log(this.address().port) })`;
    const { call, start } = open({ 'server.cjs': server });
    const port = Number.parseInt(await start('node server.cjs'), 10);
    const command = `node -e "fetch('http://127.0.0.1:${port}').then((r) => r.text()).then(console.log)"; wait`;
    expect(await call({ command })).toBe('pong\n[exit code 0]');
  });

  test('is waited for, with its output kept short', async () => {
    const { call } = open();
    const first = await call({ command: 'read; seq 1000000', background: true });
    await call({ command: '', is_input: true, timeout: 0.001 });
    expect(first + (await call({ timeout: 20 }))).toMatch(
      /characters cut.*\n1000000\n\[background command 1: exit code 0\]$/s,
    );
  });

  test('is interrupted by C-c, and stopped even if it ignores that', async () => {
    const { call, start, type } = open();
    await start('echo up; sleep 30');
    expect(await type('C-c')).toBe('[background command 1: exit code 130]');
    const id = randomInt(1e9);
    await start(`trap '' INT TERM; echo up; n=60.${id}; sleep $n`);
    expect(await type('C-c', { timeout: 0.3 })).toContain('still running');
    expect(await call({ stop: true })).toBe('[background command 2: exit code 137]');
    await expect.poll(() => isRunning(`sleep 60.${id}`), PATIENT).toBe(false);
  });

  test('that is badly formed, or reads none of a long input, leaves the shell working', async () => {
    const { call, start, type } = open();
    expect(await start('echo "open')).toMatch(/unexpected EOF.*exit code [12]\]$/s);
    await start('echo up; sleep 30');
    await type('x'.repeat(200_000), { timeout: 0.1 });
    expect(await call({ command: 'echo next' })).toBe('next\n[exit code 0]');
  });

  test('that Node runs leaves the next one working', async () => {
    const { call, start, type } = open();
    await start(
      `node -e "console.log('up'); process.on('SIGINT', () => console.log('no')); setInterval(() => {}, 99)"`,
    );
    expect(await type('C-c')).toMatch(/^no\n.*still running/);
    await call({ stop: true });
    await start('echo up; read -r line; echo "$line"');
    expect(await type('last')).toBe('last\n[background command 2: exit code 0]');
  });

  test('is refused past the limit, until another has stopped', async () => {
    const { call, start } = open();
    for (let i = 0; i < 5; i++) await start('echo up; cat');
    await expect(start('echo 6')).rejects.toThrow('Stop one first');
    await call({ id: 2, stop: true });
    expect(await start('echo 6')).toBe('6\n[background command 6: exit code 0]');
  });

  test('ends with its agent, and when Node is killed', async () => {
    const id = randomInt(1e9);
    const { start, end } = open();
    await start(`echo up; n=60.${id}; sleep $n`);
    await end();
    await expect.poll(() => isRunning(`sleep 60.${id}`), PATIENT).toBe(false);

    const script = join(import.meta.dirname, 'fixtures/shell-owner.ts');
    const args = ['--import', 'tsx', script, folder(), `n=61.${id}; sleep $n`, 'background'];
    const node = spawn(process.execPath, args, { env: { ...process.env, BRIEFTREE_SANDBOX: mode } });
    onTestFinished(() => void node.kill('SIGKILL'));
    await once(node.stdout, 'data');
    await expect.poll(() => isRunning(`sleep 61.${id}`), PATIENT).toBe(true);
    node.kill('SIGKILL');
    await expect.poll(() => isRunning(`sleep 61.${id}`), PATIENT).toBe(false);
  });

  test('needs approval for its input only without the sandbox, and never to be read or stopped', async () => {
    const { context } = open();
    const calls = [{ command: 'rm a', is_input: 'true' }, { command: 'C-c', is_input: true }, { stop: true }, {}];
    const asked = await Promise.all(calls.map((call) => terminal.approval?.(call as never, context)));
    expect(asked.filter(Boolean)).toEqual(mode === 'off' ? ['Input for a running command: rm a'] : []);
  });
});
