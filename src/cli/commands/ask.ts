import { Agent, delegateTool } from '../../api/agent.ts';
import { Conversation } from '../../api/conversation.ts';
import { chooseModel } from '../../models/choose.ts';
import { defaultTools } from '../../tools/built-in.ts';
import { type RunFlags, readLimitFlags, runInForeground } from '../foreground.ts';

interface Flags extends RunFlags {
  constraint?: string[];
  workspace?: string;
  maxChildren?: number;
  model?: string;
}

export function ask(task: string, flags: Flags): Promise<number> {
  const { model } = flags;
  const choice = chooseModel({ flag: model, env: process.env });
  const tools = [...defaultTools(), delegateTool({ maxChildren: flags.maxChildren })];
  const agent = new Agent({ model, tools, constraints: flags.constraint });
  return runInForeground(flags, ({ signal, ...options }, progress) => {
    progress.announceModel(choice);
    const conversation = new Conversation({
      ...options,
      agent,
      workspace: flags.workspace,
      limits: readLimitFlags(flags),
    });
    conversation.send(task);
    return conversation.run({ signal }).finally(() => conversation.close());
  });
}
