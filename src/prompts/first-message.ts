import type { Task } from '../agent/context.ts';
import type { Source } from '../boundary/claim.ts';
import type { Question } from '../boundary/contract.ts';
import type { Ref } from '../boundary/json.ts';
import type { PromptHead } from '../boundary/message.ts';
import type { Cause, Reading, Result } from '../boundary/outcome.ts';
import { createItemFinder, type Scope } from '../boundary/scope.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import type { Entry, Section } from '../boundary/transcript.ts';
import { buildTable } from '../cells/table.ts';
import type { Journal } from '../journal/journal.ts';
import { listResultsForParent, loadTrees } from '../journal/results.ts';
import { interleave } from '../retrieval/interleave.ts';
import type { LocatedPassage, ScopeSources, SourceLibrary, StoredSource } from '../retrieval/source-library.ts';
import type { VectorSource } from '../retrieval/vectors.ts';
import { buildResultSections, buildTableSection } from './child-results.ts';
import { formatBullets } from './lists.ts';
import type { TokenBounds } from './messages.ts';
import { measureMessageRoom, renderUserEntry } from './messages.ts';
import { type FittedPassages, fitPassages, getSearchScope, listPassages, selectBestPassages } from './passages.ts';
import { formatQuestion } from './questions.ts';
import { classifyReading, fitOutlineAndPassages, fitWholeSources } from './reading.ts';
import { READING_TOOLS } from './runtime-tool-definitions.ts';
import { estimateSectionTokens, fitSections } from './sections.ts';

/** What a first message is made from. */
export interface MessageContext {
  task: Task;
  job: { questions: Question[]; notes: [item: string, notes: string[]][] };
  head: PromptHead;
  /** The head with the reading tools, for an agent that gets them when its sources are not shown whole. */
  readingHead?: PromptHead;
  /** The most tokens of sources to show whole. Without it, the agent gets the best passages and no outline. */
  readingTokens?: number;
  bounds: TokenBounds;
  /** The head of a parent that cannot be shown every claim, and so needs the `recall` tool. */
  buildHeadWithRecall(options?: { looksFurther: boolean }): PromptHead;
  journal: Journal;
  library: SourceLibrary;
  vectors?: VectorSource;
  /** In a replay, finds the passages that the recorded replies cite. They are shown first. */
  findRecorded(stored: StoredSource[]): LocatedPassage[];
  signal: AbortSignal;
}

export interface FirstMessage {
  head: PromptHead;
  entry: Extract<Entry, { role: 'user' }>;
  /** All of the agent's sources, shown or not. */
  sources: Ref<Source>[];
  unreadable: string[];
  /** The shared sources that could not be read, and that are no more this agent's concern than any other's. */
  unreadableForAll?: string[];
  reading?: Reading;
}

/**
 * The share of the available tokens that each part may take. An agent with tools keeps more free for later turns, and
 * every agent keeps some for a repair.
 */
const SHARES = { withTools: 0.5, withoutTools: 0.75, scope: 0.15, notes: 0.15, own: 0.7 };
/** Every worker is told of the shared sources that could not be read, so the list is kept short. */
const MAX_SHARED_FAILURES = 3;

/** Builds an agent's first message, from its declared children's results or else from its sources. */
export async function buildFirstMessage(
  context: MessageContext,
  below: Ref<Result>[],
): Promise<FirstMessage | { stopped: Cause }> {
  const { hasDeclaredChildren, agent, brief } = context.task;
  if (!hasDeclaredChildren) return buildLeafMessage(context);
  const first = await buildParentMessage(context, below);
  if (!('stopped' in first) && brief.contract.kind === 'prose') first.entry.below = below;
  if ('stopped' in first || !agent.tools.some(({ name }) => READING_TOOLS.includes(name))) return first;
  // A parent that can search depends on all of its sources, even those in which it finds nothing, so all are listed.
  const { stored } = await context.library.loadForScope(brief.scope, context.signal);
  return { ...first, sources: stored.map(({ ref }) => ref) };
}

