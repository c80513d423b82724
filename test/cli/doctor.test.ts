import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, inject, it, onTestFinished } from 'vitest';
import { withJournal } from '../runtime/journals.ts';
import { cli, startNode } from '../support/cli.ts';
import { folder } from '../support/folder.ts';

const KEY = 'sk-test-0123456789abcdef';

/** A chat-completions server. It refuses the model `locked` with a message that repeats the request's key. */
async function startServer() {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    requests.push({ ...body, headers: request.headers });
    if (body.model === 'locked') {
      const error = { message: `Wrong key: ${request.headers.authorization}` };
      return void response.writeHead(401, { 'content-type': 'application/json' }).end(JSON.stringify({ error }));
    }
    const choices = [{ index: 0, delta: { content: 'OK' }, finish_reason: 'stop' }];
    const chunk = JSON.stringify({ choices, usage: { prompt_tokens: 20, completion_tokens: 2 } });
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${chunk}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return { requests, url, env: { LLM_MODEL: 'openai-compatible/main', LLM_BASE_URL: url, LLM_API_KEY: KEY } };
}

/** The package as it is installed without its optional packages, which also makes these tests quick. */
function installBare() {
  const root = folder();
  cpSync(join(inject('built'), 'dist'), join(root, 'dist'), { recursive: true });
  cpSync('package.json', join(root, 'package.json'));
  for (const name of Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).dependencies)) {
    mkdirSync(join(root, 'node_modules', name, '..'), { recursive: true });
    symlinkSync(resolve('node_modules', name), join(root, 'node_modules', name), 'junction');
  }
  return join(root, 'dist/cli/bin.js');
}

async function doctor({ job, args = [], env = {}, cwd = folder(job && jobFile(job)), complete = false }) {
  const line = ['doctor', ...(job ? ['job.json'] : []), ...args, '--json'];
  const ended = await (complete ? cli(line, { cwd, env }) : startNode([installBare(), ...line], { cwd, env }).ended);
  const { checks } = ended.json();
  const faults = checks.filter(({ status }) => status === 'fault');
  return { ...ended, cwd, faults, entries: (id) => checks.filter(({ check }) => check === id) };
}

const jobFile = (job) => ({ 'job.json': JSON.stringify({ name: 'weekly', task: 'Write the brief.', ...job }) });
const saying = (text, rest = {}) => ({ message: expect.stringContaining(text), ...rest });
const OLLAMA = { LLM_MODEL: 'ollama/any' };

describe('models', () => {
  const job = {
    scope: ['Acme'],
    fallback: ['openai-compatible/spare'],
    worker: { model: 'openai-compatible/small' },
    supervisor: { model: 'anthropic/unused' },
    prices: { 'openai-compatible/main': { input: 1000, output: 5000 } },
  };

  it('lists each model that the run may call with its reason, and neither calls nor stores anything', async () => {
    const { env, requests } = await startServer();
    const { status, entries, cwd } = await doctor({ job, env });
    expect(entries('model').sort((a, b) => a.subject.localeCompare(b.subject))).toMatchObject([
      saying('from LLM_MODEL', { subject: 'openai-compatible/main', status: 'ok' }),
      saying('names it for worker', { subject: 'openai-compatible/small', status: 'ok' }),
      saying('is a fallback for', { subject: 'openai-compatible/spare', status: 'ok' }),
    ]);
    expect([status, requests, readdirSync(cwd)]).toEqual([0, [], ['job.json']]);
  });

  it("calls each once with --call, with the job's settings, and gives the cost", async () => {
    const { env, requests } = await startServer();
    const { status, entries } = await doctor({ job: { ...job, settings: { seed: 7 } }, env, args: ['--call'] });
    expect(requests.map(({ model, seed }) => `${model} ${seed}`).sort()).toEqual(['main 7', 'small 7', 'spare 7']);
    const { call } = entries('model').find(({ subject }) => subject === 'openai-compatible/main');
    expect(call.usage.usd).toBeCloseTo(0.03);
    expect([status, call.seconds > 0]).toEqual([0, true]);
  });

  it('reports a refused key without printing it', async () => {
    const { env } = await startServer();
    const { status, faults, stdout, stderr } = await doctor({
      env,
      args: ['--call', '--model=openai-compatible/locked'],
    });
    expect(faults).toMatchObject([saying('Wrong key', { check: 'model' })]);
    expect(stdout + stderr).not.toContain(KEY);
    expect(status).toBe(1);
  });

  it.each([
    ['a missing key', { job: { model: 'anthropic/claude-sonnet-5' } }, 'Set ANTHROPIC_API_KEY'],
    ["a fallback's missing key", { job: { fallback: ['openai/gpt-5.4'] }, env: OLLAMA }, 'Set OPENAI_API_KEY'],
    ['a missing address', { args: ['--model', 'openai-compatible/main'] }, 'LLM_BASE_URL'],
    ['a misspelt provider', { args: ['--model', 'antropic/claude'] }, 'unknown provider'],
    ['a missing package', { job: { model: 'bedrock/any' }, env: { AWS_REGION: 'us-east-1' } }, 'npm install @ai-sdk/'],
    // biome-ignore lint/suspicious/noTemplateCurlyInString: This is how a job names a variable.
    ["a header's unset variable", { job: { settings: { headers: { team: '${TEAM}' } } }, env: OLLAMA }, 'TEAM'],
    ['a bad job', { job: { limits: { usd: 'much' } }, env: OLLAMA }, 'limits.usd'],
    [
      'a cap with no price',
      { job: { limits: { usd: 1 }, model: 'openai/new' }, env: { OPENAI_API_KEY: KEY } },
      'prices',
    ],
  ])('reports %s as the one fault, with its fix', async (_, setup, fix) => {
    const { status, faults } = await doctor(setup);
    expect(faults).toMatchObject([saying(fix)]);
    expect(status).toBe(1);
  });
});

