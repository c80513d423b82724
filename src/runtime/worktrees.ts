import { join } from 'node:path';
import type { Task } from '../agent/context.ts';
import { getErrorMessage } from '../boundary/errors.ts';
import { getAgentId } from '../boundary/ids.ts';
import type { Ending, Result } from '../boundary/outcome.ts';
import { isFolder } from '../tools/git.ts';
import { listProjectFolders } from '../tools/repository.ts';
import type { Place } from '../tools/tool.ts';
import { resolveWorkspacePath } from '../tools/workspace.ts';
import {
  ensureWorktree,
  finishWorktree,
  getWorktreeWorkspace,
  locateWorktree,
  nameWorktree,
  type WorktreeNames,
} from '../tools/worktree.ts';
import type { Runtime, StepContext } from './runtime.ts';

const MAX_SUBJECT_LENGTH = 72;

/** Returns the folder in which an agent works. */
export function getWorkspace({ runtime, task }: StepContext): string {
  const { workspace } = runtime.setup;
  return task.worktrees ? getWorktreeWorkspace(workspace, nameWorktrees(task).name) : workspace;
}

/**
 * Returns where an agent's tools run. A worktree has no installed packages, so its commands may read the project's. It
 * throws if another agent has put a link to somewhere else in the worktree's place.
 */
export function getPlace(context: StepContext): Place {
  const shared = getSharedPlace(context.runtime);
  if (!context.task.worktrees) return shared;
  const packages = listProjectFolders(shared.workspace).map((folder) => join(folder, 'node_modules'));
  const read = [...(shared.sandbox?.read ?? []), ...packages.filter(isFolder)];
  const workspace = resolveWorkspacePath(getWorkspace(context), shared);
  return { ...shared, workspace, sandbox: { ...shared.sandbox, read } };
}

export function openWorktree({ runtime, task }: StepContext): Promise<void> {
  return ensureWorktree(getSharedPlace(runtime), nameWorktrees(task));
}

/** Finishes the worktree of an agent that has one. The work of an agent that a resume will continue stays as it is. */
export async function closeWorktree({ runtime, task }: StepContext, ending: Ending): Promise<Result['worktree']> {
  const cause = ending.status === 'accepted' ? undefined : ending.cause;
  if (!task.agent.isolation || cause?.code === 'worktree') return undefined;
  const isInterrupted = cause && ['approval', 'cancelled', 'fatal'].includes(cause.code) && !cause.byParent;
  const names = nameWorktrees(task);
  const subject = [...(task.brief.task.trim().split('\n')[0] ?? '')].slice(0, MAX_SUBJECT_LENGTH).join('');
  const message = `${subject}\n\nMade by ${task.brief.boundaryId}${cause ? ', which did not finish' : ''}.`;
  try {
    const report = await finishWorktree(getSharedPlace(runtime), {
      ...names,
      message: isInterrupted ? undefined : message,
      beforeRemoval: () => runtime.toolState.end(getAgentId(task.brief.boundaryId)),
    });
    return report ?? 'unchanged';
  } catch (error) {
    return { ...locateWorktree(names.name), files: [], isCommitted: false, fault: getErrorMessage(error) };
  }
}

function getSharedPlace({ setup, home, env, secrets }: Runtime): Place {
  return { workspace: setup.workspace, sandbox: setup.sandbox, home, env, secrets };
}

function nameWorktrees({ brief, worktrees = [] }: Task): WorktreeNames {
  const [name = '', parent] = worktrees.toReversed().map((agent) => nameWorktree(brief.runId, agent));
  return { name, parent };
}
