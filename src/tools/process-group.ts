import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import type { Socket } from 'node:net';

export interface Program {
  command: string;
  args: string[];
  cwd: string;
  /** The program's whole environment. Nothing is inherited from this process. */
  env: Record<string, string>;
}

// This script starts a watcher beside the program. Descriptor 3 closes when Node exits, even by SIGKILL, and the
// watcher then kills the whole process group.
const WITH_WATCHER = '( (read _ <&3; kill -s KILL 0) </dev/null >/dev/null 2>&1 & ); exec "$@" 3<&-';

/**
 * How long output is still read after the exit. A process that has left the group could hold the pipes open forever.
 */
const DRAIN_MS = 200;

/** The program's descriptor for the first of its channels. */
export const FIRST_CHANNEL = 4;

/** A program and every process that it starts. They end together, never keep Node alive, and never outlive it. */
export class ProcessGroup {
  readonly child: ChildProcessWithoutNullStreams;
  /** Sockets to the program, besides its standard streams. */
  readonly channels: Socket[];
  /** Resolves after the last output, with the exit code or else the reason why the program ended. */
  readonly ended: Promise<number | string>;
  #signalled = false;

  constructor({ command, args, cwd, env }: Program, { channels = 0 } = {}) {
    const child = spawn('/bin/sh', ['-c', WITH_WATCHER, 'sh', command, ...args], {
      cwd,
      env,
      detached: true,
      stdio: Array<'pipe'>(FIRST_CHANNEL + channels).fill('pipe'),
    });
    this.child = child;
    child.unref();
    const pipes = child.stdio as unknown as Socket[];
    this.channels = pipes.slice(FIRST_CHANNEL);
    // A broken pipe means that the program has ended, which `ended` reports.
    for (const pipe of pipes) pipe.on('error', () => {}).unref();

    this.ended = new Promise((resolve) => {
      child.once('error', (error) => resolve(error.message));
      child.once('exit', (code, signal) => {
        this.#signal();
        const drain = setTimeout(() => {
          for (const pipe of pipes) pipe.destroy();
        }, DRAIN_MS);
        child.once('close', () => {
          clearTimeout(drain);
          resolve(code ?? `killed by ${signal}`);
        });
      });
    });
  }

  async kill(): Promise<void> {
    this.child.ref();
    this.#signal();
    await this.ended;
  }

  /** Kills the group at most once, because the system may then reuse its id for another group. */
  #signal(): void {
    if (this.#signalled || this.child.pid === undefined) return;
    this.#signalled = true;
    kill(-this.child.pid);
    for (const pid of listSessionProcesses(this.child.pid)) kill(pid);
  }
}

export function quoteForShell(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

function kill(id: number): void {
  try {
    process.kill(id, 'SIGKILL');
  } catch {
    // The process has already ended.
  }
}

/**
 * Commands such as `timeout` create their own process group but stay in the session. They can be found only on Linux.
 */
function listSessionProcesses(leader: number): number[] {
  if (process.platform !== 'linux') return [];
  const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
  return pids.filter((pid) => readSessionId(pid) === leader);
}

function readSessionId(pid: number): number | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const [_state, _parent, _group, session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return Number(session);
  } catch {
    return undefined;
  }
}
