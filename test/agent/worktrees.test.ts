import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Agent, Conversation, defaultTools, taskTool } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { calling, following, statusesOf } from '../runtime/agents.ts';
import { say, tool } from '../runtime/conversations.ts';
import { callsOf, seenBy, together } from '../support/diligent.ts';
import { folder, write } from '../support/folder.ts';
import { git, repository } from '../support/repository.ts';

const FILES = { 'README.md': 'Old.\n', 'app/main.js': 'one\n', '.gitignore': 'dist\nnode_modules\n' };
const task = (input) => calling('task', { prompt: 'Mend it.', subagent_type: 'fixer', ...input });
const shell = (command) => calling('terminal', { command });
const create = (path, file_text = 'New.\n') => calling('file_editor', { command: 'create', path, file_text });
const worktreesIn = (cwd) => git(cwd, 'worktree', 'list').split('\n').length - 1;
const branchesIn = (cwd) => git(cwd, 'branch', '--list', 'brieftree/*');

describe.each([
  ['where the sandbox is on', {}],
  ['without the sandbox', { BRIEFTREE_SANDBOX: 'off' }],
])('isolation: worktree, %s', (_, env) => {
  function scene(workspace, turns, { tools = [], hooks } = {}) {
    const model = scriptedModel(following(turns));
    const agentTypes = { fixer: { isolation: 'worktree' }, reader: { tools: ['file_viewer', 'grep'] } };
    const agent = new Agent({ model, hooks, agentTypes, tools: [...defaultTools(), ...tools, taskTool()] });
    const home = folder();
    const open = (more) => new Conversation({ agent, workspace, home, env, approve: () => true, ...more });
    const go = (conversation = open()) => say(conversation, 'Go.').finally(() => conversation.close());
    return { model, open, go };
  }

  it('keeps two sub-agents apart, commits their changes, and names each branch and its files', async () => {
    const cwd = repository(FILES);
    const { go, model } = scene(cwd, {
      root: [together(task(), task())],
      'root>fixer-1': [create('a b.txt'), shell('rm README.md'), 'Done.'],
      'root>fixer-2': [shell('echo two > app/main.js; ls'), 'Done.'],
    });
    const { boundaries, output } = await go();
    const [first, second] = boundaries.map(({ worktree }) => worktree);
    expect([first.files, second.files]).toEqual([['README.md', 'a b.txt'], ['app/main.js']]);
    expect(output).toContain(`Branch: ${second.branch}\nWorktree: ${second.folder}\nChanged files: app/main.js`);
    expect(seenBy(callsOf(model, 'root>fixer-2')[1])).toContain('README.md\napp');
    expect(git(cwd, 'status', '--porcelain')).toBe('');
    git(cwd, 'merge', first.branch, second.branch);
    expect([git(cwd, 'ls-files'), readFileSync(join(cwd, 'app/main.js'), 'utf8')]).toEqual([
      '.gitignore\na b.txt\napp/main.js',
      'two\n',
    ]);
  });

  it('removes an unchanged worktree with its branch, and makes it again for the next task', async () => {
    const cwd = repository(FILES);
    const look = () => `${worktreesIn(cwd)} worktrees, branches "${branchesIn(cwd)}"`;
    const turns = {
      root: [task(), calling('look'), task({ resume: 'fixer-1' })],
      'root>fixer-1': [shell('cat README.md')],
      'root>fixer-1#2': [shell('echo > new.txt')],
    };
    const { go, model } = scene(cwd, turns, { tools: [tool('look', look)] });
    const { boundaries } = await go();
    expect(seenBy(callsOf(model, 'root')[2])).toMatch(/was removed[\s\S]*0 worktrees, branches ""/);
    expect(boundaries.map(({ worktree }) => worktree?.files)).toEqual([undefined, ['new.txt']]);
  });

  it.each([
    ['a commit of its own', 'git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m Mine'],
    ['only a file that git ignores', 'mkdir dist; echo > dist/out.js'],
  ])('keeps a worktree that has %s', async (_, command) => {
    const cwd = repository(FILES);
    const { boundaries } = await scene(cwd, { root: [task()], 'root>fixer-1': [shell(command)] }).go();
    expect([worktreesIn(cwd), boundaries[0].worktree.files]).toEqual([1, []]);
  });

  it("commits a failed sub-agent's work, and leaves that of a waiting one as it is", async () => {
    const cwd = repository(FILES);
    const turns = {
      root: [together(task(), task())],
      'root>fixer-1': [create('a.txt'), calling('pay'), 'Done.'],
      'root>fixer-2': [create('b.txt'), () => Promise.reject(Object.assign(new Error('No.'), { statusCode: 400 }))],
    };
    const { go, open } = scene(cwd, turns, { tools: [tool('pay', () => 'Paid.', { approval: true })] });
    const statesOf = ({ boundaries }) =>
      boundaries.map(({ status, worktree }) => [status, worktree.files, worktree.isCommitted]);
    const first = await go(open({ approve: undefined }));
    expect(statesOf(first)).toEqual([
      ['waiting', ['a.txt'], false],
      ['failed', ['b.txt'], true],
    ]);
    expect(statesOf(await open({ id: first.runId }).run())[0]).toEqual(['accepted', ['a.txt'], true]);
  });

  it('lets a reader search and view the changes, and shows hooks and tools the worktree', async () => {
    const cwd = repository(FILES);
    const folderIn = (call) => /\.agents\/worktrees\/\S+/.exec(seenBy(call))[0].replace(/".*/, '');
    const seen = [];
    const turns = {
      root: [task(), (call) => task({ subagent_type: 'reader', prompt: folderIn(call) })],
      'root>fixer-1': [create('app/new.js', 'needle\n'), calling('where')],
      'root>reader-1': [(call) => calling('grep', { pattern: 'needle', path: call.brief.task })],
    };
    const hooks = { beforeTool: ({ tool, workspace }) => void (tool === 'where' && seen.push(workspace)) };
    const tools = [tool('where', (_, { workspace }) => seen.push(workspace))];
    const { output, boundaries } = await scene(cwd, turns, { tools, hooks }).go();
    expect(output).toMatch(/id="reader-1"[\s\S]*app\/new\.js/);
    expect(seen).toEqual(Array(2).fill(join(cwd, boundaries[0].worktree.folder)));
  });

  it('shares its worktree with a plain sub-agent, and starts an isolated one from its own commit', async () => {
    const cwd = repository(FILES);
    const commit = 'git add -A; git -c user.name=A -c user.email=a@example.com commit -qm Mine';
    const { boundaries } = await scene(cwd, {
      root: [task()],
      'root>fixer-1': [task({ subagent_type: 'default' }), shell(commit), task()],
      'fixer-1>task-1': [create('plain.txt')],
      'fixer-1>fixer-1': [shell('cp plain.txt copy.txt')],
    }).go();
    expect(boundaries.map(({ worktree }) => worktree?.files)).toEqual([['plain.txt'], undefined, ['copy.txt']]);
  });

  it.each([
    ['a package of a monorepo', (cwd) => join(cwd, 'app'), 'app/new.txt'],
    [
      'itself a worktree',
      (cwd, other = join(folder(), 'other')) => git(cwd, 'worktree', 'add', other) && other,
      'new.txt',
    ],
  ])('works where the workspace is %s', async (_, choose, file) => {
    const cwd = repository(FILES);
    const turns = { root: [together(task(), task())], 'root>fixer-1': [shell('echo > new.txt')] };
    const { boundaries } = await scene(choose(cwd), turns).go();
    const { branch, files } = boundaries[0].worktree;
    expect([files, git(cwd, 'diff', '--name-only', 'main', branch)]).toEqual([[file], file]);
    expect(branchesIn(cwd)).toBe(`+ ${branch}`);
  });

  it("lets its commands use the project's installed packages", async () => {
    const cwd = repository(FILES);
    write(cwd, { 'node_modules/answer/index.js': 'module.exports = 42;' });
    const turns = { root: [task()], 'root>fixer-1': [shell('node -p "require(\'answer\') + 1"')] };
    expect((await scene(cwd, turns).go()).output).toContain('43\n[exit code 0]');
  });

  it.each([
    ['is not in a git repository', () => folder()],
    ['has no commit yet', (cwd = folder()) => git(cwd, 'init') && cwd],
  ])('fails only that sub-agent if the workspace %s', async (why, make) => {
    const result = await scene(make(), { root: [together(task(), task({ subagent_type: 'default' }))] }).go();
    expect(statusesOf(result)).toEqual({ 'root>fixer-1': 'failed', 'root>task-1': 'accepted' });
    expect(result.boundaries[0].cause).toEqual({ code: 'worktree', message: expect.stringContaining(why) });
  });

  it.each([
    [
      'was half made when its process died',
      (path, own) => {
        rmSync(join(path, 'README.md'));
        write(own, { locked: 'initializing\n' });
      },
    ],
    ['the user has deleted', (path) => rmSync(path, { recursive: true })],
  ])('makes a worktree again that %s', async (_, damage) => {
    const cwd = repository(FILES);
    const harm = () => {
      const [name] = readdirSync(join(cwd, '.git/worktrees'));
      damage(join(cwd, '.agents/worktrees', name), join(cwd, '.git/worktrees', name));
      return task({ resume: 'fixer-1' });
    };
    const turns = { root: [task(), harm], 'root>fixer-1': [create('a.txt')], 'root>fixer-1#2': [create('b.txt')] };
    expect((await scene(cwd, turns).go()).boundaries[1].worktree.files).toEqual(['a.txt', 'b.txt']);
  });

  it("runs no hook or filter of the repository's outside the sandbox", async () => {
    const [cwd, outside] = [repository({ ...FILES, '.gitattributes': '*.txt filter=own\n' }), folder()];
    write(cwd, { '.git/hooks/post-checkout': `#!/bin/sh\ntouch ${outside}/hook\n` });
    chmodSync(join(cwd, '.git/hooks/post-checkout'), 0o755);
    const { go } = scene(cwd, { root: [task()], 'root>fixer-1': [create('a.txt')] });
    expect((await go()).status).toBe('complete');
    git(cwd, 'config', 'filter.own.clean', `touch ${outside}/filter; cat`);
    await go();
    expect(readdirSync(outside)).toEqual([]);
  });

  it('does not follow a link that stands where its worktrees belong', async () => {
    const [cwd, outside] = [repository(FILES), folder()];
    symlinkSync(outside, join(cwd, '.agents'));
    const result = await scene(cwd, { root: [task()] }).go();
    expect([result.boundaries[0].cause.code, existsSync(join(outside, 'worktrees'))]).toEqual(['worktree', false]);
  });
});

it('takes isolation from an agent file, and leaves out a file that misspells it', async () => {
  const file = (value) => `---\ndescription: Mends.\nisolation: ${value}\n---\nMend.`;
  const workspace = repository({
    '.claude/agents/fixer.md': file('Worktree'),
    '.claude/agents/bad.md': file('wortree'),
  });
  const model = scriptedModel(following({ root: [task()], 'root>fixer-1': [create('a.txt')] }));
  const warnings = [];
  const onEvent = ({ type, message }) => type === 'warning' && warnings.push(message);
  const agent = new Agent({ model, tools: [...defaultTools(), taskTool()] });
  const { boundaries } = await say(new Conversation({ agent, workspace, home: folder(), env: {}, onEvent }), 'Go.');
  expect(boundaries[0].worktree.files).toEqual(['a.txt']);
  expect(warnings).toEqual([expect.stringMatching(/bad\.md: skipped, because `isolation` must be worktree/)]);
});
