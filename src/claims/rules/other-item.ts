import type { Span } from '../../text/spans.ts';
import { quoteFigure } from '../claimed-figures.ts';
import { findItemMentions, findOwnerInPassage, findOwnerInSentence } from '../owner.ts';
import { doubt, type Objection } from '../verdict.ts';
import type { ClaimSubject, FigureSubject } from './subjects.ts';
import { locateTextValue, YES_OR_NO } from './wording.ts';

const ASKS_OF_OTHERS = /\b(?:rival|competit|peer|customer|client|supplier|partner|parent|subsidiar|neighbo)/i;

/** The source plainly gives the figure to another item of the job. */
export function checkOtherItem(subject: FigureSubject): Objection | undefined {
  const { claimed, printed, context, isAnswer } = subject;
  const owner = printed.isCalculated ? undefined : findOtherOwner(subject, printed, isAnswer ? undefined : claimed);
  return owner
    ? doubt(`${quoteFigure(claimed)} is given for ${owner} in the source, not for ${context.item}.`)
    : undefined;
}

/** The same for an answer in words, which appears only in a part of the passage that is about another item. */
export function checkTextOwner(subject: ClaimSubject): Objection | undefined {
  const { assertion, place, context, answers } = subject;
  const words = String(assertion.value).trim().toLowerCase();
  const [span] = answers.length > 0 ? [] : (place.spans ?? locateTextValue(assertion, place.passage));
  const isElsewhere =
    !place.spans && (YES_OR_NO.test(words) || place.passage.text.toLowerCase().includes(words, span?.end));
  const owner = span && !isElsewhere && findOtherOwner(subject, span);
  const answer = typeof assertion.value === 'string' ? `"${assertion.value}"` : 'The quotation';
  return owner ? doubt(`${answer} is given for ${owner} in the source, not for ${context.item}.`) : undefined;
}

/**
 * Returns the other item that this part of the passage is about, if there is one. A claim may use another item's figure
 * as an `aside` that compares the two, or when the question asks about the other item.
 */
function findOtherOwner(
  { assertion: { statement }, context, place: { source, passage } }: ClaimSubject | FigureSubject,
  printed: Span,
  aside?: Span,
): string | undefined {
  const { item, question } = context;
  const items = context.listOwners?.(source);
  if (!item || !items) return undefined;
  const about = `${source.name.replace(/\b\p{Ll}/gu, (letter) => letter.toUpperCase())}\n${source.title ?? ''}`;
  const owner = findOwnerInPassage(passage.text, printed, { items, about });
  const names = (text: string, name: string): boolean => findItemMentions(text, items).some((one) => one.item === name);
  if (owner === undefined || owner === item || (names(about, item) && !names(about, owner))) return undefined;
  if (aside) return findOwnerInSentence(statement, aside, items) === item ? owner : undefined;
  const isAsked = question ? names(question.ask, owner) || ASKS_OF_OTHERS.test(question.ask) : names(statement, owner);
  return isAsked ? undefined : owner;
}
