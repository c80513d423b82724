import type { Question } from '../../boundary/contract.ts';

/**
 * Turns a key such as `weekly-brief` or `netIncome` into a heading. A name that is already written for people is
 * unchanged.
 */
export function formatHeading(key: string): string {
  if (!/^[a-z](?![A-Z])[A-Za-z\d]*(?:[-_][A-Za-z\d]+)*$/.test(key)) return key;
  const words = key.replace(/[-_]/g, ' ').replace(/(?<=[a-z]{2})[A-Z](?=[a-z])/g, (first) => ` ${first.toLowerCase()}`);
  const capitalised = words.charAt(0).toUpperCase() + words.slice(1);
  return capitalised.replace(/\b(?:url|id|usd|eur|gdp|ceo|arr|eps|api)\b/gi, (word) => word.toUpperCase());
}

const DAY_FORMAT = new Intl.DateTimeFormat('en-GB', { dateStyle: 'long', timeZone: 'UTC' });

/** Formats an ISO date as "25 December 2026". Text that is not a complete, valid date is unchanged. */
export function formatDay(date: string): string {
  const day = new Date(date);
  return day.toJSON()?.slice(0, 10) === date ? DAY_FORMAT.format(day) : date;
}

export function formatDuration(seconds: number): string {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.95) return `${Number(seconds.toFixed(1))} s`;
  const [minutes, rest] = [Math.floor(Math.round(seconds) / 60), Math.round(seconds) % 60];
  if (minutes < 60) return `${minutes} min${rest > 0 ? ` ${rest} s` : ''}`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 > 0 ? ` ${minutes % 60} min` : ''}`;
}

export function formatQuestionLabel({ id, label }: Question): string {
  return label ?? formatHeading(id);
}

/** Names the item and the question that a claim or an answer is about. */
export function formatSubject(
  { item, question }: { item: string | null; question: string | null },
  questions: Question[],
): string {
  const asked = questions.find(({ id }) => id === question);
  return (
    [item, asked ? formatQuestionLabel(asked) : question && formatHeading(question)].filter(Boolean).join(' · ') ||
    'Claim'
  );
}
