import { hash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { plan, registerTool, run } from '../../src/index.ts';
import { compareRuns } from '../../src/report/compare/compare.ts';
import { formatLevelCost } from '../../src/report/compare/design.ts';
import { scriptedModel } from '../../src/testing.ts';
import { diligent, seenBy } from '../support/diligent.ts';
import { folder, write } from '../support/folder.ts';
import { customJob, findingsJob, isolated, pageOf, SIX } from '../support/jobs.ts';
import { refusing, weeks } from '../support/weeks.ts';

function estimated({ supervisorOutput = 1100, ...more } = {}) {
  const job = customJob({ model: 'anthropic/claude-opus-5', ...more });
  return {
    ...job,
    worker: { ...job.worker, estimate: { calls: 10, toolCalls: 9, input: 38_000, output: 4200 } },
    supervisor: { ...job.supervisor, estimate: { calls: 1, input: 400, output: supervisorOutput } },
    root: { ...job.root, estimate: { calls: 1, input: 0, output: 3000 } },
  };
}

const current = ({ designs }) => designs.find((design) => design.current);
const tokensOf = ({ inputTokens, outputTokens }) => inputTokens + outputTokens;
const itemsUpTo = (n) => Array.from({ length: n }, (_, i) => `Item ${i + 1}`);

describe("plan, from a job's estimates", () => {
  it('prices six companies flat and in two sectors, with no key', async () => {
    const { designs, assumptions } = await plan(estimated(), isolated());
    expect(designs).toMatchObject([
      { shape: 'flat', boundaries: 6, depth: 1, modelCalls: 61, toolCalls: 54, rootInputTokens: 25_200 },
      { shape: 'tree', boundaries: 8, depth: 2, modelCalls: 63, toolCalls: 54, rootInputTokens: 2200 },
    ]);
    expect(designs).toMatchObject([
      { agentsHoldingAll: 1, supervisorUsd: 0, usd: 1.971, rewrites: 1, handOffs: 1, advised: true, current: false },
      {
        agentsHoldingAll: 0,
        supervisorUsd: 0.185,
        usd: 2.041,
        rewrites: 2,
        handOffs: 2,
        advised: false,
        current: true,
      },
    ]);
    expect(assumptions[0]).toMatchObject({ role: 'worker', input: { value: 38_000, from: 'estimate' }, runs: [] });
  });

  it("gives both the supervisors' calls and the net difference", async () => {
    const { designs } = await plan(estimated({ supervisorOutput: 550 }), isolated());
    expect(designs[1].supervisorUsd).toBe(0.1575);
    expect(formatLevelCost(...designs)).toBe(
      "The supervisors' calls cost $0.1575, 8% of the flat run. The root reads 24,100 tokens less; net, the tree takes $0.037 more than flat (1.9%).",
    );
  });

  it("prices each role by its own model, and by the job's prices", async () => {
    const job = estimated({ prices: { 'openai-compatible/cheap': { input: 1, output: 2 } } });
    const { designs } = await plan(
      { ...job, supervisor: { ...job.supervisor, model: 'openai-compatible/cheap' } },
      isolated(),
    );
    expect(designs[1].supervisorUsd).toBeCloseTo((2 * (13_000 + 2 * 1100)) / 1e6, 9);
  });

  it('shows the tokens of an unpriced model, and says that its price is unknown', async () => {
    const { designs, warnings } = await plan(estimated({ limits: { usd: 5 } }), isolated({ model: 'ollama/mine' }));
    expect(designs[1]).toMatchObject({ usd: null, supervisorUsd: null, outputTokens: 30_400 });
    expect(warnings.join('\n')).toMatch(/limits.usd cannot be kept[\s\S]*The price of ollama\/mine is unknown/);
  });

  it('warns of a limit that the run would reach, and of results that would be cut', async () => {
    const job = estimated({ shape: 'flat', limits: { usd: 1, calls: 60 } });
    const { warnings, designs, advice } = await plan(
      { ...job, root: { ...job.root, contextTokens: 20_000 } },
      isolated(),
    );
    expect(designs[0].largestContext).toEqual({ boundaryId: 'root', tokens: 25_200, window: 20_000 });
    expect(warnings).toEqual([
      expect.stringMatching(/^Results would be cut to fit at 1 agent: root would lose/),
      expect.stringMatching(/^limits.usd is 1, /),
      'limits.calls is 60, and the run is expected to make 61.',
    ]);
    expect(advice).toMatchObject({ shape: 'tree', reason: expect.stringContaining('`shape: tree` gives that') });
  });
});

describe('plan, from the prompts', () => {
  it('counts the boundaries, depth and calls of a run without faults, for any tree', async () => {
    const { tree } = fc.letrec((tie) => ({
      tree: fc.oneof(
        { maxDepth: 3 },
        fc.integer({ min: 1, max: 3 }),
        fc.array(tie('tree'), { minLength: 1, maxLength: 3 }),
      ),
    }));
    const property = fc.asyncProperty(
      tree,
      fc.boolean(),
      fc.constantFrom(undefined, 'flat', 'auto'),
      async (form, isCustom, shape) => {
        let items = 0;
        const scopeOf = (part) =>
          Array.isArray(part)
            ? Object.fromEntries(part.map((inner, i) => [`group ${i}`, scopeOf(inner)]))
            : Array.from({ length: part }, () => `Item ${++items}`);
        const model = scriptedModel(diligent);
        const job = (isCustom ? customJob : findingsJob)({ scope: scopeOf(form), shape, model });
        const planned = current(await plan(job, isolated()));
        expect(model.calls).toEqual([]);
        const { boundaries, usage, status } = await run(job, isolated());
        const depthOf = (id) => (id === null ? 0 : 1 + depthOf(boundaries.find((one) => one.id === id).parentId));
        const depth = Math.max(...boundaries.map(({ id }) => depthOf(id)));
        expect(status).toBe('complete');
        expect(planned).toMatchObject({ boundaries: boundaries.length, depth, modelCalls: usage.calls, toolCalls: 0 });
      },
    );
    await fc.assert(property, { seed: 5, numRuns: 25 });
  });

  it('grows with the sources, and says what it went by', async () => {
    const job = findingsJob({ scope: ['A'], model: 'anthropic/claude-opus-5' });
    const before = await plan(job, isolated());
    write(job.baseDir, { 'A.txt': `${pageOf('A', 0)}${'Word. '.repeat(100)}` });
    const { assumptions, designs } = await plan(job, isolated());
    expect(assumptions[0].input.value - before.assumptions[0].input.value).toBeCloseTo(150, -1);
    expect(assumptions.map(({ input }) => input.from)).toEqual(['prompts', 'prompts']);
    expect(designs.map(({ shape, range }) => [shape, range])).toEqual([['flat', undefined]]);
  });

  it('names a source that cannot be read', async () => {
    const job = findingsJob();
    write(job.baseDir, { 'Corveil.txt': '' });
    expect((await plan(job, isolated())).warnings).toEqual(['Cannot read Corveil.txt: it is empty.']);
  });

  it('starts no MCP server, needs no key for a tool, and calls its figures for tools a guess', async () => {
    registerTool('needs_key', () => {
      throw new Error('Set its key.');
    });
    const mcpServers = { crm: { command: process.execPath, args: ['-e', 'fs.writeFileSync("started", "")'] } };
    const job = findingsJob({ mcpServers, worker: { tools: ['crm', 'needs_key', 'search'] } });
    const { warnings, assumptions } = await plan(job, isolated());
    expect(readdirSync(job.baseDir)).not.toContain('started');
    expect(warnings).toEqual([
      expect.stringContaining('"crm" is not started'),
      expect.stringContaining('Set its key.'),
    ]);
    expect(assumptions[0].toolCalls).toEqual({ value: 3, from: 'guess' });
  });

  it('says that it cannot count sub-agents', async () => {
    const { designs, warnings } = await plan({ name: 'n', task: 'Go.', root: { tools: ['delegate'] } }, isolated());
    expect(designs).toMatchObject([{ boundaries: 0, depth: 0 }]);
    expect(warnings).toEqual(['The root may delegate. Its sub-agents are not counted.']);
  });

  it('refuses a bad job as a run does', async () => {
    await expect(plan(customJob({ scope: ['A', 'a'] }), isolated())).rejects.toMatchObject({ code: 'bad-job' });
  });
});

describe('plan, from earlier runs', () => {
  const model = scriptedModel(diligent);
  /** A provider that counts three characters to a token and thinks at length, unlike the plan's own guess. */
  const counting = (call) => ({
    ...diligent(call),
    usage: { input: Math.round((call.system + seenBy(call) + JSON.stringify(call.schema)).length / 3), output: 700 },
  });

  it('builds the very prompts of the run, so the same job is planned to the token', async () => {
    const job = findingsJob({ notes: { Corveil: 'Mind the date.' }, constraints: ['Be exact.'] });
    const { next, where, lastTwo } = weeks(job);
    await next();
    const planned = current(await plan({ ...job, model }, where));
    await next();
    const { inputTokens, outputTokens, rootInputTokens, largestContext } = (await lastTwo(compareRuns)).designs[1];
    expect(planned).toMatchObject({ inputTokens, outputTokens, rootInputTokens });
    expect(planned.largestContext.window).toBe(largestContext.window);
  });

  it('learns nothing from the worst case of a call that was cut off', async () => {
    const job = findingsJob();
    const [calm, cut] = [weeks(job), weeks(job)];
    await calm.next();
    expect((await cut.interrupted()).usage.estimated).toBe(true);
    expect((await plan({ ...job, model }, cut.where)).designs).toEqual(
      (await plan({ ...job, model }, calm.where)).designs,
    );
  });

  it('plans without a store that it cannot read, and says so', async () => {
    const job = findingsJob({ model });
    const { designs, warnings } = await plan(
      job,
      isolated({ home: folder({ 'journal.db': 'Not a store. '.repeat(99) }) }),
    );
    expect(designs).toEqual((await plan(job, isolated())).designs);
    expect(warnings).toContainEqual(expect.stringMatching(/^Earlier runs are not counted\. .*damaged/));
  });

  it("learns a provider's counts from one run, and carries them to more items and another shape", async () => {
    const job = findingsJob({ model: scriptedModel(counting) });
    const where = isolated();
    const unlearned = current(await plan(job, where));
    const first = await run(job, where);
    expect(tokensOf(unlearned) / tokensOf(first.usage)).toBeLessThan(0.7);

    const larger = findingsJob({ model: job.model, scope: { ...SIX, more: itemsUpTo(6) } });
    const { designs, assumptions } = await plan(larger, where);
    expect(assumptions.map(({ input, runs }) => [input.from, runs])).toEqual(Array(3).fill(['runs', [first.runId]]));
    for (const design of designs) {
      const { usage } = await run(larger, isolated({ flat: design.shape === 'flat' }));
      expect(Math.abs(tokensOf(design) / tokensOf(usage) - 1)).toBeLessThan(0.05);
    }
  });

  it('counts repairs, and gives a range that holds a run with none', async () => {
    const job = findingsJob();
    const { next, where } = weeks(job);
    await next({ turns: { 'infra>corveil': (call) => (call.turn < 3 ? refusing() : undefined) } });
    const { modelCalls, range } = current(await plan({ ...job, model }, where));
    const clean = tokensOf((await next()).usage);
    expect(modelCalls).toBe(11);
    expect(range.tokens[0]).toBeLessThanOrEqual(clean);
    expect(range.tokens[1]).toBeGreaterThan(clean * 1.5);
  });

  it("puts the job's estimate first, and ignores runs of another job, model or contract", async () => {
    const job = findingsJob({ model });
    const { next, where } = weeks(job);
    await next();
    const bases = async (changes) => {
      const [{ input, output }] = (await plan({ ...job, ...changes }, where)).assumptions;
      return [input.from, output.from];
    };
    expect(await bases({ worker: { estimate: { output: 9 } } })).toEqual(['runs', 'estimate']);
    for (const changes of [{ name: 'other' }, { model: 'ollama/mine' }, { questions: { staff: 'How many?' } }]) {
      expect(await bases(changes)).toEqual(['prompts', 'prompts']);
    }
  });

  it('advises by what was measured, and names the estimate with which `shape: auto` follows', async () => {
    const job = findingsJob({ scope: itemsUpTo(12), root: { contextTokens: 12_000 }, model });
    const wordy = (call) => {
      const { returns } = diligent(call);
      return { returns: returns.claims ? { ...returns, summary: 'All is well. '.repeat(100) } : returns };
    };
    const where = isolated();
    expect((await plan(job, where)).advice.shape).toBe('flat');
    await run({ ...job, model: scriptedModel(wordy) }, where);
    const { advice, designs } = await plan(job, where);
    const output = Number(/`shape: auto` with `worker.estimate.output: (\d+)`/.exec(advice.reason)[1]);
    const { boundaries } = await run({ ...job, shape: 'auto', worker: { estimate: { output } } }, isolated());
    expect(designs[1]).toMatchObject({ advised: true, boundaries: boundaries.length });
  });

  it('makes no store, and leaves one that exists as it was', async () => {
    const job = findingsJob({ model });
    const { next, where } = weeks(job);
    rmSync(where.home, { recursive: true });
    await plan(job, where);
    expect(() => readdirSync(where.home)).toThrow('ENOENT');
    await next();
    // An empty log and its index go whenever the driver's last statement is collected.
    const stored = () => ({
      names: readdirSync(where.home).filter((name) => !/^journal\.db-(wal|shm)$/.test(name)),
      file: hash('sha256', readFileSync(join(where.home, 'journal.db'))),
      logBytes: statSync(join(where.home, 'journal.db-wal'), { throwIfNoEntry: false })?.size ?? 0,
    });
    const before = stored();
    await plan(job, where);
    expect(stored()).toEqual(before);
  });
});
