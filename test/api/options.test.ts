import { pathToFileURL } from 'node:url';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Agent, Conversation, delegateTool, exportRun, loadJob, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { EXAMPLE } from '../support/cli.ts';
import { diligent } from '../support/diligent.ts';
import { customJob, isolated } from '../support/jobs.ts';

const job = () => customJob({ model: scriptedModel(diligent) });

function greet(more = {}) {
  const conversation = new Conversation({ agent: new Agent({ model: scriptedModel(() => 'Hi.') }), ...isolated(more) });
  conversation.send('Hello.');
  return conversation;
}

it("holds a run to limits that are given as an option, over the job's", async () => {
  const result = await run({ ...job(), limits: { calls: 50 } }, isolated({ limits: { calls: 5 } }));
  expect(result.status).toBe('partial');
  expect(result.usage.calls).toBeLessThanOrEqual(5);
});

it('warns of a misspelt option', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  await run(job(), isolated({ limit: { usd: 1 } }));
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('ignores the option "limit". Did you mean "limits"?'));
});

it.each([
  ['workspace', 'the job, not in `run`', () => run(job(), isolated({ workspace: '.' }))],
  ['model', '`new Agent`, not in `new Conversation`', () => new Conversation({ agent: new Agent(), model: 'a/b' })],
  ['limits', '`new Conversation`, not in `conversation.run`', () => greet().run({ limits: { calls: 1 } })],
  ['returns', '`new Conversation`, not in `new Agent`', () => new Agent({ returns: { type: 'object' } })],
])('warns that %s belongs in %s', async (key, place, call) => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  await call();
  expect(warn.mock.calls).toEqual([[`brieftree ignores the option "${key}". It belongs in ${place}.`]]);
});

it("heeds a conversation's own signal", async () => {
  expect(await greet({ signal: AbortSignal.abort() }).run()).toMatchObject({
    status: 'cancelled',
    usage: { calls: 0 },
  });
});

it.each([
  ['a controller for a signal', () => run(job(), isolated({ signal: new AbortController() })), /AbortSignal/],
  ['a list for one item', () => run(job(), isolated({ only: ['Corveil'] })), /"only" must be text/],
  ['a job that was not awaited', () => run(loadJob(pathToFileURL(EXAMPLE)), isolated()), /await/],
  ['a format for the options', () => exportRun('latest', 'html'), /must be an object/],
  ['no agent', async () => new Conversation(), /new Agent/],
  ["an agent's options for an agent", async () => new Conversation({ agent: { tools: [] } }), /new Agent/],
  [
    'a misspelt limit on children',
    () => {
      const agent = new Agent({ model: scriptedModel(diligent), tools: [delegateTool({ max_children: 2 })] });
      const conversation = new Conversation({ agent, ...isolated() });
      conversation.send('Go.');
      return conversation.run();
    },
    /Did you mean "maxChildren"/,
  ],
])('names the mistake in %s', async (_, call, message) => {
  await expect(call()).rejects.toMatchObject({ name: 'BrieftreeError', message: expect.stringMatching(message) });
});
