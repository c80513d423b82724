import type { Claim } from '../boundary/claim.ts';
import { estimateTokens } from '../boundary/tokens.ts';
import type { Section } from '../boundary/transcript.ts';
import { type Cell, isSettled } from '../cells/cell.ts';
import { type FollowedRun, type FollowUp, listRelatedColumns, loadFollowedRun } from '../cells/followed-run.ts';
import { formatTable } from '../cells/format-table.ts';
import { describeColumn } from '../contracts/grammar/overview.ts';
import type { ResultTree } from '../journal/results.ts';
import { interleave } from '../retrieval/interleave.ts';
import type { LocatedPassage, ScopeSources } from '../retrieval/source-library.ts';
import { buildResultSections } from './child-results.ts';
import { buildFrame, type FirstMessage, type MessageContext, shortenList } from './first-message.ts';
import { formatBullets, takeFittingLines } from './lists.ts';
import { type FittedPassages, fitPassages, selectBestPassages } from './passages.ts';
import { DEFAULT_READING_TOKENS, fitOutlineAndPassages, fitWholeSources } from './reading.ts';
import { estimateSectionTokens, fitSections } from './sections.ts';

/** The share of the message that the run's answers, and each list after them, may take. The passages get the rest. */
const SHARES = { answers: 0.5, list: 0.05 };
/** With more items than this, and none named in the question, no source is opened until the agent searches. */
const MAX_ITEMS_SEARCHED = 40;

/** Builds the first message of a follow-up question: the run's answers, and the passages that may hold a new fact. */
export async function buildFollowUpMessage(context: MessageContext, followUp: FollowUp): Promise<FirstMessage> {
  const { library, readingHead, bounds, signal } = context;
  const followed = await loadFollowedRun(context.journal, followUp);
  const named = library.items.listNamedIn(context.task.brief.task);
  const { entry, tokens } = buildFrame(context, readingHead ?? context.head);
  const answers = showAnswers(context, followed, { named, tokens: tokens * SHARES.answers });
  const gaps = [
    ...(followed.isUnfinished ? ['The run had not ended, so a missing cell may still be filled.'] : []),
    ...shortenList(followed.unread.map((name) => `The run has no text of ${name}, so it was not searched.`)),
  ];
  const text = writeBackground(context, followed, { named, gaps, tokens: tokens * SHARES.list });
  const room = tokens - estimateSectionTokens(answers.sections) - estimateTokens(text);

  const items = followed.items.length <= MAX_ITEMS_SEARCHED ? followed.items : named;
  const sources = await library.loadForScope(items, signal);
  const limits = { readingTokens: context.readingTokens ?? 0, contextTokens: bounds.contextTokens, room };
  const whole = items === followed.items ? fitWholeSources(sources.stored, limits) : undefined;
  const passages =
    whole ?? (await showBestPassages(context, sources, { items: named.length > 0 ? named : items, room }));

  const looksFurther = !whole && readingHead !== undefined;
  const canRecall = answers.isCut && readingHead !== undefined;
  return {
    head: canRecall ? context.buildHeadWithRecall({ looksFurther }) : looksFurther ? readingHead : context.head,
    entry: { ...entry, sections: [...answers.sections, ...passages.sections], shown: passages.shown, text },
    sources: sources.stored.map(({ ref }) => ref),
    unreadable: [],
    unreadableForAll: gaps,
    reading: whole ? 'whole' : 'searched',
  };
}

/** Searches each item's sources apart, since a question is often about all of them. */
async function showBestPassages(
  context: MessageContext,
  sources: ScopeSources,
  { items, room }: { items: string[]; room: number },
): Promise<FittedPassages> {
  const { library, task, bounds, vectors, signal } = context;
  const query = {
    questions: [{ id: '', ask: task.brief.task }],
    constraints: task.brief.constraints,
    ...bounds,
    vectors,
  };
  const rankings: LocatedPassage[][] = [];
  for (const scope of items.length > 0 ? items.map((item) => [item]) : [[]]) {
    const { stored } = await library.loadForScope(scope, signal);
    if (stored.length > 0) rankings.push(await selectBestPassages(library, stored, { ...query, scope }));
  }
  const tokens = Math.min(room, DEFAULT_READING_TOKENS);
  const best = interleave(rankings);
  return context.readingHead ? fitOutlineAndPassages(sources, best, tokens) : fitPassages(best, tokens);
}

