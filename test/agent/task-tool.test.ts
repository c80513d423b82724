import { expect, it } from 'vitest';
import { Agent, Conversation, delegateTool, taskTool } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { calling, following, statusesOf } from '../runtime/agents.ts';
import { say, tool } from '../runtime/conversations.ts';
import { command } from '../support/background.ts';
import { seenBy, together } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { gate } from '../support/gate.ts';

const task = (input) => calling('task', { description: 'A task', prompt: 'Look.', ...input });
const returns = { type: 'object', required: ['verdict'], properties: { verdict: { enum: ['pass', 'fail'] } } };

async function converse(turns, { tools = [taskTool()], limits, ...options } = {}) {
  const model = scriptedModel(following(turns));
  const agentTypes = { reviewer: { description: 'Reviews.', returns } };
  const agent = new Agent({ model, tools, agentTypes, constraints: ['Be brief.'], ...options });
  const result = await say(new Conversation({ agent, workspace: folder(), home: folder(), env: {}, limits }), 'Go.');
  return { result, calls: model.calls };
}

it('starts a typed sub-agent under the same rules and checks, and continues it by its id', async () => {
  const { result, calls } = await converse({
    root: [task({ subagent_type: 'Reviewer' }), task({ resume: 'reviewer-1', prompt: 'Look again.' })],
    'root>reviewer-1': [{ returns: { verdict: 'maybe' } }, { returns: { verdict: 'fail' } }],
    'root>reviewer-1#2': [{ returns: { verdict: 'pass' } }],
  });
  expect(calls[0].tools).toEqual(['task', 'read_result', 'finish']);
  expect(calls[1].system).toContain('- Be brief.');
  expect(seenBy(calls[3])).toMatch(/"resume": "reviewer-1"[\s\S]*"verdict":"fail"/);
  expect(seenBy(calls[4])).toMatch(/Look\.[\s\S]*Look again\./);
  expect([result.status, result.output]).toEqual(['complete', expect.stringContaining('"verdict":"pass"')]);
});

it('runs the calls of one turn together, and counts only working sub-agents against maxChildren', async () => {
  const second = gate();
  const { result, calls } = await converse(
    {
      root: [together(task(), task({ subagent_type: 'general-purpose' }), task()), task()],
      'root>task-1': [() => second.opened.then(() => 'One.')],
      'root>task-2': [() => second.open() ?? 'Two.'],
    },
    { tools: [taskTool({ maxChildren: 2 })] },
  );
  expect(Object.keys(statusesOf(result))).toEqual(['root>task-1', 'root>task-2', 'root>task-3']);
  expect(seenBy(calls[3])).toMatch(/One\.[\s\S]*Two\.[\s\S]*at most 2 \(maxChildren\)/);
});

it('uses up no agent for a call that is refused', async () => {
  const beforeDelegate = ({ child }) => (child.task === 'Delete it.' ? { deny: 'No.' } : undefined);
  const { result } = await converse(
    { root: [task({ prompt: 'Delete it.' }), task({ scope: ['a', 'A'] }), task(), task({ prompt: 'More.' })] },
    { hooks: { beforeDelegate }, limits: { agents: 1 } },
  );
  expect([statusesOf(result), result.output]).toEqual([
    { 'root>task-1': 'accepted' },
    expect.stringContaining('limits.agents'),
  ]);
});

it('starts a background task that the delegate tool follows up', async () => {
  const { result, calls } = await converse(
    { root: [task({ run_in_background: true }), command('wait', { ids: ['task-1'] })], 'root>task-1': ['Mine.'] },
    { tools: [taskTool(), delegateTool()] },
  );
  expect(result.status).toBe('complete');
  expect(seenBy(calls.at(-1))).toMatch(/Started in the background: task-1[\s\S]*Mine\./);
});

it.each([
  [{ prompt: ' ' }, 'prompt: write the task in full.'],
  [{ subagent_type: 'critic' }, 'there is no type "critic". The types are: default, reviewer.'],
  [{ resume: 'task-9' }, 'resume: there is no sub-agent "task-9".'],
  [{ run_in_background: true }, 'run_in_background: is not available.'],
  [{ max_turns: 500 }, 'max_turns: is not an argument'],
])('refuses %j', async (input, fault) => {
  const { result } = await converse({ root: [task(input)] });
  expect([result.output, result.boundaries]).toEqual([expect.stringContaining(fault), []]);
});

it("leaves the name to a user's own tool", async () => {
  const { result } = await converse({ root: [task()] }, { tools: [tool('task', () => 'Filed.'), delegateTool()] });
  expect(result.output).toBe('Read: Filed.');
});
