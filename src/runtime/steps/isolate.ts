import { getErrorMessage } from '../../boundary/errors.ts';
import { openWorktree } from '../worktrees.ts';
import type { Step } from './recorded-step.ts';

/** This step is not recorded, because an unchanged worktree is removed whenever its agent stops. */
export const isolate: Step<'isolate'> = async (context) => {
  try {
    await openWorktree(context);
    return null;
  } catch (error) {
    return { stopped: { code: 'worktree', message: `it could not be given a worktree. ${getErrorMessage(error)}` } };
  }
};
