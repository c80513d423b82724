import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { exportRun, run } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing.ts';
import { callsOf, diligent, except, seenBy } from '../support/diligent.ts';
import { write } from '../support/folder.ts';
import { customJob, findingsJob, isolated, RULES } from '../support/jobs.ts';

const modelWith = (turns) => scriptedModel(except(turns));
const statuses = ({ boundaries }) => Object.fromEntries(boundaries.map(({ id, status }) => [id, status]));
const covering = (call, names, more = {}) => ({
  returns: { boundary_id: call.brief.boundaryId, companies: names.map((name) => ({ name })), unresolved: [], ...more },
});

describe('a declared tree', () => {
  it('makes 8 boundaries and 9 calls for six items in two groups', async () => {
    const result = await run(customJob({ model: scriptedModel(diligent) }), isolated());
    expect(result).toMatchObject({ status: 'complete', output: { brief: 'text' }, usage: { calls: 9, usd: null } });
    expect(result.boundaries.map(({ id, parentId }) => [id, parentId])).toEqual([
      ['root>infra', null],
      ['infra>northbeam', 'root>infra'],
      ['infra>corveil', 'root>infra'],
      ['infra>palisade', 'root>infra'],
      ['root>apps', null],
      ['apps>tessera', 'root>apps'],
      ['apps>marlowe', 'root>apps'],
      ['apps>aventine', 'root>apps'],
    ]);
    expect(result.items.map(({ name }) => name)).toEqual([
      'Northbeam',
      'Corveil',
      'Palisade',
      'Tessera',
      'Marlowe',
      'Aventine',
    ]);
  });

  it('makes 6 boundaries and 7 calls when flat, and one branch with `only`', async () => {
    const job = customJob({ model: scriptedModel(diligent) });
    const flat = await run(job, isolated({ flat: true }));
    expect([flat.boundaries.length, flat.usage.calls]).toEqual([6, 7]);
    const one = await run(job, isolated({ only: ' corveil' }));
    expect(one.boundaries.map(({ id }) => id)).toEqual(['root>infra', 'infra>corveil']);
  });

  it('gives siblings the same system prompt and schema, and each its own brief', async () => {
    const model = scriptedModel(diligent);
    const { runId } = await run(findingsJob({ model }), isolated());
    const workers = model.calls.filter(({ brief }) => brief.scope.length === 1);
    expect(new Set(workers.map(({ system, schema }) => JSON.stringify([system, schema]))).size).toBe(1);
    expect(callsOf(model, 'infra>corveil')[0].brief).toMatchObject({
      runId,
      parentId: 'root>infra',
      scope: ['Corveil'],
    });
  });

  it('copies each constraint byte for byte to every agent, at any depth (case 17)', async () => {
    const constraints = [...RULES, '  Never "round"; <b>ever</b>\n\t— not 1½ times. '];
    const model = scriptedModel(diligent);
    await run(customJob({ model, constraints, scope: { a: { b: { c: ['X', 'Y'] } }, d: ['Z'] } }), isolated());
    expect(model.calls).toHaveLength(8);
    for (const { system } of model.calls) for (const text of constraints) expect(system).toContain(text);
  });

  it('keeps odd item names as typed, each with its own id (case 26)', async () => {
    const scope = ['NO', '3M', '1.10', "Côte d'Ivoire", 'C++', 'C#', '任天堂', 'root', '__proto__'];
    const result = await run(customJob({ model: scriptedModel(diligent), scope }), isolated());
    expect(result.items.map(({ name }) => name)).toEqual(scope);
    expect(result.boundaries.map(({ id }) => id.slice(5))).toEqual([
      'no',
      '3m',
      '1-10',
      'cote-d-ivoire',
      'c',
      'c-2',
      '任天堂',
      'root-2',
      'proto',
    ]);
  });

  it('refuses overlapping scopes before any call', async () => {
    const model = scriptedModel({});
    const job = customJob({ model, scope: { a: ['Corveil'], b: ['CORVEIL '] } });
    await expect(run(job, isolated())).rejects.toMatchObject({
      code: 'bad-job',
      message: expect.stringMatching(/corveil/i),
    });
    model.done();
  });

  it("gives values as the caller's Zod schema reads them, and repairs what its refinement refuses", async () => {
    const returns = z.object({
      seats: z.number().refine((n) => n % 2 === 0, 'must be even'),
      tag: z.string().default('none'),
    });
    const model = scriptedModel({
      'root>a': [{ returns: { seats: 3, unresolved: [] } }, { returns: { seats: 4, unresolved: [] } }],
      root: [diligent],
    });
    const result = await run({ name: 'n', task: 't', scope: ['A'], worker: { returns }, model }, isolated());
    expect(result.items).toEqual([{ name: 'A', value: expect.objectContaining({ seats: 4, tag: 'none' }) }]);
    expect(model.calls[1].messages.at(-1).text).toContain('must be even');
    model.done();
  });

  it('lets each role have its own model', async () => {
    const [small, large] = [scriptedModel(diligent, { name: 'small' }), scriptedModel(diligent, { name: 'large' })];
    await run(findingsJob({ model: large, worker: { model: small } }), isolated());
    expect([small.calls.length, large.calls.length]).toEqual([6, 3]);
  });
});

