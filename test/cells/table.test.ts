import { describe, expect, it } from 'vitest';
import { resume, run } from '../../src/index.ts';
import { isolated } from '../support/jobs.ts';
import {
  createTypedModel,
  findings,
  idOf,
  pointing,
  prose,
  QUESTIONS,
  RIGHT,
  runTyped,
  typedJob,
} from '../support/typed.ts';

const forAcme = (questions) => typedJob({ scope: ['Acme'], questions });

describe('cells', () => {
  it("hold what code read and calculated, in the job's order", async () => {
    const { result, callsOf } = await runTyped(typedJob());
    expect(
      result.cells.map(({ item, question, status, value, display }) => [item, question, status, value, display]),
    ).toEqual([
      ['Acme', 'revenue', 'found', 412_500_000, '$412.5 million'],
      ['Acme', 'income', 'found', 41_250_000, '$41.25 million'],
      ['Acme', 'margin', 'calculated', 10, '10%'],
      ['Brix', 'revenue', 'found', 98_200_000, '$98.2 million'],
      ['Brix', 'income', 'found', -5_310_000, '−$5.31 million'],
      ['Brix', 'margin', 'calculated', expect.closeTo(-5.407, 3), '−5.41%'],
    ]);
    expect(result.cells[0]).toMatchObject({ currency: 'USD', unit: null, asOf: '2026', reviewed: false, reason: null });
    expect(result.claims.find(({ id }) => id === result.cells[2].claims[0]).derivation.text).toBe(
      '$41.25 million ÷ $412.5 million × 100 = 10%',
    );
    expect(callsOf('root>acme')).toHaveLength(1);
    expect(callsOf('root>acme')[0].schema.properties.claims.items.properties.question.enum).toEqual([
      'revenue',
      'income',
    ]);
  });

  it('hold judgements, dates and lists', async () => {
    const job = forAcme({
      renews: { ask: 'Does it renew by itself?', type: 'boolean' },
      law: { ask: 'Which law governs it?', type: 'choice', choices: ['England', 'New York'] },
      signed: { ask: 'When was it signed?', type: 'date' },
      segments: { ask: "What was each segment's figure?", type: 'money', many: true },
    });
    const worker = () =>
      findings([
        { question: 'renews', statement: 'It renews.', value: true, quote: 'renews by itself' },
        { question: 'law', statement: 'English law governs.', value: 'england', quote: 'the law of England' },
        { question: 'signed', statement: 'It was signed then.', value: '2024-03-03', quote: 'signed on 3 March 2024' },
        ...['Cloud', 'Devices'].map((name) => pointing('segments', name, '2026', { name })),
      ]);
    const { result } = await runTyped(job, { worker });
    expect(result.cells.map(({ value }) => value)).toEqual([
      true,
      'England',
      '2024-03-03',
      [
        { name: 'Cloud', value: 30_100_000 },
        { name: 'Devices', value: 12_700_000 },
      ],
    ]);
    expect(result.cells[3]).toMatchObject({ status: 'found', display: 'Cloud: $30.1 million; Devices: $12.7 million' });
    expect(result.conflicts).toEqual([]);
  });

  it('need review where one question has answers for two periods, which are no conflict', async () => {
    const worker = () => findings([pointing('revenue', 'Revenue'), pointing('revenue', 'Revenue', '2025')]);
    const { result } = await runTyped(forAcme({ revenue: { ask: 'What was revenue?', type: 'money' } }), { worker });
    expect(result.cells).toMatchObject([{ status: 'review', display: '$412.5 million (2026) or $380 million (2025)' }]);
    expect(result.conflicts).toEqual([]);
  });

  it('say why they are empty, and a formula names the input that it lacks', async () => {
    const worker = ({ brief }) => (brief.scope[0] === 'Acme' ? findings([RIGHT[0]], ['income: not stated']) : 'Oops.');
    const { cell } = await runTyped(typedJob(), { worker });
    expect(cell('Acme', 'income')).toMatchObject({
      status: 'missing',
      value: null,
      reason: 'Not stated. The worker was shown the whole of its sources.',
    });
    expect(cell('Acme', 'margin')).toMatchObject({
      status: 'missing',
      reason: 'It cannot be calculated: Net income is missing.',
    });
    expect(cell('Brix', 'revenue')).toMatchObject({
      status: 'failed',
      reason: expect.stringMatching(/^Its worker failed/),
    });
  });
});

