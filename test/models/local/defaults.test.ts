import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Agent, Conversation, exportRun, plan, resume, run } from '../../../src/index.ts';
import { DEFAULT_LOCAL_MODELS } from '../../../src/models/local/facts.ts';
import { readEmbeddedModelStatus } from '../../../src/models/local/status.ts';
import { watchFreeCores } from '../../../src/models/local/threads.ts';
import { cli, startCli, startNode } from '../../support/cli.ts';
import { folder } from '../../support/folder.ts';
import { hub, repository, sendFile } from '../../support/hub.ts';
import { findingsJob } from '../../support/jobs.ts';
import { tinyLlama } from '../../support/tiny-llama.ts';

const [FIRST, LAST] = DEFAULT_LOCAL_MODELS;
const serveLast = repository('HuggingFaceTB/SmolLM2-360M-Instruct', tinyLlama());
const job = () => findingsJob({ scope: ['Acme'] });

/** A mirror that has only the last default, with a tiny model standing in for it. */
async function mirror(handle = serveLast) {
  const { env, ...rest } = await hub(handle);
  const events = [];
  const options = { home: folder(), env: { ...env, BRIEFTREE_THREADS: '1' }, onEvent: (event) => events.push(event) };
  return { ...rest, options, heard: (type) => events.filter((event) => event.type === type) };
}

describe('with no model named', () => {
  it('a run says that the first default is refused, records the next, and needs no hub after that', async () => {
    const { options, heard, requests } = await mirror();
    expect(readEmbeddedModelStatus(options.env)).toMatchObject({ isInstalled: true, cached: undefined });
    const { runId } = await run(job(), { ...options, limits: { calls: 1 } });
    expect(heard('warning')[0].message).toMatch(new RegExp(`${FIRST}.*403.*next default, ${LAST}`));
    expect(readEmbeddedModelStatus(options.env).cached.id).toBe(LAST);

    requests.length = 0;
    await resume(runId, { ...options, limits: { calls: 20 } });
    await run(job(), options);
    expect(heard('run.started').map(({ model }) => model)).toEqual([LAST, LAST, LAST]);
    expect(JSON.parse(await exportRun(runId, { ...options, format: 'json' })).model).toBe(LAST);
    expect(requests).toEqual([]);
  });

  it('a conversation takes the next default too', async () => {
    const { options, heard } = await mirror();
    const conversation = new Conversation({
      ...options,
      agent: new Agent({ maxOutputTokens: 4 }),
      workspace: folder(),
    });
    conversation.send('Hello');
    await conversation.run();
    expect(heard('run.started')).toMatchObject([{ model: LAST }]);
  });

  it('`ask` shows the progress, and prints only the model that runs', async () => {
    const { options } = await mirror();
    const { stderr } = await cli(['ask', 'Hello', '--max-seconds', '1'], { cwd: folder(), env: options.env });
    expect(stderr).toMatch(/MB: downloading [\s\S]*100% of \d+ MB: converting /);
    expect(stderr.match(/^Model: .*/gm)).toEqual([`Model: ${LAST} (no model is named and no key is set)`]);
  });

  it('a run that is cancelled during a download keeps that model, and tries no other', async () => {
    const cancelling = new AbortController();
    const { options, heard, requests } = await mirror(() => cancelling.abort());
    expect(await run(job(), { ...options, signal: cancelling.signal })).toMatchObject({ status: 'cancelled' });
    expect(heard('run.started')).toMatchObject([{ model: FIRST }]);
    expect(requests).toHaveLength(1);
  });

  it('a process that is killed during a download leaves it for the next to finish', async () => {
    const weights = tinyLlama()['model.safetensors'];
    const { options, requests } = await mirror((request, response, cache) => {
      if (!request.url.endsWith('.safetensors') || child.killed) serveLast(request, response);
      else if (request.headers.range) child.kill('SIGKILL');
      else sendFile(request, response, weights, { cutAfter: 5000, cache });
    });
    const { child, ended } = startCli(['ask', 'Hello'], { cwd: folder(), env: options.env });
    await ended;
    expect(readEmbeddedModelStatus(options.env).cached).toBeUndefined();

    await run(job(), { ...options, limits: { calls: 1 } });
    expect(requests.at(-1)).toBe('model.safetensors bytes=4999-');
    expect(readEmbeddedModelStatus(options.env).cached.id).toBe(LAST);
  });

  it('a plan asks the hub for nothing', async () => {
    const { options, requests } = await mirror();
    expect(await plan(job(), options)).toMatchObject({ model: FIRST });
    expect(requests).toEqual([]);
  });
});

it('does not replace a default that was asked for by name', async () => {
  const { options, requests } = await mirror();
  await expect(run(job(), { ...options, model: FIRST })).rejects.toMatchObject({ code: 'not-found' });
  expect(requests).toHaveLength(1);
});

describe('npm start', () => {
  async function start(args, env) {
    const cwd = folder();
    symlinkSync(resolve('examples'), join(cwd, 'examples'));
    const program = [resolve('node_modules/tsx/dist/cli.mjs'), resolve('scripts/start.ts'), ...args];
    return { brief: join(cwd, 'brief.md'), ...(await startNode(program, { cwd, env }).ended) };
  }
  const refusing = () => hub((_request, response) => response.writeHead(403).end());

  it('replays on request, without the hub', async () => {
    const { env, requests } = await refusing();
    const { status, stderr, brief } = await start(['--replay'], env);
    expect({ status, stderr, requests }).toEqual({
      status: 0,
      stderr: expect.stringContaining('REPLAY'),
      requests: [],
    });
    expect(readFileSync(brief, 'utf8')).toMatch(/replay/i);
  });

  it('replays as a last resort, and says why', async () => {
    const { status, stderr } = await start([], (await refusing()).env);
    expect(stderr).toMatch(new RegExp(`Could not download ${LAST}[\\s\\S]*THIS IS A REPLAY`));
    expect(status).toBe(0);
  });

  it('does not hide the failure of a named model behind a replay', async () => {
    const { status, brief } = await start([], { ...(await refusing()).env, LLM_MODEL: FIRST });
    expect([status, existsSync(brief)]).toEqual([2, false]);
  });
});

it('leaves to other processes the cores that they use, and takes them back afterwards', () => {
  const load = { clockMs: 0, othersMs: 0, cores: 4 };
  const countFreeCores = watchFreeCores(() => ({ ...load }));
  const afterSecondWith = (busyCores) => {
    load.clockMs += 1000;
    load.othersMs += busyCores * 1000;
    return countFreeCores();
  };
  expect([0.1, 0.7, 2, 4, 0].map(afterSecondWith)).toEqual([4, 3, 2, 1, 4]);
});
