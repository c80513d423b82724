import type { Assertion, Source } from '../boundary/claim.ts';
import type { Passage } from '../boundary/passage.ts';
import { currenciesAgree } from '../text/currencies.ts';
import { confirmsDate, type DateParts, findDates, formatDate, parseDate } from '../text/dates.ts';
import type { Span } from '../text/spans.ts';
import { findRestatement, mergeRestatement, normalizeText, readStatementFigures, readValueFigures } from './amount.ts';
import { isSamePeriod, sourceHasDate } from './calendar.ts';
import { isIncidental, isUnitless, readFiguresAndDates, toMagnitude } from './figures.ts';
import { type FigureSearch, type Match, type Mismatch, matchFigure, quoteFigure } from './match.ts';
import { isNegative, type Mention, readPolarity } from './mentions.ts';
import { findItemMentions, findOwnerInPassage, findOwnerInSentence } from './owner.ts';
import { joinPassages, readPassageFigures } from './passage-figures.ts';
import type { SourceFigure } from './source-figures.ts';
import { extractContentWords, measureWordOverlap } from './wording.ts';

export interface AssertionContext {
  passage: Passage;
  source: Source;
  item?: string;
  /** Every item of the job. It is set when the source may also be about other items. */
  items?: string[];
  /** The text of the question that the assertion answers. */
  question?: string;
  /** The quoted part of the passage. Figures must be in this part, and the rest supplies only scales and headers. */
  quoted?: Span;
}

export type Unsupported = { supported: false; reason: string };

/** The result of checking an assertion. `found` holds spans of the passage's text, starting with that of the value. */
export type AssertionCheck = { supported: true; found: Span[] } | Unsupported;

const MAX_STATEMENT_LENGTH = 4000;
const ASKS_OF_OTHERS = /\b(?:rival|competit|peer|customer|client|supplier|partner|parent|subsidiar|neighbo)/i;
const YES_OR_NO = /^(?:yes|no|true|false|none)$/i;

function refuse(reason: string): Unsupported {
  return { supported: false, reason };
}

/** Checks that a passage contains an assertion's value, every figure in its statement, and its dates. */
export function checkAssertion(assertion: Assertion, context: AssertionContext): AssertionCheck {
  const claimed = listClaimedFigures(assertion, context);
  if ('reason' in claimed) return claimed;
  const found: SourceFigure[] = [];
  for (const figure of claimed) {
    const match = locateFigure(figure, assertion, context);
    if (match && 'reason' in match) return refuse(match.reason);
    if (match) found.push(match.found);
  }
  const fault =
    checkDates(assertion, context, found) ??
    checkWording(assertion, context, found) ??
    checkTextOwner(assertion, context) ??
    checkUnit(assertion, context);
  if (fault) return refuse(fault);
  const spans = [...new Set(found)].map(({ start, end }) => ({ start, end }));
  return { supported: true, found: [...locateTextValue(assertion, context.passage), ...spans] };
}

interface ClaimedFigure extends Mention {
  /** Whether this figure is the answer: the value, or the statement's only amount when there is no value. */
  answers: boolean;
}

/**
 * Lists the figures to look for, those of the value first. An empty, overlong or self-contradictory assertion fails.
 */
function listClaimedFigures(
  assertion: Assertion,
  { item, question }: Pick<AssertionContext, 'item' | 'question'>,
): ClaimedFigure[] | Unsupported {
  const { statement, value } = assertion;
  if (!statement.trim()) return refuse('The statement is empty; say what the passage says.');
  if (statement.length + String(value).length > MAX_STATEMENT_LENGTH) {
    return refuse(`The statement is over ${MAX_STATEMENT_LENGTH} characters; give one fact in one sentence.`);
  }
  const names = item ? [item] : [];
  const stated = readStatementFigures(statement, names);
  const values = readValueFigures(assertion, names);
  const claimed: ClaimedFigure[] = [];
  for (const figure of values) {
    const restated = findRestatement(figure, stated);
    const fault = findContradiction(figure, restated, { stated, question, statement });
    if (fault) return refuse(fault);
    claimed.push({ ...mergeRestatement(figure, restated), answers: true });
  }
  const amounts = stated.filter((figure) => !isIncidental(figure));
  const sole = (value ?? null) === null && amounts.length === 1 ? amounts[0] : undefined;
  return [...claimed, ...stated.map((figure) => ({ ...figure, answers: figure === sole }))];
}

