import { dirname, join, resolve } from 'node:path';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Command } from 'commander';
import { BrieftreeError } from '../../boundary/errors.ts';
import { tryStat } from '../../job/files.ts';
import { validateJob } from '../../job/validate.ts';
import type { DelegationOptions } from '../../mcp/delegation.ts';
import { createMcpService } from '../../mcp/server.ts';
import { type RunFlags, readLimitFlags, STOP_SIGNALS } from '../foreground.ts';

export async function mcp(flags: RunFlags & Partial<DelegationOptions>, command: Command): Promise<undefined> {
  const workspace = resolve(flags.workspace ?? '.');
  if (flags.workspace === undefined && dirname(workspace) === workspace) {
    const problem = `The server was started in ${workspace}, which would give its agents every file on this machine.`;
    throw new BrieftreeError('bad-usage', `${problem} Add --workspace with the absolute path of your project.`);
  }
  if (!tryStat(workspace)?.isDirectory()) throw new BrieftreeError('bad-usage', `${workspace} is not a folder.`);
  const { limits = {} } = validateJob({ name: 'mcp', task: 'Serve.', limits: readLimitFlags(flags) });
  // A client may start the server in any folder, so the store is kept with the workspace.
  const home = resolve(process.env.BRIEFTREE_HOME || join(workspace, '.brieftree'));
  const service = await createMcpService({
    ...flags,
    workspace,
    home,
    limits,
    version: command.parent?.version() ?? '',
  });
  const serving = serveStdio(service.server);
  await new Promise((stop) => {
    process.stdin.once('close', stop);
    for (const name of STOP_SIGNALS) process.once(name, stop);
  });
  await serving.close();
  await service.close();
}
