import type { Source } from '../boundary/claim.ts';
import type { Question } from '../boundary/contract.ts';
import type { Ref } from '../boundary/json.ts';
import type { Head } from '../boundary/message.ts';
import type { Cause, Result } from '../boundary/outcome.ts';
import { itemFinder, type Scope } from '../boundary/scope.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import type { Entry, Section } from '../boundary/transcript.ts';
import { claimsIn, loadTrees, readBy } from '../journal/results.ts';
import { type AgentResources, runtimeOffers } from '../runtime/agent-resources.ts';
import { getStopSignal, type StepContext } from '../runtime/runtime.ts';
import { resultSections, tableSection } from './child-results.ts';
import { roomOf, userText } from './messages.ts';
import { bestPassages, present } from './passages.ts';
import { fitSections, sectionTokens } from './sections.ts';
import { afterSections } from './wording.ts';

export interface FirstMessage {
  head: Head;
  entry: Extract<Entry, { role: 'user' }>;
  /** All of the agent's sources, shown or not. */
  sources: Ref<Source>[];
  unreadable: string[];
}

/** Shares of the room. An agent with tools needs more of it for later; any agent needs some for a repair. */
const SHARES = { withTools: 0.5, withoutTools: 0.75, scope: 0.15, notes: 0.15 };

/** What an agent starts from: its children's results if it has declared children, and else its best passages. */
export async function firstMessage(
  context: StepContext,
  kit: AgentResources,
  below: Ref<Result>[],
): Promise<FirstMessage | { stopped: Cause }> {
  const { hasDeclaredChildren, agent, brief } = context.task;
  if (!hasDeclaredChildren) return forLeaf(context, kit);
  const first = await forParent(context, kit, below);
  if ('stopped' in first || !agent.tools.some(({ name }) => name === 'search' || name === 'read')) return first;
  // What a search does not find depends on its sources as much as what it does.
  const { stored } = await context.runtime.library.sourcesFor(brief.scope, getStopSignal(context));
  return { ...first, sources: stored.map(({ ref }) => ref) };
}

async function forLeaf(context: StepContext, kit: AgentResources): Promise<FirstMessage | { stopped: Cause }> {
  const { library, setup } = context.runtime;
  const { scope, contract, constraints, task } = context.task.brief;
  const { stored, unreadable } = await library.sourcesFor(scope, getStopSignal(context));
  if (stored.length === 0 && unreadable.length > 0 && !canLookElsewhere(context)) {
    return { stopped: { code: 'source', message: unreadable.join(' ') } };
  }

  const isWorker = context.task.agent.type === 'worker';
  const questions = contract.kind === 'findings' ? contract.questions : isWorker ? setup.questions : [];
  const { entry, tokens } = frame(context, kit, kit.head, { questions, unreadable });
  const passages = bestPassages(library, stored, {
    questions: questions.length > 0 ? questions : [{ id: '', ask: task }],
    item: setup.sources.all.length > 0 && context.task.above.length > 0 ? scope.join(' ') : undefined,
    constraints,
    contextTokens: kit.contextTokens,
  });
  const material = passages.length > 0 ? present(passages, tokens) : {};
  return { head: kit.head, entry: { ...entry, ...material }, sources: stored.map(({ ref }) => ref), unreadable };
}

async function forParent(
  context: StepContext,
  kit: AgentResources,
  below: Ref<Result>[],
): Promise<FirstMessage | { stopped: Cause }> {
  const { journal, resources } = context.runtime;
  const { contract } = context.task.brief;
  const trees = await loadTrees(journal, below);
  if (!readBy(trees).some(({ status }) => status === 'accepted')) {
    return {
      stopped: { code: 'nothing-to-read', message: 'none of its children was accepted, so it had nothing to read' },
    };
  }

  let head = kit.head;
  const sections = resultSections(trees, contract);
  const claims = contract.kind === 'prose' ? claimsIn(trees) : undefined;
  if (claims?.size) {
    const table = tableSection(claims.values());
    const { tokens } = frame(context, kit, head);
    // Each result may be cut to make way for the table, but not to less than its frame and a line.
    const fits =
      sectionTokens([table]) + Math.min(sectionTokens(sections), Math.max(tokens / 2, sections.length * 40)) <= tokens;
    if (fits) return parentMessage(context, kit, { head, sections, table });
    const names = new Set([...context.task.agent.tools.map(({ name }) => name), 'recall']);
    head = resources.buildHead(context.task, [...kit.tools.values(), ...runtimeOffers([...names])]);
  }
  return parentMessage(context, kit, { head, sections });
}

