import { BrieftreeError } from '../../boundary/errors.ts';
import type { ToolSpec } from '../../boundary/spec.ts';
import { type AgentFile, loadAgentFiles } from '../../job/agent-files.ts';
import { tryStat } from '../../job/files.ts';
import { formatColumns, truncateLine } from '../../report/text.ts';
import { type JsonFlag, printResult, printToStderr } from '../output.ts';

const DESCRIPTION_LENGTH = 70;

export async function agents(dir = '.', flags: JsonFlag = {}): Promise<undefined> {
  if (!tryStat(dir)?.isDirectory()) throw new BrieftreeError('bad-usage', `${dir} is not a folder.`);
  const found = await loadAgentFiles(dir, { env: process.env });
  for (const warning of found.warnings) printToStderr(`Warning: ${warning}`);
  const listed = found.agents.map(({ name, description, tools, disallowedTools, file }) => ({
    name,
    description,
    tools: tools?.map((tool) => tool.name) ?? null,
    file,
    ...(tools?.some(({ only, except }) => only || except) && { rights: tools }),
    ...(disallowedTools.length > 0 && { disallowedTools }),
  }));
  const rows = found.agents.map((agent) => [
    agent.name,
    describeTools(agent),
    agent.file,
    truncateLine(agent.description, DESCRIPTION_LENGTH),
  ]);
  printResult(listed, flags, () =>
    rows.length > 0
      ? formatColumns([['NAME', 'TOOLS', 'FILE', 'DESCRIPTION'], ...rows])
      : `There are no agent files in .agents/agents or .claude/agents under ${dir}.`,
  );
}

function describeTools({ tools, disallowedTools }: AgentFile): string {
  if (tools) return tools.map(describeTool).join(', ') || 'none';
  return disallowedTools.length > 0
    ? `its parent's, without ${disallowedTools.map(describeTool).join(', ')}`
    : "its parent's";
}

function describeTool({ name, only, except }: ToolSpec): string {
  if (only) return `${name} (${only.join(' ')})`;
  return except ? `${name} (not ${except.join(' ')})` : name;
}