describe('a formula column', () => {
  const worker = () => findings([RIGHT[0], pointing('income', 'Net income (loss)', '2025')]);

  it('needs review if its inputs are for different periods', async () => {
    const { cell, result } = await runTyped(forAcme(QUESTIONS), { worker });
    expect(cell('Acme', 'margin')).toMatchObject({
      status: 'review',
      reason: expect.stringContaining('different periods'),
    });
    expect(result.claims.map(({ question }) => question)).toEqual(['revenue', 'income']);
  });

  it('does not where its questions ask for that, and may build on another', async () => {
    const job = forAcme({
      doubled: { formula: 'growth * 2', type: 'percent' },
      revenue: QUESTIONS.revenue,
      before: { ask: 'What was revenue in the prior year?', type: 'money' },
      growth: { formula: '(revenue - before) / before', type: 'percent' },
    });
    const { cell } = await runTyped(job, { worker: () => findings([RIGHT[0], pointing('before', 'Revenue', '2025')]) });
    expect(cell('Acme', 'growth')).toMatchObject({ status: 'calculated', display: '8.55%' });
    expect(cell('Acme', 'doubled')).toMatchObject({ status: 'calculated', display: '17.1%' });
  });

  it.each([
    [{ a: { formula: 'revenu / 2' } }, /names "revenu", which is not the id of a question.*revenue/],
    [{ a: { formula: 'net-sales / 2' }, 'net-sales': 'What were sales?' }, /"net-sales", since a hyphen means minus/],
    [{ a: { formula: 'b + 1' }, b: { formula: 'a + 1' } }, /leads back to itself: b → a → b/],
    [{ a: { formula: 'process.exit(1)' } }, /cannot be read/],
    [{ a: { formula: 'b * 2' }, b: { ask: 'Is it?', type: 'boolean' } }, /not one figure/],
    [{ a: { ask: 'Which?', type: 'choice' } }, /at least two/],
    [{ a: { type: 'money' } }, /ask.* is missing/],
  ])('or a question that makes no sense is a bad job: %j', async (questions, message) => {
    const job = { ...forAcme({ revenue: QUESTIONS.revenue, ...questions }), model: createTypedModel() };
    await expect(run(job, isolated())).rejects.toMatchObject({
      code: 'bad-job',
      message: expect.stringMatching(message),
    });
  });
});

describe('a doubt', () => {
  const wrongRow = pointing('revenue', 'Cost of revenue');

  it('is put to its author once, and is then held for the user and kept out of claims and formulas', async () => {
    const { result, cell, callsOf, exported } = await runTyped(forAcme(QUESTIONS), {
      worker: () => findings([wrongRow, RIGHT[1]]),
    });
    const [, repair, ...more] = callsOf('root>acme');
    expect(more).toEqual([]);
    expect(repair.messages.at(-1).text).toMatch(/may be from the wrong row.*send it again unchanged/);
    expect(repair.messages.at(-1).text).not.toContain('412');
    expect(cell('Acme', 'revenue')).toMatchObject({ status: 'review', value: 61_020_000 });
    expect(cell('Acme', 'margin').status).toBe('missing');
    expect(result.claims.map(({ question }) => question)).toEqual(['income']);
    expect(result.unresolved).toEqual([expect.stringMatching(/^Acme: revenue: An answer needs review/)]);
    expect(callsOf('root')[0].messages[0].text).not.toMatch(/61[.,]02/);
    expect(await exported('md')).toContain('| Acme | **Review:** $61.02 million[^1] |');
    expect(await exported('csv')).toMatch(/Acme,revenue,needs review,.*,Revenue,,review,61020000,USD/);
  });

  it('goes away when its author points elsewhere', async () => {
    const worker = ({ turn }) => findings(turn === 1 ? [wrongRow, RIGHT[1]] : [RIGHT[0]], turn === 1 ? [] : []);
    const { result } = await runTyped(forAcme(QUESTIONS), { worker });
    expect(result.cells.map(({ status }) => status)).toEqual(['found', 'found', 'calculated']);
    expect(result.doubted).toEqual([]);
  });
});

describe('a claim that has passed', () => {
  const halfRight = findings([RIGHT[0], { ...RIGHT[1], value: 7 }]);

  it('survives a repair whose call fails, and reaches the root', async () => {
    const inAcme = ({ turn }) => (turn === 1 ? halfRight : Promise.reject(new Error('The request was rejected.')));
    const worker = (call) => (call.brief.scope[0] === 'Acme' ? inAcme(call) : findings(RIGHT));
    const root = (call) => prose(`Acme had {${idOf(call, 'Acme', 'revenue')}}.`);
    const { result } = await runTyped(typedJob(), { worker, root });
    expect(result.cells.slice(0, 3).map(({ status }) => status)).toEqual(['found', 'failed', 'missing']);
    expect(result).toMatchObject({
      status: 'partial',
      output: { paragraphs: [[{ text: 'Acme had $412.5 million.' }]] },
    });
  });

  it('survives a repair that a limit stops, which a resumed run then makes', async () => {
    const worker = ({ turn }) => (turn === 1 ? halfRight : findings(RIGHT));
    const { result, model, options } = await runTyped({ ...forAcme(QUESTIONS), limits: { calls: 2 } }, { worker });
    expect(result.cells.map(({ status }) => status)).toEqual(['found', 'failed', 'missing']);
    const resumed = await resume(result.runId, { ...options, model, limits: { calls: 9 } });
    expect(resumed.cells.map(({ status }) => status)).toEqual(['found', 'found', 'calculated']);
  });
});

it("a constraint's check that throws costs no repair, keeps the claim out, and is reported as the caller's error", async () => {
  const check = ({ question }) => question === 'revenue' || undefined.length;
  const warnings = [];
  const onEvent = (event) => event.type === 'warning' && warnings.push(event.message);
  const job = { ...forAcme(QUESTIONS), constraints: [{ text: 'Mind this.', check }] };
  const { result, callsOf, cell } = await runTyped(job, {}, { onEvent });
  expect(callsOf('root>acme')).toHaveLength(1);
  expect(result.claims.map(({ question }) => question)).toEqual(['revenue']);
  expect(warnings).toEqual([expect.stringMatching(/^Your check of the constraint "Mind this." threw an error/)]);
  expect(cell('Acme', 'income').reason).toContain('Your check');
});
