import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { AgentContext } from './tool.ts';

const MAX_LINKS = 40;

/** Whether `path` is `folder`, or lies below it. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Resolves all the symbolic links in a path, even if its target does not exist yet. */
export function resolveRealPath(path: string, links = 0): string {
  const entry = lstatSync(path, { throwIfNoEntry: false });
  if (entry && !entry.isSymbolicLink()) return realpathSync.native(path);
  if (links > MAX_LINKS) throw new Error(`${path} leads through too many symbolic links.`);
  if (dirname(path) === path) return path;
  const folder = resolveRealPath(dirname(path), links);
  return entry ? resolveRealPath(resolve(folder, readlinkSync(path)), links + 1) : join(folder, basename(path));
}

/** Resolves a path that a model gave. Throws if it leads outside the workspace or into the run store. */
export function resolveWorkspacePath(
  path: string,
  { workspace, home }: Pick<AgentContext, 'workspace' | 'home'>,
): string {
  const root = resolveRealPath(workspace);
  const real = resolveRealPath(resolve(workspace, path));
  if (!isWithin(root, real)) throw new Error(`${path} is outside the workspace, ${workspace}.`);
  if (isInStore(real, { workspace, home })) throw new Error(`${path} is in the run store, which tools cannot touch.`);
  return real;
}

/** Whether a path of the workspace, whose links are already resolved, lies in the run store. */
export function isInStore(real: string, { workspace, home }: Pick<AgentContext, 'workspace' | 'home'>): boolean {
  const store = resolveRealPath(home);
  return isWithin(store, real) && isWithin(resolveRealPath(workspace), store);
}
