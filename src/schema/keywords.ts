import { isObject, type Json, type JsonObject } from '../boundary/json.ts';

export const UNIONS = ['anyOf', 'oneOf'];

/** Lists the alternatives that these schemas allow, following references and unions. */
export function listAlternatives(schemas: Json[], root: JsonObject): JsonObject[] {
  const seen = new Set(schemas);
  const forms: JsonObject[] = [];
  for (const schema of seen) {
    const node = isObject(schema) ? schema : {};
    const others =
      typeof node.$ref === 'string'
        ? [resolveRef(node.$ref, root) ?? true]
        : UNIONS.flatMap((key) => getArrayKeyword(node, key));
    if (others.length === 0 || node.properties || node.type) forms.push(node);
    if (!node.properties) for (const other of others) seen.add(other);
  }
  return forms;
}

export function isStringSchema(form: JsonObject): boolean {
  if (form.type) return [form.type].flat().includes('string');
  return [form.enum ?? form.const].flat().every((value) => typeof value === 'string');
}

export function resolveRef(ref: string, root: JsonObject): Json | undefined {
  const [start, ...keys] = ref.split('/');
  let node: Json | undefined = start === '#' ? root : undefined;
  for (const written of keys) {
    const key = unescapePointer(written);
    if (Array.isArray(node)) node = node[Number(key)];
    else node = isObject(node) && Object.hasOwn(node, key) ? node[key] : undefined;
  }
  return node;
}

function unescapePointer(key: string): string {
  try {
    return decodeURIComponent(key).replaceAll('~1', '/').replaceAll('~0', '~');
  } catch {
    return key;
  }
}

export function getProperties(schema: JsonObject): JsonObject {
  return isObject(schema.properties) ? schema.properties : {};
}

export function getArrayKeyword(schema: JsonObject, key: string): Json[] {
  const value = schema[key];
  return Array.isArray(value) ? value : [];
}

export function mapValues(object: JsonObject, change: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}
