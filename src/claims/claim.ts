import type { Assertion, Passage, Source } from '../boundary/claim.ts';
import { confirmsDate, type DateParts, findDates, formatDate, parseDate } from '../text/dates.ts';
import type { Span } from '../text/spans.ts';
import { inContext, plainText, statedIn, twinOf, valueFigures } from './amount.ts';
import { samePeriod, sourceHasDate } from './calendar.ts';
import { isBare, isLoose, readText, sizeOf } from './figures.ts';
import { type Match, type Miss, matchFigure, quote, type Search } from './match.ts';
import { isNegative, type Mention, toneOf } from './mentions.ts';
import { namedIn, ownerInPassage, ownerInSentence } from './owner.ts';
import { joinPassages, printedOf } from './passage-figures.ts';
import type { Printed } from './printed.ts';
import { sameCurrency } from './units.ts';
import { sharedPart, wordsOf } from './wording.ts';

export { amountOf, disagree, displayValue } from './amount.ts';

export interface Where {
  passage: Passage;
  source: Source;
  item?: string;
  /** Every item of the job, where the source may be about others too. */
  items?: string[];
  /** The question's words. */
  question?: string;
  /** The quoted part of the passage. The rest only gives it a scale and a header. */
  quoted?: Span;
}

export type Refusal = { supported: false; reason: string };

/** `found` holds offsets in the passage's text, the value's first. */
export type Verdict = { supported: true; found: Span[] } | Refusal;

const LONGEST_STATEMENT = 4000;
const ASKS_OF_OTHERS = /\b(?:rival|competit|peer|customer|client|supplier|partner|parent|subsidiar|neighbo)/i;
const YES_OR_NO = /^(?:yes|no|true|false|none)$/i;

function refuse(reason: string): Refusal {
  return { supported: false, reason };
}

/** Whether a passage has an assertion's value, every figure in its statement, and its dates. */
export function checkAssertion(assertion: Assertion, where: Where): Verdict {
  const claimed = claimedBy(assertion, where);
  if ('reason' in claimed) return claimed;
  const found: Printed[] = [];
  for (const figure of claimed) {
    const match = locate(figure, assertion, where);
    if (match && 'reason' in match) return refuse(match.reason);
    if (match) found.push(match.found);
  }
  const fault =
    dateFault(assertion, where, found) ??
    textFault(assertion, where, found) ??
    wordsOwnerFault(assertion, where) ??
    unitFault(assertion, where);
  if (fault) return refuse(fault);
  const spans = [...new Set(found)].map(({ start, end }) => ({ start, end }));
  return { supported: true, found: [...textSpans(assertion, where.passage), ...spans] };
}

interface Claimed extends Mention {
  /** It is the value, or stands in for it. */
  answers: boolean;
}

/** The figures to find, the value's first; or the way in which the assertion is at odds with itself. */
function claimedBy(assertion: Assertion, { item, question }: Pick<Where, 'item' | 'question'>): Claimed[] | Refusal {
  const { statement, value } = assertion;
  if (!statement.trim()) return refuse('The statement is empty; say what the passage says.');
  if (statement.length + String(value).length > LONGEST_STATEMENT) {
    return refuse(`The statement is over ${LONGEST_STATEMENT} characters; give one fact in one sentence.`);
  }
  const names = item ? [item] : [];
  const stated = statedIn(statement, names);
  const values = valueFigures(assertion, names);
  const claimed: Claimed[] = [];
  for (const figure of values) {
    const twin = twinOf(figure, stated);
    const fault = contradiction(figure, twin, { stated, question, statement });
    if (fault) return refuse(fault);
    claimed.push({ ...inContext(figure, twin), answers: true });
  }
  const amounts = stated.filter((figure) => !isLoose(figure));
  const sole = (value ?? null) === null && amounts.length === 1 ? amounts[0] : undefined;
  return [...claimed, ...stated.map((figure) => ({ ...figure, answers: figure === sole }))];
}