/**
 * Shows the table, or the results of a run that has none. Of a table that is too long, the rows that the question names
 * come first, and code sums up each column, because the highest or the lowest may be among the rows that are cut.
 */
function showAnswers(
  { task: { brief } }: MessageContext,
  { table, trees, columns }: FollowedRun,
  { named, tokens }: { named: string[]; tokens: number },
): { sections: Section[]; isCut: boolean } {
  if (columns.length === 0) {
    const sections = buildResultSections(listWorkers(trees), brief.contract);
    return { sections: fitSections(sections, tokens), isCut: estimateSectionTokens(sections) > tokens };
  }
  const toSection = (text: string): Section => ({ tag: 'table', attributes: {}, text });
  const all = toSection(formatTable(table, columns));
  if (estimateSectionTokens([all]) <= tokens) return { sections: [all], isCut: false };

  const related = new Set(listRelatedColumns(brief.task, columns).map(({ id }) => id));
  const score = ({ item, question }: Cell | Claim): number =>
    Number(named.includes(item ?? '')) * 2 + Number(related.has(question ?? ''));
  const rank = <T extends Cell | Claim>(rows: T[]): T[] => rows.toSorted((a, b) => score(b) - score(a));
  const ranked = {
    ...table,
    cells: rank(table.cells),
    claims: new Map(rank([...table.claims.values()]).map((claim) => [claim.id, claim])),
  };
  const overview = columns
    .toSorted((a, b) => Number(related.has(b.id)) - Number(related.has(a.id)))
    .flatMap(
      (column) =>
        describeColumn(
          column,
          table.cells.filter(({ question }) => question === column.id),
        ) ?? [],
    )
    .map(({ text }) => text);
  const summary = takeFittingLines(['Over all rows, those that are cut too:', ...overview], tokens / 4).join('\n');
  for (let rows = Math.ceil(tokens / 10); ; rows = Math.floor(rows * 0.8)) {
    const section = toSection(`${formatTable(ranked, columns, rows)}\n\n${summary}`);
    if (rows === 0 || estimateSectionTokens([section]) <= tokens) return { sections: [section], isCut: true };
  }
}

function listWorkers(trees: ResultTree[]): ResultTree[] {
  return trees.flatMap((tree) => (tree.below.length > 0 ? listWorkers(tree.below) : tree));
}

/** Writes what the run was for, whose each source is, and why cells are empty. Each list is cut to `tokens`. */
function writeBackground(
  { library, job, task }: MessageContext,
  followed: FollowedRun,
  { named, gaps, tokens }: { named: string[]; gaps: string[]; tokens: number },
): string {
  const list = (title: string, lines: string[]): string[] => {
    const shown = takeFittingLines(lines, tokens);
    const mark = shown.length < lines.length ? `\n[cut: ${shown.length} of ${lines.length} shown]` : '';
    return lines.length > 0 ? [`${title}\n${formatBullets(shown)}${mark}`] : [];
  };
  const describeItem = (item: string): string => {
    const aliases = library.items.listAliases(item);
    const own = library.listStoredNames(item);
    return `${item}${aliases.length > 0 ? ` (also ${aliases.join('; ')})` : ''}${own.length > 0 ? `: ${own.join(', ')}` : ''}`;
  };
  const cells = followed.table.cells.toSorted(
    (a, b) => Number(named.includes(b.item)) - Number(named.includes(a.item)),
  );
  const describeCell = ({ item, question }: Cell, text: string): string => `${item}, ${question}: ${text}`;
  return [
    `The run's task was: ${followed.task}`,
    ...list(
      'Its items, and the sources that are their own:',
      [...new Set([...named, ...followed.items])].map(describeItem),
    ),
    ...list(
      'Why cells are not settled:',
      cells.filter((cell) => !isSettled(cell)).map((cell) => describeCell(cell, cell.reason ?? cell.status)),
    ),
    ...list("The user's notes and decisions:", [
      ...cells.flatMap((cell) =>
        cell.decision && isSettled(cell)
          ? describeCell(cell, [cell.status, cell.decision.note].filter(Boolean).join('. '))
          : [],
      ),
      ...job.notes.flatMap(([item, notes]) => notes.map((note) => `${item}: ${note}`)),
    ]),
    ...gaps,
    `The question: ${task.brief.task}`,
  ].join('\n\n');
}
