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
    tools: ['terminal'],
    instructions: 'You fix tests.',
  });
  expect(warnings).toEqual([]);
});

test.for<[string, string[] | null]>([
  ['tools: Read, Grep, Bash', ['file_editor', 'terminal']],
  ['Tools: Read Edit bash # for now', ['file_editor', 'terminal']],
  ['tools: [WebFetch, Task, search]', ['fetch', 'delegate', 'search']],
  ['tools:\n- TodoWrite\n- TerminalTool', ['task_tracker', 'terminal']],
  ['tools:\n\t- Read\n\t- Bash', ['file_editor', 'terminal']],
  ['tools: Read, Grep, Glob', ['file_editor']],
  ['disallowedTools: Bash', ['file_editor', 'task_tracker']],
  ['tools: []', []],
  ['tools: *', null],
  ['tools:', null],
  ['color: red', null],
])('case 24: %j gives %j', async ([front, tools]) => {
  expect(await load(front)).toMatchObject({ agent: { tools }, warnings: [] });
});

test('an unknown tool is a warning, and a restricted one is not widened', async () => {
  const { agent, warnings } = await load('tools: Read, constructor, Bash(git diff:*)');
  expect(agent.tools).toEqual(['file_editor']);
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
  expect(await loadAgentFiles(dir)).toMatchObject({ agents: [{ name: 'a', tools: ['terminal'] }], warnings: [] });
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
