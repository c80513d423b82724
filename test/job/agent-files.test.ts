import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadAgentFiles } from '../../src/job/agent-files.ts';
import { folder } from '../support/folder.ts';

const fileOf = (front: string) => `---\n${front}\n---\n\nYou fix tests.\n`;

async function load(front: string) {
  const { agents, warnings } = await loadAgentFiles(folder({ '.claude/agents/fixer.md': fileOf(front) }));
  return { agent: agents[0], warnings };
}

test.for([
  ['Use when: tests fail'],
  ['Fixes issue #12'],
  ['[WIP] "quoted", *starred*: yes'],
  ['"Fast" and careful'],
  ['@team {a: b}'],
  ['1.10'],
  ['"Use when: quoted"', 'Use when: quoted'],
  ['>\n  Use when:\n  folded', 'Use when: folded'],
  ['Examples:\nContext: red\nuser: "fix it"\nassistant: "ok"', 'Examples: Context: red user: "fix it" assistant: "ok"'],
])('case 23: the description %j loads whole', async ([typed, read = typed]) => {
  const { agent, warnings } = await load(`description: ${typed}\ntools: Bash\nargument-hint: [a] [b]`);
  expect(agent).toMatchObject({
    name: 'fixer',
    description: read,
    tools: [{ name: 'terminal' }],
    instructions: 'You fix tests.',
  });
  expect(warnings).toEqual([]);
});

test.for<[string, string[] | null]>([
  ['tools: Read, Grep, Bash', ['file_editor view', 'grep', 'terminal']],
  ['Tools: Read Edit bash # for now', ['file_editor view str_replace insert undo_edit', 'terminal']],
  ['tools: [WebFetch, Task, search]', ['fetch', 'delegate', 'search']],
  ['tools:\n- TodoWrite\n- TerminalTool', ['task_tracker', 'terminal']],
  ['tools:\n\t- Write\n\t- Bash', ['file_editor create', 'terminal']],
  ['tools: Read, file_editor, Glob, BashOutput, KillShell', ['file_editor', 'glob']],
  ['tools: Read, Write, Bash\ndisallowedTools: Write, Bash(rm:*)', ['file_editor view']],
  ['tools: mcp__wiki__find, mcp__wiki__get\nmcpServers: [mail]', ['wiki find get', 'mail']],
  ['tools: file_editor, Bash, Grep, Agent\npermissionMode: plan', ['file_editor view', 'grep']],
  ['permissionMode: plan', ['file_editor view', 'grep', 'glob']],
  ['disallowedTools: Bash', null],
  ['tools: []', []],
  ['tools: *', null],
  ['tools:', null],
  ['color: red', null],
])('case 24: %j gives %j', async ([front, tools]) => {
  const { agent, warnings } = await load(front);
  expect(agent.tools?.map(({ name, only = [] }) => [name, ...only].join(' ')) ?? null).toEqual(tools);
  expect(warnings).toEqual([]);
});

test.for([
  ['hooks:\n  PreToolUse: []', '`hooks` are not run'],
  ['memory: user\nallowed-tools: Read', '`memory`, `allowed-tools` have no effect'],
  ['permissionMode: bypassPermissions', 'cannot change which calls need approval'],
  ['mcpServers:\n  - browser: {command: npx}', 'is not started'],
  ['tools: Agent(worker)', 'may delegate to any type'],
  ['disallowedTools: Wirte', '"Wirte", which is no tool'],
  ['skills: [absent]', 'the skill "absent" is left out'],
  ['effort: great', 'the effort "great"'],
])('%j has no effect, and says so', async ([front, why]) => {
  expect(await load(front)).toMatchObject({ agent: { name: 'fixer' }, warnings: [expect.stringContaining(why)] });
});

test('effort, turns and skills are read', async () => {
  const dir = folder({
    '.claude/agents/fixer.md': fileOf('effort: max\nmaxTurns: 4\nskills:\n  - house-style'),
    '.claude/skills/house-style/SKILL.md': '---\nname: house-style\n---\nUse tabs.',
  });
  const [agent] = (await loadAgentFiles(dir)).agents;
  expect(agent).toMatchObject({ settings: { reasoning: 'xhigh' }, maxTurns: 4 });
  expect(agent.instructions).toMatch(/^You fix tests\.\n\nThe skill house-style.*\nUse tabs\.$/);
});

