import type { JsonObject } from '../boundary/json.ts';

export const STRING_SCHEMA = { type: 'string' };

/** The schema of a closed object in which every property is required. */
export function objectSchema(properties: Record<string, JsonObject>): JsonObject {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
}

export function arraySchema(items: JsonObject, description: string): JsonObject {
  return { type: 'array', items, description };
}
