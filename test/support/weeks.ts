import { once } from 'node:events';
import { createServer } from 'node:http';
import { onTestFinished } from 'vitest';
import { resume, run } from '../../src/index.ts';
import { withStore } from '../../src/journal/open-store.ts';
import { loadRun } from '../../src/report/stored-run.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent } from './diligent.ts';
import { isolated } from './jobs.ts';

/** Runs of one job in one store. Each has a new diligent model, except at the boundaries named in `turns`. */
export function weeks(job, always = {}) {
  const where = isolated();
  async function next({ turns = {}, modelName, options, ...changes } = {}) {
    const respond = (call) => ({ ...always, ...turns })[call.brief.boundaryId]?.(call) ?? diligent(call);
    const model = scriptedModel(respond, { name: modelName });
    const result = await run({ ...job, model, ...changes }, { ...where, ...options });
    return { ...result, calls: model.calls, called: [...new Set(model.calls.map(({ brief }) => brief.boundaryId))] };
  }
  /** A run that is cancelled during the root's call, and then resumed. */
  async function interrupted() {
    const cancelling = new AbortController();
    const root = () => new Promise(() => cancelling.abort());
    const { runId } = await next({ turns: { root }, options: { signal: cancelling.signal } });
    return resume(runId, { ...where, model: scriptedModel(diligent) });
  }
  return {
    where,
    next,
    interrupted,
    reusing: (changes = {}) => next({ ...changes, options: { reuse: true, ...changes.options } }),
    lastTwo: (analyse) =>
      withStore(where, async (store) => analyse(await loadRun(store, 'previous'), await loadRun(store, 'latest'))),
  };
}

export const refusing = () => 'This is not JSON.';

/** A site on loopback whose pages a test can change. */
export async function site(pages) {
  const server = createServer((request, response) => {
    const page = pages[request.url];
    response.writeHead(page === undefined ? 404 : 200, { 'content-type': 'text/plain' }).end(page);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return { pages, host, url: `http://${host}` };
}
