import { describe, expect, it } from 'vitest';
import { defineTool, plan, resume, run } from '../../src/index.ts';
import { withStore } from '../../src/journal/open-store.ts';
import { loadRun } from '../../src/report/stored-run.ts';
import { scriptedModel } from '../../src/testing.ts';
import { lines, pdf } from '../sources/pdf-files.ts';
import { callsOf, diligent, except, passagesOf } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { isolated } from '../support/jobs.ts';
import { modelServer } from '../support/server.ts';

const READING_TOOLS = ['search', 'read', 'outline', 'finish'];
const FILLER = 'The parties shall act in good faith towards each other at all times. '.repeat(18);

/** A contract of about 330 tokens a clause. The question finds its revenue, and only other words find its penalty. */
function contract(clauses) {
  const special = { 7: 'Revenue was $12 million.', 9: 'Liquidated damages are $500.' };
  return Array.from({ length: clauses }, (_, i) => `## Clause ${i + 1}\n\n${special[i + 1] ?? FILLER}`).join('\n\n');
}

function job(files, more = {}) {
  const questions = { revenue: 'What was revenue?' };
  const [baseDir, sources] = [folder(files), Object.keys(files)];
  return { name: 'contracts', task: 'Review.', scope: ['Acme'], questions, sources, baseDir, ...more };
}

const [SMALL, LARGE] = [{ 'acme.md': contract(30) }, { 'acme.md': contract(300) }];

async function runWorker(files, { respond = diligent, ...more } = {}) {
  const [model, options] = [scriptedModel(except({ 'root>acme': respond })), isolated()];
  const result = await run(job(files, { model, ...more }), options);
  const { reading } = await withStore(options, async (store) => {
    const { blobs, record } = await loadRun(store, result.runId);
    return blobs.get(record.boundaries.get('root>acme').outcome.result);
  });
  return { result, reading, calls: callsOf(model, 'root>acme') };
}

/** Makes each tool call in a turn of its own, and returns what the worker was told. */
async function useTools(files, ...uses) {
  const respond = (call) => {
    const [tool, input] = uses[call.turn - 1] ?? [];
    return tool ? { calls: [{ tool, input }] } : diligent(call);
  };
  const { calls } = await runWorker(files, { respond, readingTokens: 0 });
  return calls.slice(1).map(({ messages }) => messages.at(-1).text);
}

describe('small sources', () => {
  it('are shown whole and in order, with no tools', async () => {
    const { calls, reading } = await runWorker(SMALL);
    const headings = calls[0].messages[0].text.match(/^Clause \d+$/gm);
    expect([...new Set(headings)]).toEqual(Array.from({ length: 30 }, (_, i) => `Clause ${i + 1}`));
    expect([calls.length, calls[0].tools, reading]).toEqual([1, [], 'whole']);
  });

  it.each([
    ['a third of the window', { worker: { contextTokens: 24_000 } }],
    ["the job's readingTokens", { readingTokens: 5000 }],
  ])('are searched if they are over %s', async (_name, more) => {
    const { calls, reading } = await runWorker(SMALL, more);
    expect([calls[0].tools, reading]).toEqual([READING_TOOLS, 'searched']);
  });

  it('do not count as read whole while one of them is unreadable', async () => {
    expect((await runWorker({ ...SMALL, 'broken.pdf': '%PDF-1.4 cut short' })).reading).toBeUndefined();
  });
});

describe('large sources', () => {
  it('come as an outline and the best passages, and a worker that has enough makes one call', async () => {
    const { calls, reading, result } = await runWorker(LARGE);
    expect([calls.length, calls[0].tools, reading, result.claims.length]).toEqual([1, READING_TOOLS, 'searched', 1]);
    expect(calls[0].system).toContain('look further before you give up');
    expect(calls[0].messages[0].text).toMatch(/<outline source="file:acme.md">\n.*passages\n- Clause 1\n/);
    expect(passagesOf(calls[0]).length).toBeLessThanOrEqual(5);
  });

  it('let a worker return plain JSON, unless the job named the tools', async () => {
    const respond = (call) =>
      call.turn > 1 ? diligent(call) : `\`\`\`json\n${JSON.stringify(diligent(call).returns)}\n\`\`\``;
    expect((await runWorker(LARGE, { respond })).calls).toHaveLength(1);
    const { calls } = await runWorker(LARGE, { respond, worker: { tools: ['search'] } });
    expect(calls.map(({ tools }) => tools.join())).toEqual(['search,finish', 'search,finish']);
  });

  it('give no tools and no outline under `tools: []`', async () => {
    const { calls, reading, result } = await runWorker(LARGE, { worker: { tools: [] } });
    expect([calls[0].tools, reading, result.claims.length]).toEqual([[], 'searched', 1]);
    expect(calls[0].messages[0].text).not.toContain('<outline');
  });

  it('let a worker cite what it found by looking further, and reuse that', async () => {
    const lookFurther = (call) =>
      call.turn === 1 ? { calls: [{ tool: 'search', input: { queries: ['liquidated'] } }] } : diligent(call);
    const model = scriptedModel(except({ 'root>acme': lookFurther }));
    const [asked, options] = [job(LARGE, { model, questions: { damages: 'Which clause has a penalty?' } }), isolated()];
    expect((await run(asked, options)).claims).toMatchObject([{ statement: 'Liquidated damages are $500.' }]);
    expect((await run(asked, { ...options, reuse: true })).usage.calls).toBe(0);
  });

  it('are priced by plan with one look further, and small ones with none', async () => {
    const assume = async (files, more) =>
      (await plan(job(files, { model: 'anthropic/claude-opus-5', ...more }), isolated())).assumptions[0];
    expect(await assume(LARGE)).toMatchObject({ calls: { value: 2, from: 'guess' }, toolCalls: { value: 1 } });
    expect(await assume(LARGE, { worker: { tools: [] } })).toMatchObject({ calls: { value: 1, from: 'prompts' } });
    const small = await assume(SMALL);
    expect([small.calls.value, small.input.value > 9000]).toEqual([1, true]);
  });
});

