import { stripVTControlCharacters } from 'node:util';
import pLimit, { type LimitFunction } from 'p-limit';
import { isObject, type JsonObject } from '../boundary/json.ts';
import { dropNulls, parseInput } from './input.ts';
import { containsSecret, findSandbox, wrapInSandbox } from './sandbox.ts';
import { BASH, Shell } from './shell.ts';
import type { AgentContext, Tool } from './tool.ts';

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 3600;

/** A shell inherits only these variables and `LC_*`. They describe the user, the locale and the toolchains. */
const INHERITED = [
  ...['PATH', 'HOME', 'USER', 'LOGNAME', 'LANG', 'TZ', 'TMPDIR', 'SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS'],
  ...['JAVA_HOME', 'GOROOT', 'GOPATH', 'CARGO_HOME', 'RUSTUP_HOME', 'VIRTUAL_ENV', 'CONDA_PREFIX', 'PYENV_ROOT'],
];
const UNATTENDED = { TERM: 'dumb', NO_COLOR: '1', PAGER: 'cat', GIT_TERMINAL_PROMPT: '0' };

const NEW_SHELL_NOTE = 'starts in the workspace, without the earlier variables or background processes';

interface Input {
  command?: string;
  timeout?: number;
  reset?: boolean;
  is_input?: unknown;
}

interface TerminalState {
  shell?: Shell;
  /** Whether the agent has called this tool in this process. */
  used: boolean;
  enqueue: LimitFunction;
}

const input: JsonObject = {
  type: 'object',
  properties: {
    command: { type: 'string', description: 'The bash command.' },
    timeout: { type: 'number', minimum: 0, description: `Seconds until it is killed. Default ${DEFAULT_SECONDS}.` },
    reset: { type: 'boolean', description: 'Start a new shell first.' },
  },
};

export const terminal: Tool = {
  name: 'terminal',
  description:
    'Runs a bash command in your own shell, which starts in the workspace and keeps its directory and variables. ' +
    'Commands get no input, so use non-interactive flags, and start servers in the background with &. ' +
    'Long output is cut in the middle. The network, and files outside the workspace, may be out of reach.',
  input,
  readOnly: false,

  async approval(raw, { workspace }): Promise<string | undefined> {
    if (!isObject(raw) || typeof raw.command !== 'string' || raw.command.trim() === '') return undefined;
    return (await findSandbox(workspace)) ? undefined : raw.command;
  },

  async run(raw, context): Promise<string> {
    const call = await parseInput<Input>(input, dropNulls(raw));
    if (call.is_input === true || call.is_input === 'true') {
      throw new Error('No command is waiting for input. Pipe the input in, or use non-interactive flags.');
    }
    if (!call.command?.trim() && !call.reset) throw new Error('Give a command. No earlier one is still running.');
    if (call.command?.includes('\0')) throw new Error('The command holds a NUL character, which bash cannot read.');
    const state = context.own<TerminalState>(
      'terminal',
      () => ({ used: false, enqueue: pLimit(1) }),
      ({ shell }) => shell?.end(),
    );
    return state.enqueue(() => execute(call, state, context));
  },
};

async function execute(
  { command, timeout, reset }: Input,
  state: TerminalState,
  context: AgentContext,
): Promise<string> {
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
  const seconds = Math.min(timeout || DEFAULT_SECONDS, MAX_SECONDS);
  const { output, status } = await state.shell.run(command, { seconds, signal: context.signal });
  lines.push(stripVTControlCharacters(output).trimEnd());
  lines.push(typeof status === 'number' ? `[exit code ${status}]` : `[${status}]`);
  if (!state.shell.alive) {
    await state.shell.end();
    state.shell = undefined;
    lines.push(`[The shell has ended. The next one ${NEW_SHELL_NOTE}.]`);
  }
  return lines.filter((line) => line !== '').join('\n');
}

async function startShell(context: AgentContext): Promise<Shell> {
  if (process.platform === 'win32') throw new Error('The terminal needs Linux, macOS or WSL.');
  const bash = { ...BASH, cwd: context.workspace, env: buildEnvironment(context.secrets) };
  const sandbox = await findSandbox(context.workspace);
  context.signal.throwIfAborted();
  return new Shell(sandbox ? wrapInSandbox(bash, sandbox, context) : bash);
}

function buildEnvironment(secrets: string[]): Record<string, string> {
  const env: Record<string, string> = { ...UNATTENDED };
  for (const [name, value] of Object.entries(process.env)) {
    if (!value || !(INHERITED.includes(name) || name.startsWith('LC_'))) continue;
    if (!containsSecret(value, secrets)) env[name] = value;
  }
  return env;
}
