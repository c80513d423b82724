import type { Answer, Assertion, Derivation, Pointer } from '../boundary/claim.ts';
import type { Span } from '../text/spans.ts';
import { PERCENT } from '../text/units.ts';
import { findAnswerDate, readAnswer } from './answer.ts';
import { hasPointer } from './assertion.ts';
import { readClaimedFigures } from './claimed-figures.ts';
import { type Comparison, compareAtPlace, compareInPassage } from './compare.ts';
import type { ClaimContext, Place } from './context.ts';
import { calculateClaim } from './formulas/check-formula.ts';
import { locatePointer, readPlaceFigures } from './pointers/locate.ts';
import { CLAIM_RULES, STATEMENT_RULES } from './rules/index.ts';
import type { StatementSubject } from './rules/subjects.ts';
import { locateTextValue } from './rules/wording.ts';
import { checkPointerFound, listLikelyPlaces } from './search.ts';
import { applyRules, decideVerdict, type Fault, pickLeastFaulty, refuse } from './verdict.ts';

/** What code read for a claim that it does not refuse. */
export interface ClaimReading {
  place: Place;
  answer: Answer;
  /** Where the answer and the statement's other figures are in the passage, with the answer first. */
  found: Span[];
  /** The keys that led to the place. A quotation is in the source's own words. */
  pointer?: Pointer;
  derivation?: Derivation;
  /** Where each input of its formula stands. */
  inputs?: Place[];
}

export type ClaimCheck =
  { verdict: 'refused'; faults: Fault[] } | ({ verdict: 'found' | 'doubted'; faults: Fault[] } & ClaimReading);

type Attempt = { faults: Fault[] } & Partial<ClaimReading>;

const MAX_STATEMENT_LENGTH = 4000;

/** Checks a claim against its source. Every claim goes through here: a worker's, a custom contract's, or a line of `verify`. */
export function checkClaim(assertion: Assertion, context: ClaimContext): ClaimCheck {
  const unreadable = checkLength(assertion);
  if (unreadable) return { verdict: 'refused', faults: [{ rule: 'statement', ...refuse(unreadable) }] };

  const subject = { assertion, context, ...readClaimedFigures(assertion, context.item) };
  const check = assertion.formula ? checkCalculated : hasPointer(assertion) ? checkPointed : checkUnpointed;
  const { place, answer, found = [], ...attempt } = check(subject);
  const all = [...applyRules(STATEMENT_RULES, subject), ...attempt.faults, ...checkSize(answer)];
  const faults = [...new Map(all.map((fault) => [fault.reason, fault])).values()];
  const verdict = decideVerdict(faults);
  if (verdict !== 'refused' && place && answer) return { ...attempt, verdict, faults, place, answer, found };
  return {
    verdict: 'refused',
    faults: faults.sort((a, b) => Number(b.verdict === 'refused') - Number(a.verdict === 'refused')),
  };
}

function checkLength({ statement, value }: Assertion): string | undefined {
  if (!statement.trim()) return 'The statement is empty; say what the passage says.';
  if (statement.length + String(value).length > MAX_STATEMENT_LENGTH)
    return `The statement is over ${MAX_STATEMENT_LENGTH} characters; give one fact in one sentence.`;
  return undefined;
}

function checkSize(answer: Answer | undefined): Fault[] {
  const overflows = typeof answer?.value === 'number' && !Number.isFinite(answer.value);
  return overflows ? [{ rule: 'type', ...refuse('The figure is too large to be a number.') }] : [];
}

function checkPointed(subject: StatementSubject): Attempt {
  const located = locatePointer(subject.assertion, subject.context);
  if ('rule' in located) return { faults: [located] };
  const { pointer, ...place } = located;
  const comparison = compareAtPlace(subject, {
    place,
    printed: readPlaceFigures(place),
    isExact: !pointer.quote || Boolean(pointer.column),
  });
  return { ...conclude(subject, place, comparison), pointer };
}

function checkCalculated(subject: StatementSubject): Attempt {
  const { assertion, context, values, stated } = subject;
  const [value] = values;
  const asPercent =
    context.question?.type === 'percent' ||
    PERCENT.test(assertion.unit ?? '') ||
    Boolean((value?.merged ?? stated.at(-1))?.percent && (value || !assertion.unit));
  const calculation = calculateClaim(assertion, context, asPercent);
  if (Array.isArray(calculation)) return { faults: calculation };

  const { inputs, results, doubts } = calculation;
  const { source, passage } = (inputs[0] as (typeof inputs)[number]).place;
  const place = { source, passage };
  const found = inputs
    .filter((input) => input.place.passage === passage)
    .map(({ figure: { start, end } }) => ({ start, end }));
  const others = inputs.map((input) => input.place);
  const attempts = results.map(({ figure, derive }) => {
    const comparison = compareAtPlace(subject, { place, printed: [figure], isExact: true, others });
    const { faults, answer } = conclude(subject, place, comparison);
    const isFigure = typeof answer.value === 'number';
    return {
      faults: [...doubts, ...faults],
      place,
      answer,
      found,
      derivation: derive(isFigure ? answer.display : undefined),
      inputs: others,
    };
  });
  return pickLeastFaulty(attempts) ?? { faults: doubts };
}

/** With no pointer, code looks for the claim's figures in what it cites. */
function checkUnpointed(subject: StatementSubject): Attempt {
  const attempts: Attempt[] = [];
  for (const place of listLikelyPlaces(subject)) {
    const comparison = compareInPassage(subject, place);
    const attempt = conclude(subject, place, comparison);
    attempts.push({ ...attempt, faults: [...attempt.faults, ...checkPointerFound(subject, place, comparison)] });
    if (attempt.faults.length === 0) break;
  }
  return (
    pickLeastFaulty(attempts) ?? { faults: [{ rule: 'passage', ...refuse('It cites no passage that has any text.') }] }
  );
}

/** Applies the rules for a whole claim, and reads its answer. */
function conclude(
  { assertion, context }: StatementSubject,
  place: Place,
  comparison: Comparison,
): Attempt & ClaimReading {
  const { readings, asides, isPointed } = comparison;
  const answers = readings.map(({ printed }) => printed);
  const figures = [...answers, ...asides];
  const faults = applyRules(CLAIM_RULES, { assertion, context, place, isPointed, found: figures, answers });
  const date = context.question?.type === 'date' ? findAnswerDate(assertion, place) : undefined;
  const words = date
    ? [date]
    : answers.length === 0 && place.spans
      ? place.spans
      : locateTextValue(assertion, place.passage);
  const spans = new Map([...words, ...figures].map(({ start, end }) => [start, { start, end }]));
  return {
    faults: [
      ...comparison.faults,
      ...faults.filter(({ rule }) => rule !== 'type' || answers.length > 0 || comparison.faults.length === 0),
    ],
    place,
    answer: readAnswer(assertion, context.question, place, readings),
    found: [...spans.values()],
  };
}
