import { findDates, parseDate } from '../../text/dates.ts';
import { findAnswerDate, readBoolean, readChoice } from '../answer.ts';
import { doubt, type Objection, refuse } from '../verdict.ts';
import type { ClaimSubject } from './subjects.ts';

/** The answer must be of the kind that its question asks for. */
export function checkType(subject: ClaimSubject): Objection | undefined {
  const { type, choices = [], many } = subject.context.question ?? {};
  const { value, name } = subject.assertion;
  if (many && !name) return refuse('This question has several answers, so each claim needs a name.');
  if (type === undefined || type === 'text') return undefined;
  if (type === 'boolean')
    return readBoolean(value) === undefined ? refuse('The value must be true or false.') : undefined;
  if (type === 'choice')
    return readChoice(value, choices) ? undefined : refuse(`The value must be one of: ${choices.join('; ')}.`);
  return type === 'date' ? checkDateAnswer(subject) : checkFigureAnswer(subject, type);
}

function checkDateAnswer({ assertion, place }: ClaimSubject): Objection | undefined {
  if (findAnswerDate(assertion, place)) return undefined;
  if (!parseDate(String(assertion.value))) return refuse('The value must be a date: YYYY-MM-DD, YYYY-MM or YYYY.');
  const { text } = place.passage;
  const words = place.spans?.map(({ start, end }) => text.slice(start, end)).join('\n') ?? text;
  // A date may be spelled in a way that code cannot read, or follow from a term such as "two years later".
  const isCertain =
    findDates(words).some(({ month, year }) => month && year) &&
    !/\b(?:day|week|month|year)s?\b|anniversary/i.test(words);
  return (isCertain ? refuse : doubt)(`The date ${assertion.value} is not at the place that the claim points to.`);
}

function checkFigureAnswer({ assertion, answers, found }: ClaimSubject, type: string): Objection | undefined {
  const [first, second] = answers;
  if (second) return doubt('The answer has several figures, but the question asks for one.');
  if (!first) {
    // A figure that is not at its place has been refused already.
    const givesFigure = /\d/.test(String(assertion.value ?? '')) && found.length === 0;
    return givesFigure ? undefined : refuse('The question asks for a figure. Point to it, and give it as the value.');
  }
  if (type === 'percent' && !first.percent && !first.maybePercent)
    return (first.currency ? refuse : doubt)(
      'The question asks for a percentage, and this figure is not shown as one.',
    );
  if (type === 'money' && (first.percent || first.measure))
    return refuse('The question asks for an amount of money, and this figure is not one.');
  return undefined;
}
