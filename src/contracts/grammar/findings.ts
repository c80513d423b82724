import type { Question } from '../../boundary/contract.ts';
import type { JsonObject } from '../../boundary/json.ts';
import { objectSchema } from '../../schema/builders.ts';
import type { GrammarRequest } from '../contract-kind.ts';
import { findDenial, listCandidates } from './candidates.ts';
import { constantObjectSchema, tupleSchema } from './schemas.ts';
import { parseEarlierClaims } from './shown.ts';

/** The options for an open question: the claims that may answer it, and the ways to leave it unresolved. */
interface QuestionOptions {
  claim: { anyOf: JsonObject[] };
  gap: JsonObject;
}

/**
 * Each ordering of each subset of the questions is one alternative, which makes 16 for three questions and 65 for four.
 */
const MAX_IN_ANY_ORDER = 3;

/** Lets the model pick a candidate for each question or leave it unresolved. A repair covers only what did not pass. */
export function buildFindingsGrammar(questions: Question[], { messages, passages }: GrammarRequest): JsonObject {
  const earlier = parseEarlierClaims(messages);
  const open = questions.filter(({ id }) => !earlier.some(({ question, refused }) => question === id && !refused));
  const questionOptions = open.map((question): QuestionOptions => {
    const refused = earlier.filter((claim) => claim.question === question.id).map(({ statement }) => statement);
    const candidates = listCandidates(question, passages).filter(({ statement }) => !refused.includes(statement));
    const denial = question.type === 'boolean' ? undefined : findDenial(question, passages);
    const reasons = ['No answer was found in the passages.', ...(denial ? [`A source says: “${denial}”`] : [])];
    return {
      claim: {
        anyOf: candidates.map((candidate) =>
          constantObjectSchema({
            question: question.id,
            ...candidate,
            ...(question.many && { name: candidate.row ?? question.id }),
          }),
        ),
      },
      gap: { enum: reasons.map((reason) => `${question.id}: ${reason}`) },
    };
  });

  const answerable = questionOptions.filter(({ claim }) => claim.anyOf.length > 0);
  const choices =
    answerable.length > MAX_IN_ANY_ORDER ? listSkips(answerable, earlier.length > 0) : listOrderedSubsets(answerable);
  // Claims come first, because a small model that is asked for `unresolved` first leaves everything unresolved. The
  // summary stays empty, since the parent reads the claims.
  const buildReturnSchema = (answered: QuestionOptions[]): JsonObject =>
    objectSchema({
      claims: tupleSchema(answered.map(({ claim }) => claim)),
      unresolved: tupleSchema(questionOptions.filter((options) => !answered.includes(options)).map(({ gap }) => gap)),
      summary: { const: '' },
    });
  return { anyOf: choices.map(buildReturnSchema) };
}

function listOrderedSubsets(questionOptions: QuestionOptions[]): QuestionOptions[][] {
  const startingWith = (first: QuestionOptions): QuestionOptions[][] =>
    listOrderedSubsets(questionOptions.filter((options) => options !== first)).map((rest) => [first, ...rest]);
  return [...questionOptions.flatMap(startingWith), []];
}

/** The model may skip any one question. Only a repair may stop early, since a small model takes the first chance to. */
function listSkips(questionOptions: QuestionOptions[], isRepair: boolean): QuestionOptions[][] {
  const skips = questionOptions.map((_, i) => questionOptions.toSpliced(i, 1));
  const prefixes = isRepair ? questionOptions.map((_, i) => questionOptions.slice(0, i)) : [];
  return [questionOptions, ...skips, ...prefixes];
}