function findContradiction(
  value: Mention,
  restated: Mention | undefined,
  { stated, question, statement }: { stated: Mention[]; question?: string; statement: string },
): string | undefined {
  if (!restated) {
    const other = stated.find(
      (figure) => !isIncidental(figure) && figure.percent === value.percent && (!isUnitless(figure) || !value.currency),
    );
    const yearInStatement = findDates(statement).some(({ year }) => year === toMagnitude(value));
    if (!other || (yearInStatement && isUnitless(other))) return undefined;
    return `The value ${quoteFigure(value)} differs from the statement's ${quoteFigure(other)}; give one amount in both, the value in whole units unless the unit names a scale.`;
  }
  if (!currenciesAgree(value.currency, restated.currency))
    return `The unit is ${value.currency}, but the statement has ${quoteFigure(restated)}.`;
  if (value.minus && (restated.tone === 'profit' || restated.tone === 'rise') && !restated.minus) {
    return `The value ${quoteFigure(value)} is negative, but the statement gives it as positive.`;
  }
  const askedAsProfit = readPolarity(question ?? '') === 'profit' && restated.tone === 'loss';
  if (!isNegative(value) && isNegative(restated) && (restated.minus || askedAsProfit)) {
    return `The statement gives ${quoteFigure(restated)} as a loss or negative, so the value must be negative too.`;
  }
  return undefined;
}

/** Looks for a claimed figure in the passage. Returns undefined for a number that needs no support. */
function locateFigure(figure: ClaimedFigure, assertion: Assertion, context: AssertionContext): Match | undefined {
  const { passage, source, item, question, quoted } = context;
  const printed = readPassageFigures(passage).filter(
    ({ start, end }) => !quoted || (end > quoted.start && start < quoted.end),
  );
  const search: FigureSearch = { printed, source, item, statement: assertion.statement };
  search.findOtherOwner = (candidate) => findOtherOwner(candidate, figure, assertion, context);
  if (figure.answers) return matchFigure(figure, { ...search, question, asOf: parseDate(assertion.asOf) });
  const match = matchFigure(figure, search);
  if ('found' in match) return match;
  if (isIncidental(figure)) {
    const noun = readNextNoun(assertion.statement, figure);
    return noun && printed.some((other) => !other.yearLike && readNextNoun(passage.text, other) === noun)
      ? match
      : undefined;
  }
  const repeated =
    isUnitless(figure) &&
    readFiguresAndDates(`${question ?? ''}\n${source.title ?? ''}`).figures.some(({ text }) => text === figure.text);
  return repeated ? undefined : match;
}

/**
 * Returns the other item that this part of the passage is about, if there is one. A claim may use another item's figure
 * when it only compares the two items, or when the question asks about the other item.
 */
function findOtherOwner(
  printed: Span,
  claimed: Span & { answers: boolean },
  { statement }: Assertion,
  { passage, source, item, items, question }: AssertionContext,
): string | undefined {
  if (!item || !items) return undefined;
  const about = `${source.name.replace(/\b\p{Ll}/gu, (letter) => letter.toUpperCase())}\n${source.title ?? ''}`;
  const owner = findOwnerInPassage(passage.text, printed, { items, about });
  const names = (text: string, name: string): boolean => findItemMentions(text, items).some((one) => one.item === name);
  if (owner === undefined || owner === item || (names(about, item) && !names(about, owner))) return undefined;
  if (!claimed.answers) return findOwnerInSentence(statement, claimed, items) === item ? owner : undefined;
  const isAsked =
    question === undefined ? names(statement, owner) : names(question, owner) || ASKS_OF_OTHERS.test(question);
  return isAsked ? undefined : owner;
}

function readNextNoun(text: string, { end }: Span): string | undefined {
  const [noun] = extractContentWords(/^ \p{L}+/u.exec(text.slice(end, end + 30))?.[0] ?? '');
  return noun;
}

