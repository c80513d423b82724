import type { Assertion, FormulaInput, Pointer } from '../boundary/claim.ts';
import { isObject, type Json, type JsonObject } from '../boundary/json.ts';

/**
 * Reads an assertion from a claim as its author wrote it. An empty pointer key is left out, so that the claim has the
 * same id as one that never had the key.
 */
export function readAssertion(fields: JsonObject): Assertion {
  const { statement, value, unit, asOf, as_of: otherAsOf, formula, inputs } = fields;
  return {
    statement: String(statement),
    value: typeof value === 'number' || typeof value === 'boolean' ? value : (readText(value) ?? null),
    unit: readText(unit) ?? null,
    asOf: readText(asOf) ?? readText(otherAsOf) ?? null,
    ...pickTexts(fields, ['name']),
    ...(readText(formula) && Array.isArray(inputs ?? [])
      ? { formula: String(formula), inputs: ((inputs ?? []) as Json[]).filter(isObject).map(readInput) }
      : readPointer(fields)),
  };
}

/** Whether a claim says where its answer stands. */
export function isPointed(assertion: Assertion): boolean {
  return hasPointer(assertion) || Boolean(assertion.formula);
}

export function hasPointer({ quote, row, column }: Pointer): boolean {
  return Boolean(quote || row || column);
}

function readInput(fields: JsonObject): FormulaInput {
  return { name: readText(fields.name) ?? '', ...pickTexts(fields, ['passage']), ...readPointer(fields) };
}

function readPointer(fields: JsonObject): Pointer {
  return pickTexts(fields, ['quote', 'row', 'column']);
}

function pickTexts<Key extends string>(fields: JsonObject, keys: Key[]): Partial<Record<Key, string>> {
  const present = keys.filter((key) => readText(fields[key])?.trim());
  return Object.fromEntries(present.map((key) => [key, fields[key]])) as Partial<Record<Key, string>>;
}

function readText(field: Json | undefined): string | undefined {
  return typeof field === 'string' && field !== '' ? field : undefined;
}
