import type { StandardSchemaV1 } from '@standard-schema/spec';
import { isObject, type Json, type JsonObject } from '../boundary/json.ts';
import { compileSchema, isStandardSchema, runStandardValidator } from '../schema/validator.ts';

export type InputSchema<Input> = StandardSchemaV1<unknown, Input> | JsonObject;

/** Parses a tool's input with its schema. Throws an error for the model that names each invalid field. */
export async function parseInput<Input>(schema: InputSchema<Input>, raw: Json): Promise<Input> {
  const checked = await validateInput(schema, raw);
  if ('faults' in checked) throw new Error(`The input is not valid: ${checked.faults.join('; ')}`);
  return checked.value;
}

/** Some models send `null` for each argument that they do not use. */
export function dropNulls(raw: Json): Json {
  return isObject(raw) ? Object.fromEntries(Object.entries(raw).filter(([, value]) => value !== null)) : raw;
}

export async function validateInput<Input>(
  schema: InputSchema<Input>,
  raw: Json,
): Promise<{ value: Input } | { faults: string[] }> {
  if (isStandardSchema(schema)) {
    const result = await runStandardValidator(schema, raw);
    return 'faults' in result ? result : { value: result.value as Input };
  }
  const faults = (await compileSchema(schema))(raw);
  return faults.length > 0 ? { faults } : { value: raw as Input };
}