describe('the embedded model', () => {
  it('is a fault without its package only if the run uses it', async () => {
    expect((await doctor({})).faults).toMatchObject([
      saying('npm install node-llama-cpp', { check: 'embedded-model' }),
    ]);
    const { status, entries } = await doctor({ env: OLLAMA });
    expect(entries('embedded-model')).toMatchObject([{ status: 'note' }]);
    expect(entries('packages')).toContainEqual(expect.objectContaining(saying('npm install pg@', { status: 'note' })));
    expect(status).toBe(0);
  });

  it('is not downloaded, even with --call', async () => {
    const { url, requests } = await startServer();
    const { status, entries, cwd } = await doctor({ args: ['--call'], env: { HF_ENDPOINT: url }, complete: true });
    expect(entries('model')).toMatchObject([saying('will download it', { status: 'note' })]);
    expect(entries('embedded-model')).toMatchObject([saying('its binary loads')]);
    expect([status, requests, existsSync(join(cwd, '.cache/brieftree'))]).toEqual([0, [], false]);
  });

  it('has its file checked', async () => {
    const { entries } = await doctor({ cwd: folder({ 'a.gguf': '<html>' }), args: ['--model', 'local/./a.gguf'] });
    expect(entries('model')).toMatchObject([saying('is not a GGUF file', { status: 'fault' })]);
  });
});

it('makes a missing sandbox a fault only for a job that has a terminal', async () => {
  const [job, env] = [{ root: { tools: ['terminal'] } }, { ...OLLAMA, PATH: '' }];
  expect((await doctor({ job, env })).faults).toMatchObject([saying('bubblewrap', { check: 'sandbox' })]);
  expect((await doctor({ env })).faults).toEqual([]);
  expect((await doctor({ job, env: { ...env, BRIEFTREE_SANDBOX: 'off' } })).faults).toEqual([]);
});

describe('the store', () => {
  const stored = () => readFileSync('test/released/fixtures/finished/journal.db');
  const inHome = (home) => doctor({ env: { ...OLLAMA, BRIEFTREE_HOME: home } });

  it('is described and left as it was', async () => {
    const home = join(folder({ 'my #1 store/journal.db': stored() }), 'my #1 store');
    expect((await inHome(home)).entries('store')).toMatchObject([saying('format 1 and holds 1 run', { status: 'ok' })]);
    expect(readdirSync(home)).toEqual(['journal.db']);
    expect(readFileSync(join(home, 'journal.db')).equals(stored())).toBe(true);
  });

  it('is a fault if it is newer, damaged or not in a folder', async () => {
    const newer = folder({ 'journal.db': stored() });
    withJournal(newer, (database) => database.exec('PRAGMA user_version = 99'));
    expect((await inHome(newer)).faults).toMatchObject([saying('Upgrade brieftree')]);
    const damaged = folder({ 'journal.db': 'This is no database. '.repeat(50) });
    expect((await inHome(damaged)).faults).toMatchObject([saying('Restore it')]);
    expect((await inHome(join(damaged, 'journal.db/runs'))).faults).toMatchObject([saying('is not a folder')]);
  });
});

it('prints each fault under its heading, and counts them', async () => {
  const { stdout } = await startNode([installBare(), 'doctor', '--model', 'openai/gpt-5.4'], { cwd: folder() }).ended;
  expect(stdout).toMatch(/^FAULT +Model openai\/gpt-5.4\n +It is the run's model \(from --model\).\n.*OPENAI_API_KEY/);
  expect(stdout).toMatch(/Found 1 fault.\n$/);
});

it('says whether scans can be read, and what to install if not', async () => {
  const findRow = async (env) => (await doctor({ env })).entries('ocr')[0];
  expect(await findRow({})).toMatchObject({ status: 'ok', subject: 'tesseract' });
  expect(await findRow({ PATH: folder() })).toMatchObject(saying('apt install tesseract-ocr', { status: 'note' }));
});
