import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { jsonSchema, tool } from '@ai-sdk/provider-utils';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { z as z3 } from 'zod/v3';
import { Agent, Conversation, defaultTools, defineTool, registerTool } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { say } from '../runtime/conversations.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';

/** Has an agent with these tools make each call in turn, and gives what it read back. */
async function callTools(tools, calls, options = {}) {
  const model = scriptedModel({
    root: [...calls.map(([name, input]) => ({ calls: [{ tool: name, input }] })), 'Done.'],
  });
  const sent = vi.spyOn(model, 'doGenerate');
  const workspace = folder();
  const result = await say(
    new Conversation({ agent: new Agent({ model, tools }), workspace, ...isolated(options) }),
    'Go.',
  );
  const read = model.calls.at(-1).messages.flatMap(({ role, text }) => (role === 'tool' ? text : []));
  return { result, read, workspace, offered: sent.mock.calls[0][0].tools };
}

describe('an AI SDK tool', () => {
  const execute = async ({ city }) => ({ city, degrees: 4 });
  const weather = tool({ description: 'The forecast', inputSchema: z.object({ city: z.string() }), execute });
  const plain = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
  registerTool('weather', weather);

  test.for([
    ['in a map', { weather }],
    ['in a map within a list', [...defaultTools(), { weather }]],
    ['through defineTool', [defineTool({ name: 'weather', ...weather })]],
    ['by its registered name', ['weather']],
    ['with Zod 3', { weather: tool({ inputSchema: z3.object({ city: z3.string() }), execute }) }],
    ['with jsonSchema()', { weather: tool({ inputSchema: jsonSchema(plain), execute }) }],
    [
      'as a Zod 3 definition',
      [defineTool({ name: 'weather', description: '', input: z3.object({ city: z3.string() }), run: execute })],
    ],
  ])('works %s, and its input is validated', async ([, tools]) => {
    const { read, offered } = await callTools(tools, [
      ['weather', { city: 'Oslo' }],
      ['weather', { city: 1 }],
    ]);
    expect(read).toEqual(['{"city":"Oslo","degrees":4}', expect.stringContaining('not valid: city:')]);
    expect(offered.find(({ name }) => name === 'weather').inputSchema).toMatchObject(plain);
  });

  test('may ask for approval, report progress and write its own output', async () => {
    const pay = tool({
      inputSchema: z.object({ usd: z.number() }),
      needsApproval: ({ usd }) => usd > 10,
      async *execute({ usd }, { toolCallId, abortSignal }) {
        yield 'paying';
        yield `${usd} ${toolCallId} ${abortSignal.aborted}`;
      },
      toModelOutput: ({ output }) => ({ type: 'text', value: `Paid ${output}` }),
    });
    const approve = vi.fn(() => false);
    const { read } = await callTools(
      { pay },
      [
        ['pay', { usd: 5 }],
        ['pay', { usd: 50 }],
      ],
      { approve },
    );
    expect(read).toEqual(['Paid 5 call-1-1 false', expect.not.stringContaining('Paid')]);
    expect(approve.mock.calls).toMatchObject([[{ action: 'pay {"usd":50}' }]]);
  });

  test.for([
    [[weather], 'give it a name, as in `tools: { weather }`'],
    [{ weather: tool({ inputSchema: z.object({}) }) }, 'give it an `execute` function'],
    [{ finish: weather }, 'reserved'],
  ])('that cannot be used is refused before any call: %#', async ([tools, message]) => {
    await expect(callTools(tools, [])).rejects.toThrow(message);
  });
});

describe('a changed tool', () => {
  const [, editor] = defaultTools();
  const create = { command: 'create', path: 'a.txt', file_text: 'a' };
  const own = defineTool({ name: 'own', description: '', input: { type: 'object' }, run: () => 'Ran.' });

  test('runs its new function, under its new name', async () => {
    const tools = [
      { ...editor, run: () => ({ mine: true }) },
      { ...editor, name: 'edit' },
    ];
    const { read } = await callTools(tools, [
      ['file_editor', create],
      ['edit', create],
    ]);
    expect(read).toEqual(['{"mine":true}', 'Wrote a.txt.']);
  });

  test.for([
    { ...editor, approval: true },
    { ...editor, approval: ({ command }) => command !== 'view' },
    { ...own, approval: true },
  ])('waits for approval: %#', async (changed) => {
    const { result, workspace } = await callTools([changed], [[changed.name, create]]);
    expect(result).toMatchObject({ status: 'waiting', approvals: [{ action: expect.stringContaining('a.txt') }] });
    expect(existsSync(join(workspace, 'a.txt'))).toBe(false);
  });

  test('is refused if the change could have no effect', async () => {
    await expect(callTools([{ ...editor, needsApproval: true }], [])).rejects.toThrow('write `approval` in place');
  });
});

test.for([
  ['Zod 4', z],
  ['Zod 3', z3],
])("a conversation's reply is typed by `returns`, in %s", async ([, zod]) => {
  const returns = zod.object({ total: zod.number().refine((total) => total > 0, 'must be positive') });
  const model = scriptedModel({
    root: [{ returns: { total: 0 } }, { returns: { total: 2 } }, { returns: { total: 3 } }],
  });
  const conversation = new Conversation({ agent: new Agent({ model }), workspace: folder(), returns, ...isolated() });
  expect((await say(conversation, 'Add one and one.')).output).toEqual({ total: 2 });
  expect(model.calls[1].messages.at(-1).text).toContain('must be positive');
  expect((await say(conversation, 'Add one more.')).output).toEqual({ total: 3 });
});
