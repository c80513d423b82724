import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { devNull } from 'node:os';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';

/** Of a whole process, from its start to its exit, on all its threads. */
export interface Used {
  cpuMs: number;
  peakMiB: number;
  seconds: number;
}

export const BIN = `${import.meta.dirname}/../dist/cli/bin.js`;

/** No key, proxy or setting of the user's reaches a contender, and no peer reports home. */
const ENV = { PATH: process.env.PATH, MASTRA_TELEMETRY_DISABLED: '1', OPENAI_AGENTS_DISABLE_TRACING: '1' };

interface NodeOptions {
  env?: Record<string, string>;
  cwd?: string;
  signal?: AbortSignal;
  /** The file that gets its standard output. */
  output?: string;
}

/** Runs Node with these arguments. It rejects if the process fails, or if `signal` has it killed with SIGKILL. */
export async function runNode(
  args: string[],
  { env, cwd = import.meta.dirname, signal, output = devNull }: NodeOptions = {},
): Promise<Used> {
  const stdout = openSync(output, 'w');
  const started = performance.now();
  const child = spawn(process.execPath, ['--require', `${import.meta.dirname}/usage.cjs`, ...args], {
    cwd,
    env: { ...ENV, ...env },
    stdio: ['ignore', stdout, 'pipe', 'pipe'],
  });
  closeSync(stdout);
  signal?.addEventListener('abort', () => child.kill('SIGKILL'));
  const [[status], errors, usage] = await Promise.all([
    once(child, 'close'),
    text(child.stdio[2] as Readable),
    text(child.stdio[3] as Readable),
  ]);
  const seconds = (performance.now() - started) / 1000;
  if (status !== 0) throw new Error(`node ${args[0]} ended with ${status}:\n${errors.slice(-2000)}`);
  const { userCPUTime, systemCPUTime, maxRSS }: NodeJS.ResourceUsage = JSON.parse(usage);
  return { cpuMs: (userCPUTime + systemCPUTime) / 1000, peakMiB: maxRSS / 1024, seconds };
}
