import type { Brief } from '../../boundary/brief.ts';
import type { CustomContract } from '../../boundary/contract.ts';
import { isObject, type Json, type JsonObject } from '../../boundary/json.ts';
import { splitPath } from '../../boundary/json-path.ts';

/** Narrows the user's schema with the two things that the brief fixes: the boundary id and the scope's items. */
export function buildCustomGrammar({ boundaryId, scope }: Brief, { schema, covers }: CustomContract): JsonObject {
  const own = narrowAtPath(schema, ['boundary_id'], { const: boundaryId });
  return covers && scope.length > 0 ? narrowAtPath(own, splitPath(covers), { enum: [...scope] }) : own;
}

/** Replaces the schema at a path with `narrower`. A path through a reference or an alternative is left unchanged. */
function narrowAtPath(schema: JsonObject, [segment, ...rest]: string[], narrower: JsonObject): JsonObject {
  if (segment === undefined) return narrower;
  const within = (inner: Json | undefined): JsonObject | undefined =>
    isObject(inner) ? narrowAtPath(inner, rest, narrower) : undefined;
  if (segment === '[]') {
    const items = within(schema.items);
    return items ? { ...schema, items } : schema;
  }
  const properties = isObject(schema.properties) ? schema.properties : {};
  const property = within(properties[segment]);
  return property ? { ...schema, properties: { ...properties, [segment]: property } } : schema;
}
