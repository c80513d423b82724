import type { Question } from '../../boundary/contract.ts';
import type { JsonObject } from '../../boundary/json.ts';
import type { Message } from '../../boundary/message.ts';
import { objectSchema } from '../../schema/builders.ts';
import { findDenial, listCandidates } from './candidates.ts';
import { constantObjectSchema, tupleSchema } from './schemas.ts';
import { parseEarlierClaims, parseShownPassages } from './shown.ts';

/** A question that is still open: the claims that may be made for it, and the ways to leave it unresolved. */
interface QuestionOptions {
  claim: { anyOf: JsonObject[] };
  gap: JsonObject;
}

/** Every order of every choice of questions is an alternative: 16 for three questions, and 65 for four. */
const MAX_IN_ANY_ORDER = 3;

/** For each question, one of its candidates or else `unresolved`. A repair is asked only about what did not pass. */
export function buildFindingsGrammar(questions: Question[], messages: Message[]): JsonObject {
  const passages = parseShownPassages(messages);
  const earlier = parseEarlierClaims(messages);
  const open = questions.filter(({ id }) => !earlier.some(({ question, refused }) => question === id && !refused));
  const slots = open.map((question): QuestionOptions => {
    const refused = earlier.filter((claim) => claim.question === question.id).map(({ statement }) => statement);
    const candidates = listCandidates(question, passages).filter(({ statement }) => !refused.includes(statement));
    const denial = findDenial(question, passages);
    const reasons = ['No answer was found in the passages.', ...(denial ? [`A source says: “${denial}”`] : [])];
    return {
      claim: { anyOf: candidates.map((candidate) => constantObjectSchema({ question: question.id, ...candidate })) },
      gap: { enum: reasons.map((reason) => `${question.id}: ${reason}`) },
    };
  });

  const answerable = slots.filter(({ claim }) => claim.anyOf.length > 0);
  const choices =
    answerable.length > MAX_IN_ANY_ORDER ? listSkipsAndPrefixes(answerable) : listOrderedSubsets(answerable);
  // Claims come first: asked for its gaps first, a small model calls everything a gap. Its summary stays empty,
  // since the parent reads the claims.
  const returnOf = (answered: QuestionOptions[]): JsonObject =>
    objectSchema({
      claims: tupleSchema(answered.map(({ claim }) => claim)),
      unresolved: tupleSchema(slots.filter((slot) => !answered.includes(slot)).map(({ gap }) => gap)),
      summary: { const: '' },
    });
  return { anyOf: choices.map(returnOf) };
}

function listOrderedSubsets(slots: QuestionOptions[]): QuestionOptions[][] {
  const startingWith = (first: QuestionOptions): QuestionOptions[][] =>
    listOrderedSubsets(slots.filter((slot) => slot !== first)).map((rest) => [first, ...rest]);
  return [...slots.flatMap(startingWith), []];
}

/** The model may skip any one question, or stop at any. */
function listSkipsAndPrefixes(slots: QuestionOptions[]): QuestionOptions[][] {
  return [slots, ...slots.flatMap((_, i) => [slots.toSpliced(i, 1), slots.slice(0, i)])];
}
