import { execFile } from 'node:child_process';
import { lstatSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { getErrorMessage } from '../boundary/errors.ts';
import type { Program } from './process-group.ts';
import { findCheckout } from './repository.ts';
import { findProgram, findSandbox, wrapInSandbox } from './sandbox.ts';
import { findGitFolders } from './sandbox-git.ts';
import { buildShellEnvironment } from './shell-environment.ts';
import type { Place } from './tool.ts';
import { resolveRealPath } from './workspace.ts';

/** The git repository that holds a run's workspace. */
export interface Repository {
  /** The folder that all of its worktrees share: usually `.git`. */
  common: string;
  /** Runs git in the workspace, and returns its output. It throws git's message if git fails. */
  git(...args: string[]): Promise<string>;
  deleteBranch(branch: string): Promise<void>;
}

/** These keep git from starting other programs, and from tidying away what it cannot see from the sandbox. */
const SETTINGS = [
  ...['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'commit.gpgSign=false', 'submodule.recurse=false'],
  ...['gc.auto=0', 'maintenance.auto=false'],
].flatMap((setting) => ['-c', setting]);
const WRITTEN_FOLDERS = ['objects', 'refs', 'logs', 'reftable', 'lfs', 'worktrees'];
const MAX_OUTPUT_BYTES = 256 * 2 ** 20;

/**
 * Opens the repository of a workspace. An agent may have written its settings, and git runs the programs that they name,
 * so git runs in the sandbox. Without one, a repository that names a filter of its own is refused.
 */
export async function openRepository(place: Place): Promise<Repository> {
  const cwd = resolveRealPath(place.workspace);
  const common = findCommonFolder(cwd);
  if (!common) throw new Error(`${place.workspace} is not in a git repository.`);
  const command = findProgram('git', place);
  if (!command) throw new Error('git is not installed.');
  const bare: Program = { command, args: SETTINGS, cwd, env: { ...buildShellEnvironment(place), LC_ALL: 'C' } };

  const bwrap = await findSandbox(place);
  if (!bwrap) await assertNoOwnFilter(bare);
  mkdirSync(join(common, 'worktrees'), { recursive: true });
  const history = WRITTEN_FOLDERS.map((name) => join(common, name)).filter(isFolder);
  const sandbox = { ...place.sandbox, network: false, write: [...(place.sandbox?.write ?? []), ...history] };
  const confined = bwrap ? await wrapInSandbox(bare, bwrap, { ...place, sandbox }) : bare;
  return {
    common,
    git: (...args) => execute(confined, args),
    // This needs a lock beside the repository's settings, and reads no file that a filter could apply to.
    deleteBranch: (branch) => execute(bare, ['--git-dir', common, 'update-ref', '-d', `refs/heads/${branch}`]).then(),
  };
}

/** Whether this is a folder itself, and not a link to one. */
export function isFolder(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

function findCommonFolder(workspace: string): string | undefined {
  const checkout = findCheckout(workspace);
  if (!checkout) return undefined;
  return isFolder(join(checkout, '.git')) ? join(checkout, '.git') : findGitFolders(checkout)?.common;
}

async function assertNoOwnFilter(git: Program): Promise<void> {
  const settings = await execute(git, ['config', '--list', '--show-scope', '--name-only']);
  const [, filter] = /^(?:local|worktree)\t(filter\..*)/m.exec(settings) ?? [];
  if (filter)
    throw new Error(`The repository's own settings name a program in ${filter}, which is run only in the sandbox.`);
}

async function execute({ command, args: first, cwd, env }: Program, args: string[]): Promise<string> {
  try {
    return (await promisify(execFile)(command, [...first, ...args], { cwd, env, maxBuffer: MAX_OUTPUT_BYTES })).stdout;
  } catch (error) {
    throw new Error(`git failed: ${(error as { stderr?: string }).stderr?.trim() || getErrorMessage(error)}`);
  }
}