function contradiction(
  value: Mention,
  twin: Mention | undefined,
  { stated, question, statement }: { stated: Mention[]; question?: string; statement: string },
): string | undefined {
  if (!twin) {
    const other = stated.find(
      (figure) => !isLoose(figure) && figure.percent === value.percent && (!isBare(figure) || !value.currency),
    );
    const yearInStatement = findDates(statement).some(({ year }) => year === sizeOf(value));
    if (!other || (yearInStatement && isBare(other))) return undefined;
    return `The value ${quote(value)} differs from the statement's ${quote(other)}; give one amount in both, the value in whole units unless the unit names a scale.`;
  }
  if (!sameCurrency(value.currency, twin.currency))
    return `The unit is ${value.currency}, but the statement has ${quote(twin)}.`;
  if (value.minus && (twin.tone === 'profit' || twin.tone === 'rise') && !twin.minus) {
    return `The value ${quote(value)} is negative, but the statement gives it as positive.`;
  }
  const askedAsProfit = toneOf(question ?? '') === 'profit' && twin.tone === 'loss';
  if (!isNegative(value) && isNegative(twin) && (twin.minus || askedAsProfit)) {
    return `The statement gives ${quote(twin)} as a loss or negative, so the value must be negative too.`;
  }
  return undefined;
}

/** Nothing, for a number that needs no support. */
function locate(figure: Claimed, assertion: Assertion, where: Where): Match | undefined {
  const { passage, source, item, question, quoted } = where;
  const printed = printedOf(passage).filter(({ start, end }) => !quoted || (end > quoted.start && start < quoted.end));
  const search: Search = { printed, source, item, statement: assertion.statement };
  search.takenFrom = (candidate) => takenFrom(candidate, figure, assertion, where);
  if (figure.answers) return matchFigure(figure, { ...search, question, asOf: parseDate(assertion.asOf) });
  const match = matchFigure(figure, search);
  if ('found' in match) return match;
  if (isLoose(figure)) {
    const noun = nounAfter(assertion.statement, figure);
    return noun && printed.some((other) => !other.yearLike && nounAfter(passage.text, other) === noun)
      ? match
      : undefined;
  }
  const repeated =
    isBare(figure) &&
    readText(`${question ?? ''}\n${source.title ?? ''}`).figures.some(({ text }) => text === figure.text);
  return repeated ? undefined : match;
}

/** The other item that has this part of the passage, unless the claim only compares its own item with that one. */
function takenFrom(
  printed: Span,
  claimed: Span & { answers: boolean },
  { statement }: Assertion,
  { passage, source, item, items, question }: Where,
): string | undefined {
  if (!item || !items) return undefined;
  const about = `${source.name.replace(/\b\p{Ll}/gu, (letter) => letter.toUpperCase())}\n${source.title ?? ''}`;
  const owner = ownerInPassage(passage.text, printed, { items, about });
  const names = (text: string, name: string): boolean => namedIn(text, items).some((one) => one.item === name);
  if (owner === undefined || owner === item || (names(about, item) && !names(about, owner))) return undefined;
  if (!claimed.answers) return ownerInSentence(statement, claimed, items) === item ? owner : undefined;
  const isAsked =
    question === undefined ? names(statement, owner) : names(question, owner) || ASKS_OF_OTHERS.test(question);
  return isAsked ? undefined : owner;
}

function nounAfter(text: string, { end }: Span): string | undefined {
  const [noun] = wordsOf(/^ \p{L}+/u.exec(text.slice(end, end + 30))?.[0] ?? '');
  return noun;
}

function dateFault({ statement, value, asOf }: Assertion, where: Where, found: Printed[]): string | undefined {
  const { passage, source, item } = where;
  const periods = found.flatMap((figure) => figure.periods);
  const written = [...periods, ...findDates(passage.text)].filter(({ year }) => year);
  const isKnown = (date: DateParts): boolean =>
    written.some((other) => confirmsDate(other, date)) ||
    sourceHasDate(source, date) ||
    (!date.month && periods.some((period) => samePeriod(date, period, source)));
  const known = [...new Set([...written.map(formatDate), ...(source.date ? [source.date] : [])])].slice(0, 4);
  const has = known.length > 0 ? `the dates at hand are ${known.join(', ')}` : 'leave it out';

  const words = typeof value === 'string' ? `${statement}\n${value}` : statement;
  const { dates, figures } = readText(words, item ? [item] : []);
  // With no figure to anchor it, the date is the fact, and another page of the source cannot stand in.
  const isFact = figures.length === 0 && found.length === 0 && written.length > 0;
  for (const date of dates) {
    const readings = dates.filter(({ start }) => start === date.start);
    const text = words.slice(date.start, date.end);
    const counted = printedOf(passage).some(({ digits }) => String(digits) === text);
    const near =
      !isFact ||
      readings.some((reading) =>
        [...written, parseDate(source.date) ?? {}].some((other) => confirmsDate(other, reading)),
      );
    if (!counted && !(near && readings.some(isKnown))) return `The date "${text}" is not in the passage; ${has}.`;
  }
  if (!asOf) return undefined;
  const date = parseDate(asOf);
  if (!date) return `The as-of date "${asOf}" is not YYYY-MM-DD, YYYY-MM or YYYY; ${has}.`;
  return isKnown(date) ? undefined : `The as-of date ${asOf} is not in the passage or its source; ${has}.`;
}

