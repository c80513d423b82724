import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { createRandom } from '../../eval/cap/random.ts';
import { defineTool, resume, run } from '../../src/index.ts';
import { checkBackgroundEvents, followUpAtRandom, listRepeatedResults } from '../support/background.ts';
import { diligent } from '../support/diligent.ts';
import { folder } from '../support/folder.ts';
import { customJob, findingsJob, itemsIn } from '../support/jobs.ts';
import { opinions } from '../support/typed.ts';
import { calling, handingOut, repliesIn } from './agents.ts';
import { inFakeTime, useFakeTime } from './fake-time.ts';
import { faultyProvider } from './faulty-provider.ts';

const SEEDS = Number(process.env.FAULT_SEEDS ?? 100);
const FIRST_SEED = Number(process.env.FAULT_FIRST_SEED ?? 1);
const SEEDS_PER_TEST = 25;

const ITEMS = ['Acme', 'Brix', 'Cato', 'Dune', 'Elba', 'Fenn', 'Gale', 'Hugo'];
const FAULTS = [429, 500, 'cut stream', 'stall', 'nonsense', 'too long', 429, 500, 'nonsense'];
const ROOMY = { usd: 1e6, calls: 1e6, seconds: 1e6, turns: 50 };
const NEARLY = 1e-9;

const batches = Array.from({ length: Math.ceil(SEEDS / SEEDS_PER_TEST) }, (_, i) => [
  FIRST_SEED + i * SEEDS_PER_TEST,
  FIRST_SEED + Math.min(SEEDS, (i + 1) * SEEDS_PER_TEST) - 1,
]);

it.each(batches)(
  'loses nothing and passes no limit under random faults, seeds %i to %i',
  { timeout: 600_000 },
  async (first, last) => {
    const [homes, findings] = [folder(), findingsJob({ scope: ITEMS })];
    useFakeTime();
    const timers = watchTimers();
    const { random: original } = Math;
    onTestFinished(() => void Object.assign(Math, { random: original }));
    for (let seed = first; seed <= last; seed++) {
      const home = join(homes, String(seed));
      Math.random = createRandom(-seed).next;
      await checkRun(createRandom(seed), { home, findings, timers }).catch((error) => {
        throw Object.assign(error, { message: `FAULT_FIRST_SEED=${seed} FAULT_SEEDS=1: ${error.message}` });
      });
      rmSync(home, { recursive: true });
    }
  },
);

/** Runs a random job and resumes it under faults, then once more with no fault and with room. */
async function checkRun(random, { home, findings, timers }) {
  const repeatedResults = [];
  let hasObjected = false;
  const judge = () => {
    if (!random.chance(0.1)) return 'supported';
    hasObjected = true;
    return 'contradicted';
  };
  const respond = (call) => {
    repeatedResults.push(...listRepeatedResults(call));
    if (call.brief.boundaryId.endsWith(':review')) return opinions(judge)(call);
    return agent(call, { random, background: job.name === 'background' });
  };
  const provider = faultyProvider(respond, random);
  const effects = [];
  const job = { ...randomJob(random, { ...provider, findings, effects }), hooks: randomHooks(random) };
  const isDelegated = job.scope === undefined;
  const events = [];
  let runId = '';

  async function drive(limits, cancelAfter) {
    const cancelling = new AbortController();
    const from = events.length;
    const onEvent = (event) => events.push(event) - from === cancelAfter && cancelling.abort();
    const options = { home, env: {}, onEvent, signal: cancelling.signal };
    const result = await inFakeTime(runId ? resume(runId, { ...options, job, limits }) : run(job, options));
    runId = result.runId;
    checkItems(result, events, job);
    checkBooks(result, events, provider.books);
    checkLimits(result, events, { books: provider.books, limits: { ...job.limits, ...limits } });
    await checkNothingRuns(result, events, { books: provider.books, timers });
    return result;
  }

  provider.rate = random.pick([0, 0.1, 0.3, 0.6]);
  provider.faults = random.chance(0.1) ? [...FAULTS, 401] : FAULTS;
  const cancelAfter = () => (random.chance(0.3) ? random.int(1, 80) : undefined);
  const first = await drive({}, cancelAfter());
  const onlyMoneyRanOut = provider.rate === 0 && first.status === 'partial' && !job.limits.seconds && !job.limits.turns;
  if (onlyMoneyRanOut && !isDelegated) expect(first.output, 'the write-up').not.toBeNull();
  if (onlyMoneyRanOut && first.output) expect((await drive({})).output, 'the write-up, resumed').not.toBeNull();
  for (let again = random.int(0, 2); again > 0; again--) await drive({}, cancelAfter());

  provider.rate = 0;
  const last = await drive(ROOMY);
  // A failure that a delegating model has read is final.
  if (!isDelegated) expect(last.status).toBe('complete');
  if (!isDelegated && !hasObjected) expect(last.unresolved).toEqual([]);
  expect(['complete', 'partial']).toContain(last.status);
  expect(repeatedCalls(events), 'calls that were made again').toEqual([]);
  expect(repeatedResults, 'results that were given twice').toEqual([]);
  if (job.reviewer) expect(events.map(({ type }) => type)).toContain('return.reviewed');
  if (job.name === 'background') checkBackgroundEvents(events);
  checkHooks(events);
  const started = events.filter(({ type, tool }) => type === 'tool.started' && tool === 'note');
  expect(effects.length).toBeLessThanOrEqual(new Set(started.map(({ callId }) => callId)).size);
}