describe('a bad return (case 5)', () => {
  it.each([
    ['nothing', () => '', /empty/],
    ['prose', () => 'Corveil is doing well.', /JSON/],
    ['valid JSON cut at the token limit', (call) => ({ ...covering(call, ['Corveil']), cut: true }), /cut off/],
    ['an unknown field', (call) => covering(call, ['Corveil'], { mood: 'fine' }), /mood/],
    ['an item twice', (call) => covering(call, ['Corveil', 'corveil']), /twice/],
    ["a sibling's item", (call) => covering(call, ['Corveil', 'Palisade']), /outside your scope/],
    ['no item, and no reason', (call) => covering(call, []), /not answered/],
    ["another boundary's id", (call) => covering(call, ['Corveil'], { boundary_id: 'root>infra' }), /boundary_id/],
  ])('of %s goes back with its fault twice, then fails its boundary alone', async (_, reply, fault) => {
    const model = modelWith({ 'infra>corveil': reply });
    const result = await run(customJob({ model }), isolated());
    const calls = callsOf(model, 'infra>corveil');
    expect(calls).toHaveLength(3);
    expect(calls[1].messages.at(-1).text).toMatch(fault);
    expect(result.status).toBe('partial');
    expect(result.items).toHaveLength(5);
    expect(result.unresolved).toEqual([expect.stringMatching(/^Corveil: /)]);
    expect(result.unresolved[0]).toMatch(fault);
  });

  it('is a success once repaired', async () => {
    const model = modelWith({ 'infra>corveil': (call) => (call.turn === 1 ? 'Sure!' : diligent(call)) });
    expect(await run(customJob({ model }), isolated())).toMatchObject({ status: 'complete', usage: { calls: 10 } });
  });

  it('fails an agent that runs out of turns', async () => {
    const model = modelWith({
      'infra>corveil': ({ turn }) => ({ calls: [{ tool: 'search', input: { query: `q${turn}` } }] }),
    });
    const result = await run(findingsJob({ model, worker: { tools: ['search'] }, limits: { turns: 3 } }), isolated());
    expect(result.boundaries.find(({ id }) => id === 'infra>corveil')).toMatchObject({
      cause: { code: 'turns' },
      usage: { calls: 3 },
    });
  });
});

