import { describe, expect, it } from 'vitest';
import { resume, stream } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { calling, following, handingOut, hanging } from '../runtime/agents.ts';
import { conversationOf, say, tool } from '../runtime/conversations.ts';
import { cutAfter, eventsIn } from '../runtime/journals.ts';
import { diligent } from '../support/diligent.ts';
import { customJob, isolated } from '../support/jobs.ts';

async function collect(events) {
  const all = [];
  for await (const event of events) all.push(event);
  return all;
}

const heardBy = (call) => call.messages.filter(({ role }) => role === 'user').map(({ text }) => text);

describe('a stream of events', () => {
  it("has a tool's input and result, and a child's task and return", async () => {
    const model = scriptedModel({
      root: [handingOut(['a']), 'All done.'],
      'root>a': [{ text: 'Looking.', ...calling('look', { at: 'sky' }) }, 'It is blue.'],
    });
    const conversation = conversationOf(model, isolated(), { tools: [tool('look', () => 'blue')] });
    conversation.send('Go.');
    const running = conversation.stream();
    const events = (await collect(running)).filter(({ boundaryId }) => boundaryId === 'root>a');

    const expected = [
      { type: 'boundary.started', task: 'Do a.' },
      { type: 'text.delta', text: 'Looking.' },
      { type: 'call.ended', text: 'Looking.', calls: [{ tool: 'look', input: { at: 'sky' } }] },
      { type: 'tool.started', input: { at: 'sky' } },
      { type: 'tool.ended', input: { at: 'sky' }, text: 'blue' },
      { type: 'boundary.ended', value: 'It is blue.' },
    ];
    for (const one of expected) expect(events.find(({ type }) => type === one.type)).toMatchObject(one);
    expect(await running.result).toMatchObject({ status: 'complete', output: 'All done.' });
  });

  it("has the model's reasoning, apart from its text", async () => {
    const script = scriptedModel({ root: ['Four.'] });
    const doGenerate = async (options) => {
      const reply = await script.doGenerate(options);
      return { ...reply, content: [{ type: 'reasoning', text: 'Two and two.' }, ...reply.content] };
    };
    const conversation = conversationOf({ ...script, doGenerate }, isolated());
    conversation.send('Add.');
    const events = await collect(conversation.stream());
    expect(events.find(({ type }) => type === 'reasoning.delta').text).toBe('Two and two.');
    expect(events.find(({ type }) => type === 'call.ended')).toMatchObject({
      reasoning: 'Two and two.',
      text: 'Four.',
    });
  });

  it('cancels a job when the loop is left, and the job can be resumed', async () => {
    const options = isolated();
    const running = stream({ ...customJob(), model: scriptedModel(hanging) }, options);
    for await (const event of running) if (event.type === 'call.started') break;
    const { runId, status } = await running.result;
    expect(status).toBe('cancelled');
    expect((await resume(runId, { ...options, model: scriptedModel(diligent) })).status).toBe('complete');
  });

  it('throws from the loop if the job is bad', async () => {
    await expect(collect(stream({ name: 'no task' }, isolated()))).rejects.toMatchObject({ code: 'bad-job' });
  });
});

describe('a message that is sent while the agent works', () => {
  it('reaches it at its next turn, once, wherever its process dies', async () => {
    const options = isolated();
    const model = scriptedModel(
      following({ root: [calling('work'), calling('rest'), (call) => heardBy(call).at(-1)] }),
    );
    const tools = [tool('work', () => conversation.send('In pounds.')), tool('rest', () => 'Rested.')];
    const conversation = conversationOf(model, options, { tools });
    expect((await say(conversation, 'Price it.')).output).toBe('In pounds.');
    expect(model.calls[1].messages.slice(-2).map(({ text }) => text)).toEqual(['Done.', 'In pounds.']);

    const rows = eventsIn(options.home);
    for (let cut = rows.findIndex(({ type }) => type === 'message.sent') + 1; cut < rows.length; cut++) {
      const home = cutAfter(options.home, cut);
      await conversationOf(model, { ...options, home, id: conversation.id }, { tools }).run();
      expect(heardBy(model.calls.at(-1)).slice(1), `cut after row ${cut}`).toEqual(['In pounds.']);
    }
  });

  it('becomes the next task if the agent was giving its last reply', async () => {
    const late = () => {
      conversation.send('And in euros?');
      return 'Ten pounds.';
    };
    const model = scriptedModel({ root: [late, 'Twelve euros.'] });
    const conversation = conversationOf(model, isolated());
    expect((await say(conversation, 'Price it.')).output).toBe('Twelve euros.');
    expect(model.calls[1].brief.task).toBe('And in euros?');
    expect((await conversation.run()).output).toBe('Twelve euros.');
    model.done();
  });

  it('is stored while the conversation waits for approval, and answered after it is reopened', async () => {
    const options = isolated();
    const model = scriptedModel({ root: [calling('pay'), 'Paid.', 'Here is the receipt.'] });
    const tools = [tool('pay', () => 'OK', { approval: true })];
    const first = conversationOf(model, options, { tools });
    expect((await say(first, 'Pay.')).status).toBe('waiting');
    expect((await say(first, 'Send a receipt.')).status).toBe('waiting');
    await first.close();

    const reopened = conversationOf(model, { ...options, id: first.id, approve: () => true }, { tools });
    expect(await reopened.run()).toMatchObject({ status: 'complete', output: 'Here is the receipt.' });
    expect(model.calls.map(({ brief }) => brief.task)).toEqual(['Pay.', 'Pay.', 'Send a receipt.']);
  });
});
