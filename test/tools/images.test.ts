import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tool } from '@ai-sdk/provider-utils';
import { describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { Agent, Conversation, codingTools } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { ALL, aimock, ask, CLAUDE, COMPATIBLE, GPT, LOOK_UP, open, request, serve, whole } from '../models/wire.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';

/** One pixel. The MCP fixture's `screenshot` gives the same. */
const DATA = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
const PNG = Buffer.from(DATA, 'base64');
const images = [{ mediaType: 'image/png', data: DATA }];

const call = (name, input = {}) => ({ calls: [{ tool: name, input }] });
const countImages = (request) => JSON.stringify(request).split(DATA).length - 1;

function start(script, agent = {}, options = {}) {
  const model = scriptedModel(script);
  const sent = vi.spyOn(model, 'doGenerate');
  const workspace = folder();
  writeFileSync(join(workspace, 'a.png'), PNG);
  const settings = { agent: new Agent({ model, tools: codingTools(), ...agent }), workspace, ...isolated(options) };
  const counts = () => sent.mock.calls.map(([{ prompt }]) => countImages(prompt));
  return { conversation: new Conversation(settings), settings, workspace, model, counts };
}

describe("the user's image", () => {
  test('reaches the model from a path or from bytes, and is still there when the conversation is reopened', async () => {
    const { conversation, settings, workspace, counts } = start({ root: ['Red.', 'Yes.'] });
    conversation.send('What colour?', { images: [join(workspace, 'a.png'), PNG] });
    await conversation.run();
    const reopened = new Conversation({ ...settings, id: conversation.id });
    reopened.send('Sure?');
    await reopened.run();
    expect(counts()).toEqual([2, 2]);
  });

  test('reaches an agent that is at work', async () => {
    const interrupt = tool({ inputSchema: z.object({}), execute: () => conversation.send('See.', { images: [PNG] }) });
    const { conversation, counts } = start({ root: [call('interrupt'), 'Seen.'] }, { tools: { interrupt } });
    conversation.send('Go.');
    await conversation.run();
    expect(counts()).toEqual([0, 1]);
  });

  test.for([
    ['missing.png', 'missing.png cannot be read'],
    [Buffer.from('<svg/>'), 'Image 1 is not a PNG, JPEG, GIF or WebP image'],
    [Buffer.concat([PNG, Buffer.alloc(4e6)]), 'over the limit'],
  ] as const)('is refused if it cannot be shown (%#)', ([image, message]) => {
    expect(() => start({}).conversation.send('See.', { images: [image] })).toThrow(message);
  });
});

describe("a tool's image", { timeout: 30_000 }, () => {
  const chart = tool({
    inputSchema: z.object({}),
    execute: () => DATA,
    toModelOutput: ({ output }) => ({
      type: 'content',
      value: [{ type: 'image-data', data: output, mediaType: 'image/png' }],
    }),
  });
  const browser = { command: process.execPath, args: [join(import.meta.dirname, 'fixtures/mcp-server.js'), '--stdio'] };

  test.for([
    ['the editor', call('file_editor', { command: 'view', path: 'a.png' }), {}],
    ['the viewer', call('file_viewer', { path: 'a.png' }), { tools: codingTools({ readOnly: true }) }],
    ['an AI SDK tool', call('chart'), { tools: { chart } }],
    ['an MCP server', call('screenshot'), { mcpServers: { browser } }],
  ] as const)('reaches the model from %s', async ([, made, agent]) => {
    const { conversation, model, counts } = start({ root: [made, 'Seen.'] }, agent);
    conversation.send('Look.');
    await conversation.run();
    expect(counts()).toEqual([0, 1]);
    expect(model.calls[1].messages.at(-1)).toEqual({ role: 'tool', text: expect.stringContaining('(image/png)') });
  });

  test('goes with the output that a hook replaces', async () => {
    const hooks = { afterTool: () => ({ output: 'Withheld.' }) };
    const { conversation, counts } = start({ root: [call('chart'), 'Seen.'] }, { tools: { chart }, hooks });
    conversation.send('Look.');
    await conversation.run();
    expect(counts()).toEqual([0, 0]);
  });
});

describe('on the wire', { timeout: 30_000 }, () => {
  const parts = ['a', 'b'].map((id) => ({ type: 'call', id, name: 'look_up', input: '{}' }));
  const messages = [
    { role: 'user', text: 'See.', images },
    { role: 'assistant', parts },
    { role: 'tool', callId: 'a', name: 'look_up', text: 'An image.', images },
    { role: 'tool', callId: 'b', name: 'look_up', text: 'Text.' },
  ];

  test.for(ALL)('%s gets each image as an image', async (id) => {
    const { answer, body } = await ask(id, aimock({ content: 'Red.' }), { messages, tools: [LOOK_UP] });
    expect(answer.ok).toBe(true);
    const whole = new RegExp(`"(?:data":"|images":\\["|(?:image_)?url":"data:image/png;base64,)${DATA}"`, 'g');
    expect(JSON.stringify(body).match(whole)).toHaveLength(2);
    const order = id === CLAUDE || id === GPT ? undefined : body.messages?.map(({ role }) => role).slice(-3);
    if (order) expect(order).toEqual(['tool', 'tool', 'user']);
  });

  test.for([
    [400, 'Invalid content type. image_url is only supported by certain models.', [2, 0, 0]],
    [404, 'No endpoints found that support image input', [2, 0, 0]],
    [500, 'image input is not supported - hint: you may need to provide the mmproj', [2, 0, 0]],
    [400, 'Could not process image', [2, 0, 2, 0]],
  ] as const)('a server that answers %i "%s" is asked again without images', async ([status, message, counts]) => {
    const answer = aimock({ content: 'I cannot see it.' });
    const { url, requests } = await serve((response, seen) =>
      countImages(seen.body) > 0 ? whole({ error: { message } }, status)(response) : answer(response, seen),
    );
    const onWarning = vi.fn();
    const model = await open(COMPATIBLE, url, { onWarning });
    for (const _ of [1, 2]) expect(await model.call(request({ messages }))).toMatchObject({ ok: true });
    expect(requests.map(({ body }) => countImages(body))).toEqual(counts);
    expect(JSON.stringify(requests.at(-1).body)).toContain('An image is left out here');
    expect(onWarning.mock.calls).toEqual([[expect.stringContaining('refused images')]]);
  });
});
