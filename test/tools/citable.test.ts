import { join } from 'node:path';
import { expect, it } from 'vitest';
import { defineTool, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { callsOf, except, passagesOf } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';

const ACCOUNT = { name: 'Acme', revenue: 120000 };
const CALL = { tool: 'accounts', input: { company: 'Acme' } };

function accounts(result, more = { citable: true }) {
  return defineTool({ name: 'accounts', description: 'Looks.', input: { type: 'object' }, run: () => result, ...more });
}

/** The worker makes its calls, claims `value` from the last passage that mentions Acme, and gives up if refused. */
async function runWorker(tools, { uses = [CALL], value = 120000, options = isolated(), ...more } = {}) {
  const respond = (call) => {
    const made = call.messages.filter(({ role }) => role === 'assistant').length;
    if (made < uses.length) return { calls: [uses[made]] };
    const passage = passagesOf(call).findLast(({ text }) => text.includes('Acme'))?.id ?? 'p00000000';
    const claim = { question: 'revenue', passage, statement: `Acme had revenue of ${value}.`, value };
    const claims = made === uses.length ? [{ ...claim, unit: null, asOf: null }] : [];
    return { returns: { claims, unresolved: claims.length > 0 ? [] : ['revenue: not found'], summary: 'Looked.' } };
  };
  const model = scriptedModel(except({ 'root>acme': respond }));
  const job = { name: 'crm', task: 'Review.', scope: ['Acme'], questions: { revenue: 'What was revenue?' } };
  const result = await run({ ...job, baseDir: folder({}), model, worker: { tools }, ...more }, options);
  const calls = callsOf(model, 'root>acme');
  return { result, calls, told: calls.slice(1).map(({ messages }) => messages.at(-1).text) };
}

it.each([
  ['an object', ACCOUNT],
  ['rows', [{ name: 'Bolt', revenue: 5 }, ACCOUNT]],
  ['JSON Lines', `{"name":"Bolt","revenue":5}\n${JSON.stringify(ACCOUNT)}\n`],
  ['a sentence', 'Acme had revenue of 120,000.'],
  ['a Markdown table', '| Name | Revenue |\n| --- | --- |\n| Acme | 120,000 |\n| Bolt | 5 |'],
  ['HTML', '<p>Acme had revenue of <b>120,000</b>.</p>'],
])('cites a figure from a tool that returns %s, by the call that gave it', async (_name, returned) => {
  const { result } = await runWorker([accounts(returned)]);
  const source = { tool: 'accounts', name: 'accounts {"company":"Acme"}' };
  expect(result.claims).toMatchObject([{ value: 120000, source }]);
});

it.each([
  ['that the result does not have', accounts(ACCOUNT), { value: 130000 }],
  ['that is only in the arguments', accounts(ACCOUNT), { value: 7000, uses: [{ ...CALL, input: { revenue: 7000 } }] }],
  ['from a tool that is not citable', accounts(ACCOUNT, {}), {}],
  [
    'from a tool that a constraint rules out',
    accounts(ACCOUNT),
    { constraints: [{ text: 'Use no tool.', check: { notSources: ['tool:*'] } }] },
  ],
])('refuses a figure %s', async (_name, tool, more) => {
  const { result, calls } = await runWorker([tool], more);
  expect([result.claims, calls.length]).toEqual([[], 3]);
});

it('lets a constraint allow one tool', async () => {
  const constraints = [{ text: 'Use the accounts.', check: { sources: ['tool:accounts'] } }];
  expect((await runWorker([accounts(ACCOUNT)], { constraints })).result.claims).toHaveLength(1);
});

it('shows the start of a large result, and lets the worker search the rest', async () => {
  const rows = Array.from({ length: 4000 }, (_, i) => ({ name: `Firm ${i}`, revenue: i }));
  const uses = [CALL, { tool: 'search', input: { query: 'Acme' } }];
  const { result, told } = await runWorker([accounts([...rows, ACCOUNT])], { uses });
  expect(told[0]).toMatch(/\[cut: \d+ of \d+ passages shown; use search or read for the rest\]$/);
  expect(told[0]).not.toContain('Acme');
  expect(result.claims).toHaveLength(1);
});

it('says that an empty result cannot be cited, and passes an error on as it is', async () => {
  expect((await runWorker([accounts('')])).told[0]).toBe('[This result cannot be cited: it is empty.]');
  const broken = { ...accounts(''), run: () => Promise.reject(new Error('Acme has no account.')) };
  expect((await runWorker([broken])).told[0]).toBe('Acme has no account.');
});

it('stores only what a hook has left of the result', async () => {
  const hooks = { afterTool: ({ output }) => ({ output: output.replace('Jo Bloggs', 'removed') }) };
  const { result } = await runWorker([accounts({ ...ACCOUNT, contact: 'Jo Bloggs' })], { hooks });
  expect(result.claims[0].passage.text).toContain('contact: removed');
});

it('calls the tool again under `reuse`, since its answer may have changed', async () => {
  const options = isolated({ reuse: true });
  await runWorker([accounts(ACCOUNT)], { options });
  const { result } = await runWorker([accounts({ ...ACCOUNT, revenue: 150000 })], { options, value: 150000 });
  expect(result.claims).toMatchObject([{ value: 150000 }]);
});

it("cites the structured data of a citable MCP server's result", { timeout: 30_000 }, async () => {
  const args = [join(import.meta.dirname, 'fixtures/accounts-server.js')];
  const mcpServers = { crm: { command: process.execPath, args, citable: true } };
  const { result } = await runWorker(['crm'], { mcpServers });
  expect(result.claims).toMatchObject([{ value: 120000, source: { tool: 'accounts' } }]);
  expect(result.claims[0].passage.text).toContain('[1] > revenue: 120000');
});
