import type { Span } from '../../text/spans.ts';
import { quoteFigure } from '../claimed-figures.ts';
import type { Owners, Place } from '../context.ts';
import { findOwnerInPassage, findOwnerInSentence, findSentence } from '../owner.ts';
import { doubt, type Objection } from '../verdict.ts';
import type { ClaimSubject, FigureSubject } from './subjects.ts';
import { locateTextValue, YES_OR_NO } from './wording.ts';

const ASKS_OF_OTHERS = /\b(?:rival|competit|peer|customer|client|supplier|partner|parent|subsidiar|neighbo)/i;
/** Only these questions excuse another item's document. In a folder of contracts, every question names a supplier. */
const ASKS_OF_PEERS = /\b(?:rival|competit|peer|neighbo)/i;

interface Owner {
  item: string;
  /** Set if the passage does not say whose the figure is, and its document as a whole does. */
  byDocument?: true;
}

/** The source plainly gives the figure to another item of the job. */
export function checkOtherItem(subject: FigureSubject): Objection | undefined {
  const { claimed, printed, isAnswer } = subject;
  const owner = printed.isCalculated ? undefined : findOtherOwner(subject, printed, isAnswer ? undefined : claimed);
  return owner && raiseDoubt(subject, quoteFigure(claimed), owner);
}

/** The same for an answer in words, which appears only in a part of the passage that is about another item. */
export function checkTextOwner(subject: ClaimSubject): Objection | undefined {
  const { assertion, place, answers } = subject;
  const words = String(assertion.value).trim().toLowerCase();
  const [span] = answers.length > 0 ? [] : (place.spans ?? locateTextValue(assertion, place.passage));
  const isElsewhere =
    !place.spans && (YES_OR_NO.test(words) || place.passage.text.toLowerCase().includes(words, span?.end));
  const owner = span && !isElsewhere && findOtherOwner(subject, span);
  const answer = typeof assertion.value === 'string' ? `"${assertion.value}"` : 'The quotation';
  return owner ? raiseDoubt(subject, answer, owner) : undefined;
}

/**
 * Returns the other item that this part of the passage is about, if there is one. A claim may use another item's figure
 * as an `aside` that compares the two, or when the question asks about the other item.
 */
function findOtherOwner(
  { assertion: { statement }, context, place }: ClaimSubject | FigureSubject,
  printed: Span,
  aside?: Span,
): Owner | undefined {
  const { item, question } = context;
  const owners = context.findOwners?.(place.source);
  const owner = item && owners && findOwner(item, { place, printed, owners });
  if (!owner || owner.item === item) return undefined;
  if (aside) return findOwnerInSentence(statement, aside, owners.names) === item ? owner : undefined;
  const isNamed = owners.names.findInText(question?.ask ?? statement).some((one) => one.item === owner.item);
  const asksOfOthers = (owner.byDocument ? ASKS_OF_PEERS : ASKS_OF_OTHERS).test(question?.ask ?? '');
  return isNamed || asksOfOthers ? undefined : owner;
}

function findOwner(
  item: string,
  { place: { passage }, printed, owners }: { place: Place; printed: Span; owners: Owners },
): Owner | undefined {
  const { names, about, evidence } = owners;
  const inPassage = findOwnerInPassage(passage.text, printed, names);
  // An item's own document may speak of another as a part of itself, such as a brand that it has bought.
  if (evidence === 'declared' && about.includes(item) && !about.includes(inPassage ?? item)) return undefined;
  if (inPassage) return { item: inPassage };
  if (!about[0] || evidence === 'weak' || about.includes(item)) return undefined;
  const { start, end } = findSentence(passage.text, printed);
  const namesItem = names.findInText(passage.text.slice(start, end)).some((one) => one.item === item);
  return namesItem ? undefined : { item: about[0], byDocument: true };
}

/** A doubt is quiet unless the owner's own name stands in the passage, or else in the source's name or title. */
function raiseDoubt({ context, place }: ClaimSubject | FigureSubject, answer: string, owner: Owner): Objection {
  const { source, passage } = place;
  const why = owner.byDocument ? ` ${source.name} is about ${owner.item}.` : '';
  const objection = doubt(`${answer} is given for ${owner.item} in the source, not for ${context.item}.${why}`);
  const toWords = (text: string): string =>
    ` ${text
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, ' ')
      .trim()} `;
  const where = owner.byDocument ? `${source.name} ${source.title ?? ''}` : passage.text;
  return toWords(where).includes(toWords(owner.item)) ? objection : { ...objection, isQuiet: true };
}
