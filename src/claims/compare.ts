import { asksForFigure } from '../boundary/contract.ts';
import type { Span } from '../text/spans.ts';
import { quoteFigure } from './claimed-figures.ts';
import type { Place } from './context.ts';
import { isIncidental, isName, isUnitless, readFiguresAndDates } from './figures.ts';
import { inferCurrency, type Match, matchFigure } from './match.ts';
import type { Mention } from './mentions.ts';
import { readPassageFigures } from './passage-figures.ts';
import { readPlaceFigures } from './pointers/locate.ts';
import type { StatementSubject } from './rules/subjects.ts';
import type { SourceFigure } from './source-figures.ts';
import { doubt, type Fault } from './verdict.ts';
import { extractContentWords } from './wording.ts';

/** How a claim's figures compare with those of the source. */
export interface Comparison {
  /** The printed figures that are the answer. */
  readings: { claimed?: Mention; printed: SourceFigure; scale: number; fitting: number }[];
  /** The printed figures that the statement mentions beside its answer. */
  asides: SourceFigure[];
  faults: Fault[];
  isPointed: boolean;
}

interface Pointed {
  place: Place;
  /** The figures at the place. An equal number anywhere else supports nothing. */
  printed: SourceFigure[];
  /** Whether the place is a cell or a calculation, and so is an answer by itself. */
  isExact: boolean;
  /** The other passages that the claim rests on. */
  others?: Place[];
}

/** Compares a claim with the figures at the place that it points to. */
export function compareAtPlace(
  subject: StatementSubject,
  { place, printed, isExact, others = [] }: Pointed,
): Comparison {
  const { assertion, context, values, stated } = subject;
  const match = (claimed: Mention): Match =>
    matchFigure(claimed, printed, { assertion, context, place, isPointed: true, isAnswer: true });
  const mentioned = stated.filter((figure) => !isIncidental(figure) && !isName(figure, assertion.statement));
  const restated = values.flatMap((value) => value.restated ?? []);

  let answers = isJudgement(subject) ? [] : values.map(({ merged }) => match(merged));
  if ((assertion.value ?? null) === null && !isJudgement(subject)) {
    // The answer is in the statement. It is whichever of its figures are at the place, and one at least must be.
    const own = mentioned.filter((figure) => !isRepeated(figure, subject, place));
    const tried = (own.length > 0 ? own : mentioned.slice(-1).filter(() => isExact)).map(match);
    const matched = tried.filter((one) => one.printed);
    answers = matched.length > 0 ? matched : tried.slice(-1);
    if (own.length === 0 && matched.length === 0) answers = [];
  }
  // The statement may round otherwise than the value does.
  const misstated =
    answers.every((one) => one.printed) && answers.length > 0 ? restated.map(match).filter((one) => !one.printed) : [];
  const asides = mentioned
    .filter(
      (figure) =>
        !answers.some(({ claimed }) => claimed === figure) && (answers.length === 0 || !restated.includes(figure)),
    )
    // A judgement may state the result of the calculation that it rests on.
    .filter((figure) => !printed[0]?.isCalculated || match(figure).faults.length > 0)
    .map((figure) => matchAside(figure, subject, [place, ...others]));

  const readings: Comparison['readings'] = toReadings(answers);
  // The author may leave the figure to code.
  const candidates = printed.filter((figure) => !figure.yearLike && !isIncidental(figure));
  const [only] = candidates;
  const isLeftToCode = answers.length === 0 && (assertion.value ?? null) === null && !isJudgement(subject);
  if (isLeftToCode && only && candidates.length === 1 && (isExact || asksForFigure(context.question))) {
    const own = matchFigure({ ...only, scale: only.scales[0], subject: '', periods: [] }, [only], {
      assertion,
      context,
      place,
      isPointed: true,
      isAnswer: true,
    });
    answers.push(own);
    readings.push({ printed: inferCurrency(only, place), scale: only.scales[0] ?? 1, fitting: 1 });
  }
  return {
    readings,
    asides: asides.flatMap((aside) => (aside.place === place && aside.printed) || []),
    faults: [...answers, ...misstated, ...asides].flatMap(({ faults }) => faults),
    isPointed: true,
  };
}

/** A figure beside the answer is shown with the statement, so it must be in a passage that the claim rests on. */
function matchAside(
  claimed: Mention,
  subject: StatementSubject,
  places: Place[],
): { place?: Place; printed?: SourceFigure; faults: Fault[] } {
  const { assertion, context } = subject;
  for (const place of places) {
    if (isRepeated(claimed, subject, place)) return { faults: [] };
    const all = readPassageFigures(place.passage);
    const { printed, faults } = matchFigure(claimed, all, {
      assertion,
      context,
      place,
      isPointed: true,
      isAnswer: false,
    });
    if (printed && faults.every(({ rule }) => rule === 'other-row')) return { place, printed, faults: [] };
  }
  const reason = `The statement also gives ${quoteFigure(claimed)}, which its passage does not bear out. Leave it out, or make it a claim of its own.`;
  return { faults: [{ rule: 'aside', ...doubt(reason) }] };
}

/** Compares a claim that has no pointer with its whole passage. */
export function compareInPassage(subject: StatementSubject, place: Place): Comparison {
  const { assertion, context, values, stated } = subject;
  const printed = readPlaceFigures(place);
  const match = (claimed: Mention, isAnswer: boolean): Match =>
    matchFigure(claimed, printed, { assertion, context, place, isPointed: false, isAnswer });
  const amounts = stated.filter((figure) => !isIncidental(figure));
  const sole = (assertion.value ?? null) === null && amounts.length === 1 ? amounts : [];
  const answers = (isJudgement(subject) ? [] : [...values.map(({ merged }) => merged), ...sole]).map((claimed) =>
    match(claimed, true),
  );

  const isExcused = (claimed: Mention): boolean => {
    if (!isIncidental(claimed)) return isUnitless(claimed) && isRepeated(claimed, subject, place);
    const noun = readNextNoun(assertion.statement, claimed);
    return !noun || !printed.some((other) => !other.yearLike && readNextNoun(place.passage.text, other) === noun);
  };
  const asides = stated
    .filter((figure) => !answers.some(({ claimed }) => claimed === figure))
    .map((figure) => match(figure, false))
    .filter(({ claimed, faults }) => faults.length === 0 || !isExcused(claimed));
  return {
    readings: toReadings(answers),
    asides: asides.flatMap((aside) => aside.printed ?? []),
    faults: [...answers, ...asides].flatMap(({ faults }) => faults),
    isPointed: false,
  };
}

function toReadings(matches: Match[]): Comparison['readings'] {
  return matches.flatMap(({ claimed, printed, scale, fitting }) =>
    printed ? [{ claimed, printed, scale, fitting }] : [],
  );
}

/** A yes, a choice or a date is no figure, even if it is written with digits. */
function isJudgement({ context: { question } }: StatementSubject): boolean {
  return question?.type === 'boolean' || question?.type === 'choice' || question?.type === 'date';
}

/** Whether the statement only repeats a number from the question or from the source's title. */
function isRepeated(figure: Mention, { context }: StatementSubject, { source }: Place): boolean {
  const { figures } = readFiguresAndDates(`${context.question?.ask ?? ''}\n${source.title ?? ''}`);
  return figures.some(({ text }) => text === figure.text);
}

function readNextNoun(text: string, { end }: Span): string | undefined {
  const [noun] = extractContentWords(/^ \p{L}+/u.exec(text.slice(end, end + 30))?.[0] ?? '');
  return noun;
}
