import { z } from 'zod';
import { formatCitation } from '../boundary/citation.ts';
import type { Assertion, Derivation, Doubt } from '../boundary/claim.ts';
import type { Question } from '../boundary/contract.ts';
import { type JsonObject, parseLoosely } from '../boundary/json.ts';
import { arraySchema, objectSchema } from '../schema/builders.ts';
import type { ClaimReading } from './check-claim.ts';
import type { Place } from './context.ts';
import type { Fault } from './verdict.ts';

// The reviewer judges what takes language: does this evidence support this answer to this question?

/** A claim or a sentence, with all that the reviewer is shown of it. */
export interface ReviewCase {
  /** It identifies the opinion afterwards. The reviewer sees a number instead. */
  id: string;
  about: {
    item?: string;
    question?: string;
    statement: string;
    answer?: string;
    pointer?: Pick<Assertion, 'quote' | 'row' | 'column' | 'name'>;
    calculation?: string;
    /** What code suspects. */
    doubts?: string[];
  };
  evidence: { source: string; text: string }[];
}

const JUDGEMENTS = ['supported', 'contradicted', 'not stated', 'beside the question'] as const;

export interface Opinion {
  judgement: (typeof JUDGEMENTS)[number];
  reason: string;
}

/** By the id of the case. It is null where the reviewer was asked and gave none. */
export type Opinions = Record<string, Opinion | null>;

export const REVIEW_SCHEMA: JsonObject = objectSchema({
  reviews: arraySchema(
    objectSchema({
      claim: { type: 'integer', description: 'The number of the claim.' },
      reason: { type: 'string', description: 'One sentence. Name no other figure as the right one.' },
      judgement: { type: 'string', enum: [...JUDGEMENTS] },
    }),
    'One for each claim.',
  ),
});

const Reply = z.object({ reviews: z.array(z.unknown()) });
const Review = z.object({
  claim: z.coerce.number(),
  reason: z.string().catch(''),
  judgement: z.string().trim().toLowerCase().pipe(z.enum(JUDGEMENTS)),
});

/** Reads the reviewer's reply. A case that it leaves out, or answers in another form, gets no opinion. */
export function readOpinions(reply: string, cases: ReviewCase[]): Opinions {
  const parsed = parseLoosely(reply);
  const listed = Reply.safeParse('value' in parsed && parsed.value).data?.reviews ?? [];
  const reviews = listed.flatMap((one) => Review.safeParse(one).data ?? []);
  return Object.fromEntries(
    cases.map(({ id }, i) => {
      const review = reviews.find(({ claim }) => claim === i + 1);
      return [id, review ? { judgement: review.judgement, reason: review.reason } : null];
    }),
  );
}

/** Describes a claim that code has found or doubted. */
export function describeClaim(
  assertion: Assertion,
  { answer, pointer, derivation, faults }: ClaimReading & { faults: Fault[] },
  { item, question }: { item?: string; question?: Omit<Question, 'id'> },
): ReviewCase['about'] {
  const { statement, name } = assertion;
  return {
    item,
    question: question?.ask,
    statement,
    answer: answer.value === null || answer.display === statement ? undefined : answer.display,
    pointer: pointer || name ? { ...pointer, name } : undefined,
    calculation: derivation && describeCalculation(derivation, assertion),
    doubts: faults.length > 0 ? faults.map(({ reason }) => reason) : undefined,
  };
}

function describeCalculation({ formula, text }: Derivation, { inputs }: Assertion): string {
  const places = (inputs ?? []).map(
    ({ name, quote, row, column }) => `${name} is at "${[row ?? quote, column].filter(Boolean).join('", "')}"`,
  );
  return `${formula}, which is ${text}. ${places.join('; ')}`;
}

export function listEvidence(places: Place[]): ReviewCase['evidence'] {
  const distinct = new Map(places.map((place) => [place.passage, place]));
  return [...distinct.values()].map(({ source, passage }) => ({
    source: formatCitation(source.name, passage.location),
    text: passage.text,
  }));
}

/** The reviewer settles a doubt, and may raise one. Without its opinion, a claim stands as code left it. */
export function settleDoubts(doubts: Fault[], opinion: Opinion | null | undefined): Doubt | undefined {
  if (opinion?.judgement === 'supported') return undefined;
  if (opinion) return { rule: 'reviewer', reason: formatOpinion(opinion) };
  return doubts[0] && { rule: doubts[0].rule, reason: doubts.map(({ reason }) => reason).join(' ') };
}

export function formatOpinion({ judgement, reason }: Opinion): string {
  return `The reviewer finds it ${judgement}. ${reason}`.trim();
}
