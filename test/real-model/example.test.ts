import { expect, it } from 'vitest';
import { loadJob, run } from '../../src/index.ts';
import { DEFAULT_LOCAL_MODELS } from '../../src/models/local/facts.ts';
import { isolated } from '../support/jobs.ts';

/** What the example's sources say, and its rules allow. */
const ANSWERS = [
  'Aventine price $27',
  'Corveil revenue $268 million',
  'Marlowe price $64',
  'Marlowe revenue $83 million',
  'Northbeam price $49',
  'Northbeam revenue $412 million',
  'Palisade price $22',
  'Tessera price $18',
  'Tessera revenue $154 million',
];

it("writes the example's brief with the last default model, with at least seven of its nine figures", async () => {
  const options = isolated({ model: DEFAULT_LOCAL_MODELS.at(-1), env: process.env });
  const { status, claims } = await run(await loadJob('examples/weekly-brief/job.yaml'), options);
  const figures = claims.filter(({ question }) => question === 'revenue' || question === 'price');
  const found = figures.map(({ item, question, value }) => `${item} ${question} ${value}`);
  expect(status).toBe('complete');
  expect(ANSWERS).toEqual(expect.arrayContaining(found));
  expect(new Set(found).size).toBeGreaterThanOrEqual(7);
});
