import type { JsonObject } from '../../boundary/json.ts';
import type { Message } from '../../boundary/message.ts';
import { objectSchema } from '../../schema/builders.ts';
import { constantObjectSchema, tupleSchema } from './schemas.ts';
import { isAnythingAnswered, parseShownClaims, type ShownClaim } from './shown.ts';

// A small model's own sentences cite the wrong claims, or say things without figures that no check can refuse.
// So it quotes: each sentence is a claim of its choice, word for word.

const MAX_KEPT = 6;
const MAX_PARAGRAPHS = 3;
const SENTENCES = { summary: 1, paragraph: 3 };

const NONE = tupleSchema([]);
const NOTHING_FOUND = tupleSchema([constantObjectSchema({ text: 'No question was answered.', cites: [] })]);

/** For returns that hold no claims, such as those of a custom contract. */
const OWN_WORDS = {
  type: 'array',
  items: objectSchema({ text: { type: 'string', minLength: 1, maxLength: 400 }, cites: NONE }),
  minItems: 1,
  maxItems: SENTENCES.paragraph,
};

export function buildSelectionGrammar(messages: Message[]): JsonObject {
  const claims = parseShownClaims(messages);
  const unquoted = isAnythingAnswered(messages) ? OWN_WORDS : NONE;
  const summary = claims.length > 0 ? buildQuotesSchema(claims, SENTENCES.summary) : unquoted;
  const ids = splitEvenly(claims, MAX_KEPT).map((run) => ({ enum: run.map(({ id }) => id) }));
  return objectSchema({ keep: tupleSchema(ids), summary, unresolved: NONE });
}

/** A paragraph for each of the first questions. */
export function buildProseGrammar(messages: Message[]): JsonObject {
  const claims = parseShownClaims(messages);
  const questions = [...new Set(claims.map(({ question }) => question))].slice(0, MAX_PARAGRAPHS);
  const paragraphs = questions.map((id) =>
    buildQuotesSchema(
      claims.filter(({ question }) => question === id),
      SENTENCES.paragraph,
    ),
  );
  const unquoted = isAnythingAnswered(messages) ? OWN_WORDS : NOTHING_FOUND;
  return objectSchema({ paragraphs: tupleSchema(claims.length > 0 ? paragraphs : [unquoted]), unresolved: NONE });
}

function buildQuotesSchema(claims: ShownClaim[], most: number): JsonObject {
  const quote = ({ id, item, statement }: ShownClaim): JsonObject => {
    const text = statement.includes(item) ? statement : `${item}: ${statement}`;
    return constantObjectSchema({ text: text.replace(/[.!?]?$/, (end) => end || '.'), cites: [id] });
  };
  return tupleSchema(splitEvenly(claims, most).map((run) => ({ anyOf: run.map(quote) })));
}

/** Cuts a list into at most `count` runs. One choice from each cannot repeat itself, as a small model would. */
function splitEvenly<T>(things: T[], count: number): T[][] {
  const runs = Math.min(count, things.length);
  const edge = (i: number): number => Math.ceil((i * things.length) / runs);
  return Array.from({ length: runs }, (_, i) => things.slice(edge(i), edge(i + 1)));
}
