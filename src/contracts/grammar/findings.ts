import type { Question } from '../../boundary/contract.ts';
import type { JsonObject } from '../../boundary/json.ts';
import type { Message } from '../../boundary/message.ts';
import { objectSchema } from '../../schema/builders.ts';
import { candidatesFor, denialOf } from './candidates.ts';
import { constantOf, tupleOf } from './shapes.ts';
import { earlierClaims, passagesShown } from './shown.ts';

/** A question that is still open: the claims that may be made for it, and the ways to leave it unresolved. */
interface Slot {
  claim: { anyOf: JsonObject[] };
  gap: JsonObject;
}

/** Every order of every choice of questions is an alternative: 16 for three questions, and 65 for four. */
const MOST_IN_ANY_ORDER = 3;

/** For each question, one of its candidates or else `unresolved`. A repair is asked only about what did not pass. */
export function findingsGrammar(questions: Question[], messages: Message[]): JsonObject {
  const passages = passagesShown(messages);
  const earlier = earlierClaims(messages);
  const open = questions.filter(({ id }) => !earlier.some(({ question, refused }) => question === id && !refused));
  const slots = open.map((question): Slot => {
    const refused = earlier.filter((claim) => claim.question === question.id).map(({ statement }) => statement);
    const candidates = candidatesFor(question, passages).filter(({ statement }) => !refused.includes(statement));
    const denial = denialOf(question, passages);
    const reasons = ['No answer was found in the passages.', ...(denial ? [`A source says: “${denial}”`] : [])];
    return {
      claim: { anyOf: candidates.map((candidate) => constantOf({ question: question.id, ...candidate })) },
      gap: { enum: reasons.map((reason) => `${question.id}: ${reason}`) },
    };
  });

  const answerable = slots.filter(({ claim }) => claim.anyOf.length > 0);
  const choices = answerable.length > MOST_IN_ANY_ORDER ? inOrder(answerable) : inAnyOrder(answerable);
  // Claims come first: asked for its gaps first, a small model calls everything a gap. Its summary stays empty,
  // since the parent reads the claims.
  const returnOf = (answered: Slot[]): JsonObject =>
    objectSchema({
      claims: tupleOf(answered.map(({ claim }) => claim)),
      unresolved: tupleOf(slots.filter((slot) => !answered.includes(slot)).map(({ gap }) => gap)),
      summary: { const: '' },
    });
  return { anyOf: choices.map(returnOf) };
}

function inAnyOrder(slots: Slot[]): Slot[][] {
  const startingWith = (first: Slot): Slot[][] =>
    inAnyOrder(slots.filter((slot) => slot !== first)).map((rest) => [first, ...rest]);
  return [...slots.flatMap(startingWith), []];
}

/** The model may skip any one question, or stop at any. */
function inOrder(slots: Slot[]): Slot[][] {
  return [slots, ...slots.flatMap((_, i) => [slots.toSpliced(i, 1), slots.slice(0, i)])];
}
