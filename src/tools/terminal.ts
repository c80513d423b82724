import { stripVTControlCharacters } from 'node:util';
import pLimit, { type LimitFunction } from 'p-limit';
import { isObject, type Json, type JsonObject } from '../boundary/json.ts';
import type { BackgroundCommand } from './background-command.ts';
import { dropNulls, parseInput } from './input.ts';
import { findSandbox, wrapInSandbox } from './sandbox.ts';
import { BASH, Shell } from './shell.ts';
import { buildShellEnvironment } from './shell-environment.ts';
import type { AgentContext, Tool } from './tool.ts';

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 3600;
/** How long a call waits for a background command's first output, and for its answer to a later call. */
const START_SECONDS = 2;
const ANSWER_SECONDS = 10;

const NEW_SHELL_NOTE = 'starts in the workspace, without the earlier variables or background processes';

interface Input {
  command?: string;
  timeout?: number;
  reset?: boolean;
  background?: boolean;
  is_input?: boolean;
  id?: number;
  stop?: boolean;
}

interface TerminalState {
  shell?: Shell;
  /** The background commands of this process. A command's id is its position, from 1. */
  started: BackgroundCommand[];
  /** Whether the agent has called this tool in this process. */
  used: boolean;
  enqueue: LimitFunction;
}

const input: JsonObject = {
  type: 'object',
  properties: {
    command: { type: 'string', description: 'The bash command. Leave it out to read a background command.' },
    timeout: {
      type: 'number',
      minimum: 0,
      description: `Seconds until it is killed. Default ${DEFAULT_SECONDS}. When you read a background command: seconds to wait for its end.`,
    },
    reset: { type: 'boolean', description: 'Start a new shell first.' },
    background: { type: 'boolean', description: 'Leave the command running, with its input open.' },
    is_input: {
      type: 'boolean',
      description: 'Send command as a line to a background command. C-c interrupts it, and C-d ends its input.',
    },
    id: { type: 'integer', description: 'Which background command. By default, the latest.' },
    stop: { type: 'boolean', description: 'Kill a background command.' },
  },
};

export const terminal: Tool = {
  name: 'terminal',
  description:
    'Runs a bash command in your own shell, which starts in the workspace and keeps its directory and variables. ' +
    'A command gets no input. Start a server, a long job or a program that asks questions with background: true, ' +
    'and then read it, send it input or stop it. It has no TTY, so give a REPL its -i flag. ' +
    'Long output is cut in the middle. The network, and files outside the workspace, may be out of reach.',
  input,
  readOnly: false,

  async approval(raw, context): Promise<string | undefined> {
    const call = await parseCall(raw).catch(() => undefined);
    if (!call?.command?.trim() || (call.is_input && /^C-[cd]$/.test(call.command))) return undefined;
    if (await findSandbox(context)) return undefined;
    return call.is_input ? `Input for a running command: ${call.command}` : call.command;
  },

  async run(raw, context): Promise<string> {
    const call = await parseCall(raw);
    const state = context.own<TerminalState>(
      'terminal',
      () => ({ started: [], used: false, enqueue: pLimit(1) }),
      ({ shell }) => shell?.end(),
    );
    const isFollowUp = call.is_input || call.stop || !(call.command?.trim() || call.reset);
    return state.enqueue(() => (isFollowUp ? followUp(call, state, context) : execute(call, state, context)));
  },
};

/** Models that learnt on OpenHands write `is_input` as text. */
async function parseCall(raw: Json): Promise<Input> {
  const given = isObject(raw) ? { ...raw, is_input: raw.is_input === true || raw.is_input === 'true' } : raw;
  const call = await parseInput<Input>(input, dropNulls(given));
  if (call.command?.includes('\0')) throw new Error('The command holds a NUL character, which bash cannot read.');
  if (call.stop && call.command?.trim()) throw new Error('Give stop or a command, not both.');
  return call;
}

async function execute(call: Input, state: TerminalState, context: AgentContext): Promise<string> {
  const { command, timeout, reset } = call;
  const lines: string[] = [];
  const lost = state.used ? state.shell?.alive === false : await context.calledBefore();
  state.used = true;
  if (reset) lines.push(`[The shell was reset. The new one ${NEW_SHELL_NOTE}.]`);
  else if (lost) lines.push(`[Your earlier shell is gone. This one ${NEW_SHELL_NOTE}.]`);
  if (reset || lost) {
    await state.shell?.end();
    state.shell = undefined;
  }
  if (!command?.trim()) return lines.join('\n');

  state.shell ??= await startShell(context);
  if (call.background) {
    const started = state.shell.start(command);
    const id = state.started.push(started);
    await started.wait({ seconds: START_SECONDS, untilQuiet: true, signal: context.signal });
    return [...lines, describeProgress(started, id)].join('\n');
  }

  const seconds = Math.min(timeout || DEFAULT_SECONDS, MAX_SECONDS);
  const { output, status } = await state.shell.run(command, { seconds, signal: context.signal });
  lines.push(formatResult(output, formatStatus(status)));
  if (!state.shell.alive) {
    await state.shell.end();
    state.shell = undefined;
    lines.push(`[The shell has ended. The next one ${NEW_SHELL_NOTE}.]`);
  }
  return lines.join('\n');
}

/** Reads a background command, after sending it input or stopping it if the call says so. */
async function followUp(call: Input, { started }: TerminalState, { signal }: AgentContext): Promise<string> {
  const id = call.id || started.length;
  const target = started[id - 1];
  if (!target && started.length > 0)
    throw new Error(`There is no background command ${id}. The latest is ${started.length}.`);
  if (!target && !call.is_input) throw new Error('Give a command. No earlier one is still running.');
  if (!target)
    throw new Error('No command is waiting for input. Start it with background: true, or pipe the input in.');

  const line = call.is_input ? call.command : undefined;
  if (!target.isRunning) return `${describeProgress(target, id)}${line ? '\n[The input was not sent.]' : ''}`;
  if (call.stop) target.signal('KILL');
  else if (line === 'C-c') target.signal('INT');
  else if (line === 'C-d') target.endInput();
  else if (line !== undefined) target.write(line.endsWith('\n') ? line : `${line}\n`);

  const seconds = Math.min(call.timeout || ANSWER_SECONDS, MAX_SECONDS);
  await target.wait({ seconds, untilQuiet: !call.stop && (line !== undefined || !call.timeout), signal });
  if (call.stop) target.output.end('stopped');
  return describeProgress(target, id);
}

/** The time makes each answer differ, so that an agent that waits for a silent command is not taken to be in a loop. */
function describeProgress({ output, startedAt }: BackgroundCommand, id: number): string {
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  const state = output.status === undefined ? `still running after ${seconds} s` : formatStatus(output.status);
  return formatResult(output.take(), `background command ${id}: ${state}`);
}

function formatStatus(status: number | string): string {
  return typeof status === 'number' ? `exit code ${status}` : status;
}

function formatResult(output: string, note: string): string {
  return [stripVTControlCharacters(output).trimEnd(), `[${note}]`].filter(Boolean).join('\n');
}

async function startShell(context: AgentContext): Promise<Shell> {
  if (process.platform === 'win32') throw new Error('The terminal needs Linux, macOS or WSL.');
  const bash = { ...BASH, cwd: context.workspace, env: buildShellEnvironment(context) };
  const sandbox = await findSandbox(context);
  const program = sandbox ? await wrapInSandbox(bash, sandbox, context) : bash;
  context.signal.throwIfAborted();
  return new Shell(program);
}
