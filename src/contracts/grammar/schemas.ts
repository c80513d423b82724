import type { JsonObject } from '../../boundary/json.ts';
import { objectSchema } from '../../schema/builders.ts';

/** An array of exactly these items. */
export function tupleSchema(items: JsonObject[]): JsonObject {
  if (items.length === 0) return { const: [] };
  return { type: 'array', prefixItems: items, items: false, minItems: items.length };
}

/** Field by field, not one `const`, so that the model may space it as it would by itself. */
export function constantObjectSchema(fields: JsonObject): JsonObject {
  return objectSchema(Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, { const: value }])));
}
