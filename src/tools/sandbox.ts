import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import type { Program } from './process-group.ts';
import type { AgentContext } from './tool.ts';
import { isWithin, resolveRealPath } from './workspace.ts';

const ISOLATION = ['--unshare-all', '--die-with-parent', '--cap-drop', 'ALL'];

// The sandbox sees only the listed paths. A read-only view of everything would still expose sockets such as Docker's.
const SYSTEM = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc', '/opt', '/nix/store'],
  '/run/systemd/resolve/stub-resolv.conf',
];
/**
 * A toolchain keeps these beside its `bin`. The parent folder is never exposed whole: ~/.cargo, for one, holds a token.
 */
const BESIDE_BIN = [
  ...['lib', 'lib64', 'libexec', 'include', 'pkg', 'src', 'conf', 'pyvenv.cfg'],
  ...['versions', 'version', 'installs', 'plugins', 'tools'],
];
const HOME_TOOLCHAINS = ['.rustup', '.local/share/uv/python', '.local/share/uv/tools', '.local/share/pipx/venvs'];

/** These paths stay hidden even inside an exposed folder, as when the workspace is the home folder. */
const SYSTEM_SECRETS = ['/etc/shadow', '/etc/shadow-', '/etc/gshadow', '/etc/ssh', '/etc/ssl/private'];
const HOME_SECRETS = [
  ...['.ssh', '.gnupg', '.aws', '.azure', '.kube', '.docker', '.config', '.local/share/keyrings'],
  ...['.netrc', '.npmrc', '.pypirc', '.git-credentials', '.cargo/credentials.toml'],
];

/** Shorter secrets are ignored, because a placeholder key such as "x" or "none" would match almost any text. */
const MIN_SECRET_LENGTH = 8;

interface Mount {
  at: string;
  args: string[];
}

const probes = new Map<string, Promise<boolean>>();

/** Returns the path of bubblewrap, if it is installed, works here and is not switched off. */
export async function findSandbox(workspace: string): Promise<string | undefined> {
  if (process.env.BRIEFTREE_SANDBOX === 'off') return undefined;
  const bwrap = listTrustedPathFolders(workspace)
    .map((folder) => join(folder, 'bwrap'))
    .find((file) => existsSync(file));
  if (!bwrap) return undefined;
  const probe = probes.get(bwrap) ?? probeSandbox(bwrap);
  probes.set(bwrap, probe);
  return (await probe) ? bwrap : undefined;
}

function probeSandbox(bwrap: string): Promise<boolean> {
  const args = [...ISOLATION, '--ro-bind', '/', '/', '--proc', '/proc', '--dev', '/dev', '/bin/sh', '-c', ':'];
  return new Promise((done) => execFile(bwrap, args, { env: {}, timeout: 10_000 }, (error) => done(!error)));
}

/**
 * Wraps a program in bubblewrap. Bubblewrap itself also gets the program's filtered environment, because the sandbox
 * can read bubblewrap's environment in /proc/1/environ.
 */
export function wrapInSandbox(program: Program, bwrap: string, context: AgentContext): Program {
  const workspace = resolveRealPath(context.workspace);
  const store = resolveRealPath(context.home);
  const readable = dropNestedPaths(
    [...SYSTEM, ...listToolchainPaths(context.workspace)].filter((path) => existsSync(path)),
  );
  const isShown = (path: string): boolean => [workspace, ...readable].some((folder) => isWithin(folder, path));
  const hidden = dropNestedPaths([store, ...listSecretPaths(workspace, context.secrets)].filter(isShown));
  const scratch = ['/tmp', homedir()].filter((folder) => folder !== '/' && !isShown(folder));

  const mounts: Mount[] = [
    ...scratch.map((at) => ({ at, args: ['--tmpfs', at] })),
    ...readable.map((at) => ({ at, args: ['--ro-bind', at, at] })),
    ...[workspace, ...listAncestorFolders(hidden, workspace)].map((at) => ({ at, args: ['--bind', at, at] })),
    ...hidden.map((at) => ({ at, args: isFile(at) ? ['--ro-bind', '/dev/null', at] : ['--tmpfs', at] })),
    { at: '/proc', args: ['--proc', '/proc'] },
    { at: '/dev', args: ['--dev', '/dev'] },
  ];
  if (!isShown(context.workspace)) {
    mounts.push({ at: context.workspace, args: ['--symlink', workspace, context.workspace] });
  }
  // For root, the kernel's settings under /proc/sys are writable even without capabilities.
  const sealed = ['/', '/proc', ...hidden.filter((path) => !isFile(path))].filter((path) => path !== workspace);

  const args = [
    ...ISOLATION,
    ...(process.env.BRIEFTREE_SANDBOX === 'network' ? ['--share-net'] : []),
    // A folder must be mounted before what lies below it.
    ...mounts.sort((a, b) => a.at.length - b.at.length).flatMap((mount) => mount.args),
    ...sealed.flatMap((path) => ['--remount-ro', path]),
    ...['--chdir', workspace, '--', program.command, ...program.args],
  ];
  return { command: bwrap, args, cwd: workspace, env: { ...program.env, TMPDIR: '/tmp' } };
}

export function containsSecret(text: string, secrets: string[]): boolean {
  return secrets.some((secret) => secret.length >= MIN_SECRET_LENGTH && text.includes(secret));
}

/**
 * Lists the folders on PATH, except those that an agent can write to, such as the node_modules/.bin that `npx` adds.
 */
function listTrustedPathFolders(workspace: string): string[] {
  const root = resolveRealPath(workspace);
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && existsSync(folder))
    .map((folder) => resolve(folder))
    .filter((folder) => !isWithin(workspace, folder) && !isWithin(root, resolveRealPath(folder)));
}

function listToolchainPaths(workspace: string): string[] {
  const home = homedir();
  const folders = listTrustedPathFolders(workspace).filter(
    (folder) => !isWithin(resolveRealPath(folder), resolveRealPath(home)),
  );
  const prefixes = folders
    .filter((folder) => ['bin', 'shims'].includes(basename(folder)))
    .map((folder) => dirname(folder))
    .filter((prefix) => !isWithin(prefix, home));
  return [
    ...folders,
    ...prefixes.flatMap((prefix) => BESIDE_BIN.map((name) => join(prefix, name))),
    ...HOME_TOOLCHAINS.map((name) => join(home, name)),
  ].filter((path) => !isWithin(workspace, path));
}

function listSecretPaths(workspace: string, secrets: string[]): string[] {
  const keyFiles = readdirSync(workspace)
    .filter((name) => name.startsWith('.env'))
    .map((name) => join(workspace, name))
    .filter((file) => isFile(file) && containsSecret(readFileSync(file, 'utf8'), secrets));
  return [...SYSTEM_SECRETS, ...HOME_SECRETS.map((name) => join(homedir(), name)), ...keyFiles]
    .filter((path) => existsSync(path))
    .map((path) => resolveRealPath(path))
    .filter((path) => !isWithin(path, workspace));
}

/**
 * Lists the workspace's folders that contain a hidden path. They are made mount points so that they cannot be renamed,
 * which would uncover the path.
 */
function listAncestorFolders(hidden: string[], workspace: string): Set<string> {
  const folders = new Set<string>();
  for (const path of hidden) {
    for (let at = dirname(path); at !== workspace && isWithin(workspace, at); at = dirname(at)) {
      if (existsSync(at)) folders.add(at);
    }
  }
  return folders;
}

function dropNestedPaths(paths: string[]): string[] {
  const distinct = [...new Set(paths)];
  return distinct.filter((path) => !distinct.some((other) => other !== path && isWithin(other, path)));
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}
