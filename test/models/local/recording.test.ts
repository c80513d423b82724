import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { exportRun, loadJob, run } from '../../../src/index.ts';
import { isolated } from '../../support/jobs.ts';

const RECORDING = 'examples/weekly-brief/recording.json';
const recorded = JSON.parse(readFileSync(RECORDING, 'utf8'));

// If this fails after a change to passages or claims, their ids have changed: see docs/embedded-model.md to record again.
it("replays a real model's run of the example, and keeps out the press-release price and the stale figure", async () => {
  const options = isolated({ replay: RECORDING });
  const result = await run(await loadJob('examples/weekly-brief/job.yaml'), options);
  expect(result).toMatchObject({ status: 'complete', replay: true, output: recorded.output });
  expect(result.usage.calls).toBe(recorded.usage.calls);
  const figures = result.claims.filter(({ question }) => question === 'revenue' || question === 'price');
  expect(figures.map(({ item, value }) => `${item} ${value}`).sort()).toEqual([
    'Aventine $27',
    'Corveil $268 million',
    'Marlowe $64',
    'Marlowe $83 million',
    'Northbeam $412 million',
    'Northbeam $49',
    'Palisade $22',
    'Tessera $154 million',
  ]);

  expect(result.output.paragraphs[2][0].text).toBe('Marlowe has the highest yearly price, at $768.');

  const report = await exportRun(result.runId, options);
  expect(report).toMatch(/Corveil: price: .*Leave out any price whose only source is a press release/);
  expect(report).toMatch(/Palisade: revenue: .*it is as of 2024-03-31, before 2026-01-01/);
  expect(report).toMatch(/Aventine: revenue: .*does not disclose its revenue/);
  expect(report).not.toContain('pricing.md may not be used');
});

it('names no path of the machine that recorded it', () => {
  expect(JSON.stringify(recorded)).not.toMatch(/(?:"|local\/)(?:\/|[A-Z]:\\)/);
});