describe('a failure', () => {
  const throwing = () => Promise.reject(new Error('the model fell over'));

  it('of one child leaves a quick and a slow sibling their results (case 6)', async () => {
    const failed = {};
    const model = modelWith({
      'root>b': throwing,
      'root>c': (call) => new Promise((resolve) => (failed.release = () => resolve(diligent(call)))),
    });
    const onEvent = (event) => event.type === 'boundary.ended' && event.boundaryId === 'root>b' && failed.release();
    const result = await run(customJob({ model, scope: ['A', 'B', 'C'] }), isolated({ onEvent }));
    expect(statuses(result)).toEqual({ 'root>a': 'accepted', 'root>b': 'failed', 'root>c': 'accepted' });
    expect(result.unresolved).toEqual([expect.stringMatching(/^B: .*fell over/)]);
  });

  it('cannot be papered over by a supervisor that answers the failed item', async () => {
    const model = modelWith({
      'infra>corveil': throwing,
      'root>infra': (call) => (call.turn === 1 ? covering(call, call.brief.scope) : diligent(call)),
    });
    const result = await run(customJob({ model }), isolated());
    expect(callsOf(model, 'root>infra')[1].messages.at(-1).text).toContain('no child answered "Corveil"');
    expect(result.unresolved).toEqual([expect.stringMatching(/^Corveil: /)]);
  });

  it("of a supervisor hands its children's results to the root", async () => {
    const model = modelWith({ 'root>infra': throwing });
    const result = await run(customJob({ model }), isolated());
    expect(result).toMatchObject({ status: 'partial', items: { length: 6 }, output: { brief: 'text' } });
    expect(seenBy(callsOf(model, 'root')[0])).toContain('<result id="infra>corveil" status="accepted">');
  });

  it('of every worker fails the run, and no parent makes a call', async () => {
    const model = scriptedModel(throwing);
    const result = await run(customJob({ model }), isolated());
    expect(result).toMatchObject({ status: 'failed', output: null, unresolved: { length: 6 } });
    expect(model.calls).toHaveLength(6);
  });

  it('of the root still leaves the table and the sources', async () => {
    const options = isolated();
    const result = await run(findingsJob({ model: modelWith({ root: throwing }) }), options);
    expect(result.status).toBe('partial');
    expect(await exportRun(result.runId, options)).toMatch(
      /not complete[\s\S]*\| Corveil \| \$102\.5 million[\s\S]*Corveil\.txt/,
    );
  });

  it('to read a source leaves its item unresolved, with the cause, at no cost', async () => {
    const job = findingsJob({ model: scriptedModel(diligent), scope: ['A', 'B'], sources: { A: 'A.txt', B: 'B.pdf' } });
    write(job.baseDir, { 'B.pdf': '%PDF-1.4 broken' });
    const result = await run(job, isolated());
    expect(result.unresolved).toEqual([expect.stringMatching(/^B: .*B\.pdf/)]);
    expect(result.usage.calls).toBe(2);
  });

  it('in a listener costs the run nothing', async () => {
    const onEvent = (event) => event.type === 'run.started' && Promise.reject(new Error('a broken listener'));
    expect((await run(customJob({ model: scriptedModel(diligent) }), isolated({ onEvent }))).status).toBe('complete');
  });
});

it('fits seven long returns into a small window, with every child there and every cut marked (case 8)', async () => {
  const long = (call) => ({ returns: { essay: `${call.brief.scope[0]} `.padEnd(30_000, 'word '), unresolved: [] } });
  const model = scriptedModel((call) => (call.brief.boundaryId === 'root' ? diligent(call) : long(call)));
  const worker = { returns: z.object({ essay: z.string() }) };
  const job = { name: 'n', task: 't', scope: [...'ABCDEFG'], worker, root: { contextTokens: 4000 }, model };
  const result = await run(job, isolated());
  const read = seenBy(callsOf(model, 'root')[0]);
  expect(read.length).toBeLessThan(4000 * 4);
  expect(read.match(/<result id="root>[a-g]"/g)).toHaveLength(7);
  expect(read.match(/\[cut: \d+ of \d+ characters shown/g)).toHaveLength(7);
  expect(result.items.map(({ value }) => value.essay.length)).toEqual(Array(7).fill(30_000));
});
