import { formatLocation } from '../../boundary/citation.ts';
import { renderMarkdownSource } from '../markdown.ts';
import { escapeMarkdown, formatCount, renderMarkdownTable, toSingleLine } from '../text.ts';
import type { Change, Diff, Fact } from './diff.ts';
import type { RunHeading } from './heading.ts';

// This file formats a diff. Changes are grouped by cause, so that nobody takes a misreading or a failure for news.

const CAUSE_TITLES: Record<Change['cause'], string> = {
  source: 'The source changed',
  reading: 'The same source was read differently',
  failed: 'A worker failed, or could not read its source',
  job: 'The job changed',
  unknown: 'The cause is unknown',
};

export function formatDiff(diff: Diff): string {
  return [...formatDiffSummary(diff).map(toSingleLine), ...formatChanges(diff.changes, ['was', 'now'])].join('\n\n');
}

export function formatChanges(changes: Change[], [first, second]: [string, string]): string[] {
  const formatFacts = (label: string, facts: Fact[]): string[] =>
    facts.map((fact) => {
      const place = formatLocation(fact.location ?? {});
      const origin = [...new Set([fact.source?.name, fact.source?.url, place, fact.claim])].filter(Boolean).join(', ');
      return `    ${label}: ${toSingleLine(formatFact(fact))}${origin && `  (${toSingleLine(origin)})`}`;
    });
  const formatChange = ({ item, question, kind, reason, before, after }: Change): string[] => [
    `  ${toSingleLine(`${[item, question].filter(Boolean).join(', ')}: ${kind}; ${reason}`)}`,
    ...formatFacts(
      first,
      before.map((fact) => chooseDisplayValue(fact, question)),
    ),
    ...formatFacts(
      second,
      after.map((fact) => chooseDisplayValue(fact, question)),
    ),
  ];
  return groupByCause(changes).map(([title, group]) => [title, ...group.flatMap(formatChange)].join('\n'));
}

/** Renders the diff as a Markdown section that can be pasted into a report. */
export function renderDiffMarkdown(diff: Diff): string {
  const renderRow = ({ item, question, kind, reason, before, after }: Change): string[] => {
    const renderCell = (facts: Fact[]): string =>
      facts
        .map((fact) =>
          [
            escapeMarkdown(formatFact(chooseDisplayValue(fact, question))),
            fact.source && `from ${renderMarkdownSource(fact.source)}`,
            escapeMarkdown(formatLocation(fact.location ?? {})),
          ]
            .filter(Boolean)
            .join(', '),
        )
        .join('; ') || '*none*';
    return [
      escapeMarkdown(item),
      escapeMarkdown(question ?? ''),
      renderCell(before),
      renderCell(after),
      escapeMarkdown(`${kind}: ${reason}`),
    ];
  };
  const tables = groupByCause(diff.changes).flatMap(([title, group]) => [
    `### ${title}`,
    renderMarkdownTable([['Item', 'Question', 'Was', 'Now', 'Why'], ...group.map(renderRow)]),
  ]);
  return `${['## What changed', ...formatDiffSummary(diff).map(escapeMarkdown), ...tables].join('\n\n')}\n`;
}

export function formatRunHeading({ runId, startedAt, status, replay }: RunHeading): string {
  const about = [startedAt.slice(0, 10), status !== 'complete' && status, replay && 'a replay'];
  return `${runId} (${about.filter(Boolean).join(', ')})`;
}

export function formatUnanswered(items: string[]): string[] {
  return items.length > 0 ? [`Answered in neither run: ${items.join(', ')}.`] : [];
}

function formatDiffSummary({ before, after, changes, unanswered }: Diff): string[] {
  const counts = (['new', 'changed', 'gone'] as const).flatMap((kind) => {
    const { length } = changes.filter((change) => change.kind === kind);
    return length > 0 ? `${formatCount(length, 'fact')} ${kind}` : [];
  });
  return [
    `From run ${formatRunHeading(before)} to run ${formatRunHeading(after)}: ${counts.join(', ') || 'no fact changed'}.`,
    ...(before.name === after.name ? [] : [`These are runs of two jobs, ${before.name} and ${after.name}.`]),
    ...formatUnanswered(unanswered),
  ];
}

function groupByCause(changes: Change[]): [title: string, changes: Change[]][] {
  return Object.entries(CAUSE_TITLES)
    .map(([cause, title]): [string, Change[]] => [title, changes.filter((change) => change.cause === cause)])
    .filter(([, group]) => group.length > 0);
}

/** A value means nothing without its question, so a fact that has no question is shown by its statement. */
function chooseDisplayValue(fact: Fact, question: string | null): Fact {
  return question === null && fact.statement ? { ...fact, value: fact.statement } : fact;
}

function formatFact({ value, asOf, doubt }: Fact): string {
  const notes = [asOf && `as of ${asOf}`, doubt && 'needs review'].filter(Boolean);
  return notes.length > 0 ? `${value} (${notes.join(', ')})` : value;
}
