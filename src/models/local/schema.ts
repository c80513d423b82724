import { asObject, type Json, type JsonObject } from '../../boundary/json.ts';

export function asArray(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/** Resolves a `$ref` within the document. Any other reference resolves to `true`, which allows any value. */
export function resolveReference(root: JsonObject, ref: string): Json {
  if (ref !== '#' && !ref.startsWith('#/')) return true;
  let target: Json = root;
  for (const segment of ref.split('/').slice(1)) {
    const key = decodeURIComponent(segment).replaceAll('~1', '/').replaceAll('~0', '~');
    const children: Map<string, Json> = new Map(Object.entries(target ?? {}));
    target = children.get(key) ?? true;
  }
  return target;
}

/** The alternatives of `anyOf`, `oneOf` or a list of types, each with the keywords that they share. */
export function listAlternatives(schema: JsonObject, root: JsonObject): Json[] | undefined {
  const { anyOf, oneOf, ...shared } = schema;
  const branches = anyOf ?? oneOf;
  if (Array.isArray(branches)) {
    if (!shared.type && !shared.properties) return branches;
    return branches.map((branch) => branch !== false && mergeSchemas([shared, branch], root));
  }
  return Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : undefined;
}

/** Merges schemas that all apply. Where they disagree the last one wins; the contract still checks them all. */
export function mergeSchemas(schemas: Json[], root: JsonObject): JsonObject {
  let merged: JsonObject = {};
  for (const schema of schemas) {
    const { $ref, allOf, ...own } = asObject(schema);
    const inherited = typeof $ref === 'string' ? [resolveReference(root, $ref), ...asArray(allOf)] : asArray(allOf);
    const next = inherited.length > 0 ? mergeSchemas([...inherited, own], root) : own;
    const properties = new Map(Object.entries(asObject(merged.properties)));
    for (const [name, property] of Object.entries(asObject(next.properties))) {
      const earlier = properties.get(name);
      properties.set(name, earlier === undefined ? property : { allOf: [earlier, property] });
    }
    const required = [...asArray(merged.required), ...asArray(next.required)];
    merged = { ...merged, ...next, required };
    if (properties.size > 0) merged.properties = Object.fromEntries(properties);
  }
  return merged;
}

/** The stated type, or the one that the keywords imply. */
export function inferType(schema: JsonObject): Json | undefined {
  if (schema.type) return schema.type;
  if (schema.properties) return 'object';
  return schema.items || schema.prefixItems ? 'array' : undefined;
}

/** The values that `const` or `enum` allow. */
export function listAllowedValues(schema: JsonObject): Json[] | undefined {
  if (schema.const !== undefined) return [schema.const];
  return Array.isArray(schema.enum) ? schema.enum : undefined;
}

/** An array's leading items and the schema of the rest, in the spelling of either draft. */
export function readItemSchemas(schema: JsonObject): { prefix: Json[]; rest: Json } {
  if (Array.isArray(schema.items)) return { prefix: schema.items, rest: schema.additionalItems ?? false };
  const prefix = asArray(schema.prefixItems);
  return { prefix, rest: schema.items ?? prefix.length === 0 };
}