function textFault(assertion: Assertion, { passage, item, quoted }: Where, found: Printed[]): string | undefined {
  const { statement, value } = assertion;
  const text = quoted ? passage.text.slice(quoted.start, quoted.end) : passage.text;
  const opening = `"${text.slice(0, 80).replace(/\s+/g, ' ')}"`;
  if (typeof value === 'string' && valueFigures(assertion).length === 0 && !YES_OR_NO.test(value.trim())) {
    const isDate = findDates(value).length > 0;
    const verbatim = ` ${plainText(text)} `.includes(` ${plainText(value)} `);
    if (!isDate && !verbatim && (wordsOf(value).size === 0 || sharedPart(value, text) < 1)) {
      return `The value "${value}" is not in the passage, which begins ${opening}; use its own words.`;
    }
    if (!isDate && sharedPart(value, statement) === 0)
      return `The statement does not say "${value}"; make it state the value.`;
    if (verbatim) return undefined;
  }
  if (found.length > 0) return undefined;
  const substance =
    wordsOf(statement).size > 0 && sharedPart(statement, `${text} ${passage.labels?.join(' ') ?? ''}`, item) >= 0.34;
  return substance ? undefined : `The statement has too little in common with the passage, which begins ${opening}.`;
}

/** An answer in words is another item's if it stands only in that item's part of the passage. */
function wordsOwnerFault(assertion: Assertion, where: Where): string | undefined {
  const [span] = textSpans(assertion, where.passage);
  const words = String(assertion.value).trim().toLowerCase();
  if (!span || YES_OR_NO.test(words) || where.passage.text.toLowerCase().includes(words, span.end)) return undefined;
  const owner = takenFrom(span, { ...span, answers: true }, assertion, where);
  return owner && `"${assertion.value}" is given for ${owner} in the source, not for ${where.item}.`;
}

/** A report prints the unit beside the value, so a figure in it needs support too. "Per 1,000" and "$'000" are units. */
function unitFault({ unit }: Assertion, { passage }: Where): string | undefined {
  const stray = readText(unit ?? '').figures.find(
    (figure) =>
      !isLoose(figure) &&
      (figure.percent || !/^(?:0|10*)$/.test(String(figure.digits))) &&
      !passage.text.includes(figure.text),
  );
  return (
    stray && `The unit holds "${stray.text}", which is not in the passage; give only a unit, such as "USD millions".`
  );
}

function textSpans({ value }: Assertion, passage: Passage): Span[] {
  if (typeof value !== 'string' || /\d/.test(value) || !value.trim()) return [];
  const start = passage.text.toLowerCase().indexOf(value.trim().toLowerCase());
  return start < 0 ? [] : [{ start, end: start + value.trim().length }];
}

export type Support = { supported: true; found: Span[]; passage: Passage } | Refusal;

/** For an assertion that cites a whole source. Figures spread over several passages get a passage that joins them. */
export function findSupport(
  assertion: Assertion,
  where: Omit<Where, 'passage' | 'quoted'> & { passages: Passage[] },
): Support {
  const claimed = claimedBy(assertion, where);
  if ('reason' in claimed) return claimed;
  const passages = where.passages
    .map((passage) => ({ passage, shared: sharedPart(assertion.statement, passage.text, where.item) }))
    .sort((a, b) => b.shared - a.shared)
    .map(({ passage }) => passage);

  const holding = new Set<Passage>();
  for (const figure of claimed.filter((each) => each.answers || !isLoose(each))) {
    const misses: Miss[] = [];
    const passage = passages.find((candidate) => {
      const match = locate(figure, assertion, { ...where, passage: candidate });
      if (match && 'reason' in match) misses.push(match);
      return !match || 'found' in match;
    });
    if (!passage) return refuse(misses.find(({ near }) => near)?.reason ?? `${quote(figure)} is not in the source.`);
    holding.add(passage);
  }

  let first: Refusal | undefined;
  const joined = holding.size > 1 ? [joinPassages([...holding])] : [];
  for (const passage of new Set([...holding, ...passages, ...joined])) {
    const verdict = checkAssertion(assertion, { ...where, passage });
    if (verdict.supported) return { ...verdict, passage };
    if (!first || joined.includes(passage)) first = verdict;
  }
  return first ?? refuse('The source has no text.');
}
