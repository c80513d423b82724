import { join } from 'node:path';
import { expect, it } from 'vitest';
import { exportRun, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent } from '../support/diligent.ts';
import { folder, write } from '../support/folder.ts';
import { findingsJob, isolated } from '../support/jobs.ts';

const SCOPE = { infra: ['Northbeam', 'Corveil'], apps: ['Tessera', 'Marlowe'] };
const PRICES = 'Plan | Price\nThe price of the Team plan | $21 a month';
const REVENUE = 'Northbeam reported revenue of $101.5 million for fiscal 2026.';

/** Records a run as an older reader would have: with other ids, and with `misread` applied to each passage's text. */
async function recordWithOldIds(job, misread) {
  const options = isolated();
  const live = await run({ ...job, model: scriptedModel(diligent) }, options);
  const recording = JSON.parse(await exportRun(live.runId, { ...options, format: 'json' }));
  const oldIds = new Map();
  for (const [i, claim] of recording.claims.entries()) {
    claim.passage.text = misread(claim.passage.text);
    oldIds.set(claim.id, `c${String(i).padStart(10, '0')}`);
    // Each item had one passage.
    oldIds.set(claim.passage.id, `p${claim.source.hash.slice(0, 8)}`);
  }
  const text = JSON.stringify(recording).replace(/\b[pc][0-9a-f]{8,10}\b/g, (id) => oldIds.get(id) ?? id);
  for (const { id, passage } of live.claims) expect(text).not.toMatch(new RegExp(`${id}|${passage.id}`));
  const replay = join(folder({ 'recording.json': text }), 'recording.json');
  return { live, replay: () => run(job, isolated({ replay })) };
}

it('replays a recording whose passage and claim ids no longer exist', async () => {
  const breakWords = (text) => text.replace('reported', 're- ported');
  const { live, replay } = await recordWithOldIds(findingsJob({ scope: SCOPE }), breakWords);
  expect(live.claims).toHaveLength(8);
  const { claims, output, usage } = live;
  expect(await replay()).toMatchObject({ status: 'complete', claims, output, usage: { calls: usage.calls } });
});

it('gives each claim its own half of a passage that has since been split', async () => {
  const job = findingsJob({ scope: ['Northbeam'], sources: ['{item}.md'] });
  write(job.baseDir, { 'Northbeam.md': `${REVENUE}\n\n${PRICES.replace('\n', '\n--- | ---\n')}\n` });
  const { live, replay } = await recordWithOldIds(job, () => `${REVENUE}\n${PRICES}`);
  expect(new Set(live.claims.map(({ passage }) => passage.id)).size).toBe(2);
  expect(await replay()).toMatchObject({ status: 'complete', claims: live.claims, output: live.output });
});

it('does not move a claim to a file that has changed since the recording', async () => {
  const job = findingsJob({ scope: SCOPE });
  const { replay } = await recordWithOldIds(job, (text) => text);
  write(job.baseDir, { 'Northbeam.txt': `${REVENUE} It has since withdrawn that figure.` });
  const { claims } = await replay();
  expect([...new Set(claims.map(({ item }) => item))]).toEqual(['Corveil', 'Tessera', 'Marlowe']);
});