async function buildLeafMessage(context: MessageContext): Promise<FirstMessage | { stopped: Cause }> {
  const { library, job } = context;
  const { scope, contract } = context.task.brief;
  const loaded = await library.loadForScope(scope, context.signal);
  const { stored } = loaded;
  const gaps = { unreadable: loaded.unreadable, unreadableForAll: loaded.unreadableForAll };
  const unreadable = [...gaps.unreadable, ...shortenList(gaps.unreadableForAll)];
  if (stored.length === 0 && unreadable.length > 0 && !canLookElsewhere(context)) {
    return { stopped: { code: 'source', message: unreadable.join(' ') } };
  }

  const isWorker = context.task.agent.type === 'worker';
  const questions =
    contract.kind === 'findings' ? contract.questions : isWorker ? job.questions.filter(({ formula }) => !formula) : [];
  const { entry } = buildFrame(context, context.head, { questions, unreadable });
  const sources = stored.map(({ ref }) => ref);
  if (stored.every(({ source }) => source.passages.length === 0))
    return { head: context.head, entry, sources, ...gaps };

  const { head, ...material } = await showSources(context, loaded, { questions, unreadable });
  const reading = classifyReading(stored, material);
  return {
    head,
    entry: { ...entry, ...material },
    sources,
    ...gaps,
    reading: reading === 'whole' && unreadable.length > 0 ? undefined : reading,
  };
}

export function shortenList(lines: string[]): string[] {
  const others = lines.length - MAX_SHARED_FAILURES;
  return others > 1 ? [...lines.slice(0, MAX_SHARED_FAILURES), `${others} more sources cannot be read.`] : lines;
}

/**
 * Shows small sources whole. Of large ones it shows the best passages, under an outline if the agent can read on. Of a
 * large shared folder, the documents about the agent's own items are still shown whole if they are small.
 */
async function showSources(
  context: MessageContext,
  { stored, own }: ScopeSources,
  frame: { questions: Question[]; unreadable: string[] },
): Promise<FittedPassages & { head: PromptHead }> {
  const {
    library,
    readingTokens,
    bounds: { contextTokens },
  } = context;
  const { constraints, task } = context.task.brief;
  const room = buildFrame(context, context.head, frame).tokens;
  const whole = readingTokens ? fitWholeSources(stored, { readingTokens, contextTokens, room }) : undefined;
  if (whole) return { head: context.head, ...whole };

  const selected = await selectBestPassages(library, stored, {
    questions: frame.questions.length > 0 ? frame.questions : [{ id: '', ask: task }],
    scope: getSearchScope(context.task),
    constraints,
    contextTokens,
    vectors: context.vectors,
  });
  const ranked = interleave([[...context.findRecorded(stored), ...selected]]);
  // With many questions, the best passages may be all that there are.
  const best = fitPassages(ranked, room);
  if (readingTokens === undefined || classifyReading(stored, best) === 'whole') return { head: context.head, ...best };

  const head = context.readingHead ?? context.head;
  const { tokens } = buildFrame(context, head, frame);
  const isOwnSmall = fitWholeSources(own, { readingTokens, contextTokens, room: tokens * SHARES.own }) !== undefined;
  const passages = isOwnSmall ? interleave([[...listPassages(own), ...ranked]]) : ranked;
  const hasOutline = head.tools.some(({ name }) => READING_TOOLS.includes(name));
  return {
    head,
    ...(hasOutline ? fitOutlineAndPassages({ stored, own }, passages, tokens) : fitPassages(passages, tokens)),
  };
}

async function buildParentMessage(
  context: MessageContext,
  below: Ref<Result>[],
): Promise<FirstMessage | { stopped: Cause }> {
  const { journal } = context;
  const { contract } = context.task.brief;
  const trees = await loadTrees(journal, below);
  if (!listResultsForParent(trees).some(({ status }) => status === 'accepted')) {
    return {
      stopped: { code: 'nothing-to-read', message: 'none of its children was accepted, so it had nothing to read' },
    };
  }

  let head = context.head;
  const sections = buildResultSections(trees, contract);
  const { questions } = context.job;
  const answers = contract.kind === 'prose' ? buildTable(trees, questions) : undefined;
  if (answers?.claims.size) {
    const table = buildTableSection(answers, questions);
    const { tokens } = buildFrame(context, head);
    // Each result may be cut to make way for the table, but not to less than its frame and a line.
    const fits =
      estimateSectionTokens([table]) +
        Math.min(estimateSectionTokens(sections), Math.max(tokens / 2, sections.length * 40)) <=
      tokens;
    if (fits) return assembleParentMessage(context, { head, sections, table });
    head = context.buildHeadWithRecall();
  }
  return assembleParentMessage(context, { head, sections });
}

