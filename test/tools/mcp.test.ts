// biome-ignore-all lint/suspicious/noTemplateCurlyInString: `${NAME}` is the syntax under test.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { serve } from '@hono/node-server';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import type { Json } from '../../src/boundary/json.ts';
import { Toolbox } from '../../src/tools/registry.ts';
import type { McpServers } from '../../src/tools/tool.ts';
import { folder } from '../support/folder.ts';
import { agentIn, isRunning } from './agent.ts';
import { makeServer } from './fixtures/mcp-server.js';

vi.setConfig({ testTimeout: 30_000 });
afterEach(() => vi.unstubAllEnvs());

const TOKEN = 'token-0123456789';
const stdio = { command: process.execPath, args: ['fixtures/mcp-server.js', '--stdio'] };

function toolboxWith(server: McpServers[string]) {
  const env = { WEB_TOKEN: TOKEN, REGION: 'north' };
  const toolbox = new Toolbox({ inCode: new Map(), mcpServers: { web: server }, baseDir: import.meta.dirname, env });
  onTestFinished(() => toolbox.close());
  return toolbox;
}

async function open(server: McpServers[string]) {
  const toolbox = toolboxWith(server);
  const tools = Object.fromEntries((await toolbox.open([{ name: 'web' }])).map((tool) => [tool.name, tool]));
  const call = (name: string, input: Json = {}, agent = agentIn('.')) => agent.call(tools[name], input);
  return { toolbox, tools, call };
}

async function overHttp() {
  const handler = createMcpHandler(makeServer);
  const fetch = (request: Request) =>
    request.headers.get('authorization') === `Bearer ${TOKEN}`
      ? handler.fetch(request)
      : new Response('who are you?', { status: 403 });
  const server = serve({ fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false }) as Server;
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
  return { url, headers: { Authorization: 'Bearer ${WEB_TOKEN}' } };
}

test.for(['stdio', 'HTTP'])('over %s, results, errors and other content become text', async (kind) => {
  const { tools, call } = await open(kind === 'stdio' ? stdio : await overHttp());
  expect(await call('add', { a: 1, b: 2 })).toBe('3');
  expect([tools.add.readOnly, tools.broken.readOnly]).toEqual([true, false]);
  expect(await call('web_search')).toBe('found');
  expect(await call('picture')).toBe('[image (image/png), not shown]\n[note://1]\na note\n{"width":1}');
  await expect(call('broken')).rejects.toThrow('no such city');
  await expect(call('add', { a: 1 })).rejects.toThrow(/\bb\b/);
});

test.for(['stdio', 'HTTP'])('over %s, cancel reaches the server', async (kind) => {
  const { call } = await open(kind === 'stdio' ? stdio : await overHttp());
  const file = join(folder({ state: '' }), 'state');
  const agent = agentIn('.');
  const waiting = call('wait', { file }, agent);
  await expect.poll(() => readFileSync(file, 'utf8'), { timeout: 5000 }).toBe('waiting');
  agent.cancel();
  await expect(waiting).rejects.toThrow(/abort/);
  await expect.poll(() => readFileSync(file, 'utf8'), { timeout: 5000 }).toBe('cancelled');
});

test("a server gets its own variables, and not the model's key", async () => {
  vi.stubEnv('LLM_API_KEY', 'sk-model');
  const { toolbox, call } = await open({ ...stdio, env: { T: '${WEB_TOKEN}', AT: '${REGION}-${ZONE:-a}' } });
  const env = JSON.parse(await call('env_dump'));
  expect(env).toMatchObject({ T: TOKEN, AT: 'north-a' });
  expect(env).not.toHaveProperty('LLM_API_KEY');
  expect(toolbox.listSecrets()).toEqual([TOKEN]);
});

test('a server that crashes fails that call, and starts again for the next', async () => {
  const { call } = await open(stdio);
  await expect(call('crash')).rejects.toThrow('The MCP server "web" failed');
  expect(await call('add', { a: 1, b: 1 })).toBe('2');
});

test('a server behind a launcher, which ignores the end of its input, is not left running', async () => {
  const id = randomUUID();
  const args = ['-c', '"$@"; true', 'sh', stdio.command, ...stdio.args, '--stubborn', id];
  const { toolbox } = await open({ command: 'sh', args });
  expect(isRunning(id)).toBe(true);
  await toolbox.close();
  await expect.poll(() => isRunning(id)).toBe(false);
});

test.for<[McpServers[string], RegExp]>([
  [{ command: 'no-such-program' }, /no-such-program.*not found/],
  [{ command: 'sh', args: ['-c', 'echo "refused $T" >&2'], env: { T: '${WEB_TOKEN}' } }, /refused \[secret\]/],
  [{ ...stdio, env: { T: '${UNSET}' } }, /UNSET is not set/],
  [{ ...stdio, cwd: 'nowhere' }, /nowhere, does not exist/],
])('a server that does not start is a bad job that says why: %#', async ([server, why]) => {
  const message = expect.stringMatching(why);
  await expect(toolboxWith(server).open([{ name: 'web' }])).rejects.toMatchObject({ code: 'bad-job', message });
});

test('so is an HTTP server that refuses the header', async () => {
  const { url } = await overHttp();
  await expect(open({ url })).rejects.toThrow(/"web" did not start.*(403|who are you)/);
});