describe('the reading tools', () => {
  it('search for several queries at once, with the best passage of each first', async () => {
    const [found, none] = await useTools(LARGE, ['search', { queries: ['faith', 'liquidated'] }], ['search', {}]);
    const passages = found.split('</passage>').filter(Boolean);
    expect(passages.length).toBeGreaterThanOrEqual(5);
    expect(passages.slice(0, 2).join()).toContain('Liquidated damages');
    expect(none).toBe('Give `query` or `queries`.');
  });

  it('read a section by its title, and not those whose titles only start so', async () => {
    const [found, none] = await useTools(LARGE, ['read', { section: 'clause 20' }], ['read', { section: 'Annex' }]);
    expect(found.match(/^Clause \d+$/gm)).toEqual(['Clause 20']);
    expect(none).toContain('There is no section "Annex"');
  });

  it('read a page, and ask which source where several have it', async () => {
    const report = (name) =>
      pdf(['first', 'second', 'third'].map((page) => lines(72, 300, [`${name} has a ${page} page.`])));
    const [which, found, wrong] = await useTools(
      { 'a.pdf': report('Alpha'), 'b.pdf': report('Beta'), ...LARGE },
      ['read', { page: 2 }],
      ['read', { page: 2, source: 'file:b.pdf' }],
      ['read', { page: 2, source: 'c.pdf' }],
    );
    expect(which).toContain('Give `source`, such as: file:a.pdf, file:b.pdf');
    expect(found).toMatch(/^<passage id="\w+" source="file:b.pdf" page="2">\nBeta has a second page.\n<\/passage>$/);
    expect(wrong).toContain('You have no source "c.pdf"');
  });

  it('list the sources, and then the headings and tables of one', async () => {
    const fees = '# Fees\n\nPrice list\n\n| Plan | Price |\n| - | - |\n| Team | $21 |';
    const [all, one] = await useTools(
      { ...LARGE, 'fees.md': fees },
      ['outline', {}],
      ['outline', { source: 'fees.md' }],
    );
    expect(all).toMatch(/file:acme.md: .*passages\nfile:fees.md: /);
    expect(one).toContain('- Fees\n- Price list\n');
  });

  it("give way to a tool of the user's that is named outline", async () => {
    const tool = defineTool({ name: 'outline', description: 'Drafts.', input: { type: 'object' }, run: () => 'Mine.' });
    const respond = (call) => (call.turn === 1 ? { calls: [{ tool: 'outline', input: {} }] } : diligent(call));
    const model = scriptedModel(except({ 'root>acme': (call) => respond({ ...call, turn: 2 - (call.turn % 2) }) }));
    const [asked, options] = [job(SMALL, { model, worker: { tools: [tool] } }), isolated({ reuse: true })];
    await run(asked, options);
    expect(model.calls[1]).toMatchObject({ tools: ['outline', 'read_result', 'finish'] });
    expect(model.calls[1].messages.at(-1).text).toBe('Mine.');
    await run(asked, options);
    expect(callsOf(model, 'root>acme')).toHaveLength(4);
  });
});

describe('a server that refuses tools', () => {
  async function runAgainst(refusal, more) {
    const server = await modelServer((call) => (call.tools.length > 0 ? refusal : diligent(call)));
    const warnings = [];
    const onEvent = (event) => event.type === 'warning' && warnings.push(event.message);
    const options = isolated({ env: server.env, onEvent });
    const asked = job(LARGE, { scope: ['North', 'South', 'West'], limits: { concurrency: 1 }, ...more });
    return { result: await run(asked, options), calls: server.calls, warnings, options };
  }

  it.each([
    [400, 'gemma2 does not support tools'],
    [400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'],
    [400, 'Unrecognized request argument supplied: tools'],
    [404, 'No endpoints found that support tool use.'],
    [500, 'tools param requires --jinja flag'],
  ])('with %i "%s" is asked once, and then without them', async (status, message) => {
    const { result, calls, warnings, options } = await runAgainst({ status, message });
    expect(result).toMatchObject({ status: 'complete', usage: { calls: 4 } });
    expect(calls.filter(({ tools }) => tools.length > 0)).toHaveLength(1);
    expect(calls[1].system).not.toMatch(/finish|look further/);
    expect(warnings).toEqual([expect.stringContaining('refuses tools')]);
    expect((await resume(result.runId, options)).claims).toEqual(result.claims);
  });

  it('still stops a job that named them', async () => {
    const refusal = { status: 400, message: 'gemma2 does not support tools' };
    const { result, calls } = await runAgainst(refusal, { worker: { tools: ['search'] } });
    expect([result.status, calls.length]).toEqual(['failed', 1]);
  });
});
