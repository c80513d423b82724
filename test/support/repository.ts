import { execFileSync } from 'node:child_process';
import { folder } from './folder.ts';

export function git(cwd, ...args) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  return execFileSync('git', [...identity, ...args], { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** Makes a folder a repository whose one commit has the folder's files. */
export function commitAll(cwd) {
  git(cwd, 'init', '--initial-branch=main');
  git(cwd, 'add', '--all');
  git(cwd, 'commit', '--allow-empty', '--message', 'Start');
  return cwd;
}

export const repository = (files) => commitAll(folder(files));
