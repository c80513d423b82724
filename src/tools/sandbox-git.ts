import { execFile } from 'node:child_process';
import { lstatSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Program } from './process-group.ts';
import { findCheckout } from './repository.ts';
import { isWithin, resolveRealPath } from './workspace.ts';

/** The sandbox always has its own /dev/shm, whereas /tmp or the home folder may be the workspace. */
const CONFIG_FILE = '/dev/shm/gitconfig';

export interface RepositoryPaths {
  read: string[];
  write: string[];
}

/**
 * Lists what git needs outside a workspace, whose links are already resolved. A folder inside a checkout may read that
 * checkout. A worktree or a submodule may also commit. The shared git folder is writable, because a rebase or a stash takes a lock
 * at its top, while its hooks, its settings and the state of other checkouts are read-only.
 */
export function listRepositoryPaths(workspace: string, homes: string[]): RepositoryPaths {
  const checkout = findCheckout(workspace);
  // A repository of dotfiles would expose the whole home folder.
  if (!checkout || homes.some((home) => isWithin(checkout, home))) return { read: [], write: [] };
  const folders = findGitFolders(checkout);
  if (checkout !== workspace) return { read: folders ? [checkout, folders.common] : [checkout], write: [] };
  if (!folders) return { read: [], write: [] };
  const { own, common } = folders;
  const settings = ['config', 'config.worktree', 'commondir', 'gitdir', 'hooks'].map((name) => join(own, name));
  const others = ['config', 'hooks', 'HEAD', 'index', 'worktrees', 'modules'].map((name) => join(common, name));
  return { read: [...settings, ...(own === common ? [] : others), join(checkout, '.git')], write: [own, common] };
}

/**
 * Follows the `.git` file of a worktree or a submodule. An agent can write that file, so it counts only if the folder
 * that it names lies outside the checkout and points back.
 */
export function findGitFolders(checkout: string): { own: string; common: string } | undefined {
  const [, named] = /^gitdir: (.+)/.exec(readSmallFile(join(checkout, '.git'))) ?? [];
  const own = named && resolveRealPath(resolve(checkout, named));
  if (!own || isWithin(checkout, own)) return undefined;
  const leadsTo = (path: string, target: string): boolean => resolveRealPath(resolve(own, path.trim())) === target;
  if (basename(dirname(own)) === 'worktrees' && leadsTo(readSmallFile(join(own, 'gitdir')), join(checkout, '.git'))) {
    return { own, common: dirname(dirname(own)) };
  }
  const [, worktree] = /^\s*worktree = (.+)/m.exec(readSmallFile(join(own, 'config'))) ?? [];
  return worktree && leadsTo(worktree, checkout) ? { own, common: own } : undefined;
}

function readSmallFile(path: string): string {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isFile() && stats.size < 100_000 ? readFileSync(path, 'utf8') : '';
}

/**
 * Gives git in the sandbox the user's name and email, and nothing else of their settings, which may hold credentials.
 * They become system settings, so that a repository's own still win.
 */
export async function withGitIdentity(program: Program, git: string, env: NodeJS.ProcessEnv): Promise<Program> {
  const read = (key: string): Promise<string> =>
    promisify(execFile)(git, ['config', '--get', `user.${key}`], { cwd: program.cwd, env, timeout: 5000 }).then(
      ({ stdout }) => `${key} = ${JSON.stringify(stdout.trim())}\n`,
      () => '', // The key is not set.
    );
  const identity = (await Promise.all(['name', 'email'].map(read))).join('');
  if (!identity) return program;
  const config = `[include]\npath = /etc/gitconfig\n[user]\n${identity}`;
  return {
    ...program,
    command: '/bin/sh',
    args: ['-c', `printf %s "$0" >${CONFIG_FILE}; exec "$@"`, config, program.command, ...program.args],
    env: { GIT_CONFIG_SYSTEM: CONFIG_FILE, ...program.env },
  };
}
