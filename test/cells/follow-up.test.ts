import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { buildGrammar } from '../../src/contracts/kinds.ts';
import { askRun, confirm, correct, exportRun, resume, run } from '../../src/index.ts';
import { withStore } from '../../src/journal/open-store.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent, passagesOf, seenBy } from '../support/diligent.ts';
import { gate } from '../support/gate.ts';
import { customJob, findingsJob, isolated } from '../support/jobs.ts';
import {
  answering,
  CLOUD,
  casesOf,
  createTypedModel,
  findings,
  idOf,
  opinions,
  pointing,
  QUESTIONS,
  RIGHT,
  runTyped,
  typedJob,
} from '../support/typed.ts';

async function start({ job = typedJob(), ...roles } = {}) {
  const first = await runTyped(job, roles);
  const ask = async (respond, { question = 'How do they compare?', ...more } = {}) => {
    const model = scriptedModel(respond);
    const result = await askRun(first.result.runId, question, { ...first.options, model, ...more });
    const text = result.output?.paragraphs
      .flat()
      .map((sentence) => sentence.text)
      .join(' ');
    return { result, model, text, exported: (format) => exportRun(result.runId, { ...first.options, format }) };
  };
  return { ...first, job, ask };
}

const lastMessage = (model) => model.calls.findLast(({ brief }) => brief.boundaryId === 'root').messages.at(-1).text;

