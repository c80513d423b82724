import { ROOT } from '../boundary/ids.ts';
import type { Ref } from '../boundary/json.ts';
import type { Result } from '../boundary/outcome.ts';
import type { TreeNode } from '../boundary/spec.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import { isSplitAtOnce, isSplitWhenCut, overflowsReply, splitQuestions } from '../contracts/split-questions.ts';
import type { ResultTree } from '../journal/results.ts';
import { buildFirstMessage } from '../prompts/first-message.ts';
import { estimateMessageTokens, loadMessages, measureHead, measureMessageRoom } from '../prompts/messages.ts';
import { estimateSectionTokens } from '../prompts/sections.ts';
import type { AgentResources } from '../runtime/agent-resources.ts';
import { findSeparableQuestions, narrowToGroup, storeContract } from '../runtime/question-groups.ts';
import type { StepContext } from '../runtime/runtime.ts';
import { listChildNodes } from '../runtime/steps/assign.ts';
import { createMessageContext } from '../runtime/steps/open.ts';
import type { DryRun } from './dry-run.ts';
import type { History } from './history.ts';
import { createSampleResult, estimateResultTokens, getAgentType } from './sample-results.ts';

/** The estimated sizes, in tokens, of one agent's first prompt and of its return. */
export interface SizedAgent {
  id: string;
  node: TreeNode;
  depth: number;
  resources: AgentResources;
  /** The prompt without its children's results. */
  ownTokens: number;
  /** The children's results, before any cut. */
  childTokens: number;
  /** The part of the children's results that is cut to fit the agent's window. */
  cut: number;
  returns: number;
  /** The agent's result as its parent's prompt shows it. */
  resultTokens: number;
  unreadable: string[];
  /** Its sources are too large to be shown whole, so it gets the default reading tools. */
  hasReadingTools?: boolean;
  /**
   * Set when its questions overflow one reply. `ownTokens` is then the mean over its groups.
   * `cutPromptTokens` is the prompt of a first call with all the questions, whose reply will be cut.
   */
  groups?: { count: number; cutPromptTokens?: number };
}

/** The agents of a tree, with the top agent first. */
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
    const { setup, journal } = context.runtime;
    const resources = await context.runtime.resources.get(context);
    const result = createSampleResult(
      setup,
      { id, node, below: children.map((child) => child.result) },
      history.findReturn(node),
    );
    const agent = {
      ...{ id, node, depth: path.length - 1, resources },
      ...(await measurePrompt(context, resources, children)),
      ...(await measureGroups(context, resources)),
      returns: estimateTokens(JSON.stringify(result.result.value)),
      resultTokens: id === ROOT ? 0 : estimateResultTokens(setup, result, parent.type),
    };
    const ref = journal.put<Result>({ ...result.result, below: children.map((child) => child.ref) });
    return { result, ref, agents: [agent, ...children.flatMap((child) => child.agents)] };
  }
  return (await walk(tree, [ROOT], tree)).agents;
}

async function measureGroups(context: StepContext, resources: AgentResources): Promise<Partial<SizedAgent>> {
  const questions = findSeparableQuestions(context.task) ?? [];
  const { maxOutputTokens } = resources;
  if (!overflowsReply(questions, maxOutputTokens) || !isSplitWhenCut(questions, maxOutputTokens)) return {};
  const groups = splitQuestions(questions, maxOutputTokens);
  let tokens = 0;
  let hasReadingTools = false;
  for (const [i, some] of groups.entries()) {
    const narrowed = await narrowToGroup(context, { number: i + 1, contract: storeContract(context, some) });
    const prompt = await measurePrompt(narrowed, await context.runtime.resources.get(narrowed), []);
    tokens += prompt.ownTokens;
    hasReadingTools ||= prompt.hasReadingTools === true;
  }
  const cut = isSplitAtOnce(questions, maxOutputTokens) ? undefined : await measurePrompt(context, resources, []);
  const ownTokens = tokens / groups.length;
  return { ownTokens, hasReadingTools, groups: { count: groups.length, cutPromptTokens: cut?.ownTokens } };
}

async function measurePrompt(
  context: StepContext,
  resources: AgentResources,
  children: Branch[],
): Promise<Pick<SizedAgent, 'ownTokens' | 'childTokens' | 'cut' | 'unreadable' | 'hasReadingTools'>> {
  const { setup, journal, runId } = context.runtime;
  const bare = { ownTokens: measureHead(resources.head).tokens, childTokens: 0, cut: 0, unreadable: [] };
  // When the job estimates a leaf's input, its sources need not be read.
  if (children.length === 0 && getAgentType(setup, context.task.agent.type).estimate?.input !== undefined) return bare;
  const first = await buildFirstMessage(
    createMessageContext(context, resources),
    children.map(({ ref }) => ref),
  );
  if ('stopped' in first) return { ...bare, unreadable: [first.stopped.message] };

  const results = first.entry.sections?.filter(({ tag }) => tag === 'result') ?? [];
  const shown = estimateSectionTokens(results);
  const message = estimateMessageTokens(await loadMessages(journal, [first.entry], runId));
  const childTokens = children.reduce((sum, { agents }) => sum + agents[0].resultTokens, 0);
  // An `estimate` can make results larger than their samples, but they can fill only the room that is left.
  const wasCut = results.some(({ cutFrom }) => cutFrom !== undefined);
  const room = wasCut ? shown : Math.max(shown, measureMessageRoom(resources, first.head) - message + shown);
  const ownTokens = measureHead(first.head).tokens + message - shown;
  return {
    ownTokens,
    childTokens,
    cut: Math.max(0, childTokens - room),
    unreadable: [...first.unreadable, ...(first.unreadableForAll ?? [])],
    hasReadingTools: first.head === resources.readingHead,
  };
}
