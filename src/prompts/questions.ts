import type { Question } from '../boundary/contract.ts';

const ANSWER_FORMS: Record<NonNullable<Question['type']>, string> = {
  number: 'a number',
  money: 'an amount of money',
  percent: 'a percentage',
  date: 'a date, as YYYY-MM-DD, YYYY-MM or YYYY',
  boolean: 'true or false',
  choice: 'one of',
  text: 'a short text',
};

/** Writes a question for a worker, with the form that its answer must have. */
export function formatQuestion({ id, ask, type, choices = [], many }: Question): string {
  const form =
    type &&
    `Value: ${[ANSWER_FORMS[type], choices.map((choice) => JSON.stringify(choice)).join(', ')].join(' ').trim()}.`;
  const notes = [form, many && 'Make one claim for each answer, with its name.'].filter(Boolean);
  return `${id}: ${ask}${notes.length > 0 ? ` [${notes.join(' ')}]` : ''}`;
}