function parentMessage(
  context: StepContext,
  kit: AgentResources,
  parts: { head: Head; sections: Section[]; table?: Section },
): FirstMessage {
  const { entry, tokens } = frame(context, kit, parts.head);
  const tables = parts.table ? [parts.table] : [];
  const sections = [...fitResults(context, parts.head, parts.sections, tokens - sectionTokens(tables)), ...tables];
  return { head: parts.head, entry: { ...entry, sections }, sources: [], unreadable: [] };
}

/** Fits children's results. An agent that can read on is told where the rest of each is. */
export function fitResults({ runtime }: StepContext, head: Head, sections: Section[], tokens: number): Section[] {
  if (sectionTokens(sections) <= tokens) return sections;
  const stored = (section: Section): Section => ({ ...section, whole: runtime.journal.put({ text: section.text }) });
  return fitSections(canReadOn(head) ? sections.map(stored) : sections, tokens);
}

export function canReadOn(head: Head): boolean {
  return head.tools.some(({ name }) => name === 'read_result');
}

function canLookElsewhere({ task: { agent } }: StepContext): boolean {
  return agent.delegation !== undefined || agent.tools.some(({ name }) => name !== 'search' && name !== 'read');
}

/** A first message without its sections, and the tokens that are left for them. */
function frame(
  { runtime, task }: StepContext,
  kit: AgentResources,
  head: Head,
  { questions = [], unreadable = [] }: { questions?: Question[]; unreadable?: string[] } = {},
): { entry: FirstMessage['entry']; tokens: number } {
  const { boundaryId, parentId, scope } = task.brief;
  const room = roomOf(kit, head);
  const owns = runtime.setup.notes.length > 0 ? itemFinder(scope) : undefined;
  const owned = runtime.setup.notes.flatMap(([item, texts]) =>
    owns?.(item) ? texts.map((text) => `${item}: ${text}`) : [],
  );
  const notes = task.hasDeclaredChildren ? fitNotes(owned, room * SHARES.notes) : owned;
  const listed = task.hasDeclaredChildren ? fitScope(scope, room * SHARES.scope) : { scope };
  const brief = { boundaryId, parentId, ...listed, task: task.brief.task };
  const entry = { role: 'user', brief, text: afterSections({ notes, unreadable, questions }) } as const;
  const share = head.tools.length > 0 ? SHARES.withTools : SHARES.withoutTools;
  // Without the run id, whose length must not decide what is shown.
  return { entry, tokens: (room - estimateTokens(userText(entry, ''))) * share };
}

/** A declared parent's scope may be too long to list. Code checks its coverage, so the model can do without the rest. */
function fitScope(scope: Scope, tokens: number): { scope: Scope; scopeCut?: string } {
  const end = firstOver(scope, tokens);
  return end < 0 ? { scope } : { scope: scope.slice(0, end), scopeCut: `${end} of ${scope.length} items are listed` };
}

/** A parent owns every item below it, and so may have more notes than room. Each worker gets its own whole. */
function fitNotes(notes: string[], tokens: number): string[] {
  const end = firstOver(notes, tokens);
  return end < 0 ? notes : [...notes.slice(0, end), `[cut: ${end} of ${notes.length} notes shown]`];
}

/** The index of the first text that no longer fits, or -1. */
function firstOver(texts: string[], tokens: number): number {
  let left = tokens;
  return texts.findIndex((text) => {
    left -= estimateTokens(text) + 1;
    return left < 0;
  });
}