test("files are found in subfolders, up to the checkout's top and in the home folder, and the nearest wins", async () => {
  const home = folder({
    '.claude/agents/a.md': fileOf('description: home'),
    '.claude/agents/c.md': fileOf('description: home'),
    'work/.claude/agents/outside.md': fileOf(''),
    'work/repo/.git/HEAD': '',
    'work/repo/.claude/agents/README.md': 'Our agents.',
    'work/repo/.claude/agents/a.md': fileOf('description: top'),
    'work/repo/.claude/agents/review/b.md': fileOf('description: top'),
    'work/repo/app/.claude/agents/a.md': fileOf('description: app'),
  });
  const { agents, warnings } = await loadAgentFiles(join(home, 'work/repo/app'), { env: { HOME: home } });
  expect(agents.map(({ name, description }) => `${name} ${description}`)).toEqual(['a app', 'b top', 'c home']);
  expect(warnings).toEqual([]);
});

test('an unknown tool is a warning, and a restricted one is not widened', async () => {
  const { agent, warnings } = await load('tools: Read, constructor, Bash(git diff:*)');
  expect(agent.tools).toEqual([{ name: 'file_editor', only: ['view'] }]);
  expect(warnings).toEqual([expect.stringMatching(/fixer\.md.*"constructor"/), expect.stringContaining('git diff')]);
});

test.for<[string, string | undefined, number]>([
  ['inherit', undefined, 0],
  ['Sonnet # cheap', undefined, 0],
  ['ollama/qwen3:8b', 'ollama/qwen3:8b', 0],
  ['gpt-5', undefined, 1],
])('case 24: the model %j is %j', async ([typed, model, warned]) => {
  const { agent, warnings } = await load(`model: ${typed}`);
  expect([agent.model, warnings.length]).toEqual([model, warned]);
});

test('a contract loads, and rules stay as they were typed', async () => {
  const rules = 'constraints:\n  - Dates: ISO only\n  - "No guesses"\n  - Rank #1 only,\n    by sales';
  const { agent } = await load(`name: 007\nreturns:\n  type: object\ncovers: rows[].name\n${rules}`);
  expect(agent).toMatchObject({ name: '007', returns: { type: 'object' }, covers: 'rows[].name' });
  expect(agent.constraints).toEqual(['Dates: ISO only', 'No guesses', 'Rank #1 only, by sales']);
});

test('a file saved on Windows, in a folder that both names lead to, loads once', async () => {
  const dir = folder({
    '.agents/agents/A.MD': `\ufeff${fileOf('name: a \ntools: Bash').replaceAll('\n', '\r\n')}`,
  });
  symlinkSync('.agents', join(dir, '.claude'));
  expect(await loadAgentFiles(dir)).toMatchObject({
    agents: [{ name: 'a', tools: [{ name: 'terminal' }] }],
    warnings: [],
  });
});

test.for<[string | Buffer, string]>([
  ['---js\n{name: (globalThis.ran = "x")}\n---\n', 'must start with YAML front matter'],
  [fileOf('returns: !!js/function "function () { globalThis.ran = 1 }"'), 'not valid YAML'],
  ['---\nname: b\n', 'no closing line'],
  [fileOf('name: GOOD'), 'already defines'],
  [fileOf('tools: Read\ntools: Bash'), 'given twice'],
  [fileOf('tools:\n  bash: false'), 'list of names'],
  [fileOf('returns: {type: objekt}'), 'returns.type'],
  [fileOf('constraints:\n  - text: Recent\n    check: {asOfFrom: 2025-01-01}'), 'belongs in a job file'],
  [Buffer.from(fileOf('name: b'), 'utf16le'), 'UTF-8'],
  [Buffer.from(`\ufeff${fileOf('name: b')}`, 'utf16le'), 'not saved as UTF-8'],
  [Buffer.from(fileOf('name: café'), 'latin1'), 'not saved as UTF-8'],
  ['x'.repeat(200_001), 'limit'],
])('a broken file is a warning that names it, and the others load: %#', async ([content, why]) => {
  const dir = folder({ '.agents/agents/good.md': fileOf(''), '.claude/agents/bad.md': content });
  const { agents, warnings } = await loadAgentFiles(dir);
  expect(agents.map(({ name }) => name)).toEqual(['good']);
  expect(warnings).toEqual([expect.stringMatching(`bad\\.md: skipped.*${why}`)]);
  expect(globalThis).not.toHaveProperty('ran');
});

test('a folder without agent files has none', async () => {
  expect(await loadAgentFiles(folder())).toEqual({ agents: [], warnings: [] });
});

test('a UTF-8 file that contains the replacement character loads with it', async () => {
  const { agent, warnings } = await load('description: Repairs text in which \ufffd appears');
  expect(agent.description).toBe('Repairs text in which \ufffd appears');
  expect(warnings).toEqual([]);
});
