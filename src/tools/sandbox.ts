import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import type { Program } from './process-group.ts';
import { listProjectFolders } from './repository.ts';
import { listRepositoryPaths, withGitIdentity } from './sandbox-git.ts';
import { containsSecret } from './shell-environment.ts';
import type { Place } from './tool.ts';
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

interface Mount {
  at: string;
  args: string[];
}

const probes = new Map<string, Promise<boolean>>();

type Settings = Pick<Place, 'workspace' | 'env' | 'sandbox'>;

/** Returns the path of bubblewrap, if it is installed, works here and is not switched off. */
export async function findSandbox(place: Settings): Promise<string | undefined> {
  if ((place.env ?? process.env).BRIEFTREE_SANDBOX === 'off') return undefined;
  const bwrap = findProgram('bwrap', place);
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
export async function wrapInSandbox(program: Program, bwrap: string, context: Place): Promise<Program> {
  const cwd = resolveRealPath(context.workspace);
  const git = findProgram('git', context);
  const inner = git ? await withGitIdentity(program, git, { ...process.env, ...context.env }) : program;
  const args = [
    ...ISOLATION,
    ...(allowsNetwork(context) ? ['--share-net'] : []),
    ...buildMountArguments(context, program.env),
    ...['--chdir', cwd, '--', inner.command, ...inner.args],
  ];
  return { command: bwrap, args, cwd, env: { ...inner.env, ...(!context.sandbox?.env?.TMPDIR && { TMPDIR: '/tmp' }) } };
}

export function allowsNetwork({ sandbox, env = process.env }: Pick<Place, 'sandbox' | 'env'>): boolean {
  return sandbox?.network ?? env.BRIEFTREE_SANDBOX === 'network';
}

function buildMountArguments(context: Place, { HOME, PATH }: Record<string, string>): string[] {
  const workspace = resolveRealPath(context.workspace);
  const homes = [...new Set([homedir(), HOME ?? homedir()])];
  const { read = [], write = [] } = context.sandbox ?? {};
  const resolveAll = (paths: readonly string[]): string[] => paths.map((path) => resolveRealPath(path));
  const granted = { read: resolveAll(read), write: resolveAll(write) };
  const repository = listRepositoryPaths(workspace, resolveAll(homes));

  const toolchains = listToolchainPaths(context.workspace, { home: HOME ?? homedir(), path: PATH });
  const readable = [
    ...dropNestedPaths([...SYSTEM, ...toolchains, ...granted.read].filter((path) => existsSync(path))),
    ...repository.read.filter((path) => existsSync(path)),
  ].filter((path) => !granted.write.some((folder) => isWithin(folder, path)));
  const writable = [workspace, ...granted.write, ...repository.write].filter((path) => existsSync(path));
  const isShown = (path: string): boolean => [...writable, ...readable].some((folder) => isWithin(folder, path));
  const secret = listSecretPaths(workspace, homes, context.secrets).filter(
    (path) => !granted.read.includes(path) && !granted.write.includes(path),
  );
  const hidden = dropNestedPaths([resolveRealPath(context.home), ...secret].filter(isShown));
  const scratch = ['/tmp', ...homes].filter((folder) => folder !== '/' && !isShown(folder));
  const pinned = writable.flatMap((folder) => [...listAncestorFolders(hidden, folder)]);
  const links = [context.workspace, ...read, ...write].filter((path) => existsSync(path) && !isShown(path));

  const mounts: Mount[] = [
    ...scratch.map((at) => ({ at, args: ['--tmpfs', at] })),
    ...readable.map((at) => ({ at, args: ['--ro-bind', at, at] })),
    ...[...writable, ...pinned].map((at) => ({ at, args: ['--bind', at, at] })),
    ...hidden.map((at) => ({ at, args: isFile(at) ? ['--ro-bind', '/dev/null', at] : ['--tmpfs', at] })),
    ...dropNestedPaths(links).map((at) => ({ at, args: ['--symlink', resolveRealPath(at), at] })),
    { at: '/proc', args: ['--proc', '/proc'] },
    { at: '/dev', args: ['--dev', '/dev'] },
  ];
  // For root, the kernel's settings under /proc/sys are writable even without capabilities.
  const sealed = ['/', '/proc', ...hidden.filter((path) => !isFile(path))].filter((path) => path !== workspace);
  return [
    // A folder must be mounted before what lies below it.
    ...mounts.sort((a, b) => a.at.length - b.at.length).flatMap((mount) => mount.args),
    ...sealed.flatMap((path) => ['--remount-ro', path]),
  ];
}

/** Finds a program that will run outside the sandbox, so it may not lie where a command can write. */
export function findProgram(name: string, { workspace, env, sandbox }: Settings): string | undefined {
  const writable = [workspace, ...(sandbox?.write ?? [])].map((path) => resolveRealPath(path));
  return listTrustedPathFolders(workspace, env?.PATH ?? process.env.PATH)
    .map((folder) => join(folder, name))
    .filter((file) => existsSync(file))
    .find((file) =>
      [dirname(file), file].every((path) => !writable.some((folder) => isWithin(folder, resolveRealPath(path)))),
    );
}

/**
 * Lists the folders on PATH, except those that an agent can write to, such as the node_modules/.bin that `npx` adds.
 */
function listTrustedPathFolders(workspace: string, path = ''): string[] {
  const root = resolveRealPath(workspace);
  return path
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && existsSync(folder))
    .map((folder) => resolve(folder))
    .filter((folder) => !isWithin(workspace, folder) && !isWithin(root, resolveRealPath(folder)));
}

function listToolchainPaths(workspace: string, { home, path }: { home: string; path?: string }): string[] {
  const folders = listTrustedPathFolders(workspace, path).filter(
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

function listSecretPaths(workspace: string, homes: string[], secrets: string[]): string[] {
  const keyFiles = listProjectFolders(workspace)
    .flatMap((folder) => readdirSync(folder).flatMap((name) => (name.startsWith('.env') ? join(folder, name) : [])))
    .filter((file) => isFile(file) && containsSecret(readFileSync(file, 'utf8'), secrets));
  return [...SYSTEM_SECRETS, ...homes.flatMap((home) => HOME_SECRETS.map((name) => join(home, name))), ...keyFiles]
    .filter((path) => existsSync(path))
    .map((path) => resolveRealPath(path))
    .filter((path) => !isWithin(path, workspace));
}

/**
 * Lists the folders below a writable one that contain a hidden path. They are made mount points so that they cannot be
 * renamed, which would uncover the path.
 */
function listAncestorFolders(hidden: string[], top: string): Set<string> {
  const folders = new Set<string>();
  for (const path of hidden) {
    for (let at = dirname(path); at !== top && isWithin(top, at); at = dirname(at)) {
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
