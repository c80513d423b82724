import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { runStandardValidator } from '../../src/schema/validator.ts';
import { folder } from '../support/folder.ts';
import { outline, prepare, refusal } from './jobs.ts';

const scope = { infra: { cloud: ['Northbeam', 'Corveil'] }, apps: ['Tessera'] };
const kinds = ({ setup }) =>
  Object.fromEntries(Object.entries(setup.types).map(([name, type]) => [name, type.contract.kind]));
const modelObject = (modelId) => ({
  specificationVersion: 'v3',
  provider: 'test',
  modelId,
  doGenerate() {},
  doStream() {},
});
const toolObject = (name, spec?) => ({ name, description: name, input: {}, readOnly: true, run: async () => '', spec });

describe('the declared tree', () => {
  test("flat drops the supervisors and leaves the workers' briefs as they were", async () => {
    const job = { scope, worker: { task: '{item} of {group}, as {"a": 1} or {{b}}' } };
    const tree = (await prepare(job)).setup.tree;
    const flat = (await prepare(job, { flat: true })).setup.tree;
    expect(outline(flat)).toEqual(['Northbeam', 'Corveil', 'Tessera']);
    expect(flat.children[2]).toEqual(tree.children[1].children[0]);
    expect(flat.children[2].task).toBe('Tessera of apps, as {"a": 1} or {b}');
    expect((await prepare({ ...job, shape: 'flat' })).setup.tree).toEqual(flat);
  });

  test('only keeps one item and its ancestors', async () => {
    const { tree } = (await prepare({ scope }, { only: ' corveil' })).setup;
    expect([outline(tree), tree.scope]).toEqual([[['infra', [['cloud', ['Corveil']]]]], ['Corveil']]);
    expect(await refusal(prepare({ scope }, { only: 'Corviel' }))).toContain('Did you mean "Corveil"?');
  });

  test('100,000 items with notes pass, and a scope past the limit does not', async () => {
    const items = Array.from({ length: 250_001 }, (_, i) => `item ${i}`);
    const many = items.slice(0, 100_000);
    const { setup } = await prepare({ scope: many, notes: Object.fromEntries(many.map((item) => [item, 'n'])) });
    expect([setup.tree.children.length, setup.notes.length]).toEqual([100_000, 100_000]);
    expect(await refusal(prepare({ scope: items }))).toContain('more than 250,000 items');
  }, 30_000);
});

describe('contracts without `returns`', () => {
  const root = { tools: ['delegate'] };
  test.each([
    [{ scope }, { root: 'prose', supervisor: 'selection', worker: 'findings' }],
    [{}, { root: 'findings' }],
    [{ root }, { root: 'plain' }],
    [
      { root, questions: { a: 'Why?' } },
      { root: 'prose', worker: 'findings' },
    ],
    [
      { root, worker: { returns: { type: 'object' } }, agentTypes: { critic: {} } },
      { root: 'plain', worker: 'custom', critic: 'plain' },
    ],
  ])('%j', async (job, expected) => {
    expect(kinds(await prepare({ ...job, baseDir: folder() }))).toEqual(expected);
  });

  test("a lone root answers the task, about the job's name", async () => {
    const { setup } = await prepare({});
    expect(setup.tree).toMatchObject({ scope: ['brief'], children: [] });
    expect(setup.types.root.contract.questions).toEqual([{ id: 'answer', ask: 'Report.' }]);
  });
});

test('a worker with its own `returns` is still asked the questions', async () => {
  const job = { scope, limits: { agents: 6 }, worker: { returns: { type: 'object' } } };
  const { setup, warnings } = await prepare({ ...job, questions: { price: 'What price?' } });
  expect([setup.questions, warnings]).toEqual([[{ id: 'price', ask: 'What price?' }], []]);
  expect((await prepare(job)).setup.questions).toEqual([]);
});

test("a root may grant the tools of the job's own types, and never those that an agent file asks for", async () => {
  const file = (name) => `---\nname: ${name}\ndescription: From a file.\ntools: terminal\n---\nWork.`;
  const { setup, warnings } = await prepare({
    baseDir: folder({ '.agents/agents/a.md': file('coder'), '.agents/agents/b.md': file('root') }),
    root: { tools: [toolObject('delegate', { name: 'delegate', params: { maxChildren: 2 } })] },
    worker: { tools: ['search'] },
    agentTypes: { reader: { tools: ['search', 'fetch'] }, any: {} },
  });
  expect(setup.types.root.tools).toEqual([]);
  expect(setup.types.root.delegation).toEqual({
    maxChildren: 2,
    types: ['worker', 'reader', 'any', 'coder'],
    defaultType: 'worker',
    grant: [{ name: 'search' }, { name: 'fetch' }],
  });
  expect(setup.types.any.tools).toBeUndefined();
  expect(warnings).toEqual([expect.stringContaining('belongs to a role')]);
});

