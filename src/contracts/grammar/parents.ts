import type { JsonObject } from '../../boundary/json.ts';
import type { Message } from '../../boundary/message.ts';
import { objectSchema } from '../../schema/builders.ts';
import type { GrammarRequest } from '../contract-kind.ts';
import { describeColumn } from './overview.ts';
import { constantObjectSchema, tupleSchema } from './schemas.ts';
import { isAnythingAnswered, parseShownClaims, type ShownClaim } from './shown.ts';

// When a small model writes its own sentences, it cites the wrong claims or says things that no check can refuse. These
// grammars therefore make it quote: each sentence is a claim of its choice, word for word, unless code can sum up
// the whole column.

const MAX_KEPT = 6;
const MAX_PARAGRAPHS = 5;
const SENTENCES = { summary: 1, paragraph: 3 };

const NONE = tupleSchema([]);
const NOTHING_FOUND = tupleSchema([constantObjectSchema({ text: 'No question was answered.', cites: [] })]);

/** The model writes its own sentences when its children's returns hold no claims, as under some custom contracts. */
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

/** Builds a grammar with one paragraph for each of the first few questions. */
export function buildProseGrammar({ messages, answers }: GrammarRequest): JsonObject {
  const claims = parseShownClaims(messages);
  const ids = answers?.questions.length
    ? answers.questions.map(({ id }) => id)
    : [...new Set(claims.map(({ question }) => question))];
  const paragraphs = ids.slice(0, MAX_PARAGRAPHS).flatMap((id): JsonObject[] => {
    const question = answers?.questions.find((one) => one.id === id);
    const overview = question && describeColumn(question, answers?.cells.filter((cell) => cell.question === id) ?? []);
    if (overview?.length)
      return [tupleSchema(overview.map(({ text, cites }) => constantObjectSchema({ text, cites })))];
    const own = claims.filter((claim) => claim.question === id);
    return own.length > 0 ? [buildQuotesSchema(own, SENTENCES.paragraph)] : [];
  });
  const unquoted = isAnythingAnswered(messages) ? OWN_WORDS : NOTHING_FOUND;
  return objectSchema({
    paragraphs: tupleSchema(claims.length > 0 && paragraphs.length > 0 ? paragraphs : [unquoted]),
    unresolved: NONE,
  });
}

function buildQuotesSchema(claims: ShownClaim[], most: number): JsonObject {
  const quote = ({ id, item, statement }: ShownClaim): JsonObject => {
    const text = statement.includes(item) ? statement : `${item}: ${statement}`;
    return constantObjectSchema({ text: text.replace(/[.!?]?$/, (end) => end || '.'), cites: [id] });
  };
  return tupleSchema(splitEvenly(claims, most).map((run) => ({ anyOf: run.map(quote) })));
}

/**
 * Splits a list into at most `count` groups. Choosing once from each group keeps a small model from repeating itself.
 */
function splitEvenly<T>(items: T[], count: number): T[][] {
  const runs = Math.min(count, items.length);
  const edge = (i: number): number => Math.ceil((i * items.length) / runs);
  return Array.from({ length: runs }, (_, i) => items.slice(edge(i), edge(i + 1)));
}
