import { expect, it } from 'vitest';
import { scriptedModel } from '../../src/testing.ts';
import { gate } from '../support/gate.ts';
import { isolated } from '../support/jobs.ts';
import { calling, following, handingOut, statusesOf } from './agents.ts';
import { conversationOf, say, tool } from './conversations.ts';

const GRANDCHILD_PAYS = {
  root: [handingOut(['a', 'sibling'])],
  'root>a': [handingOut(['payer'])],
  'a>payer': [calling('pay', { usd: 5 })],
};

function paying(turns) {
  const paid = [];
  const tools = [tool('pay', (_, { boundaryId }) => paid.push(boundaryId) && 'Paid.', { approval: true })];
  return { paid, tools, model: scriptedModel(following(turns)) };
}

it("takes a grandchild's request to the user with its path, while its siblings go on (case 18)", async () => {
  const [wasAsked, siblingEnded, asked] = [gate(), gate(), []];
  const sibling = () => wasAsked.opened.then(() => 'Done.');
  const { paid, tools, model } = paying({ ...GRANDCHILD_PAYS, 'root>sibling': [sibling] });
  const options = isolated({
    onEvent: ({ type, boundaryId }) =>
      type === 'boundary.ended' && boundaryId === 'root>sibling' && siblingEnded.open(),
    approve: (approval) => asked.push(approval) && (wasAsked.open() ?? siblingEnded.opened.then(() => true)),
  });
  expect(await say(conversationOf(model, options, { tools }), 'Go.')).toMatchObject({ status: 'complete' });
  expect(asked).toMatchObject([{ path: ['root', 'root>a', 'a>payer'], tool: 'pay', action: 'pay {"usd":5}' }]);
  expect(paid).toEqual(['a>payer']);
});

it.each([
  ['no one is there', undefined],
  ['no answer is given', () => undefined],
  ['the answer is neither true nor false', () => 'no'],
  ['asking fails', () => Promise.reject(new Error('No terminal'))],
])('waits, and never approves by default, when %s (case 18)', async (_, approve) => {
  const { paid, tools, model } = paying(GRANDCHILD_PAYS);
  const conversation = conversationOf(model, isolated({ approve }), { tools });
  const result = await say(conversation, 'Go.');
  expect(result).toMatchObject({ status: 'waiting', approvals: [{ boundaryId: 'a>payer' }] });
  expect(statusesOf(result)).toEqual({ 'root>a': 'waiting', 'a>payer': 'waiting', 'root>sibling': 'accepted' });
  expect(await say(conversation, 'Just do it.')).toEqual(result);
  expect(paid).toEqual([]);
});

it('tells two children of one name apart after a restart, and runs the approved call once (case 19)', async () => {
  const { paid, tools, model } = paying({
    root: [handingOut(['a', 'b'])],
    'root>a': [handingOut(['payer'])],
    'root>b': [handingOut(['payer'])],
    'a>payer': [calling('pay')],
    'b>payer': [calling('pay')],
  });
  const options = isolated();
  const { runId: id, approvals } = await say(conversationOf(model, options, { tools }), 'Go.');
  const [a, b] = ['a>payer', 'b>payer'].map((asker) => approvals.find(({ boundaryId }) => boundaryId === asker));
  const answering = (one, answer) => {
    const approve = (approval) => (approval.id === one.id ? answer : undefined);
    return conversationOf(model, options, { tools, id, approve }).run();
  };
  expect(await answering(a, true)).toMatchObject({ status: 'waiting', approvals: [b] });
  const result = await answering(b, false);
  expect(result).toMatchObject({ status: 'complete', output: expect.stringMatching(/Paid\..*denied/s) });
  expect(paid).toEqual(['a>payer']);
});

it('asks again for the same call in a later turn', async () => {
  const { paid, tools, model } = paying({ root: [calling('pay'), calling('pay')] });
  const answers = [true];
  const result = await say(conversationOf(model, isolated({ approve: () => answers.pop() }), { tools }), 'Go.');
  expect([result.status, paid]).toEqual(['waiting', ['root']]);
});
