import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { defaultTools } from '../../src/tools/built-in.ts';
import { defineTool } from '../../src/tools/define.ts';
import { isKnownTool, loadModules, registerTool, Toolbox } from '../../src/tools/registry.ts';
import { taskTracker } from '../../src/tools/task-tracker.ts';
import { folder } from '../support/folder.ts';
import { agentIn } from './agent.ts';

const toolNamed = (name: string, result?: unknown) =>
  defineTool({ name, description: '', input: { type: 'object' }, run: () => result });
const toolbox = (inCode = new Map()) => new Toolbox({ inCode, mcpServers: {}, baseDir: '.', env: {} });

describe('defineTool', () => {
  test('run gets parsed input, and none of the secrets', async () => {
    const tool = defineTool({
      name: 'weather',
      description: 'The forecast',
      input: z.object({ city: z.string(), days: z.number().default(3) }),
      run(input, context) {
        return { ...input, told: Object.keys(context).join() };
      },
    });
    const { call } = agentIn('.');
    expect(await call(tool, { city: 'Oslo' })).toBe(
      '{"city":"Oslo","days":3,"told":"runId,boundaryId,workspace,signal"}',
    );
    expect(await call(toolNamed('quiet'), {})).toBe('Done.');
  });

  test.for([z.object({ city: z.string() }), { type: 'object', properties: { city: { type: 'string' } } }])(
    'bad input names its field, and neither runs nor asks for approval',
    async (input) => {
      const run = vi.fn();
      const tool = defineTool<unknown>({ name: 'weather', description: '', input, run, approval: true });
      const { call, context } = agentIn('.');
      expect(await tool.approval?.({ city: 1 }, context)).toBeUndefined();
      await expect(call(tool, { city: 1 })).rejects.toThrow('city:');
      expect(run).not.toHaveBeenCalled();
    },
  );

  test('approval may depend on the input', async () => {
    const input = z.object({ usd: z.number() });
    const tool = defineTool({ name: 'pay', description: '', input, run() {}, approval: ({ usd }) => usd > 10 });
    expect(await tool.approval?.({ usd: 5 }, agentIn('.').context)).toBeUndefined();
    expect(await tool.approval?.({ usd: 50 }, agentIn('.').context)).toBe('pay {"usd":50}');
  });

  test.for(['', 'two words', 'a.b', '1st', 'x'.repeat(65), 'finish', 'read_result'])('%j is no name', (name) => {
    expect(() => toolNamed(name)).toThrow('Cannot define the tool');
  });

  test('input that is not an object is refused', () => {
    expect(() => defineTool({ name: 'a', description: '', input: z.string(), run() {} })).toThrow('"object"');
  });
});

describe('the registry', () => {
  test('a factory runs once for each set of params', async () => {
    const factory = vi.fn(async ({ table }: { table: string }) => toolNamed('lookup', table));
    registerTool('lookup', factory);
    const box = toolbox();
    const specs = ['a', 'b'].map((table) => ({ name: 'lookup', params: { table } }));
    const [tool] = await box.open([specs[0], specs[0]]);
    expect(tool.spec).toEqual(specs[0]);
    expect(await agentIn('.').call(tool, {})).toBe('a');
    await expect(box.open(specs)).rejects.toThrow('two tools named "lookup"');
    expect(factory).toHaveBeenCalledTimes(2);
  });

  test('another copy of the package shares it', async () => {
    vi.resetModules();
    const copy = await import('../../src/tools/registry.ts');
    expect(copy.registerTool).not.toBe(registerTool);
    copy.registerTool('from_copy', toolNamed('from_copy'));
    expect(isKnownTool('from_copy')).toBe(true);
  });

  test('default tools and tools in code are made again from their specs', async () => {
    const specs = [...defaultTools().flatMap(({ spec }) => spec ?? []), { name: 'mine', inCode: true as const }];
    const tools = await toolbox(new Map([['mine', toolNamed('mine')]])).open(specs);
    expect(tools.map(({ name }) => name)).toEqual(['terminal', 'file_editor', 'task_tracker', 'mine']);
  });

  test.for([
    [{ name: 'constructor' }, 'There is no tool "constructor". The tools are terminal'],
    [{ name: 'mine', inCode: true }, 'exists only in the program'],
    [{ name: 'terminal', params: { a: 1 } }, 'takes no `params`'],
  ] as const)('%j is a bad job', async ([spec, text]) => {
    const message = expect.stringContaining(text);
    await expect(toolbox().open([spec])).rejects.toMatchObject({ code: 'bad-job', message });
  });

  test('a name cannot be taken over', () => {
    expect(() => registerTool('terminal', toolNamed('terminal'))).toThrow('another tool has that name');
  });

  test('a module that throws is named', async () => {
    const dir = folder({ 'tools.mjs': 'throw new Error("no database")' });
    await expect(loadModules(['./tools.mjs'], dir)).rejects.toThrow(/\.\/tools\.mjs.*no database/);
  });
});

test('each agent has its own task list', async () => {
  const { call } = agentIn('.');
  await call(taskTracker, { command: 'plan', task_list: [{ title: 'Read', status: 'done' }, { title: 'Write' }] });
  await expect(call(taskTracker, { command: 'plan' })).rejects.toThrow('task_list');
  expect(await call(taskTracker, { command: 'view' })).toBe('1. [done] Read\n2. [todo] Write');
  expect(await agentIn('.').call(taskTracker, {})).toBe('The list is empty.');
});
