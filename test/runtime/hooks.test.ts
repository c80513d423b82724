import { describe, expect, it, vi } from 'vitest';
import { exportRun, resume, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { callsOf, diligent } from '../support/diligent.ts';
import { customJob, isolated } from '../support/jobs.ts';
import { calling, following, handingOut, statusesOf } from './agents.ts';
import { conversationOf, say, tool } from './conversations.ts';
import { eventsIn } from './journals.ts';

/** A conversation in which a grandchild makes the calls, and every agent hands up what it read. */
function withGrandchild(calls, { hooks, tools, ...options }) {
  const turns = { root: [handingOut(['a'])], 'root>a': [handingOut(['b'])], 'a>b': calls };
  const model = scriptedModel(following(turns));
  const settings = { ...isolated(), ...options };
  return { model, settings, conversation: conversationOf(model, settings, { tools, agent: { hooks } }) };
}

describe('beforeTool', () => {
  it('denies a call at any depth with its reason, and changes the input of another', async () => {
    const remove = vi.fn(({ path }) => `Removed ${path}.`);
    const beforeTool = ({ input }) => (input.path === '/' ? { deny: 'Not the root.' } : { input: { path: 'safe/x' } });
    const events = [];
    const { conversation, model } = withGrandchild(
      [calling('remove', { path: '/' }), calling('remove', { path: 'x' })],
      {
        hooks: { beforeTool },
        tools: [tool('remove', remove)],
        onEvent: (event) => events.push(event),
      },
    );
    expect((await say(conversation, 'Go.')).output).toContain('Removed safe/x.');
    expect(callsOf(model, 'a>b')[1].messages.at(-1).text).toBe(
      'This call was denied, so it did not run: Not the root.',
    );
    expect(remove).toHaveBeenCalledOnce();
    expect(events.filter(({ type }) => type === 'hook.decided' || type === 'tool.started')).toMatchObject([
      { boundaryId: 'a>b', hook: 'beforeTool', decision: { deny: 'Not the root.' } },
      { decision: { input: { path: 'safe/x' } } },
      { type: 'tool.started', input: { path: 'safe/x' } },
    ]);
  });

  it('is asked once across a resume, and a person approves the changed call', async () => {
    const beforeTool = vi.fn(() => ({ input: { amount: 5 } }));
    const approve = vi.fn().mockReturnValueOnce(undefined).mockReturnValue(true);
    const tools = [tool('pay', ({ amount }) => `Paid ${amount}.`, { approval: true })];
    const { conversation } = withGrandchild([calling('pay', { amount: 500 })], {
      hooks: { beforeTool },
      tools,
      approve,
    });
    expect((await say(conversation, 'Go.')).approvals).toMatchObject([{ action: 'pay {"amount":5}' }]);
    expect((await conversation.run()).output).toContain('Paid 5.');
    expect(beforeTool).toHaveBeenCalledOnce();
  });

  it('allows a call without its approval', async () => {
    const tools = [tool('pay', () => 'Paid.', { approval: true })];
    const { conversation } = withGrandchild([calling('pay')], {
      hooks: { beforeTool: () => ({ allow: true }) },
      tools,
    });
    expect((await say(conversation, 'Go.')).output).toContain('Paid.');
  });

  it.each([
    [() => Promise.reject(new Error('No policy file.')), 'No policy file.'],
    [() => false, 'it must return nothing, or an object with a valid allow or deny or input, and it returned false.'],
    [() => ({ block: 'No.' }), 'it returned {"block":"No."}.'],
  ])('stops the run if it is at fault, and the call runs only once it is mended', async (faulty, message) => {
    const pay = vi.fn(() => 'Paid.');
    const beforeTool = vi.fn().mockImplementationOnce(faulty);
    const { conversation } = withGrandchild([calling('pay')], { hooks: { beforeTool }, tools: [tool('pay', pay)] });
    const { status, cause } = await say(conversation, 'Go.');
    expect([status, pay.mock.calls]).toEqual(['failed', []]);
    expect(cause.message).toMatch(/^Your beforeTool hook failed at a>b: /);
    expect(cause.message).toContain(message);
    expect((await conversation.run()).output).toContain('Paid.');
  });
});

it('afterTool replaces an output before it is stored, however long it is', async () => {
  const afterTool = ({ output }) => ({ output: output.replaceAll('4111-1111', '[card]') });
  const seen = [];
  const tools = [tool('lookup', () => `Card 4111-1111. ${'More. '.repeat(50_000)} Card 4111-1111.`)];
  const readOn = ({ messages }) => {
    const { ref } = JSON.parse(/read_result (\{.*\})/.exec(messages.at(-1).text)[1]);
    return calling('read_result', { ref, offset: 299_000 });
  };
  const { conversation, settings } = withGrandchild([calling('lookup'), readOn], {
    hooks: { afterTool: (at) => seen.push(at.output.includes('4111')) && afterTool(at) },
    tools,
  });
  const { output, runId } = await say(conversation, 'Go.');
  expect(output).toContain('Card [card].');
  expect(seen, 'whether the hook saw the number, in the output and in the stored copy').toEqual([true, false]);
  expect(await exportRun(runId, { ...settings, format: 'json' })).not.toContain('4111-1111');
});

it('beforeDelegate refuses a whole call, rewords a task and adds a constraint', async () => {
  const beforeDelegate = ({ child }) =>
    child.id === 'spy' ? { deny: 'No spying.' } : { task: `${child.task} Be quick.`, constraints: ['Use pounds.'] };
  const again = calling('delegate', { command: 'delegate', tasks: { a: 'Do a.' } });
  const model = scriptedModel(following({ root: [handingOut(['a', 'spy']), again] }));
  const result = await say(conversationOf(model, isolated(), { agent: { hooks: { beforeDelegate } } }), 'Go.');
  expect(callsOf(model, 'root')[1].messages.at(-1).text).toBe(
    'Refused; nothing was done.\nThe task for "spy" was denied: No spying.',
  );
  expect(statusesOf(result)).toEqual({ 'root>a': 'accepted' });
  expect(callsOf(model, 'root>a')).toMatchObject([
    { brief: { task: 'Do a. Be quick.' }, system: expect.stringContaining('- Use pounds.') },
  ]);
});

describe('afterReturn', () => {
  const job = (hooks) => ({ ...customJob(), scope: ['Acme', 'Brix'], model: scriptedModel(diligent), hooks });

  it('sends a return back, and fails the boundary when its repairs are used up', async () => {
    const afterReturn = ({ boundaryId, value }) =>
      boundaryId !== 'root' && value.companies[0].name === 'Acme' ? { fault: 'Name the source.' } : undefined;
    const [hooked, options] = [job({ afterReturn }), isolated()];
    expect(statusesOf(await run(hooked, options))).toEqual({ 'root>acme': 'failed', 'root>brix': 'accepted' });
    expect(callsOf(hooked.model, 'root>acme')[1].messages.at(-1).text).toContain('Name the source.');
    const checks = eventsIn(options.home).flatMap((event) => event.checks ?? []);
    expect(checks).toContainEqual({ name: 'afterReturn', faults: ['Name the source.'] });
  });

  it('is needed to resume, and a reused result never goes round it', async () => {
    const options = isolated();
    await run(job(), options);
    const strict = job({ afterReturn: () => ({ fault: 'No.' }) });
    const { runId, status } = await run(strict, { ...options, reuse: true });
    expect(status).toBe('failed');
    await expect(resume(runId, { ...options, model: strict.model })).rejects.toThrow('the hook afterReturn');
  });
});

it('refuses a misspelt hook before any call', async () => {
  const job = { ...customJob(), model: scriptedModel({}), hooks: { beforeTools() {} } };
  await expect(run(job, isolated())).rejects.toThrow(/hooks\.beforeTools.*beforeTool/);
});
