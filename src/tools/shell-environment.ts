import { fillValues } from '../boundary/variables.ts';
import type { Place } from './tool.ts';

/** A shell inherits only these variables and `LC_*`. They describe the user, the locale and the toolchains. */
const INHERITED = [
  ...['PATH', 'HOME', 'USER', 'LOGNAME', 'LANG', 'TZ', 'TMPDIR', 'SSL_CERT_FILE', 'NODE_EXTRA_CA_CERTS'],
  ...['JAVA_HOME', 'GOROOT', 'GOPATH', 'CARGO_HOME', 'RUSTUP_HOME', 'VIRTUAL_ENV', 'CONDA_PREFIX', 'PYENV_ROOT'],
  ...['GIT_AUTHOR_NAME', 'GIT_AUTHOR_EMAIL', 'GIT_COMMITTER_NAME', 'GIT_COMMITTER_EMAIL'],
];
const UNATTENDED = { TERM: 'dumb', NO_COLOR: '1', PAGER: 'cat', GIT_TERMINAL_PROMPT: '0', PYTHONUNBUFFERED: '1' };

/** Shorter secrets are ignored, because a placeholder key such as "x" or "none" would match almost any text. */
const MIN_SECRET_LENGTH = 8;

/** Builds a shell's variables. A run's `env` often holds only a key, so `PATH` and its like fall back to the process's. */
export function buildShellEnvironment({ env = process.env, secrets, sandbox }: Place): Record<string, string> {
  const inherited: Record<string, string> = {};
  for (const [name, value] of Object.entries({ ...process.env, ...env })) {
    if (!value || !(INHERITED.includes(name) || name.startsWith('LC_'))) continue;
    if (!containsSecret(value, secrets)) inherited[name] = value;
  }
  return { ...UNATTENDED, ...inherited, ...fillValues(sandbox?.env ?? {}, env) };
}

export function containsSecret(text: string, secrets: string[]): boolean {
  return secrets.some((secret) => secret.length >= MIN_SECRET_LENGTH && text.includes(secret));
}
