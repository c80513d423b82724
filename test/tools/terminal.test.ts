import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { findSandbox } from '../../src/tools/sandbox.ts';
import { terminal } from '../../src/tools/terminal.ts';
import type { AgentContext } from '../../src/tools/tool.ts';
import { folder } from '../support/folder.ts';
import { agentIn, isRunning } from './agent.ts';

const hasSandbox = (await findSandbox({ workspace: process.cwd() })) !== undefined;
const KEY = 'sk-test-0123456789';
const PATIENT = { timeout: 5000 };

afterEach(() => vi.unstubAllEnvs());

function shellIn(workspace = folder(), overrides: Partial<AgentContext> = {}) {
  const agent = agentIn(workspace, overrides);
  return { ...agent, workspace, sh: (command: string, more = {}) => agent.call(terminal, { command, ...more }) };
}

/** A command that can be told from all others, and a line that starts it without spelling it out. */
function sleeper() {
  const id = randomInt(1e9);
  return { name: `sleep 60.${id}`, start: `n=60.${id}; sleep $n` };
}

describe.for(['off', 'on'])('with the sandbox %s', (mode) => {
  beforeEach(({ skip }) => {
    skip(mode === 'on' && !hasSandbox, 'bubblewrap is not installed, or does not work here');
    vi.stubEnv('BRIEFTREE_SANDBOX', mode);
  });

  test('a command needs approval only without it', async () => {
    expect(await terminal.approval?.({ command: 'ls' }, shellIn().context)).toBe(mode === 'off' ? 'ls' : undefined);
  });

  test('each agent keeps its own directory and variables until a reset', async () => {
    const { sh, workspace } = shellIn(folder({ 'sub/a': '' }));
    await sh('cd sub; X=1');
    expect(await sh('echo "$PWD $X"', { security_risk: 'LOW', is_input: false, timeout: null })).toBe(
      `${workspace}/sub 1\n[exit code 0]`,
    );
    expect(await shellIn(workspace).sh('echo "$PWD $X."')).toBe(`${workspace} .\n[exit code 0]`);
    expect(await sh('echo "$PWD $X."', { reset: true })).toContain(`]\n${workspace} .\n`);
  });

  test.for([
    ['printf a; printf é >&2; (exit 7)', /^aé\n\[exit code 7\]$/],
    ['echo "open', /unexpected EOF.*\[exit code [12]\]$/s],
    ['echo $(if', /\[exit code [1-9]\d*\]/],
    ['if then', /syntax error.*\[exit code [12]\]$/s],
    ['cat; read line', /^\[exit code 1\]$/],
    ["cat <<'END'\nit's $X!\nEND", /^it's \$X!\n\[exit code 0\]$/],
    ['exec >/dev/null 2>&1', /^\[exit code 0\]$/],
    ['sleep 0.01 & wait', /^\[exit code 0\]$/],
    ['sleep 30 & echo bye; exit 3', /^bye\n\[exit code 3\]\n\[The shell has ended/],
    ['set -e; false', /^\[exit code 1\]\n\[The shell has ended/],
  ] as const)('%j does not hang or spoil the next command', async ([command, expected]) => {
    const { sh } = shellIn();
    expect(await sh(command)).toMatch(expected);
    expect(await sh('echo next')).toBe('next\n[exit code 0]');
  });

  test('calls made at once do not mix their output', async () => {
    const { sh } = shellIn();
    expect(await Promise.all([sh('echo 1'), sh('echo 2')])).toEqual(['1\n[exit code 0]', '2\n[exit code 0]']);
  });

  test('long output keeps both ends and marks the cut', async () => {
    const output = await shellIn().sh('seq 1000000');
    expect(output).toMatch(/^1\n2\n.*\[… 6858896 characters cut …\].*\n1000000\n\[exit code 0\]$/s);
    expect(output.length).toBeLessThan(30_100);
  });

  test('a timeout ends endless output, and what ignores SIGTERM', async () => {
    const { name, start } = sleeper();
    const output = await shellIn().sh(`trap '' TERM; ${start} & yes`, { timeout: 1 });
    expect(output).toMatch(/characters cut.*\[timed out after 1 s\]\n\[The shell has ended/s);
    await expect.poll(() => isRunning(name)).toBe(false);
  });

  test('cancel ends a command that has made a process group of its own', async () => {
    const { name, start } = sleeper();
    const { sh, cancel } = shellIn();
    const running = sh(`set -m; ${start} & wait`);
    await expect.poll(() => isRunning(name), PATIENT).toBe(true);
    cancel();
    await expect(running).rejects.toThrow(/abort/);
    await expect.poll(() => isRunning(name)).toBe(false);
  });

  test('background processes end with their agent', async () => {
    const { name, start } = sleeper();
    const { sh, end } = shellIn();
    await sh(`${start} &`);
    await expect.poll(() => isRunning(name)).toBe(true);
    await end();
    await expect.poll(() => isRunning(name)).toBe(false);
  });

  test.for(['has nothing left to do', 'is killed'])('the shell ends when Node %s', { timeout: 30_000 }, async (how) => {
    const { name, start } = sleeper();
    const script = join(import.meta.dirname, 'fixtures/shell-owner.ts');
    const stay = how === 'is killed' ? ['stay'] : [];
    const node = spawn(process.execPath, ['--import', 'tsx', script, folder(), `${start} &`, ...stay]);
    onTestFinished(() => void node.kill('SIGKILL'));
    const exited = once(node, 'exit');
    expect(String(await once(node.stdout, 'data'))).toBe('[exit code 0]\n');
    if (how === 'is killed') {
      await expect.poll(() => isRunning(name)).toBe(true);
      node.kill('SIGKILL');
    }
    await exited;
    await expect.poll(() => isRunning(name)).toBe(false);
  });

  test('an agent whose shell did not survive a resume is told once', async () => {
    const { sh } = shellIn(folder(), { calledBefore: async () => true });
    expect(await sh('true')).toContain('Your earlier shell is gone');
    expect(await sh('true')).toBe('[exit code 0]');
  });

  test('no key is in the environment, even under an allowed name', async () => {
    vi.stubEnv('LLM_API_KEY', KEY);
    vi.stubEnv('UNHEARD_OF', 'also-private');
    vi.stubEnv('LC_PAPER', KEY);
    const output = await shellIn(folder(), { secrets: [KEY] }).sh('env');
    expect(output).toContain('PATH=');
    expect(output).not.toMatch(/sk-test|also-private/);
  });
});

describe.skipIf(!hasSandbox)('under bubblewrap', () => {
  test('no process in sight has the key, nor has the .env file', async () => {
    vi.stubEnv('LLM_API_KEY', KEY);
    const { sh } = shellIn(folder({ '.env': `K=${KEY}`, '.env.example': 'K=yours' }), { secrets: [KEY] });
    const output = await sh('cat /proc/[0-9]*/environ /proc/1/cmdline .env .env.example');
    expect(output).toMatch(/PATH=.*K=yours/s);
    expect(output).not.toContain(KEY);
  });

  test('only writes to the workspace last, also when it is named through a link', async () => {
    const outer = folder({ 'work/a': '', outside: 'private' });
    symlinkSync('work', join(outer, 'link'));
    const output = await shellIn(join(outer, 'link')).sh(`cat ../outside; echo x >../outside; echo y >${outer}/link/a`);
    expect(output).not.toContain('private');
    expect(readFileSync(join(outer, 'outside'), 'utf8')).toBe('private');
    expect(readFileSync(join(outer, 'work/a'), 'utf8')).toBe('y\n');
    expect(await shellIn().sh('test -w /usr || test -w /etc || test -w / || test -w /proc/sys/vm/swappiness')).toBe(
      '[exit code 1]',
    );
  });

  test('the run store cannot be read, changed or moved', async () => {
    const workspace = folder({ 'data/store/journal': 'recorded' });
    const { sh } = shellIn(workspace, { home: join(workspace, 'data/store') });
    expect(await sh('cat data/store/journal; mv data moved; rm -rf data; touch data/store/new')).not.toMatch(
      /recorded|exit code 0/,
    );
    expect(readFileSync(join(workspace, 'data/store/journal'), 'utf8')).toBe('recorded');
  });

  test.for(['project', '.'])('toolchains in the home folder work and its secrets are hidden, from ~/%s', async (at) => {
    const home = folder({
      'project/a': '',
      '.ssh/id': 'private',
      '.cargo/credentials.toml': 'private',
      '.cargo/lib/word': 'works',
      '.cargo/bin/mytool': '#!/bin/sh\ncat "$(dirname "$0")/../lib/word"',
    });
    chmodSync(join(home, '.cargo/bin/mytool'), 0o755);
    vi.stubEnv('HOME', home);
    vi.stubEnv('PATH', `${home}/.cargo/bin:${process.env.PATH}`);
    const output = await shellIn(join(home, at)).sh('mytool; node -p 6*7; cat ~/.ssh/id ~/.cargo/credentials.toml');
    expect(output).toMatch(/^works42\n/);
    expect(output).not.toContain('private');
  });

  test('a bwrap that an agent wrote into the workspace is not run', async () => {
    const workspace = folder({ 'bin/bwrap': '#!/bin/sh\n: >"$0.ran"' });
    chmodSync(join(workspace, 'bin/bwrap'), 0o755);
    vi.stubEnv('PATH', `${workspace}/bin:${process.env.PATH}`);
    expect(await shellIn(workspace).sh('echo hi')).toBe('hi\n[exit code 0]');
    expect(existsSync(join(workspace, 'bin/bwrap.ran'))).toBe(false);
  });

  test('there is no network unless the user allows it', async () => {
    const server = createServer((_request, response) => response.end()).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const connect = `: </dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port}`;
    expect(await shellIn().sh(connect)).toContain('[exit code 1]');
    vi.stubEnv('BRIEFTREE_SANDBOX', 'network');
    expect(await shellIn().sh(connect)).toBe('[exit code 0]');
  });
});

test('a bubblewrap that is installed but fails is no sandbox', async () => {
  const bin = folder({ bwrap: '#!/bin/sh\nexit 1' });
  chmodSync(join(bin, 'bwrap'), 0o755);
  vi.stubEnv('PATH', bin);
  expect(await terminal.approval?.({ command: 'ls' }, shellIn().context)).toBe('ls');
});

test('input meant for a running program is not run as a command', async () => {
  await expect(shellIn().sh('yes', { is_input: true })).rejects.toThrow('No command is waiting for input');
});
