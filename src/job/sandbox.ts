import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { getErrorMessage } from '../boundary/errors.ts';
import type { SandboxSettings } from '../boundary/spec.ts';
import { fillVariables } from '../boundary/variables.ts';
import { isWithin } from '../tools/workspace.ts';
import { withoutUndefined } from './agent-type.ts';
import type { ReportFault } from './faults.ts';
import { tryStat } from './files.ts';

/** Checks the settings of the sandbox, and makes their paths absolute. */
export function resolveSandbox(
  written: SandboxSettings,
  { workspace, env }: { workspace: string; env: NodeJS.ProcessEnv },
  report: ReportFault,
): SandboxSettings {
  const resolvePaths = (key: 'read' | 'write'): string[] | undefined =>
    written[key]?.map((given, index) => {
      const path = resolve(
        workspace,
        given.replace(/^~(?=$|\/)/, () => env.HOME ?? homedir()),
      );
      if (!tryStat(path)) report([key, index], `${path} does not exist. Make it, or remove it from the list.`);
      else if (isWithin(workspace, path)) {
        report(
          [key, index],
          `${path} is in the workspace, which commands may change already. For a link, name its target.`,
        );
      }
      return path;
    });
  for (const [name, value] of Object.entries(written.env ?? {})) {
    if (!/^[A-Za-z_]\w*$/.test(name))
      report(['env', name], 'is not the name of a variable. Use letters, digits and "_".');
    try {
      fillVariables(value, env);
    } catch (error) {
      report(['env', name], `cannot be filled in: ${getErrorMessage(error)}.`);
    }
  }
  return withoutUndefined({ ...written, read: resolvePaths('read'), write: resolvePaths('write') });
}
