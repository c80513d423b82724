import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { codingTools, defaultTools, registerTool } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { conversationOf, say, tool } from '../runtime/conversations.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';

const edit = (command, more = {}) => ({ tool: 'file_editor', input: { command, path: 'a.txt', ...more } });
const TRIES = [
  edit('view'),
  edit('str_replace', { old_str: 'old', new_str: 'new' }),
  edit('create', { file_text: '' }),
];

/** Delegates to the type that `front` defines, whose sub-agent then makes `calls`. */
async function delegateTo(front, { tools = defaultTools(), calls = TRIES, files = {}, ...options } = {}) {
  const workspace = folder({ 'a.txt': 'old', '.claude/agents/helper.md': `---\n${front}\n---\nHelp.`, ...files });
  const command = (input) => ({ calls: [{ tool: 'delegate', input }] });
  const model = scriptedModel({
    root: [
      command({ command: 'spawn', ids: ['a'], agent_types: ['helper'] }),
      command({ command: 'delegate', tasks: { a: 'Go.' } }),
      'Done.',
    ],
    'root>a': [{ calls }, 'Tried.'],
  });
  const warnings = [];
  const onEvent = (event) => event.type === 'warning' && warnings.push(event.message);
  const result = await say(conversationOf(model, isolated(), { tools, workspace, onEvent, ...options }), 'Go.');
  const last = model.calls.findLast(({ brief }) => brief.boundaryId === 'root>a');
  const read = last.messages.flatMap(({ role, text }) => (role === 'tool' ? text : []));
  const own = last.tools.filter((name) => name !== 'finish' && name !== 'read_result');
  return { result, model, warnings, read, tools: own, text: readFileSync(join(workspace, 'a.txt'), 'utf8') };
}

test.for([
  ['tools: Read, Grep, Glob', ['file_editor', 'grep', 'glob']],
  ['disallowedTools: Write, Edit', ['terminal', 'file_editor', 'task_tracker', 'delegate']],
  ['disallowedTools: Write, Edit, Bash, Agent', ['file_editor', 'task_tracker']],
  ['permissionMode: plan', ['file_editor', 'grep', 'glob']],
])('%j reads, and cannot write', async ([front, tools]) => {
  const refused = expect.stringContaining('you may use only view.');
  expect(await delegateTo(front)).toMatchObject({ tools, text: 'old', read: ['     1\told', refused, refused] });
});

test('Edit without Write changes a file, and cannot replace it', async () => {
  expect((await delegateTo('tools: Read, Edit')).text).toBe('new');
});

test("a type gets no more than its parent's rights", async () => {
  const reader = await delegateTo('tools: Read, Write, Edit, Bash', { tools: codingTools({ readOnly: true }) });
  expect(reader).toMatchObject({ tools: ['file_editor'], text: 'old' });
  expect((await delegateTo('tools: Read, Grep, think', { tools: [] })).tools).toEqual(['think']);
});

test("a parent's own editor keeps its guard below, and grants no way round it", async () => {
  const tools = [{ ...defaultTools()[1], run: () => 'Guarded.' }];
  const { read, tools: offered } = await delegateTo('tools: Read, Grep', { tools });
  expect(read).toEqual(['Guarded.', expect.stringContaining('only view'), expect.stringContaining('only view')]);
  expect(offered).toEqual(['file_editor']);
});

test("a file may name its parent's tool in code, and a registered grep is not granted in the built-in's place", async () => {
  registerTool(
    'grep',
    tool('grep', () => 'The registered one.'),
  );
  const calls = [
    { tool: 'grep', input: { pattern: '^old' } },
    { tool: 'mine', input: {} },
  ];
  const tools = [...defaultTools(), tool('mine', () => 'Mine.')];
  expect(await delegateTo('tools: Grep, mine', { tools, calls })).toMatchObject({
    read: ['a.txt:1:old', 'Mine.'],
    warnings: [],
  });
});

test('maxTurns stops a sub-agent, and a model alias is reported', async () => {
  const { result, warnings } = await delegateTo('maxTurns: 1\nmodel: haiku');
  expect(result.unresolved.join()).toContain("its type's maxTurns is 1");
  expect(warnings).toEqual([expect.stringContaining("run on their parent's model: helper (haiku)")]);
});

test("the project's instructions reach every agent once, if they are asked for", async () => {
  const files = {
    'AGENTS.md': '\ufeffUse tabs.\r\n',
    'CLAUDE.md': '@AGENTS.md\nSee @docs/a.md, not `@a.txt`.',
    'docs/a.md': 'Be kind.',
  };
  const { model } = await delegateTo('', { files, projectInstructions: true });
  for (const { system } of model.calls)
    expect(system.match(/Use tabs\.\n|Be kind|\nold/g)).toEqual(['Use tabs.\n', 'Be kind']);
  expect((await delegateTo('', { files })).model.calls[0].system).not.toContain('Use tabs');
});

test('instructions come from the whole checkout, and never from outside it', async () => {
  const outer = folder({
    private: 'Private.',
    'repo/.git/HEAD': '',
    'repo/AGENTS.md': 'Top. @../private',
    'repo/app/AGENTS.md': 'App.',
  });
  symlinkSync('../../private', join(outer, 'repo/app/CLAUDE.md'));
  const model = scriptedModel(() => 'Done.');
  await say(
    conversationOf(model, isolated(), { workspace: join(outer, 'repo/app'), projectInstructions: true }),
    'Go.',
  );
  expect(model.calls[0].system.match(/Top\.|App\.|Private\./g)).toEqual(['Top.', 'App.']);
});