function assembleParentMessage(
  context: MessageContext,
  parts: { head: PromptHead; sections: Section[]; table?: Section },
): FirstMessage {
  const { entry, tokens } = buildFrame(context, parts.head);
  const tables = parts.table ? [parts.table] : [];
  const sections = [
    ...fitResults(context.journal, parts.head, parts.sections, tokens - estimateSectionTokens(tables)),
    ...tables,
  ];
  return { head: parts.head, entry: { ...entry, sections }, sources: [], unreadable: [] };
}

/** Cuts children's results to fit. An agent that has `read_result` is given a reference to the whole of each. */
export function fitResults(journal: Journal, head: PromptHead, sections: Section[], tokens: number): Section[] {
  if (estimateSectionTokens(sections) <= tokens) return sections;
  const stored = (section: Section): Section => ({ ...section, whole: journal.put({ text: section.text }) });
  return fitSections(hasReadResultTool(head) ? sections.map(stored) : sections, tokens);
}

export function hasReadResultTool(head: PromptHead): boolean {
  return head.tools.some(({ name }) => name === 'read_result');
}

function canLookElsewhere({ task: { agent } }: MessageContext): boolean {
  return agent.delegation !== undefined || agent.tools.some(({ name }) => !READING_TOOLS.includes(name));
}

/** A first message without its sections, and the tokens that are left for them. */
export function buildFrame(
  { job, task, bounds, library }: MessageContext,
  head: PromptHead,
  { questions = [], unreadable = [] }: { questions?: Question[]; unreadable?: string[] } = {},
): { entry: FirstMessage['entry']; tokens: number } {
  const { boundaryId, parentId, scope } = task.brief;
  const room = measureMessageRoom(bounds, head);
  const owns = job.notes.length > 0 ? createItemFinder(scope) : undefined;
  const owned = job.notes.flatMap(([item, texts]) => (owns?.(item) ? texts.map((text) => `${item}: ${text}`) : []));
  const notes = task.hasDeclaredChildren ? fitNotes(owned, room * SHARES.notes) : owned;
  const listed = task.hasDeclaredChildren ? fitScope(scope, room * SHARES.scope) : { scope };
  const brief = { boundaryId, parentId, ...listed, task: task.brief.task };
  const aliases = task.hasDeclaredChildren ? [] : scope.flatMap((item) => describeAliases(library, item));
  const entry = { role: 'user', brief, text: writeClosingText({ aliases, notes, unreadable, questions }) } as const;
  const share = head.tools.length > 0 ? SHARES.withTools : SHARES.withoutTools;
  // The run id is left out of the count, because its length must not decide what is shown.
  return { entry, tokens: (room - estimateTokens(renderUserEntry(entry, ''))) * share };
}

function describeAliases({ items }: SourceLibrary, item: string): string[] {
  const aliases = items.listAliases(item);
  return aliases.length > 0 ? [`${item}: ${aliases.join('; ')}`] : [];
}

/** A declared parent's scope may be too long to list. Code checks its coverage, so the model can do without the rest. */
function fitScope(scope: Scope, tokens: number): { scope: Scope; scopeCut?: string } {
  const end = findFirstOverflow(scope, tokens);
  return end < 0 ? { scope } : { scope: scope.slice(0, end), scopeCut: `${end} of ${scope.length} items are listed` };
}

/** A parent owns every item below it, so its notes may have to be cut. A worker's notes are never cut. */
function fitNotes(notes: string[], tokens: number): string[] {
  const end = findFirstOverflow(notes, tokens);
  return end < 0 ? notes : [...notes.slice(0, end), `[cut: ${end} of ${notes.length} notes shown]`];
}

/** The index of the first text that no longer fits, or -1. */
function findFirstOverflow(texts: string[], tokens: number): number {
  let left = tokens;
  return texts.findIndex((text) => {
    left -= estimateTokens(text) + 1;
    return left < 0;
  });
}

/** Writes the text that follows the brief and the sections. */
function writeClosingText(parts: {
  aliases: string[];
  notes: string[];
  unreadable: string[];
  questions: Question[];
}): string {
  const list = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [`${title}\n${formatBullets(lines)}`] : [];
  const questions = parts.questions.map(formatQuestion);
  return [
    ...list('These sources could not be read:', parts.unreadable),
    ...list('Other names that the sources may use:', parts.aliases),
    ...list("The user's notes and corrections:", parts.notes),
    ...list('Questions:', questions),
  ].join('\n\n');
}