test('code goes into the bindings, and the setup survives JSON', async () => {
  const [model, tool, check] = [modelObject('small'), toolObject('lookup'), () => true];
  const returns = z.strictObject({ n: z.number().refine((n) => n > 0, 'must be positive') });
  const claim = z.object({ statement: z.string(), source_url: z.string() });
  const job = {
    scope,
    model: 'openai/a',
    constraints: [{ text: ' Rule. ', check }],
    worker: { model, tools: [tool], returns },
    root: { returns: z.object({ claims: z.array(claim) }), claims: 'claims[]' },
  };
  const { setup, bindings } = await prepare(job, { model: 'openai/b' });
  expect(JSON.parse(JSON.stringify(setup))).toStrictEqual(setup);
  expect(setup).toMatchObject({ model: 'openai/b', constraints: [{ text: ' Rule. ', check: { predicate: true } }] });
  expect(setup.types.worker).toMatchObject({
    model: 'test/small',
    tools: [{ name: 'lookup', inCode: true }],
    validator: true,
  });
  expect([bindings.models.get('test/small'), bindings.tools.get('lookup'), bindings.predicates.get(' Rule. ')]).toEqual(
    [model, tool, check],
  );

  const validator = bindings.validators.get('worker');
  expect(await runStandardValidator(validator, { n: 1, unresolved: ['a'] })).toEqual({
    value: { n: 1, unresolved: ['a'] },
  });
  expect(await runStandardValidator(validator, { n: 0 })).toEqual({ faults: ['n: must be positive'] });
});

test.each([
  [{ task: undefined }, 'task: is missing'],
  [{ scope: [1.1] }, 'scope[0]: must be text, got 1.1'],
  [{ scope: { a: ['x'], A: ['y'] } }, 'scope.A: names a group twice'],
  [{ scope: ['a\u001b[2J'] }, 'control character'],
  [{ scope: ['a'], shape: 'tree' }, 'the scope has no groups'],
  [{ scope, limits: { depth: 2 } }, 'limits.depth: is 2, but the declared tree has depth 3'],
  [{ scope, limits: { agents: 5 } }, 'the declared tree has 6 agents below its root'],
  [{ scope, supervisor: { task: 'On {item}.' } }, 'supervisor.task: {item} is not a placeholder here'],
  [{ worker: {} }, 'worker: would never run'],
  [{ questions: { 'a: b': 'Why?' } }, 'cannot be an id'],
  [
    { questions: { price: 'P?' }, constraints: [{ text: 'a', check: { sources: '*', questions: ['prise'] } }] },
    'Did you mean "price"?',
  ],
  [{ constraints: [{ text: 'a', check: {} }] }, 'checks nothing'],
  [{ constraints: ['a', { text: 'a', check: () => true }] }, 'has the same text as another'],
  [{ root: { covers: 'a' } }, 'root.covers: is a path into `returns`, which is missing'],
  [{ root: { returns: z.object({ at: z.date() }) } }, 'has no JSON form'],
  [{ root: { returns: { properties: { a: { type: 'string', pattern: '(' } } } } }, 'cannot be used as a schema'],
  [
    { root: { tools: [{ name: 'delegate', params: { maxChildren: 0 } }] } },
    'root.tools[0].params.maxChildren: must be',
  ],
  [{ scope, root: { tools: [toolObject('a')] }, worker: { tools: [toolObject('a')] } }, 'Two different tools'],
  [{ model: modelObject('a'), root: { model: modelObject('a') } }, 'Two model objects'],
  [{ agentTypes: { worker: {} } }, 'needs a name other than'],
  [{ modules: ['none.js'] }, 'modules[0]: Cannot load none.js'],
  [{ allowHosts: ['http://wiki'] }, 'Write host or host:port'],
  [{ workspace: 'no-such-folder' }, 'is not a folder'],
])('bad job in code %#: the message has the path and the fix', async (job, message) => {
  expect(await refusal(prepare(job))).toContain(message);
});
