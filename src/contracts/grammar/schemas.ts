import type { JsonObject } from '../../boundary/json.ts';
import { objectSchema } from '../../schema/builders.ts';

/** The schema of an array that has exactly these items. */
export function tupleSchema(items: JsonObject[]): JsonObject {
  if (items.length === 0) return { const: [] };
  return { type: 'array', prefixItems: items, items: false, minItems: items.length };
}

/** The schema of one fixed object. Each field is its own `const`, so that the model can use its natural whitespace. */
export function constantObjectSchema(fields: JsonObject): JsonObject {
  return objectSchema(Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, { const: value }])));
}
