import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createEmptyCell } from '../../src/cells/cell.ts';
import { readCorrection } from '../../src/cells/read-correction.ts';
import { confirm, correct, exportRun, run } from '../../src/index.ts';
import { withStore } from '../../src/journal/open-store.ts';
import { findings, idOf, pointing, prose, RIGHT, runTyped, typedJob } from '../support/typed.ts';

async function start(roles) {
  const job = typedJob();
  const first = await runTyped(job, roles);
  const runAgain = async (more = {}) => {
    const { cells, unresolved } = await run({ ...job, ...more, model: first.model }, first.options);
    return { cells: cells.filter(({ item }) => item === 'Acme'), unresolved };
  };
  const edit = (from, to) =>
    writeFileSync(join(job.baseDir, 'Acme.md'), readFileSync(join(job.baseDir, 'Acme.md'), 'utf8').replace(from, to));
  return { ...first, runAgain, edit };
}

it('a correction reaches formulas, marks the sentences that cite it, and leaves the answer of the model readable', async () => {
  const root = (call) =>
    prose(`Its margin was {${idOf(call, 'Acme', 'margin')}}.`, `Brix had {${idOf(call, 'Brix', 'revenue')}}.`);
  const { options, exported } = await start({ root });
  const cell = await correct('acme', 'Revenue', '825 million', { ...options, note: 'Restated.' });
  expect(cell).toMatchObject({
    status: 'corrected',
    value: 825e6,
    currency: 'USD',
    decision: { was: '$412.5 million' },
  });

  const report = await exported('md');
  expect(report).toMatch(
    /Its margin was 10%\.\[\^1\] \*\*Corrected since: Acme, Net margin is now 5%\.\*\* Brix had \$98\.2 million\.\[\^2\]\n/,
  );
  expect(report).toMatch(/\| Acme \| \$825 million \*\(corrected from \$412\.5 million: Restated\.\)\*.*\| 5%/);
  expect(await exported('csv')).toMatch(/Acme,revenue,.*,corrected,825000000,USD/);
});

it('a confirmed doubt counts as an answer, and is no longer unresolved', async () => {
  const { options, exported } = await start({
    worker: () => findings([pointing('revenue', 'Cost of revenue'), RIGHT[1]]),
  });
  await confirm('Acme', 'revenue', options);
  const { cells, unresolved } = JSON.parse(await exported('json'));
  expect(cells.slice(0, 3).map(({ status }) => status)).toEqual(['confirmed', 'found', 'calculated']);
  expect(unresolved).toEqual([expect.stringMatching(/^Brix: revenue/)]);
});

describe('in a later run, a decision', () => {
  it('holds while its passage is there, though its own run is pruned, and then needs review', async () => {
    const { result, options, runAgain, edit } = await start();
    await correct('Acme', 'revenue', 825e6, options);
    await withStore(options, (store) => store.remove([result.runId]));
    edit('3 March 2024', '4 March 2024');
    expect((await runAgain()).cells).toMatchObject([{ status: 'corrected', value: 825e6 }, {}, { value: 5 }]);

    edit('412,500', '415,000');
    const { cells, unresolved } = await runAgain();
    expect(cells[0]).toMatchObject({
      status: 'review',
      value: 415e6,
      reason: expect.stringMatching(/corrected to \$825 million, but its source has changed/),
    });
    expect(unresolved).toEqual([expect.stringMatching(/^Acme: revenue: On /)]);
  });

  it('about an empty cell holds while the sources are unchanged', async () => {
    const { options, runAgain, edit } = await start({ worker: () => findings([RIGHT[0]], ['income: not stated']) });
    await confirm('Acme', 'income', options);
    expect((await runAgain()).cells[1]).toMatchObject({ status: 'confirmed', value: null });
    edit('3 March 2024', '4 March 2024');
    expect((await runAgain()).cells[1].status).toBe('review');
  });

  it('does not reach another question, another job or an earlier run', async () => {
    const { result, options, runAgain } = await start();
    await runAgain();
    await correct('Acme', 'revenue', 1, options);
    const questions = { revenue: { ask: 'What was revenue in 2026?', type: 'money' }, income: 'What was net income?' };
    expect((await runAgain({ questions })).cells[0].status).toBe('found');
    expect((await runAgain({ name: 'other' })).cells[0].status).toBe('found');
    expect(await exportRun(result.runId, options)).not.toContain('corrected');
  });
});

it.each([
  [['Acne', 'revenue', 1], /no item "Acne".*Acme/],
  [['Acme', 'revenu', 1], /no question "revenu".*revenue/],
  [['Acme', 'margin', 1], /Correct one of its inputs/],
  [['Acme', 'revenue', '842 milllion'], /is not one figure/],
])('refuses %j', async (args, message) => {
  await expect(correct(...args, (await start()).options)).rejects.toThrow(message);
});

describe('a typed value', () => {
  const like = { ...createEmptyCell({ item: 'A', question: 'q' }, 'missing', ''), currency: 'USD' };
  const read = (text, question) =>
    readCorrection(
      text,
      { id: 'q', ask: '?', ...question },
      question.type === 'money' ? like : { ...like, currency: null },
    );

  it.each([
    ['842 million', { type: 'money' }, { value: 842e6, currency: 'USD' }],
    ['842', { type: 'money' }, { value: 842 }],
    ['2024', { type: 'number' }, { value: 2024 }],
    ['(1,250.5)', { type: 'money' }, { value: -1250.5 }],
    ['-$5.3m', { type: 'money' }, { value: -5.3e6, currency: 'USD' }],
    ['1.234,5 Mio. €', { type: 'money' }, { value: 1234.5e6, currency: 'EUR' }],
    ['12.5', { type: 'percent' }, { value: 12.5, display: '12.5%' }],
    ['YES', { type: 'boolean' }, { value: true }],
    ['new york', { type: 'choice', choices: ['England', 'New York'] }, { value: 'New York' }],
    ['3 March 2024', { type: 'date' }, { value: '2024-03-03' }],
    ['90 days after notice', {}, { value: '90 days after notice' }],
    ['A: 1 million; B: 2', { type: 'money', many: true }, { display: 'A: $1 million; B: $2' }],
  ])('is read: %s', (text, question, answer) => {
    expect(read(text, question)).toMatchObject(answer);
  });

  it.each([
    ['03/04/2024', { type: 'date' }, /may be 2024-0[34]-0[34] or/],
    ['5 or 6', { type: 'money' }, /not one figure/],
    ['5%', { type: 'money' }, /not one figure/],
    ['maybe', { type: 'boolean' }, /yes or no/],
  ])('is refused with its cause: %s', (text, question, message) => {
    expect(() => read(text, question)).toThrow(message);
  });
});
