import { isObject, type Json, type JsonObject, toCanonicalJson } from '../boundary/json.ts';
import {
  getArrayKeyword,
  getProperties,
  isStringSchema,
  listAlternatives,
  mapValues,
  resolveRef,
  UNIONS,
} from './keywords.ts';

export type Path = (string | number)[];

/** What is wrong at `path` inside a schema, and how to fix it. */
export interface SchemaFault {
  path: Path;
  message: string;
}

export interface ClosedSchema {
  schema: JsonObject;
  addedUnresolved: boolean;
}

const MAX_DEPTH = 64;
const MAX_PARTS = 20_000;

/** `['companies', 0, 'name']` becomes `companies[0].name`. */
export function formatPath(path: readonly PropertyKey[]): string {
  const parts = path.map((key) => {
    if (typeof key === 'number') return `[${key}]`;
    return /^[\p{L}_$][\p{L}\p{N}_$-]*$/u.test(String(key)) ? `.${String(key)}` : `[${JSON.stringify(String(key))}]`;
  });
  return parts.join('').replace(/^\./, '');
}

/**
 * Closes each object that has `properties` and no `additionalProperties` of its own, at every level, so that a return
 * cannot carry undeclared fields. It also adds `unresolved`. The given schema is not changed.
 */
export function closeSchema(schema: JsonObject): ClosedSchema | SchemaFault {
  try {
    const walk: WalkState = { root: schema, parts: 0 };
    const root = close(mergeAllOf(schema, [], walk, true), [], walk);
    if (!isObject(root) || ![root.type].flat().every((type) => type === 'object')) {
      throw new UnclosableSchemaError(
        [],
        'must describe an object. Write `type: object`, and put the rest under `properties`.',
      );
    }
    return addUnresolved(root);
  } catch (error) {
    if (error instanceof UnclosableSchemaError) return { path: error.path, message: error.message };
    throw error;
  }
}

class UnclosableSchemaError extends Error {
  readonly path: Path;

  constructor(path: Path, message: string) {
    super(message);
    this.path = path;
  }
}

interface WalkState {
  root: JsonObject;
  parts: number;
}

const CONDITIONALS = ['if', 'then', 'else', 'dependentSchemas', 'dependencies'];
const SCHEMA_MAP_KEYWORDS = ['properties', 'patternProperties', '$defs', 'definitions'];
const SUBSCHEMA_KEYWORDS = ['items', 'prefixItems', 'additionalItems', 'unevaluatedItems', 'additionalProperties'];

function close(schema: Json, path: Path, walk: WalkState): Json {
  if (!isObject(schema)) return schema;
  const node = mergeAllOf(schema, path, walk, 'properties' in schema || 'allOf' in schema);
  const inner = (value: Json, ...keys: Path): Json =>
    Array.isArray(value) ? value.map((one, i) => inner(one, ...keys, i)) : close(value, [...path, ...keys], walk);

  const hasFields = isObject(node.properties);
  const isOpen = (node.additionalProperties ?? node.unevaluatedProperties ?? false) !== false;
  if (!isOpen) checkRefinements(node, path, walk);

  const closed = mapValues(node, (value, key) => {
    if (SCHEMA_MAP_KEYWORDS.includes(key) && isObject(value))
      return mapValues(value, (one, name) => inner(one, key, name));
    return SUBSCHEMA_KEYWORDS.includes(key) || (UNIONS.includes(key) && !hasFields) ? inner(value, key) : value;
  });
  return hasFields && !isOpen ? { type: 'object', ...closed, additionalProperties: false } : closed;
}

/**
 * Keywords such as `then` and `allOf` may narrow an object's `properties`. This throws if they add a field, because the
 * closed object could never accept it.
 */
function checkRefinements(node: JsonObject, path: Path, walk: WalkState): void {
  const visit = (schema: Json, base: JsonObject, at: Path): void => {
    if (!isObject(schema)) return;
    const part = schema === base ? base : mergeAllOf(schema, at, walk, true);
    const fields = getProperties(base);
    const isClosed = isObject(base.properties) && !base.patternProperties && !base.additionalProperties;
    const added = Object.keys(getProperties(part)).find((name) => !Object.hasOwn(fields, name));
    if (added !== undefined && (isClosed || !base.additionalProperties)) {
      const fix = 'List every field under its `properties`, or make each alternative a whole object under `anyOf`.';
      throw new UnclosableSchemaError(
        [...at, 'properties', added],
        `cannot be closed: the object around it lacks this field. ${fix}`,
      );
    }
    const missing = getArrayKeyword(part, 'required').find((name) => !Object.hasOwn(fields, String(name)));
    if (missing !== undefined && isClosed) {
      throw new UnclosableSchemaError(
        [...at, 'required'],
        `names "${missing}", which is not a field. Add it under \`properties\`.`,
      );
    }
    for (const [name, field] of part === base ? [] : Object.entries(getProperties(part))) {
      const own = fields[name];
      if (isObject(own)) visit(field, mergeAllOf(own, at, walk, true), [...at, 'properties', name]);
    }
    for (const [keys, refinement] of listRefinements(part, isObject(base.properties))) {
      visit(refinement, base, [...at, ...keys]);
    }
  };
  visit(node, node, path);
}

