import { ROOT } from '../boundary/ids.ts';
import type { Ref } from '../boundary/json.ts';
import type { Result } from '../boundary/outcome.ts';
import type { TreeNode } from '../boundary/spec.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import type { ResultTree } from '../journal/results.ts';
import { buildFirstMessage } from '../prompts/first-message.ts';
import { estimateMessageTokens, loadMessages, measureHead, measureMessageRoom } from '../prompts/messages.ts';
import { estimateSectionTokens } from '../prompts/sections.ts';
import type { AgentResources } from '../runtime/agent-resources.ts';
import type { StepContext } from '../runtime/runtime.ts';
import { listChildNodes } from '../runtime/steps/assign.ts';
import { createMessageContext } from '../runtime/steps/open.ts';
import type { DryRun } from './dry-run.ts';
import type { History } from './history.ts';
import { createSampleResult, estimateResultTokens, getAgentType } from './sample-results.ts';

/** One agent's first prompt and its return, in tokens as code counts them. */
export interface SizedAgent {
  id: string;
  node: TreeNode;
  depth: number;
  kit: AgentResources;
  /** The prompt without its children's results. */
  own: number;
  /** Those results, whole. */
  comesUp: number;
  /** What is cut from them to fit its window. */
  cut: number;
  returns: number;
  /** Its result in its parent's prompt. */
  handsUp: number;
  unreadable: string[];
}

/** The agents of a tree, its top one first. */
export type SizedAgents = [SizedAgent, ...SizedAgent[]];

interface Branch {
  result: ResultTree;
  ref: Ref<Result>;
  agents: SizedAgents;
}

/** Builds every agent's first message as a run would, from the leaves up. */
export async function measurePrompts(tree: TreeNode, rehearsal: DryRun, history: History): Promise<SizedAgents> {
  async function walk(node: TreeNode, path: string[], parent: TreeNode): Promise<Branch> {
    const id = path.at(-1) ?? ROOT;
    const children: Branch[] = [];
    for (const [child, inner] of listChildNodes(node, id)) children.push(await walk(inner, [...path, child], node));

    const context = rehearsal.getContext(node, path);
    const { setup, resources, journal } = context.runtime;
    const kit = await resources.get(context);
    const result = createSampleResult(
      setup,
      { id, node, below: children.map((child) => child.result) },
      history.returnOf(node),
    );
    const agent = {
      ...{ id, node, depth: path.length - 1, kit },
      ...(await measurePrompt(context, kit, children)),
      returns: estimateTokens(JSON.stringify(result.result.value)),
      handsUp: id === ROOT ? 0 : estimateResultTokens(setup, result, parent.type),
    };
    const ref = journal.put<Result>({ ...result.result, below: children.map((child) => child.ref) });
    return { result, ref, agents: [agent, ...children.flatMap((child) => child.agents)] };
  }
  return (await walk(tree, [ROOT], tree)).agents;
}

async function measurePrompt(
  context: StepContext,
  kit: AgentResources,
  children: Branch[],
): Promise<Pick<SizedAgent, 'own' | 'comesUp' | 'cut' | 'unreadable'>> {
  const { setup, journal, runId } = context.runtime;
  const bare = { own: measureHead(kit.head).tokens, comesUp: 0, cut: 0, unreadable: [] };
  // No source is read for a figure that the job gives.
  if (children.length === 0 && getAgentType(setup, context.task.agent.type).estimate?.input !== undefined) return bare;
  const first = await buildFirstMessage(
    createMessageContext(context, kit),
    children.map(({ ref }) => ref),
  );
  if ('stopped' in first) return { ...bare, unreadable: [first.stopped.message] };

  const results = first.entry.sections?.filter(({ tag }) => tag === 'result') ?? [];
  const shown = estimateSectionTokens(results);
  const message = estimateMessageTokens(await loadMessages(journal, [first.entry], runId));
  const comesUp = children.reduce((sum, { agents }) => sum + agents[0].handsUp, 0);
  // Results that an `estimate` makes larger than their stand-ins can take no more than the room that is left.
  const wasCut = results.some(({ cutFrom }) => cutFrom !== undefined);
  const room = wasCut ? shown : Math.max(shown, measureMessageRoom(kit, first.head) - message + shown);
  const own = measureHead(first.head).tokens + message - shown;
  return { own, comesUp, cut: Math.max(0, comesUp - room), unreadable: first.unreadable };
}
