import { BrieftreeError } from '../../boundary/errors.ts';
import { loadAgentFiles } from '../../job/agent-files.ts';
import { tryStat } from '../../job/files.ts';
import { formatColumns, truncateLine } from '../../report/text.ts';
import { type JsonFlag, printResult, printToStderr } from '../output.ts';

const DESCRIPTION_LENGTH = 70;

export async function agents(dir = '.', flags: JsonFlag = {}): Promise<undefined> {
  if (!tryStat(dir)?.isDirectory()) throw new BrieftreeError('bad-usage', `${dir} is not a folder.`);
  const found = await loadAgentFiles(dir);
  for (const warning of found.warnings) printToStderr(`Warning: ${warning}`);
  const listed = found.agents.map(({ name, description, tools, file }) => ({ name, description, tools, file }));
  const rows = listed.map(({ name, description, tools, file }) => {
    return [
      name,
      tools ? tools.join(', ') || 'none' : "its parent's",
      file,
      truncateLine(description, DESCRIPTION_LENGTH),
    ];
  });
  printResult(listed, flags, () =>
    rows.length > 0
      ? formatColumns([['NAME', 'TOOLS', 'FILE', 'DESCRIPTION'], ...rows])
      : `There are no agent files in .agents/agents or .claude/agents under ${dir}.`,
  );
}
