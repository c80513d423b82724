import { fillValues, fillVariables, findSecrets } from '../boundary/variables.ts';
import type { McpServers } from './tool.ts';

export type Environment = Record<string, string | undefined>;
export type McpServer = McpServers[string];

/** Returns a server's settings with every variable replaced by its value. */
export function expandServerSettings(server: McpServer, env: Environment): McpServer {
  const fill = (text: string): string => fillVariables(text, env);
  if ('url' in server) return { url: fill(server.url), headers: fillValues(server.headers ?? {}, env) };
  const { command, args = [], env: own = {}, cwd = '.' } = server;
  return { command: fill(command), args: args.map(fill), env: fillValues(own, env), cwd: fill(cwd) };
}

/** Finds URL passwords, and the values of variables, `env` entries and headers whose names mark them as secret. */
export function findServerSecrets(server: McpServer, env: Environment): string[] {
  if ('url' in server) return findSecrets(server.headers ?? {}, env, [server.url]);
  return findSecrets(server.env ?? {}, env, [server.command, ...(server.args ?? []), server.cwd ?? '']);
}