function listRefinements(node: JsonObject, withUnions: boolean): [Path, Json][] {
  const keys = ['allOf', 'then', 'else', 'dependentSchemas', 'dependencies', ...(withUnions ? UNIONS : [])];
  return keys.flatMap((key): [Path, Json][] => {
    const value = node[key];
    if (typeof value !== 'object' || value === null) return [];
    if (key === 'then' || key === 'else') return [[[key], value]];
    return Object.entries(value).map(([name, one]) => [[key, Array.isArray(value) ? Number(name) : name], one]);
  });
}

/** Merges `allOf` and, with `inlineRef`, `$ref` into one schema. Keywords that cannot be merged stay in `allOf`. */
function mergeAllOf(schema: JsonObject, path: Path, walk: WalkState, inlineRef: boolean, depth = 0): JsonObject {
  if (path.length > 2 * MAX_DEPTH || depth > MAX_DEPTH || ++walk.parts > MAX_PARTS) {
    const limits = `over ${MAX_DEPTH} levels or ${MAX_PARTS} parts`;
    throw new UnclosableSchemaError(
      path.slice(0, 4),
      `cannot be closed: it is merged into itself, or has ${limits}. Simplify it.`,
    );
  }
  const { allOf: _, $ref, ...own } = schema;
  const target = typeof $ref === 'string' ? resolveRef($ref, walk.root) : undefined;
  if ($ref !== undefined && target === undefined) {
    throw new UnclosableSchemaError(
      [...path, '$ref'],
      'leads nowhere in this schema. Point it at "#/$defs/NAME", and define that.',
    );
  }
  const parts = [...(inlineRef && target !== undefined ? [target] : []), ...getArrayKeyword(schema, 'allOf')];
  const result: JsonObject = $ref === undefined || inlineRef ? own : { $ref, ...own };
  const rest: Json[] = [];
  for (const part of parts) {
    if (part === false) rest.push(part);
    if (isObject(part)) rest.push(...mergeKeywords(result, mergeAllOf(part, path, walk, true, depth + 1), path));
  }
  return rest.length > 0 ? { ...result, allOf: rest } : result;
}

const NOT_INHERITED = ['$id', '$schema', '$anchor', '$defs', 'definitions', 'allOf', '__proto__'];
const ANNOTATIONS = ['title', 'description', 'default', 'examples', '$comment'];

/** Adds the keywords of `part` to `into`, and returns as separate schemas those that cannot be merged. */
function mergeKeywords(into: JsonObject, part: JsonObject, path: Path): Json[] {
  const entries = Object.entries(part).filter(([key]) => !NOT_INHERITED.includes(key));
  const conditional = entries.filter(([key]) => CONDITIONALS.includes(key));
  const apart = [
    ...getArrayKeyword(part, 'allOf'),
    ...(conditional.length > 0 ? [Object.fromEntries(conditional)] : []),
  ];
  for (const [key, value] of entries.filter(([key]) => !CONDITIONALS.includes(key))) {
    const mine = Object.hasOwn(into, key) ? into[key] : undefined;
    const both =
      mine === undefined || toCanonicalJson(mine) === toCanonicalJson(value) ? value : combineKeyword(key, mine, value);
    if (both === undefined) apart.push({ [key]: value });
    else into[key] = both;
  }
  if (Array.isArray(into.type) && into.type.length === 0) {
    throw new UnclosableSchemaError(
      [...path, 'allOf'],
      'asks for types that no value has at once. Keep one, or use `anyOf`.',
    );
  }
  return apart;
}

function combineKeyword(key: string, a: Json, b: Json): Json | undefined {
  if (ANNOTATIONS.includes(key)) return a;
  if (key === 'required') return [...new Set([a, b].flat())];
  if (key === 'type') {
    const fits = (type: Json, other: Json[]): boolean =>
      other.includes(type) || (type === 'integer' && other.includes('number'));
    const [left, right] = [[a].flat(), [b].flat()];
    const types = [...new Set([...left.filter((t) => fits(t, right)), ...right.filter((t) => fits(t, left))])];
    return types.length === 1 ? types[0] : types;
  }
  if (SUBSCHEMA_KEYWORDS.includes(key) && (a === false || b === false)) return false;
  if (!isObject(a) || !isObject(b)) return undefined;
  if (SUBSCHEMA_KEYWORDS.includes(key)) return { allOf: [a, b] };
  if (!SCHEMA_MAP_KEYWORDS.includes(key)) return undefined;
  return { ...a, ...mapValues(b, (one, name) => (Object.hasOwn(a, name) ? { allOf: [a[name] ?? true, one] } : one)) };
}

function addUnresolved(root: JsonObject): ClosedSchema {
  if (!root.properties && UNIONS.some((key) => key in root)) {
    throw new UnclosableSchemaError(
      [],
      'must describe one object. Put the alternatives in a field under `properties`.',
    );
  }
  const list = { type: 'array', items: { type: 'string' } };
  const own = getProperties(root).unresolved;
  if (own !== undefined) {
    const forms = listAlternatives([own], root);
    const entries = listAlternatives(
      forms.map(({ items }) => items ?? true),
      root,
    );
    if (forms.every(({ type }) => type === 'array') && entries.every(isStringSchema))
      return { schema: root, addedUnresolved: false };
    const fix = 'Write `{ type: array, items: { type: string } }`, or remove it and it is added for you.';
    throw new UnclosableSchemaError(['properties', 'unresolved'], `must be a list of strings. ${fix}`);
  }
  const schema: JsonObject = { ...root, properties: { ...getProperties(root), unresolved: list } };
  if (root.propertyNames) schema.propertyNames = { anyOf: [root.propertyNames, { const: 'unresolved' }] };
  return { schema, addedUnresolved: true };
}
