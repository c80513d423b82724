import { join } from 'node:path';
import { expect, it } from 'vitest';
import { defineTool, exportRun, run } from '../../src/index.ts';
import { decompressBlob } from '../../src/journal/compression.ts';
import { openDatabase } from '../../src/journal/driver.ts';
import { scriptedModel } from '../../src/testing.ts';
import { isolated } from '../support/jobs.ts';

const returns = { type: 'object', required: ['finding'], properties: { finding: { type: 'string' } } };
const found = (finding) => ({ returns: { finding, unresolved: [] } });

function inStore({ home }, work) {
  const database = openDatabase(join(home, 'journal.db'));
  try {
    return work(database);
  } finally {
    database.close();
  }
}

const bodiesIn = (where) =>
  inStore(where, (database) => database.prepare('SELECT body FROM blobs').all()).map(({ body }) => body);

it('lets a compacted agent read its earlier steps whole, and stores them only once', async () => {
  const page = defineTool({
    name: 'page',
    description: 'Gives a page.',
    input: { type: 'object' },
    run: ({ n }) => `${'filler '.repeat(300)}end of page ${n}.`,
  });
  const model = scriptedModel(({ turn, messages }) => {
    const readBack = messages.find(({ role, text }) => role === 'tool' && text.includes('page gave:'));
    if (readBack) return found(/end of page \d+/.exec(readBack.text)[0]);
    const ref = /"ref":"(~[\w-]+)"/.exec(messages.at(-1).text)?.[1];
    if (ref) return { calls: [{ tool: 'read_result', input: { ref } }] };
    return { calls: [{ tool: 'page', input: { n: turn } }] };
  });
  const where = isolated();
  const root = { returns, tools: [page], contextTokens: 8000 };
  const { output } = await run({ name: 'long', task: 'Read on.', model, root }, where);

  expect(output.finding).toBe('end of page 1');
  expect(bodiesIn(where).filter((body) => decompressBlob(body).includes('end of page 6.'))).toHaveLength(1);
});

it('does not cut a result that is shorter than the mark of a cut', async () => {
  const scope = Array.from({ length: 120 }, (_, i) => `item-${i}`);
  const model = scriptedModel(({ brief }) => found(brief.scope[0] === 'item-0' ? 'long '.repeat(4000) : 'Fine.'));
  await run(
    { name: 'wide', task: 'Look.', model, scope, worker: { returns }, root: { returns, contextTokens: 7000 } },
    isolated(),
  );

  const { text } = model.calls.at(-1).messages[0];
  expect(text.match(/"Fine\."/g)).toHaveLength(119);
  expect(text.match(/\[cut:/g)).toHaveLength(1);
});

it('stores long text compressed, gives it back unchanged, and says so when it is damaged', async () => {
  const finding = 'Umsätze 売上 📈 '.repeat(1000).trim();
  const where = isolated();
  await run({ name: 'text', task: 'Write.', model: scriptedModel(() => found(finding)), root: { returns } }, where);

  expect(Math.max(...bodiesIn(where).map((body) => body.length))).toBeLessThan(4000);
  expect(await exportRun(undefined, where)).toContain(finding);
  inStore(where, (database) =>
    database.exec("UPDATE blobs SET body = substr(body, 1, 20) WHERE typeof(body) = 'blob'"),
  );
  await expect(exportRun(undefined, where)).rejects.toThrow(/is damaged/);
});
