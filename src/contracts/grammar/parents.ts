import type { JsonObject } from '../../boundary/json.ts';
import type { Message } from '../../boundary/message.ts';
import { objectSchema } from '../../schema/builders.ts';
import { constantOf, tupleOf } from './shapes.ts';
import { claimsShown, isAnythingAnswered, type ShownClaim } from './shown.ts';

// A small model's own sentences cite the wrong claims, or say things without figures that no check can refuse.
// So it quotes: each sentence is a claim of its choice, word for word.

const MOST_KEPT = 6;
const MOST_PARAGRAPHS = 3;
const SENTENCES = { summary: 1, paragraph: 3 };

const NONE = tupleOf([]);
const NOTHING_FOUND = tupleOf([constantOf({ text: 'No question was answered.', cites: [] })]);

/** For returns that hold no claims, such as those of a custom contract. */
const OWN_WORDS = {
  type: 'array',
  items: objectSchema({ text: { type: 'string', minLength: 1, maxLength: 400 }, cites: NONE }),
  minItems: 1,
  maxItems: SENTENCES.paragraph,
};

export function selectionGrammar(messages: Message[]): JsonObject {
  const claims = claimsShown(messages);
  const unquoted = isAnythingAnswered(messages) ? OWN_WORDS : NONE;
  const summary = claims.length > 0 ? quotesOf(claims, SENTENCES.summary) : unquoted;
  const ids = runsOf(claims, MOST_KEPT).map((run) => ({ enum: run.map(({ id }) => id) }));
  return objectSchema({ keep: tupleOf(ids), summary, unresolved: NONE });
}

/** A paragraph for each of the first questions. */
export function proseGrammar(messages: Message[]): JsonObject {
  const claims = claimsShown(messages);
  const questions = [...new Set(claims.map(({ question }) => question))].slice(0, MOST_PARAGRAPHS);
  const paragraphs = questions.map((id) =>
    quotesOf(
      claims.filter(({ question }) => question === id),
      SENTENCES.paragraph,
    ),
  );
  const unquoted = isAnythingAnswered(messages) ? OWN_WORDS : NOTHING_FOUND;
  return objectSchema({ paragraphs: tupleOf(claims.length > 0 ? paragraphs : [unquoted]), unresolved: NONE });
}

function quotesOf(claims: ShownClaim[], most: number): JsonObject {
  const quote = ({ id, item, statement }: ShownClaim): JsonObject => {
    const text = statement.includes(item) ? statement : `${item}: ${statement}`;
    return constantOf({ text: text.replace(/[.!?]?$/, (end) => end || '.'), cites: [id] });
  };
  return tupleOf(runsOf(claims, most).map((run) => ({ anyOf: run.map(quote) })));
}

/** Cuts a list into at most `count` runs. One choice from each cannot repeat itself, as a small model would. */
function runsOf<T>(things: T[], count: number): T[][] {
  const runs = Math.min(count, things.length);
  const edge = (i: number): number => Math.ceil((i * things.length) / runs);
  return Array.from({ length: runs }, (_, i) => things.slice(edge(i), edge(i + 1)));
}
