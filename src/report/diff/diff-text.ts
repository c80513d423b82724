import { sourceText } from '../markdown.ts';
import { count, markdownTable, markdownText, oneLine } from '../text.ts';
import type { Change, Diff, Fact } from './diff.ts';
import type { RunHeading } from './heading.ts';

// A diff in words. Changes are grouped by cause, so that a misreading or a failure is never taken for news.

const TITLES: Record<Change['cause'], string> = {
  source: 'The source changed',
  reading: 'The same source was read differently',
  failed: 'A worker failed, or could not read its source',
  job: 'The job changed',
  unknown: 'The cause is unknown',
};

export function diffText(diff: Diff): string {
  return [...openingOf(diff).map(oneLine), ...changesText(diff.changes, ['was', 'now'])].join('\n\n');
}

export function changesText(changes: Change[], [first, second]: [string, string]): string[] {
  const linesOf = (label: string, facts: Fact[]): string[] =>
    facts.map((fact) => {
      const origin = [...new Set([fact.source?.name, fact.source?.url, fact.claim])].filter(Boolean).join(', ');
      return `    ${label}: ${oneLine(said(fact))}${origin && `  (${oneLine(origin)})`}`;
    });
  const blockOf = ({ item, question, kind, reason, before, after }: Change): string[] => [
    `  ${oneLine(`${[item, question].filter(Boolean).join(', ')}: ${kind}; ${reason}`)}`,
    ...linesOf(
      first,
      before.map((fact) => shown(fact, question)),
    ),
    ...linesOf(
      second,
      after.map((fact) => shown(fact, question)),
    ),
  ];
  return byCause(changes).map(([title, some]) => [title, ...some.flatMap(blockOf)].join('\n'));
}

/** A section to paste into a brief. */
export function diffMarkdown(diff: Diff): string {
  const rowOf = ({ item, question, kind, reason, before, after }: Change): string[] => {
    const cellOf = (facts: Fact[]): string =>
      facts
        .map(
          (fact) =>
            markdownText(said(shown(fact, question))) + (fact.source ? `, from ${sourceText(fact.source)}` : ''),
        )
        .join('; ') || '*none*';
    return [
      markdownText(item),
      markdownText(question ?? ''),
      cellOf(before),
      cellOf(after),
      markdownText(`${kind}: ${reason}`),
    ];
  };
  const tables = byCause(diff.changes).flatMap(([title, some]) => [
    `### ${title}`,
    markdownTable([['Item', 'Question', 'Was', 'Now', 'Why'], ...some.map(rowOf)]),
  ]);
  return `${['## What changed', ...openingOf(diff).map(markdownText), ...tables].join('\n\n')}\n`;
}

export function headingText({ runId, startedAt, status, replay }: RunHeading): string {
  const about = [startedAt.slice(0, 10), status !== 'complete' && status, replay && 'a replay'];
  return `${runId} (${about.filter(Boolean).join(', ')})`;
}

export function unansweredText(items: string[]): string[] {
  return items.length > 0 ? [`Answered in neither run: ${items.join(', ')}.`] : [];
}

function openingOf({ before, after, changes, unanswered }: Diff): string[] {
  const counts = (['new', 'changed', 'gone'] as const).flatMap((kind) => {
    const { length } = changes.filter((change) => change.kind === kind);
    return length > 0 ? `${count(length, 'fact')} ${kind}` : [];
  });
  return [
    `From run ${headingText(before)} to run ${headingText(after)}: ${counts.join(', ') || 'no fact changed'}.`,
    ...(before.name === after.name ? [] : [`These are runs of two jobs, ${before.name} and ${after.name}.`]),
    ...unansweredText(unanswered),
  ];
}

function byCause(changes: Change[]): [title: string, changes: Change[]][] {
  return Object.entries(TITLES)
    .map(([cause, title]): [string, Change[]] => [title, changes.filter((change) => change.cause === cause)])
    .filter(([, some]) => some.length > 0);
}

/** Without a question, only its statement says what a value is of. */
function shown(fact: Fact, question: string | null): Fact {
  return question === null && fact.statement ? { ...fact, value: fact.statement } : fact;
}

function said({ value, asOf }: Fact): string {
  return asOf ? `${value} (as of ${asOf})` : value;
}
