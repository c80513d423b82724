import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { exportRun } from '../../src/index.ts';
import { cli } from '../support/cli.ts';
import { folder } from '../support/folder.ts';
import { IN_GROUPS, isolated } from '../support/jobs.ts';
import { stored, viewing } from './runs.ts';

/** Unlike `fetch`, it sends the headers that it is given. */
async function ask(url, options = {}) {
  const [response] = await once(request(url, options).end(), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

describe('brieftree view', () => {
  it('prints its address on loopback, makes no store, and ends cleanly on Ctrl-C', async () => {
    const where = isolated();
    const { url, child, ended } = await viewing(where);
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
    expect((await ask(url)).body).toContain('There are no runs here yet');
    child.kill('SIGINT');
    expect((await ended).status).toBe(0);
    expect(readdirSync(where.home)).toEqual([]);
  });

  it("shows the transcript of each group of a worker's questions", async () => {
    const where = await stored({}, { scope: ['Acme'], ...IN_GROUPS });
    const body = await (await fetch(`${(await viewing(where)).url}runs/${where.runId}/tree?boundary=acme`)).text();
    expect(body.match(/<h4>Questions \w+/g)).toEqual(['<h4>Questions revenue', '<h4>Questions price']);
    expect(body).toMatch(/- revenue: What was revenue\?.*- price: What is the price/s);
  });

  it('names a port that is taken or impossible, and a store that is damaged', async () => {
    const { port } = new URL((await viewing(isolated())).url);
    const cwd = folder();
    const damaged = folder({ '.brieftree/journal.db': 'This is no database. '.repeat(100) });
    const [taken, impossible, unreadable] = await Promise.all([
      cli(['view', '--port', port], { cwd }),
      cli(['view', '--port', '70000'], { cwd }),
      cli(['view', '--port', '0'], { cwd: damaged }),
    ]);
    expect(taken).toMatchObject({ status: 2, stderr: expect.stringMatching(/it is in use.*--port 0/) });
    expect(impossible).toMatchObject({ status: 2, stderr: expect.stringContaining('port 70000') });
    expect(unreadable).toMatchObject({ status: 1, stderr: expect.stringContaining('damaged') });
  });

  it('refuses other host names, other origins and every write', async () => {
    const { url } = await viewing(await stored());
    const { port, origin } = new URL(url);
    const cases = [
      [200, { host: `localhost:${port}` }],
      [200, { origin, 'sec-fetch-site': 'same-origin' }],
      [200, { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' }],
      [403, { host: `other.example:${port}` }],
      [403, { host: `localhost.other.example:${port}` }],
      [403, { host: '127.0.0.1.other.example' }],
      [403, { origin: 'https://other.example' }],
      [403, { origin: 'null' }],
      [403, { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'script' }],
      [403, { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'iframe' }],
    ];
    for (const [expected, headers] of cases) {
      const { status, body } = await ask(url, { headers });
      expect([headers, status, body.includes('weekly')]).toEqual([headers, expected, expected === 200]);
    }
    for (const method of ['POST', 'PUT', 'DELETE', 'OPTIONS']) expect((await ask(url, { method })).status).toBe(405);
  });

  it('leaves the store as it was, byte for byte, after every page', async () => {
    const where = await stored();
    const { runId, claims } = where;
    const bytes = () => readFileSync(join(where.home, 'journal.db')).toString('base64');
    const before = bytes();
    const { url } = await viewing(where);
    const views = ['tree?boundary=root', 'timeline?find=cor', `report?claim=${claims[0].id}`, 'export/csv'];
    for (const path of ['', `compare?a=${runId}&b=${runId}`, ...views.map((view) => `runs/${runId}/${view}`)]) {
      const { status, headers } = await ask(url + path);
      expect([path, status]).toEqual([path, 200]);
      expect(headers['content-security-policy']).toContain("default-src 'none'");
    }
    const file = await ask(`${url}runs/${runId}/export/html`);
    expect(bytes() === before).toBe(true);
    expect(file.body).toBe(await exportRun(runId, { home: where.home, format: 'html' }));
  });

  it('turns "latest" into a link that lasts, and says what it cannot find', async () => {
    const where = await stored();
    const { url } = await viewing(where);
    expect((await ask(`${url}runs/latest/report`)).headers.location).toBe(`/runs/${where.runId}/report`);
    for (const [path, words] of [
      ['runs/nope', 'There is no run &quot;nope&quot;'],
      [`runs/${where.runId}/tree?boundary=corvel`, 'has no boundary'],
      [`runs/${where.runId}/report?claim=zz`, 'has no claim'],
      ['compare', 'has only one run'],
      ['assets/..%2Froutes.js', 'no page at this address'],
    ]) {
      expect(await ask(url + path)).toMatchObject({ status: 404, body: expect.stringContaining(words) });
    }
  });
});