function agent(call, { random, background }) {
  const scope = call.brief.scope.length > 0 ? call.brief.scope : call.brief.task.split(',');
  const delegates = call.tools.includes('delegate') && scope.length > 1;
  const replies = repliesIn(call);
  if (delegates && background && replies > 0 && replies < 4) return followUpAtRandom(['left', 'right'], random);
  if (replies > 0) return diligent(call);
  if (delegates) {
    const half = Math.ceil(scope.length / 2);
    return handingOut(['left', 'right'], { left: scope.slice(0, half), right: scope.slice(half) }, { background });
  }
  return call.tools.includes('note') ? calling('note') : diligent(call);
}

/** Hooks that decide anew each time that they are asked, so that a decision which is not taken from the journal shows. */
function randomHooks(random) {
  if (!random.chance(0.4)) return undefined;
  const sentBack = new Set();
  return {
    beforeTool: () => random.pick([{ deny: 'Not now.' }, { input: { changed: true } }, undefined]),
    afterTool: () => (random.chance(0.5) ? { output: 'Hidden.' } : undefined),
    beforeDelegate: () => ({ constraints: [`Rule ${random.int(1, 1000)}.`] }),
    afterReturn: ({ boundaryId }) =>
      sentBack.has(boundaryId) || !sentBack.add(boundaryId) || random.chance(0.7) ? undefined : { fault: 'Again.' },
  };
}

function checkHooks(events) {
  const decisions = events.filter(({ type, hook }) => type === 'hook.decided' && hook === 'beforeTool');
  const asked = decisions.map(({ callId }) => callId);
  expect(asked, 'calls that a hook decided twice').toEqual([...new Set(asked)]);
  for (const { callId, decision } of decisions) {
    const inputs = events.flatMap((event) =>
      event.type === 'tool.started' && event.callId === callId ? event.input : [],
    );
    if (decision.deny) expect(inputs, 'a denied call that ran').toEqual([]);
    for (const input of inputs) expect(input).toEqual(decision.input ?? {});
  }
}

function randomJob(random, { model, price, findings, effects }) {
  const items = ITEMS.slice(0, random.int(1, ITEMS.length));
  const sometimes = (make) => (random.chance(0.35) ? make() : undefined);
  const limits = {
    usd: sometimes(() => 0.05 * 2 ** (random.next() * 6)),
    calls: sometimes(() => random.int(1, 20)),
    seconds: sometimes(() => random.int(1, 40)),
    concurrency: sometimes(() => random.int(1, 4)),
    turns: sometimes(() => random.int(1, 3)),
    stallSeconds: 10,
  };
  const note = defineTool({
    name: 'note',
    description: 'Notes.',
    input: { type: 'object' },
    run: () => effects.push(1),
  });
  const role = { maxOutputTokens: sometimes(() => 1000) };
  const tools = sometimes(() => [note]) ?? [];
  const shared = { model, limits, prices: { 'scripted/model': price } };

  const kind = random.pick(['custom', 'findings', 'reviewed', 'delegated', 'background']);
  if (kind === 'delegated' || kind === 'background') {
    const { worker, root } = customJob();
    Object.assign(limits, { agents: sometimes(() => random.int(1, 6)), depth: sometimes(() => random.int(1, 3)) });
    const delegating = { ...role, tools: [...tools, 'delegate'] };
    const roles = { root: { ...root, ...delegating }, worker: { ...worker, ...delegating } };
    return { name: kind, task: items.join(), baseDir: findings.baseDir, ...roles, ...shared };
  }
  const job = kind === 'custom' ? customJob() : findings;
  return {
    ...job,
    ...shared,
    reviewer: kind === 'reviewed',
    scope: grouped(items, random.int(0, 2), random),
    worker: { ...job.worker, ...role, tools },
    supervisor: { ...job.supervisor, ...role },
    root: { ...job.root, ...role },
  };
}

