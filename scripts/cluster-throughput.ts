// Measures the figures of docs/cluster.md, on Linux.
// Usage: npx tsx scripts/cluster-throughput.ts [ITEMS] [--flat] [--trial N | --kill]
// With --kill, one of two workers is killed when half of the items have been asked about.
// The model is scripted and has no sources to read, so what is measured is the engine.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { type Job, run } from '../src/index.ts';
import { openDatabase } from '../src/journal/postgres/database.ts';
import { startWorker } from '../src/temporal.ts';
import { scriptedModel } from '../src/testing.ts';
import { startPostgres, startTemporal, temporaryFolder } from './cluster.js';

interface Trial {
  workers: number;
  steps: number;
  callSeconds: number;
}

const TRIALS: Trial[] = [
  { workers: 1, steps: 100, callSeconds: 0 },
  { workers: 2, steps: 100, callSeconds: 0 },
  { workers: 1, steps: 10, callSeconds: 5 },
  { workers: 2, steps: 10, callSeconds: 5 },
];
const KILL_TRIAL: Trial = { workers: 2, steps: 100, callSeconds: 1 };
const GROUP = 50;

const { values: flags, positionals } = parseArgs({
  options: {
    flat: { type: 'boolean' },
    kill: { type: 'boolean' },
    trial: { type: 'string' },
    worker: { type: 'string' },
  },
  allowPositionals: true,
});

function jobOf(size: number, callSeconds: number): Job {
  const items = Array.from({ length: size }, (_, i) => `Item ${i}`);
  const groups = items.flatMap((_, i) => (i % GROUP === 0 ? [[`Group ${i / GROUP}`, items.slice(i, i + GROUP)]] : []));
  const role = { returns: { type: 'object', properties: { note: { type: 'string' } } }, contextTokens: 1_000_000 };
  const model = scriptedModel(({ brief }) => {
    process.send?.(brief.boundaryId);
    return sleep(callSeconds * 1000, { returns: { note: 'Read.', unresolved: [] } });
  });
  const roles = { worker: role, supervisor: role, root: role };
  return { name: 'throughput', task: 'Read.', scope: Object.fromEntries(groups), model, ...roles };
}

/** Of a process and all that it has started, living or not. */
function cpuSeconds(pid: number | string): number {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const ticks = stat.slice(stat.lastIndexOf(')')).split(' ').slice(12, 16);
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean);
  return sum(ticks.map(Number)) / 100 + sum(children.map(cpuSeconds));
}

function sum(numbers: number[]): number {
  return numbers.reduce((a, b) => a + b, 0);
}

/** Notes which agents each worker calls the model for. With --kill, the first dies during a call once `killAfter` have begun. */
function watchCalls(
  workers: ChildProcess[],
  killAfter: number,
): { calls: string[][]; cpu(worker: ChildProcess): number } {
  const calls = workers.map((): string[] => []);
  let cpuOfKilled = 0;
  for (const [i, worker] of workers.entries()) {
    worker.on('message', (boundaryId: string) => {
      calls[i]?.push(boundaryId);
      if (!flags.kill || i > 0 || worker.killed || sum(calls.map(({ length }) => length)) < killAfter) return;
      cpuOfKilled = cpuSeconds(worker.pid as number);
      worker.kill('SIGKILL');
    });
  }
  return { calls, cpu: ({ killed, pid }) => (killed ? cpuOfKilled : cpuSeconds(pid as number)) };
}

function countRepeats(calls: string[]): number {
  return calls.length - new Set(calls).size;
}

async function measure(trial: Trial, size: number): Promise<object> {
  const dir = temporaryFolder();
  const [postgres, temporal] = [await startPostgres(dir), await startTemporal(dir)];
  const env = { TEMPORAL_ADDRESS: temporal.address, BRIEFTREE_DATABASE_URL: postgres.url };
  const start = (): ChildProcess => fork(process.argv[1] as string, ['--worker', JSON.stringify(trial)], { env });
  const workers = Array.from({ length: trial.workers }, start);
  const database = await openDatabase(postgres.url);
  try {
    await Promise.all(workers.map((worker) => once(worker, 'message')));
    const watched = watchCalls(workers, size / 2);
    await run(jobOf(4, 0), { env, engine: 'temporal' }); // loads the code on every side
    for (const calls of watched.calls) calls.length = 0;
    const cpu = (): number[] => [cpuSeconds(temporal.pid()), cpuSeconds(postgres.pid()), sum(workers.map(watched.cpu))];
    const bytes = async (): Promise<number> =>
      (await database.query<{ n: number }>('SELECT pg_database_size(current_database())::float8 AS n'))[0]?.n ?? 0;

    const [cpuBefore, bytesBefore, startedAt] = [cpu(), await bytes(), performance.now()];
    const { status, usage, items } = await run(jobOf(size, 0), { env, engine: 'temporal', flat: flags.flat });
    const seconds = (performance.now() - startedAt) / 1000;
    if (status !== 'complete') throw new Error(`The run is ${status}.`);
    const cpuMs = cpu().map((after, i) => Math.round(((after - (cpuBefore[i] ?? 0)) * 1000) / usage.calls));
    return {
      ...trial,
      agents: usage.calls,
      itemsAnswered: new Set(items.map(({ name }) => name)).size,
      callsByWorker: watched.calls.map(({ length }) => length),
      repeatedCalls: countRepeats(watched.calls.flat()),
      repeatedByOneWorker: sum(watched.calls.map(countRepeats)),
      seconds: Math.round(seconds),
      agentsPerSecond: Number((usage.calls / seconds).toFixed(2)),
      cpuMsPerAgent: { temporal: cpuMs[0], postgres: cpuMs[1], workers: cpuMs[2] },
      kbPerAgent: Math.round(((await bytes()) - bytesBefore) / 1000 / usage.calls),
      load: Number(loadavg()[0]?.toFixed(1)),
    };
  } finally {
    await Promise.all(workers.map((worker) => worker.kill('SIGKILL') && once(worker, 'exit')));
    await database.close();
    await Promise.all([postgres.stop(), temporal.stop()]);
    rmSync(dir, { recursive: true, force: true });
  }
}

if (flags.worker) {
  const { steps, callSeconds }: Trial = JSON.parse(flags.worker);
  await startWorker({ jobs: [jobOf(0, callSeconds)], steps });
  process.send?.('ready');
} else {
  const chosen = TRIALS.filter((_, i) => flags.trial === undefined || Number(flags.trial) === i + 1);
  for (const trial of flags.kill ? [KILL_TRIAL] : chosen) {
    console.log(JSON.stringify(await measure(trial, Number(positionals[0] ?? 200))));
  }
}
