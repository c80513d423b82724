import type { FindingsContract } from '../boundary/contract.ts';
import { isObject, type Json, type JsonObject } from '../boundary/json.ts';
import { arraySchema, objectSchema, STRING_SCHEMA } from '../schema/builders.ts';

// A claim is one flat object. With its inputs it has 9 optional properties and 3 unions, which every provider accepts.

const OPTIONAL_KEYS = ['quote', 'row', 'column', 'name', 'formula', 'inputs'];

const INPUT = objectSchema(
  { name: STRING_SCHEMA, passage: STRING_SCHEMA, quote: STRING_SCHEMA, row: STRING_SCHEMA, column: STRING_SCHEMA },
  OPTIONAL_KEYS.filter((key) => key !== 'name'),
);

export function buildFindingsSchema({ questions }: FindingsContract): JsonObject {
  const claim = buildClaimSchema({ question: { type: 'string', enum: questions.map(({ id }) => id) } });
  return objectSchema({
    claims: arraySchema(claim, 'One for each question that the passages answer.'),
    unresolved: arraySchema(STRING_SCHEMA, '"QUESTION_ID: reason" for each question that they do not.'),
    summary: describe('One or two sentences.'),
  });
}

/** The schema of a claim that points. `subject` has the keys that say what it answers. */
export function buildClaimSchema(subject: Record<string, JsonObject>): JsonObject {
  return objectSchema(
    {
      ...subject,
      passage: describe("Id of the passage that states it, or that has a formula's first input."),
      quote: describe('The words that carry the answer, copied exactly.'),
      row: describe('The label of its row in a table, as printed.'),
      column: describe('The header of its column, as printed.'),
      formula: describe('Arithmetic over the names of inputs, such as (a - b) / b * 100.'),
      inputs: arraySchema(INPUT, 'Each figure of the formula, with a quote, or a row and a column.'),
      name: describe('Which of several answers this is.'),
      statement: describe('The answer, as one sentence that can stand alone.'),
      value: {
        type: ['number', 'string', 'boolean', 'null'],
        description: 'The figure as printed, or a short answer.',
      },
      unit: { type: ['string', 'null'], description: 'With the scale that the passage states, as in "USD millions".' },
      asOf: { type: ['string', 'null'], description: 'When it holds or its period ends: YYYY-MM-DD, YYYY-MM or YYYY.' },
    },
    [...OPTIONAL_KEYS, 'type'],
  );
}

function describe(description: string): JsonObject {
  return { type: 'string', description };
}

/** A null pointer key is an absent one. A claim that points may leave to code whatever code reads at the place. */
export function normalizeFindings(value: Json): Json {
  if (!isObject(value) || !Array.isArray(value.claims)) return value;
  return { ...value, claims: value.claims.map((claim) => (isObject(claim) ? normalizeClaim(claim) : claim)) };
}

function normalizeClaim(written: JsonObject): JsonObject {
  const claim = dropNullKeys(written);
  if (!claim.quote && !claim.row && !claim.formula) return claim;
  const defaults = { passage: '', value: null, unit: null, asOf: null };
  if (!Array.isArray(claim.inputs)) return { ...defaults, ...claim };
  const inputs = claim.inputs.map((input) => (isObject(input) ? { passage: '', ...dropNullKeys(input) } : input));
  return { ...defaults, ...claim, inputs };
}

function dropNullKeys(fields: JsonObject): JsonObject {
  const isKept = ([key, field]: [string, Json]): boolean =>
    field !== null || ![...OPTIONAL_KEYS, 'passage', 'type'].includes(key);
  return Object.fromEntries(Object.entries(fields).filter(isKept));
}