function checkDates(
  { statement, value, asOf }: Assertion,
  context: AssertionContext,
  found: SourceFigure[],
): string | undefined {
  const { passage, source, item } = context;
  const periods = found.flatMap((figure) => figure.periods);
  const written = [...periods, ...findDates(passage.text)].filter(({ year }) => year);
  const isKnown = (date: DateParts): boolean =>
    written.some((other) => confirmsDate(other, date)) ||
    sourceHasDate(source, date) ||
    (!date.month && periods.some((period) => isSamePeriod(date, period, source)));
  const known = [...new Set([...written.map(formatDate), ...(source.date ? [source.date] : [])])].slice(0, 4);
  const has = known.length > 0 ? `the dates at hand are ${known.join(', ')}` : 'leave it out';

  const words = typeof value === 'string' ? `${statement}\n${value}` : statement;
  const { dates, figures } = readFiguresAndDates(words, item ? [item] : []);
  // In a claim without figures the date is the fact, so it must be in this passage or be the source's own date.
  const isFact = figures.length === 0 && found.length === 0 && written.length > 0;
  for (const date of dates) {
    const readings = dates.filter(({ start }) => start === date.start);
    const text = words.slice(date.start, date.end);
    const counted = readPassageFigures(passage).some(({ digits }) => String(digits) === text);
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

function checkWording(
  assertion: Assertion,
  { passage, item, quoted }: AssertionContext,
  found: SourceFigure[],
): string | undefined {
  const { statement, value } = assertion;
  const text = quoted ? passage.text.slice(quoted.start, quoted.end) : passage.text;
  const opening = `"${text.slice(0, 80).replace(/\s+/g, ' ')}"`;
  if (typeof value === 'string' && readValueFigures(assertion).length === 0 && !YES_OR_NO.test(value.trim())) {
    const isDate = findDates(value).length > 0;
    const verbatim = ` ${normalizeText(text)} `.includes(` ${normalizeText(value)} `);
    if (!isDate && !verbatim && (extractContentWords(value).size === 0 || measureWordOverlap(value, text) < 1)) {
      return `The value "${value}" is not in the passage, which begins ${opening}; use its own words.`;
    }
    if (!isDate && measureWordOverlap(value, statement) === 0)
      return `The statement does not say "${value}"; make it state the value.`;
    if (verbatim) return undefined;
  }
  if (found.length > 0) return undefined;
  const substance =
    extractContentWords(statement).size > 0 &&
    measureWordOverlap(statement, `${text} ${passage.labels?.join(' ') ?? ''}`, item) >= 0.34;
  return substance ? undefined : `The statement has too little in common with the passage, which begins ${opening}.`;
}

/** Refuses a text value that appears only in a part of the passage that is about another item. */
function checkTextOwner(assertion: Assertion, context: AssertionContext): string | undefined {
  const [span] = locateTextValue(assertion, context.passage);
  const words = String(assertion.value).trim().toLowerCase();
  if (!span || YES_OR_NO.test(words) || context.passage.text.toLowerCase().includes(words, span.end)) return undefined;
  const owner = findOtherOwner(span, { ...span, answers: true }, assertion, context);
  return owner && `"${assertion.value}" is given for ${owner} in the source, not for ${context.item}.`;
}

/**
 * A report prints the unit beside the value, so a figure in the unit needs support too. Round numbers that belong to a
 * unit, as in "per 1,000" and "$'000", are exempt.
 */
function checkUnit({ unit }: Assertion, { passage }: AssertionContext): string | undefined {
  const stray = readFiguresAndDates(unit ?? '').figures.find(
    (figure) =>
      !isIncidental(figure) &&
      (figure.percent || !/^(?:0|10*)$/.test(String(figure.digits))) &&
      !passage.text.includes(figure.text),
  );
  return (
    stray && `The unit holds "${stray.text}", which is not in the passage; give only a unit, such as "USD millions".`
  );
}

function locateTextValue({ value }: Assertion, passage: Passage): Span[] {
  if (typeof value !== 'string' || /\d/.test(value) || !value.trim()) return [];
  const start = passage.text.toLowerCase().indexOf(value.trim().toLowerCase());
  return start < 0 ? [] : [{ start, end: start + value.trim().length }];
}

export type SupportResult = { supported: true; found: Span[]; passage: Passage } | Unsupported;

/**
 * Finds a passage that supports an assertion which cites a whole source. If its figures are spread over several
 * passages, those are joined into one.
 */
export function findSupport(
  assertion: Assertion,
  context: Omit<AssertionContext, 'passage' | 'quoted'> & { passages: Passage[] },
): SupportResult {
  const claimed = listClaimedFigures(assertion, context);
  if ('reason' in claimed) return claimed;
  const passages = context.passages
    .map((passage) => ({ passage, shared: measureWordOverlap(assertion.statement, passage.text, context.item) }))
    .sort((a, b) => b.shared - a.shared)
    .map(({ passage }) => passage);

  const holding = new Set<Passage>();
  for (const figure of claimed.filter((each) => each.answers || !isIncidental(each))) {
    const misses: Mismatch[] = [];
    const passage = passages.find((candidate) => {
      const match = locateFigure(figure, assertion, { ...context, passage: candidate });
      if (match && 'reason' in match) misses.push(match);
      return !match || 'found' in match;
    });
    if (!passage)
      return refuse(misses.find(({ near }) => near)?.reason ?? `${quoteFigure(figure)} is not in the source.`);
    holding.add(passage);
  }

  let first: Unsupported | undefined;
  const joined = holding.size > 1 ? [joinPassages([...holding])] : [];
  for (const passage of new Set([...holding, ...passages, ...joined])) {
    const result = checkAssertion(assertion, { ...context, passage });
    if (result.supported) return { ...result, passage };
    if (!first || joined.includes(passage)) first = result;
  }
  return first ?? refuse('The source has no text.');
}
