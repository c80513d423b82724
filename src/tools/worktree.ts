import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import pLimit from 'p-limit';
import type { WorktreeReport } from '../boundary/outcome.ts';
import { openRepository, type Repository } from './git.ts';
import { findCheckout } from './repository.ts';
import type { Place } from './tool.ts';
import { resolveRealPath, resolveWorkspacePath } from './workspace.ts';

/** One agent's worktree, and its parent's if that has one. */
export interface WorktreeNames {
  name: string;
  parent?: string;
}

/** Worktrees lie inside the workspace, so that a parent or a reviewer can read them with the tools that it has. */
const FOLDER = '.agents/worktrees';
const MAX_NAME_BYTES = 80;
/** Git locks a worktree with this reason while it makes it. A removal does too, so that either is known if it is cut off. */
const INCOMPLETE = 'initializing';
const IDENTITY = ['-c', 'user.name=brieftree', '-c', 'user.email=brieftree@localhost'];

/** Git fails if it meets a worktree that another process has half made or half removed. */
const oneAtATime = pLimit(1);

/** Names an agent's worktree and branch. No slug holds two hyphens in a row, so two agents never share a name. */
export function nameWorktree(runId: string, agentId: string): string {
  const path = agentId.replace(/^root>/, '').replaceAll('>', '--');
  const fits = Buffer.byteLength(path) <= MAX_NAME_BYTES;
  return `${runId}-${fits ? path : createHash('sha256').update(path).digest('hex').slice(0, 16)}`;
}

/** Returns the folder of a worktree that corresponds to the run's workspace, which may lie deep in its checkout. */
export function getWorktreeWorkspace(workspace: string, name: string): string {
  const real = resolveRealPath(workspace);
  return join(workspace, FOLDER, name, relative(findCheckout(real) ?? real, real));
}

/** Makes a worktree from the last commit of its parent's checkout, unless it is there already. */
export function ensureWorktree(place: Place, { name, parent }: WorktreeNames): Promise<void> {
  return oneAtATime(async () => {
    const repository = await openRepository(place);
    const { git, common } = repository;
    const path = resolveWorkspacePath(join(FOLDER, name), place);
    const own = join(common, 'worktrees', name);
    const lock = join(own, 'locked');
    if (existsSync(lock) && readFileSync(lock, 'utf8').trim() === INCOMPLETE)
      await rm(path, { recursive: true, force: true });
    if (!existsSync(path)) {
      await rm(own, { recursive: true, force: true });
      const head = await findParentHead(repository, parent);
      await mkdir(join(path, '..'), { recursive: true });
      await writeFile(resolveWorkspacePath(join(FOLDER, '.gitignore'), place), '/*\n');
      const branch = toBranch(name);
      const isKept = (await git('branch', '--list', '--no-merged', head, branch)) !== '';
      await git('worktree', 'add', '--quiet', ...(isKept ? [path, branch] : ['-B', branch, path, head]));
    }
    await mkdir(resolveWorkspacePath(getWorktreeWorkspace(place.workspace, name), place), { recursive: true });
  });
}

/**
 * Reports what a worktree holds that its parent's checkout does not. With a `message`, its changes are committed first.
 * It is removed only if it has no commit and no file of its own, not even one that git ignores.
 */
export function finishWorktree(
  place: Place,
  { name, parent, message, beforeRemoval }: WorktreeNames & { message?: string; beforeRemoval(): Promise<void> },
): Promise<WorktreeReport | undefined> {
  return oneAtATime(async () => {
    const repository = await openRepository(place);
    const path = resolveWorkspacePath(join(FOLDER, name), place);
    // The worktree's own `.git` file is not trusted, since an agent can write it.
    const at = ['-C', path, '--git-dir', join(repository.common, 'worktrees', name), '--work-tree', path];
    const git = (...args: string[]): Promise<string> => repository.git(...at, ...args);
    const list = async (...args: string[]): Promise<string[]> => (await git(...args, '-z')).split('\0').filter(Boolean);
    const isDirty = async (): Promise<boolean> =>
      (await list('status', '--porcelain', '--untracked-files=normal', '--ignore-submodules=dirty')).length > 0;

    if (message !== undefined && (await isDirty())) {
      await git('add', '--all');
      await git(...IDENTITY, 'commit', '--quiet', '--allow-empty', '--message', message);
    }
    const head = await findParentHead(repository, parent);
    const hasCommits = (await git('rev-list', '-1', 'HEAD', toBranch(name), '--not', head)) !== '';
    const hasFiles = (await list('status', '--porcelain', '--untracked-files=normal', '--ignored')).length > 0;
    if (!hasCommits && !hasFiles) {
      await beforeRemoval();
      await repository.git('worktree', 'lock', '--reason', INCOMPLETE, path);
      await repository.git('worktree', 'remove', '--force', '--force', path);
      await repository.deleteBranch(toBranch(name));
      return undefined;
    }

    const base = (await git('merge-base', head, 'HEAD')).trim();
    const changed = await list('diff', '--name-only', '--no-renames', '--ignore-submodules=dirty', base);
    const files = [...changed, ...(await list('ls-files', '--others', '--exclude-standard'))].sort();
    const branch = (await git('branch', '--show-current')) || (await git('rev-parse', 'HEAD'));
    return { branch: branch.trim(), folder: join(FOLDER, name), files, isCommitted: !(await isDirty()) };
  });
}

/** Says where a worktree is, when git cannot say what it holds. */
export function locateWorktree(name: string): Pick<WorktreeReport, 'branch' | 'folder'> {
  return { branch: toBranch(name), folder: join(FOLDER, name) };
}

function toBranch(name: string): string {
  return `brieftree/${name}`;
}

async function findParentHead({ git }: Repository, parent: string | undefined): Promise<string> {
  const head = (await git('rev-parse', '--revs-only', parent ? `worktrees/${parent}/HEAD` : 'HEAD')).trim();
  if (head === '') throw new Error('The repository has no commit yet.');
  return head;
}