describe('from the cells', () => {
  it('compares them in one call, with figures that code writes and the evidence of each', async () => {
    const { ask, result: first } = await start();
    const { result, model, text, exported } = await ask((call) =>
      answering([], `Acme leads by {${idOf(call, 'Acme', 'revenue')} - ${idOf(call, 'Brix', 'revenue')}}.`),
    );
    expect(text).toBe('Acme leads by $314.3 million.');
    expect(model.calls).toHaveLength(1);
    expect(result).toMatchObject({ status: 'complete', cells: [], unresolved: [] });
    expect(result.claims.map(({ item, fromRun }) => [item, fromRun])).toEqual([
      ['Acme', first.runId],
      ['Brix', first.runId],
    ]);
    expect(await exported('md')).toMatch(
      /Asked of run .*: How do they compare\?[\s\S]*Found in source: Acme\.md[\s\S]*Calculated: .*412\.5/,
    );
    for (const format of ['html', 'csv', 'json']) expect(await exported(format)).toContain('Acme.md');
    expect((await exported('docx')).length).toBeGreaterThan(1000);
  });

  it('drops a sentence with a figure of its own, or with that of another item', async () => {
    const { ask } = await start();
    const { text, model } = await ask((call) =>
      answering([], 'Acme had revenue of $500 million.', `Brix had {${idOf(call, 'Acme', 'revenue')}}.`),
    );
    expect(text).not.toMatch(/500|412/);
    expect(lastMessage(model)).toMatch(/"\$500 million" is neither[\s\S]*given here for Brix/);
  });

  it('uses a correction, and the formula that follows it, in place of the answer of the model', async () => {
    const { ask, options, cell } = await start();
    await correct('Acme', 'revenue', '825 million', { ...options, note: 'Restated.' });
    const { text, exported, model } = await ask((call) =>
      answering(
        [],
        `Acme had {${idOf(call, 'Acme', 'revenue')}} and a margin of {${idOf(call, 'Acme', 'margin')}}.`,
        `It had {${cell('Acme', 'revenue').claims[0]}}.`,
      ),
    );
    expect(text).toMatch(/^Acme had \$825 million and a margin of 5%\. \[A sentence was dropped/);
    expect(seenBy(model.calls[0])).toContain('Acme, revenue: corrected. Restated.');
    expect(await exported('md')).toMatch(/Revenue is \$825 million\..* Given by the user on [\d-]+ \(“Restated\.”\)/);
    expect(await exported('html')).toContain('as the user corrected it');
  });

  it('cites corrections of empty cells, and of a list', async () => {
    const questions = { ...QUESTIONS, segments: { ask: 'What did each segment earn?', type: 'money', many: true } };
    const { ask, options } = await start({
      job: typedJob({ questions }),
      worker: () => findings([], ['Nothing is given.']),
    });
    await correct('Acme', 'revenue', '$200 million', options);
    await correct('Acme', 'income', '$50 million', options);
    await correct('Acme', 'segments', 'Cloud: $30 million; Devices: $12 million', options);
    const { text, model } = await ask((call) =>
      answering(
        [],
        `Acme's margin is {${idOf(call, 'Acme', 'margin')}}, and Cloud earned {${idOf(call, 'Acme', 'segments')}}.`,
      ),
    );
    expect(text).toBe("Acme's margin is 25%, and Cloud earned $30 million.");
    expect(seenBy(model.calls[0])).toContain('Devices: $12 million');
  });

  it('cannot cite a cell that needs review until the user confirms it', async () => {
    const { ask, options, cell } = await start({
      worker: () => findings([pointing('revenue', 'Cost of revenue'), RIGHT[1]]),
    });
    const cite = () => answering([], `Acme had {${cell('Acme', 'revenue').claims[0]}}.`);
    expect((await ask(cite)).text).toMatch(/^\[A sentence was dropped/);
    await confirm('Acme', 'revenue', options);
    const { text, result } = await ask(cite);
    expect(text).toBe('Acme had $61.02 million.');
    expect(result.claims).toMatchObject([{ decision: { action: 'confirmed' } }]);
  });

  it('gets the extremes from code, and the tool recall, when the table does not fit', async () => {
    const scope = Array.from({ length: 150 }, (_, i) => `Firm ${i + 1}`);
    const job = findingsJob({ scope, root: { contextTokens: 8000 } });
    const options = isolated();
    const replies = [{ calls: [{ tool: 'recall', input: { item: 'Firm 149', question: 'price' } }] }];
    const model = scriptedModel((call) => {
      if (!call.system.includes('earlier run')) return diligent(call);
      return replies.shift() ?? answering([], /Firm 150 has the highest revenue, at \{\w+\}\./.exec(seenBy(call))[0]);
    });
    await run({ ...job, model }, options);
    const { output } = await askRun(undefined, 'Who has the highest revenue?', { ...options, model });
    expect(output.paragraphs[0][0].text).toBe('Firm 150 has the highest revenue, at $250.5 million.');
    expect(seenBy(model.calls.at(-1))).toMatch(/\[cut: \d+ of 300 rows shown\][\s\S]*Firm 149, price: .*\$169/);
  });
});

describe('from the stored sources', () => {
  it('finds a new fact as the run read it, though the files have changed or are gone', async () => {
    const { ask, job } = await start();
    rmSync(join(job.baseDir, 'Acme.md'));
    writeFileSync(join(job.baseDir, 'Brix.md'), 'Cloud earned $1.');
    const { text, result } = await ask((call) =>
      answering(
        [CLOUD, { ...CLOUD, key: 'n2', item: 'brix' }],
        `Cloud earned {n1} at Acme, which is {n1 / ${idOf(call, 'Acme', 'revenue')} * 100 %} of its revenue.`,
        'Brix had {n2} [n2].',
      ),
    );
    expect(text).toBe('Cloud earned $30.1 million at Acme, which is 7.3% of its revenue. Brix had $30.1 million.');
    expect(result.claims.slice(0, 2)).toMatchObject([
      { item: 'Acme', source: { name: 'Acme.md' }, answer: { value: 30.1e6 } },
      { item: 'Brix', source: { name: 'Brix.md' } },
    ]);
  });

  it('searches sources that are too long to show, and has no tool that leaves the store', async () => {
    const job = typedJob({ readingTokens: 100, worker: { tools: ['fetch'] } });
    const filler = Array.from({ length: 40 }, (_, i) => `# Part ${i}\n\n${'They compare the weather. '.repeat(30)}`);
    writeFileSync(
      join(job.baseDir, 'Acme.md'),
      `${filler.join('\n\n')}\n\n# Staff\n\nAcme employs 1,240 people. ${'It hires. '.repeat(150)}`,
    );
    const { ask } = await start({ job, worker: () => findings([], ['Nothing is given.']) });
    rmSync(job.baseDir, { recursive: true });
    const staff = {
      key: 'n1',
      item: 'Acme',
      question: 'How many people work there?',
      type: 'number',
      statement: 'It has staff.',
    };
    const { text, model } = await ask((call) =>
      call.turn === 1
        ? { calls: [{ tool: 'search', input: { query: 'employs people' } }] }
        : answering([{ ...staff, quote: 'employs 1,240 people' }], 'Acme has {n1}.'),
    );
    expect(seenBy(model.calls[0])).not.toContain('1,240');
    expect(model.calls[0].tools).toEqual(['search', 'read', 'outline', 'finish']);
    expect(text).toMatch(/^Acme has 1,240/);
  });

  it.each([
    ['a wrong value', () => ({ value: '31,100' }), /31,100/],
    ['an unknown item', () => ({ item: 'Acne' }), /"Acne" is not an item of the run.*Acme/],
    ['a quotation that is not there', () => ({ row: undefined, column: undefined, quote: 'Cloud doubled' }), /quot/],
    [
      "another item's source",
      (call) => ({ row: 'Revenue', passage: passagesOf(call).find(({ text }) => text.includes('98,200')).id }),
      /Brix\.md is not one of the sources of Acme/,
    ],
  ])('refuses %s, and drops the sentence that rests on it', async (_, spoil, fault) => {
    const { ask } = await start();
    const { text, model, result } = await ask((call) =>
      answering([{ ...CLOUD, ...spoil(call) }], { cites: ['n1'], text: 'Cloud is large.' }, 'It earned {n1}.'),
    );
    expect(lastMessage(model)).toMatch(fault);
    expect(text).not.toMatch(/large|earned/);
    expect(result).toMatchObject({ claims: [], unresolved: [expect.stringContaining('A claim was refused')] });
  });

  it('names a key that has no claim in its fault, and keeps a claim that a repair leaves out', async () => {
    const { ask } = await start();
    const { text, model } = await ask((call) =>
      call.turn === 1 ? answering([CLOUD], 'Cloud earned {n2}.') : answering([], 'Cloud earned {n1}.'),
    );
    expect(lastMessage(model)).toContain('{n2} cannot be filled in');
    expect(text).toBe('Cloud earned $30.1 million.');
  });

  it('holds a doubted claim out of the answer, and lists it with its value', async () => {
    const { ask } = await start();
    const { text, result, model } = await ask(() =>
      answering([{ ...CLOUD, question: 'What did Cloud earn in 2025?' }], 'Cloud earned {n1}.'),
    );
    expect(model.calls).toHaveLength(2);
    expect(text).toMatch(/^\[A sentence was dropped/);
    expect(result.unresolved).toEqual([
      expect.stringContaining(`$30.1 million needs review (claim ${result.doubted[0].id})`),
    ]);
  });

  it.each([
    ['its id', { question: 'revenue' }],
    ['other words', { question: 'How much revenue did it have?' }],
    [
      'a formula',
      {
        question: 'How did revenue change?',
        row: undefined,
        column: undefined,
        formula: 'a - b',
        inputs: [
          { name: 'a', row: 'Revenue', column: '2026' },
          { name: 'b', row: 'Revenue', column: '2025' },
        ],
      },
    ],
  ])('does not bring back a corrected figure under %s', async (_, more) => {
    const { ask, options } = await start();
    await correct('Acme', 'revenue', '825 million', options);
    const { text, model } = await ask(() => answering([{ ...CLOUD, row: 'Revenue', ...more }], 'It is {n1}.'));
    expect(lastMessage(model)).toContain('The user has corrected this answer');
    expect(text).toMatch(/^\[A sentence was dropped/);
  });

  it("keeps the run's constraints, also one that is about a single question", async () => {
    const constraints = [
      { text: 'Take no revenue from Acme.md.', check: { notSources: ['Acme.md'], questions: ['revenue'] } },
    ];
    const { ask } = await start({ job: typedJob({ constraints }) });
    const revenue = { ...CLOUD, key: 'n2', row: 'Revenue', question: 'How much revenue did it have?' };
    const { text, model } = await ask(() => answering([CLOUD, revenue], 'Cloud earned {n1}.', 'In all it had {n2}.'));
    expect(lastMessage(model)).toContain('Breaks the constraint "Take no revenue from Acme.md."');
    expect(text).toMatch(/^Cloud earned \$30\.1 million\. \[A sentence was dropped/);
  });

  it('says which sources the run could not read, and does not read them now', async () => {
    const job = typedJob({ sources: ['{item}.md', 'shared.pdf'] });
    writeFileSync(join(job.baseDir, 'shared.pdf'), '%PDF-1.4 broken');
    const { ask } = await start({ job });
    expect((await ask(() => answering([], 'It is not known.'))).result.unresolved).toEqual([
      'The run has no text of shared.pdf, so it was not searched.',
    ]);
  });
});

it("has the run's reviewer read new claims and sentences in one call", async () => {
  const { ask } = await start({ job: typedJob({ reviewer: true }), reviewer: opinions(() => 'supported') });
  const review = opinions(({ statement }) => (statement.includes('largest') ? 'not stated' : 'supported'));
  const { text, result, model } = await ask((call) =>
    call.brief.boundaryId === 'root:review'
      ? review(call)
      : answering([CLOUD], 'Cloud earned {n1}.', 'It is the largest in the world.'),
  );
  expect(model.calls.map(({ brief }) => brief.boundaryId)).toEqual(['root', 'root:review', 'root']);
  expect(casesOf(model.calls[1])).toHaveLength(3);
  expect(text).toMatch(/^Cloud earned \$30\.1 million\. \[.*the reviewer found/);
  expect(result.claims[0].reviewed).toBe(true);
});

it('stops at a limit, and resumes on what it was asked about, after a later correction and the pruning of its run', async () => {
  const { ask, options, result: first } = await start();
  await correct('Acme', 'revenue', '825 million', options);
  const { result, model } = await ask(
    (call) =>
      answering(
        [CLOUD],
        call.turn === 1 ? 'It had $7 million.' : `Acme had {${idOf(call, 'Acme', 'revenue')}}, and Cloud {n1}.`,
      ),
    { limits: { calls: 1 } },
  );
  expect(result).toMatchObject({ status: 'failed', cause: { code: 'limit' } });
  await correct('Acme', 'revenue', '900 million', options);
  await withStore(options, (store) => store.remove([first.runId]));

  const resumed = await resume(undefined, { ...options, model, limits: { calls: 2 } });
  expect(resumed).toMatchObject({ runId: result.runId, status: 'complete', usage: { calls: 2 } });
  expect(resumed.output.paragraphs[0][0].text).toBe('Acme had $825 million, and Cloud $30.1 million.');
  expect(await exportRun(resumed.runId, options)).toContain('**Corrected since: Acme, Revenue is now $900 million.**');
  expect(await exportRun(resumed.runId, { ...options, format: 'html' })).toContain('30,100');
});

it('says that the run had not ended, when it is asked while the run is under way', async () => {
  const options = isolated();
  const asked = [];
  const answerer = scriptedModel((call) => answering([], `Acme had {${idOf(call, 'Acme', 'revenue')}}.`));
  const ended = gate();
  const worker = async ({ brief }) => {
    if (brief.scope[0] !== 'Brix') return findings(RIGHT);
    await ended.opened;
    asked.push(await askRun(undefined, 'What did Acme have?', { ...options, model: answerer }));
    return findings(RIGHT);
  };
  const onEvent = ({ type }) => type === 'boundary.ended' && ended.open();
  await run({ ...typedJob(), model: createTypedModel({ worker }) }, { ...options, onEvent });
  expect(asked).toMatchObject([
    { claims: [{ item: 'Acme' }], unresolved: ['The run had not ended, so a missing cell may still be filled.'] },
  ]);
});

it('finds a new fact in a page that a worker fetched, without fetching it again', async () => {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.writeHead(200, { 'content-type': 'text/plain' }).end('Acme employs 1,240 people.');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  const { ask } = await start({
    job: typedJob({ allowHosts: [host], worker: { tools: ['fetch'] } }),
    worker: ({ brief, turn }) =>
      brief.scope[0] === 'Acme' && turn === 1
        ? { calls: [{ tool: 'fetch', input: { url: `http://${host}/staff` } }] }
        : findings(RIGHT),
  });
  const before = requests.length;
  const staff = { key: 'n1', item: 'Acme', question: 'How many people work there?', type: 'number' };
  const { text, result } = await ask(() =>
    answering([{ ...staff, statement: 'It has staff.', quote: 'employs 1,240 people' }], 'Acme has {n1}.'),
  );
  expect(text).toMatch(/^Acme has 1,240/);
  expect(result.claims[0].source.url).toBe(`http://${host}/staff`);
  expect(requests).toHaveLength(before);
});

it('offers the embedded model only answers that pass, from a column or from a passage', async () => {
  const { ask, result } = await start();
  const choose = (schema) =>
    'const' in schema
      ? schema.const
      : (schema.anyOf && choose(schema.anyOf[0])) ||
        schema.prefixItems?.map(choose) ||
        Object.fromEntries(Object.entries(schema.properties).map(([key, inner]) => [key, choose(inner)]));
  const answerByGrammar = (question, named) =>
    ask(
      (call) => {
        const passages = passagesOf(call).filter(({ source }) => source.includes('Acme'));
        const grammar = buildGrammar({
          brief: { ...call.brief, contract: { kind: 'answer' } },
          messages: [],
          passages,
          answers: { questions: [{ id: 'revenue', ...QUESTIONS.revenue }], cells: result.cells },
          subjects: { named, passagesByItem: [['Acme', passages]] },
        });
        return { returns: choose(grammar) };
      },
      { question },
    );
  expect((await answerByGrammar('Who has the highest revenue?', [])).text).toBe(
    'Acme has the highest revenue, at $412.5 million. Brix has the lowest, at $98.2 million.',
  );
  expect((await answerByGrammar('Which law governs Acme?', ['Acme'])).text).toMatch(/^Acme: .*law of England/);
});

it("shows the workers' returns of a run that has no cells", async () => {
  const options = isolated();
  await run({ ...customJob(), model: scriptedModel(diligent) }, options);
  const model = scriptedModel(() => answering([], 'Corveil is among them.'));
  expect((await askRun(undefined, 'Who is there?', { ...options, model })).status).toBe('complete');
  expect(seenBy(model.calls[0])).toMatch(/<result id="infra>corveil".*\n.*"name":"Corveil"/);
});

it('refuses an empty question, a missing model and a missing check, before any call', async () => {
  const { options, ask } = await start({ job: typedJob({ constraints: [{ text: 'Be right.', check: () => true }] }) });
  await expect(askRun(undefined, ' ', options)).rejects.toThrow('Give a question of 1 to 4000 characters.');
  await expect(askRun(undefined, 'Why?', options)).rejects.toThrow(/was an object in a program.*--model/);
  await expect(ask(() => answering([], 'No.'))).rejects.toThrow(/needs code .* the check of "Be right\."/);
});