function grouped(items, levels, random) {
  if (levels === 0) return items;
  const at = random.int(1, items.length);
  const groups = [items.slice(0, at), items.slice(at)].filter((group) => group.length > 0);
  return Object.fromEntries(groups.map((group, i) => [`g${levels}${i}`, grouped(group, levels - 1, random)]));
}

function checkItems({ items, boundaries, unresolved }, events, job) {
  // A root without a scope answers for what it has handed out, and in a new attempt it decides that anew.
  const isRetried = events.some(({ boundaryId, attempt }) => boundaryId === 'root' && attempt > 1);
  const handedOut = isRetried ? [] : boundaries.flatMap(({ scope }) => scope);
  for (const item of itemsIn(job.scope ?? handedOut)) {
    const times = items.filter(({ name }) => name === item).length;
    expect(times, `answers for ${item}`).toBeLessThanOrEqual(1);
    if (times === 0) expect(unresolved).toContainEqual(expect.stringMatching(`^${item}(:|$)`));
  }
}

function checkBooks({ usage }, events, { answered, billed }) {
  const reported = events.filter(({ type, usage }) => type.startsWith('call.') && usage?.calls > 0);
  expect(usage.calls, 'answered calls').toBe(answered.calls);
  for (const field of ['inputTokens', 'outputTokens', 'usd']) {
    const sum = reported.reduce((total, event) => total + event.usage[field], 0);
    expect(sum, `${field} of answered calls`).toBeCloseTo(answered[field], 8);
    expect(usage[field] + NEARLY, `${field} in all`).toBeGreaterThanOrEqual(billed[field]);
  }
}

function checkLimits({ usage, boundaries }, events, { books, limits }) {
  expect(usage.usd, 'dollars').toBeLessThanOrEqual((limits.usd ?? Infinity) + NEARLY);
  expect(books.billed.calls, 'calls').toBeLessThanOrEqual(limits.calls ?? Infinity);
  expect(books.mostOpen, 'calls at once').toBeLessThanOrEqual(limits.concurrency ?? Infinity);
  expect(boundaries.length, 'agents').toBeLessThanOrEqual(limits.agents ?? Infinity);
  const depthOf = (id) => (id ? 1 + depthOf(boundaries.find((one) => one.id === id).parentId) : 0);
  for (const { id } of boundaries) expect(depthOf(id), 'depth').toBeLessThanOrEqual(limits.depth ?? 3);
  expect(events.at(-1).seconds, 'seconds').toBeLessThanOrEqual((limits.seconds ?? Infinity) + 0.001);
}

async function checkNothingRuns({ boundaries }, events, { books, timers }) {
  const before = [events.length, books.requests];
  await nextTurn();
  expect(books.open, 'open requests').toBe(0);
  expect([...timers].filter((timer) => timer.hasRef()).length, 'timers that keep the process alive').toBe(0);
  expect(boundaries.filter(({ status }) => status === 'running' || status === 'interrupted')).toEqual([]);
  vi.runAllTimers();
  await nextTurn();
  expect([events.length, books.requests], 'events and requests after the end').toEqual(before);
}

/** A turn may be taken or reviewed again only in a new attempt, or by a parent whose children have handed up something else. */
function repeatedCalls(events) {
  const [attempts, results, made] = [new Map(), new Map(), []];
  for (const { type, boundaryId, attempt, terms, outcome, turn, reviewer } of events) {
    if (type === 'boundary.started') attempts.set(boundaryId, [attempt, terms]);
    if (type === 'boundary.ended') results.set(boundaryId, outcome.result);
    if (type !== 'call.ended') continue;
    const isChild = (id) =>
      events.find((one) => one.boundaryId === id).parentId === (boundaryId === 'root' ? null : boundaryId);
    const below = [...results].filter(([id]) => id !== 'root' && isChild(id)).sort();
    made.push(JSON.stringify([boundaryId, attempts.get(boundaryId), turn, reviewer, below]));
  }
  return made.filter((call, i) => made.indexOf(call) !== i);
}

/** The timers that are set, and have neither fired nor been cleared. */
function watchTimers() {
  const timers = new Set();
  const { setTimeout: set, clearTimeout: clear } = globalThis;
  globalThis.setTimeout = Object.assign((fire, ms) => {
    const timer = set(() => timers.delete(timer) && fire(), ms);
    timers.add(timer);
    return timer;
  }, set);
  globalThis.clearTimeout = Object.assign((timer) => timers.delete(timer) && clear(timer), clear);
  return timers;
}
