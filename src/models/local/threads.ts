import { availableParallelism, cpus } from 'node:os';
import { BrieftreeError } from '../../boundary/errors.ts';

/** The wall-clock time and the CPU time of other processes, each in milliseconds since a fixed moment. */
export interface LoadSample {
  clockMs: number;
  othersMs: number;
  cores: number;
}

const SAMPLE_MS = 500;
/** A core counts as free while other processes use no more than this share of it. */
const TOLERATED_SHARE = 0.35;

export function parseThreads(setting: string | undefined): number | undefined {
  if (!setting) return undefined;
  const threads = Number(setting);
  if (Number.isInteger(threads) && threads >= 1 && threads <= 512) return threads;
  const message = `BRIEFTREE_THREADS is ${JSON.stringify(setting)}. Set it to a whole number from 1 to 512, or unset it.`;
  throw new BrieftreeError('bad-usage', message);
}

/**
 * Returns a function that counts the cores that other processes have recently left free, at least one. llama.cpp's
 * threads spin while they wait for each other, so one thread that shares its core stalls them all.
 */
export function watchFreeCores(sample: () => LoadSample = sampleLoad): () => number {
  let last = sample();
  let free = last.cores;
  return () => {
    const now = sample();
    if (now.clockMs - last.clockMs >= SAMPLE_MS) {
      const taken = Math.max(0, now.othersMs - last.othersMs) / (now.clockMs - last.clockMs);
      free = Math.max(1, Math.floor(now.cores - taken + TOLERATED_SHARE));
      last = now;
    }
    return free;
  };
}

function sampleLoad(): LoadSample {
  const cores = cpus();
  const busyMs = cores.reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);
  const { user, system } = process.cpuUsage();
  return {
    clockMs: performance.now(),
    othersMs: busyMs - (user + system) / 1000,
    cores: cores.length || availableParallelism(),
  };
}
