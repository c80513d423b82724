import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Agent, Conversation, type ConversationOptions } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { findSandbox } from '../../src/tools/sandbox.ts';
import { folder } from '../support/folder.ts';

const hasSandbox = (await findSandbox({ workspace: process.cwd() })) !== undefined;
const GITCONFIG = '[user]\nname = "Zoë \\"Z\\" Tester"\nemail = z@example.com\n[http]\nextraHeader = private';

afterEach(() => vi.unstubAllEnvs());

/** Has an agent run one command, and returns what it printed, or the run's status if it did not run. */
async function sh(workspace: string, command: string, { env, ...options }: Partial<ConversationOptions> = {}) {
  const model = scriptedModel({ root: [{ calls: [{ tool: 'terminal', input: { command } }] }, 'Done.'] });
  let output: string | undefined;
  const conversation = new Conversation({
    agent: new Agent({ model, tools: ['terminal'] }),
    workspace,
    home: folder(),
    env: { HOME: folder({ '.gitconfig': GITCONFIG }), ...env },
    onEvent(event) {
      if (event.type === 'tool.ended') output = event.text;
    },
    ...options,
  });
  conversation.send('Go.');
  const { status } = await conversation.run().finally(() => conversation.close());
  return output ?? status;
}

function git(cwd: string, ...args: string[]) {
  const settings = ['-c', 'user.name=Host', '-c', 'user.email=host@example.com', '-c', 'protocol.file.allow=always'];
  return execFileSync('git', [...settings, ...args], { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
}

function repository(files: Record<string, string> = { 'a.txt': 'old\n' }) {
  const top = folder(files);
  for (const command of ['init -b main', 'add .', 'commit -m First']) git(top, ...command.split(' '));
  return top;
}

async function connectToOwnServer() {
  const server = createServer((_request, response) => response.end()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return `: </dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port}`;
}

describe.skipIf(!hasSandbox)('git in the sandbox', () => {
  test("commits under the user's name, and sees no other setting of theirs", async () => {
    const top = repository();
    expect(await sh(top, 'echo new >a.txt; git commit -qam Second; git config -l; cat ~/.gitconfig')).not.toContain(
      'private',
    );
    expect(git(top, 'log', '-1', '--format=%s %an %ae')).toBe('Second Zoë "Z" Tester z@example.com');
    expect(await sh(top, 'git config user.name Own; git config user.name')).toBe('Own\n[exit code 0]');
  });

  test("commits in a worktree, and changes neither the main checkout nor the repository's settings", async () => {
    const [top, worktree] = [repository(), join(folder(), 'fix')];
    git(top, 'worktree', 'add', worktree);
    const work = 'git log --format=%s; echo new >a.txt; git diff --name-only -- .; git commit -qam Second';
    expect(await sh(worktree, work)).toBe('First\na.txt\n[exit code 0]');
    expect(git(top, 'log', '--format=%s', 'fix')).toBe('Second\nFirst');

    const paths = [
      '.git',
      ...['config', 'hooks', 'index', 'HEAD', 'worktrees/fix/commondir'].map((name) => `${top}/.git/${name}`),
    ];
    const probe = `for path in ${paths.join(' ')} ${top}/a.txt; do test -w $path && echo $path; done; true`;
    expect(await sh(worktree, probe)).toBe('[exit code 0]');
  });

  test('stashes, rebases and deletes a branch in a worktree', async () => {
    const [top, worktree] = [repository(), join(folder(), 'fix')];
    git(top, 'worktree', 'add', worktree);
    const work = `echo new >a.txt; git stash -q; git stash pop -q; git commit -qam Second; git checkout -qb side main
      echo b >b.txt; git add .; git commit -qm Third; git rebase -q fix; git checkout -q fix; git merge -q side`;
    expect(await sh(worktree, work)).toBe('[exit code 0]');
    // Git also tries to drop the branch's settings, which are read-only.
    expect(await sh(worktree, 'git branch -qd side')).toMatch(/could not write config file.*\[exit code 0\]$/s);
    expect(git(top, 'branch', '--list', 'side')).toBe('');
    expect(git(top, 'log', '--format=%s', 'fix')).toBe('Third\nSecond\nFirst');
  });

  test('commits in a submodule', async () => {
    const top = repository();
    git(top, 'submodule', 'add', repository(), 'lib');
    expect(await sh(join(top, 'lib'), 'echo new >a.txt; git commit -qam Second')).toBe('[exit code 0]');
    expect(git(join(top, 'lib'), 'log', '-1', '--format=%s')).toBe('Second');
  });

  test('reads the monorepo from a package, and commits only if that is allowed', async () => {
    const top = repository({ 'packages/app/a.txt': 'old\n', 'packages/lib/b.txt': 'shared\n' });
    writeFileSync(join(top, '.env'), 'KEY=sk-test-0123456789');
    const app = join(top, 'packages/app');
    const work =
      'git log --format=%s; echo new >a.txt; git diff --name-only -- .; cat ../lib/b.txt; test -w ../lib/b.txt';
    expect(await sh(app, work)).toBe('First\npackages/app/a.txt\nshared\n[exit code 1]');
    expect(await sh(app, 'cat ../../.env', { env: { MY_KEY: 'sk-test-0123456789' } })).toContain('[exit code 1]');
    expect(await sh(app, 'git commit -qam Second')).toContain('Read-only file system');
    expect(await sh(app, 'git commit -qam Second', { sandbox: { write: ['../../.git'] } })).toBe('[exit code 0]');
  });

  test('does not see a repository that a stray .git file names, nor a home folder that is one', async () => {
    const other = repository();
    git(other, 'worktree', 'add', join(folder(), 'fix'));
    for (const named of ['.git', '.git/worktrees/fix']) {
      expect(await sh(folder({ '.git': `gitdir: ${other}/${named}` }), `test -e ${other}/.git`)).toBe('[exit code 1]');
    }
    const HOME = repository({ 'notes.txt': '', 'project/a.txt': '' });
    expect(await sh(join(HOME, 'project'), 'test -e ../notes.txt', { env: { HOME } })).toBe('[exit code 1]');
  });
});

describe.skipIf(!hasSandbox)('the sandbox option', () => {
  test('opens the paths that it names, through a link too, and keeps secrets below them hidden', async () => {
    const HOME = folder({ 'data/a': 'data\n', 'cache/.keep': '', '.npmrc': 'named\n', '.ssh/id': 'private' });
    const link = join(folder(), 'link');
    symlinkSync(join(HOME, 'cache'), link);
    const sandbox = { read: ['~', '~/.npmrc'], write: [link] };
    const output = await sh(folder(), `cat ~/data/a ~/.npmrc ~/.ssh/id; touch ~/data/b; echo x >${link}/c`, {
      sandbox,
      env: { HOME },
    });
    expect(output).toMatch(/^data\nnamed\n.*No such file.*\n.*Read-only.*\n\[exit code 0\]$/);
    expect([existsSync(join(HOME, 'data/b')), readFileSync(join(HOME, 'cache/c'), 'utf8')]).toEqual([false, 'x\n']);
  });

  test('sets variables, and a secret one does not reach the model', async () => {
    const options = { sandbox: { env: { CI: '1', NPM_TOKEN: `\${MY_TOKEN}` } }, env: { MY_TOKEN: 'npm-0123456789' } };
    expect(await sh(folder(), `echo $CI \${#NPM_TOKEN} $NPM_TOKEN`, options)).toBe('1 14 [secret]\n[exit code 0]');
  });

  test('decides on the network, over BRIEFTREE_SANDBOX', async () => {
    const connect = await connectToOwnServer();
    expect(await sh(folder(), connect, { sandbox: { network: true } })).toBe('[exit code 0]');
    const env = { BRIEFTREE_SANDBOX: 'network' };
    expect(await sh(folder(), connect, { sandbox: { network: false }, env })).toContain('[exit code 1]');
  });

  test.for([
    [{ read: ['../missing'] }, 'does not exist'],
    [{ write: ['.'] }, 'is in the workspace'],
    [{ env: { A: `\${UNSET}` } }, 'UNSET is not set'],
    [{ netwrok: true }, 'network'],
  ] as const)('refuses %j', async ([sandbox, message]) => {
    await expect(sh(folder(), 'true', { sandbox: sandbox as never })).rejects.toThrow(message);
  });
});

test.skipIf(!hasSandbox)("BRIEFTREE_SANDBOX is read from the run's env, in place of the process's", async () => {
  const connect = await connectToOwnServer();
  expect(await sh(folder(), 'true', { env: { BRIEFTREE_SANDBOX: 'off' } })).toBe('waiting');
  expect(await sh(folder(), connect, { env: { BRIEFTREE_SANDBOX: 'network' } })).toBe('[exit code 0]');
  vi.stubEnv('BRIEFTREE_SANDBOX', 'network');
  expect(await sh(folder(), connect)).toContain('[exit code 1]');
});
