import { expect, it } from 'vitest';
import { run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { calling, following, handingOut, httpError, statusesOf } from '../runtime/agents.ts';
import { conversationOf, say, tool } from '../runtime/conversations.ts';
import { command } from '../support/background.ts';
import { seenBy, together } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';

const typed = (types) =>
  together(
    command('spawn', { ids: Object.keys(types), agent_types: Object.values(types) }),
    command('delegate', { tasks: Object.fromEntries(Object.keys(types).map((id) => [id, 'Go.'])) }),
  );

it('fails only the sub-agents whose type names a model that does not exist', async () => {
  const gone = scriptedModel(() => Promise.reject(httpError(404, 'The model `gone` does not exist')), { name: 'gone' });
  const model = scriptedModel(following({ root: [typed({ a: 'broken', b: 'default', c: 'broken' })] }));
  const agent = { agentTypes: { broken: { model: gone } } };
  const result = await say(conversationOf(model, { home: folder(), env: {} }, { agent }), 'Go.');
  expect(statusesOf(result)).toEqual({ 'root>a': 'failed', 'root>b': 'accepted', 'root>c': 'failed' });
  expect([result.status, result.output]).toEqual(['partial', expect.stringMatching(/Failed: .*HTTP 404/)]);
});

it('tells a parent which limit stopped its sub-agent, and what it had done', async () => {
  const writes = [1, 2, 3, 4, 5].map((n) => calling('write', { text: 'x'.repeat(5000), path: `${n}.txt` }));
  const model = scriptedModel(following({ root: [handingOut(['a'])], 'root>a': writes }));
  const tools = [tool('write', ({ path }) => (path === '2.txt' ? Promise.reject(new Error('Full.')) : 'Written.'))];
  const result = await say(conversationOf(model, { home: folder(), env: {}, limits: { calls: 5 } }, { tools }), 'Go.');
  expect(result.status).toBe('partial');
  expect(result.output).toContain("Failed: a limit was reached (the run's limits.calls)");
  expect(result.output.match(/\d\.txt"}: \w+/g)).toEqual(['1.txt"}: done', '2.txt"}: failed', '3.txt"}: done']);
  expect(result.output.length).toBeLessThan(1000);
});

it.each([
  ['no check', 'No press.'],
  ['another check', { text: 'No press.', check: { notSources: ['*blog*'] } }],
])("applies the check of a type's constraint when the job has the same text with %s", async (_, constraint) => {
  const baseDir = folder({ 'press.md': 'Acme has 12 shops.' });
  const claim = { type: 'object', properties: { statement: { type: 'string' }, source_url: { type: 'string' } } };
  const finder = {
    returns: { type: 'object', properties: { found: { type: 'array', items: claim } } },
    claims: 'found[]',
    tools: ['search'],
    constraints: [{ text: 'No press.', check: { notSources: ['*press*'] } }],
  };
  const cite = { returns: { found: [{ statement: 'Acme has 12 shops.', source_url: 'press.md' }] } };
  const turns = { root: [typed({ a: 'finder' })], 'root>a': [calling('search', { query: 'shops' }), cite, cite, cite] };
  const model = scriptedModel(following(turns));
  const job = { name: 'shops', task: 'Count.', model, baseDir, sources: ['press.md'], constraints: [constraint] };
  const result = await run(
    { ...job, root: { tools: ['delegate'] }, agentTypes: { finder } },
    { home: folder(), env: {} },
  );
  const last = model.calls.findLast(({ brief }) => brief.boundaryId === 'root>a');
  expect(result.claims).toEqual([]);
  expect(seenBy(last)).toContain('Breaks the constraint "No press."');
  expect(last.system.match(/No press\./g)).toHaveLength(1);
});
