import { resolve } from 'node:path';
import { Agent, delegateTool } from '../../api/agent.ts';
import { Conversation } from '../../api/conversation.ts';
import type { ConversationOptions } from '../../api/options.ts';
import { BrieftreeError } from '../../boundary/errors.ts';
import type { SandboxSettings } from '../../boundary/spec.ts';
import { chooseModel } from '../../models/choose.ts';
import type { Setup } from '../../runtime/setup.ts';
import { codingTools } from '../../tools/built-in.ts';
import { findConversation } from '../chat/earlier.ts';
import { type RunFlags, readLimitFlags, runInForeground } from '../foreground.ts';

interface Flags extends RunFlags {
  constraint?: string[];
  workspace?: string;
  maxChildren?: number;
  model?: string;
  continue?: boolean;
  conversation?: string;
  image?: string[];
  projectInstructions: boolean;
  allowRead?: string[];
  allowWrite?: string[];
  allowEnv?: string[];
  allowNetwork?: boolean;
}

export async function ask(task: string | undefined, flags: Flags): Promise<number> {
  if (task === undefined && flags.json) {
    throw new BrieftreeError('bad-usage', '--json needs a task. Write: brieftree ask "TASK" --json');
  }
  const earlier = flags.continue || flags.conversation ? await findConversation(flags.conversation) : undefined;
  const settings = { ...buildSettings(flags, earlier?.setup), id: earlier?.id, engine: flags.engine };
  const chosen = chooseModel({ flag: settings.agent.options.model, env: process.env });
  const model =
    earlier && !flags.model && chosen.id === earlier.setup.model ? { ...chosen, reason: 'as before' } : chosen;
  const images = flags.image ?? [];

  if (task === undefined) {
    const { chat } = await import('../chat/chat.ts');
    return chat({ ...flags, model, images, open: (listeners) => new Conversation({ ...settings, ...listeners }) });
  }
  return runInForeground(flags, ({ signal, ...options }, progress) => {
    progress.announceModel(model);
    const conversation = new Conversation({ ...settings, ...options });
    conversation.send(task, { images });
    return conversation.run({ signal }).finally(() => conversation.close());
  });
}

/** A conversation that is continued keeps its workspace, model, rules and limits, unless a flag changes them. */
function buildSettings(flags: Flags, earlier: Setup | undefined): ConversationOptions<undefined> {
  const maxChildren = flags.maxChildren ?? earlier?.types.root?.delegation?.maxChildren;
  const rules = [...(earlier?.constraints.map(({ text }) => text) ?? []), ...(flags.constraint ?? [])];
  const earlierModel = earlier?.modelObjects?.includes(earlier.model) ? undefined : earlier?.model;
  return {
    agent: new Agent({
      model: flags.model ?? earlierModel,
      tools: [...codingTools(), delegateTool({ maxChildren })],
      constraints: [...new Set(rules)],
    }),
    workspace: flags.workspace ?? earlier?.workspace,
    limits: { ...earlier?.limits, ...readLimitFlags(flags) },
    sandbox: readSandboxFlags(flags),
    projectInstructions: flags.projectInstructions,
  };
}

function readSandboxFlags({ allowRead, allowWrite, allowEnv, allowNetwork }: Flags): SandboxSettings | undefined {
  if (!allowRead && !allowWrite && !allowEnv && !allowNetwork) return undefined;
  const locate = (path: string): string => (path.startsWith('~') ? path : resolve(path));
  return {
    read: allowRead?.map(locate),
    write: allowWrite?.map(locate),
    env: allowEnv && Object.fromEntries(allowEnv.map((name) => [name, `\${${name}}`])),
    network: allowNetwork,
  };
}
