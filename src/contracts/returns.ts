import type { Assertion, Sentence } from '../boundary/claim.ts';
import type { Contract, Question } from '../boundary/contract.ts';
import type { JsonObject } from '../boundary/json.ts';

// The returns of the built-in contracts, each as a type and as the schema that a model is given.

export interface FindingsReturn {
  claims: (Assertion & { question: string; passage: string })[];
  unresolved: string[];
  summary: string;
}

export interface SelectionReturn {
  keep: string[];
  summary: Sentence[];
  unresolved: string[];
}

export interface ProseReturn {
  paragraphs: Sentence[][];
  unresolved: string[];
}

/** Stands where a sentence was dropped. */
export const DROPPED_SENTENCE = '[A sentence was dropped here: its figures are not in the claims that it cites.]';

export function objectOf(properties: Record<string, JsonObject>): JsonObject {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
}

function listOf(items: JsonObject, description: string): JsonObject {
  return { type: 'array', items, description };
}

const TEXT = { type: 'string' };
const UNRESOLVED = listOf(TEXT, 'What you could not establish, beyond what your children already list.');
const SENTENCE = objectOf({
  cites: listOf(TEXT, 'Ids of the claims that this sentence rests on.'),
  text: { type: 'string', description: 'One sentence.' },
});

const SELECTION = objectOf({
  keep: listOf(TEXT, 'Ids of the claims to hand up.'),
  summary: listOf(SENTENCE, 'A few sentences.'),
  unresolved: UNRESOLVED,
});

const PROSE = objectOf({
  paragraphs: { ...listOf(listOf(SENTENCE, 'One paragraph.'), 'The write-up.'), minItems: 1 },
  unresolved: UNRESOLVED,
});

const PLAIN = objectOf({ message: { type: 'string', description: 'Your whole answer.' } });

function findingsSchema(questions: Question[]): JsonObject {
  const claim = objectOf({
    question: { type: 'string', enum: questions.map(({ id }) => id) },
    passage: { type: 'string', description: 'Id of the passage that states it.' },
    statement: { type: 'string', description: 'The answer, as one sentence that can stand alone.' },
    value: { type: ['number', 'string', 'null'], description: 'The figure as printed, or a short answer in words.' },
    unit: { type: ['string', 'null'], description: 'With the scale that the passage states, as in "USD millions".' },
    asOf: { type: ['string', 'null'], description: 'When it holds or its period ends: YYYY-MM-DD, YYYY-MM or YYYY.' },
  });
  return objectOf({
    claims: listOf(claim, 'One for each question that the passages answer.'),
    unresolved: listOf(TEXT, '"QUESTION_ID: reason" for each question that they do not.'),
    summary: { type: 'string', description: 'One or two sentences.' },
  });
}

/** The schema of a return. For a plain reply it is the input of `finish`. */
export function getReturnSchema(contract: Contract): JsonObject {
  switch (contract.kind) {
    case 'custom':
      return contract.schema;
    case 'findings':
      return findingsSchema(contract.questions);
    case 'selection':
      return SELECTION;
    case 'prose':
      return PROSE;
    case 'plain':
      return PLAIN;
  }
}
