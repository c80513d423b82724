import type { JsonObject } from '../boundary/json.ts';

export const STRING_SCHEMA = { type: 'string' };

/** The schema of a closed object in which every property is required, unless it is listed as optional. */
export function objectSchema(properties: Record<string, JsonObject>, optional: string[] = []): JsonObject {
  const required = Object.keys(properties).filter((key) => !optional.includes(key));
  return { type: 'object', properties, required, additionalProperties: false };
}

export function arraySchema(items: JsonObject, description: string): JsonObject {
  return { type: 'array', items, description };
}
