import { isObject, type Json, type JsonObject } from '../../boundary/json.ts';

/** The part of JSON Schema that a provider's constrained output accepts. */
export interface SchemaRules {
  /** The keywords that are kept in addition to the structural ones. Any other keyword is moved into the description. */
  keywords: string[];
  formats: string[];
  /** Every property must be required, so an optional one becomes nullable. */
  allRequired?: boolean;
  /** Enums hold only strings, and an object below the root needs a property. */
  openApi?: boolean;
  maxOptional?: number;
  maxUnions?: number;
  maxDepth?: number;
}

export interface AdaptedSchema {
  schema: JsonObject;
  /** The caller's schema with its references inlined, for `restoreJson`. */
  original: JsonObject;
}

const STRUCTURAL_KEYWORDS = [
  'type',
  'properties',
  'required',
  'additionalProperties',
  'items',
  'anyOf',
  'oneOf',
  'description',
];
const NOT_FOR_MODELS = ['$schema', '$id', '$comment', '$anchor', '$defs', 'definitions', 'title'];
const NO_EQUIVALENT = ['allOf', 'patternProperties', 'prefixItems', '$dynamicRef'];
const MAX_NODES = 5000;

class Inexpressible extends Error {}

/**
 * Returns the closest schema that the provider accepts, or undefined if that would exclude a valid value, as it would
 * for a record.
 */
export function adaptSchema(schema: JsonObject, rules: SchemaRules): AdaptedSchema | undefined {
  try {
    const original = inlineReferences(schema);
    const counts = { optional: 0, unions: 0 };
    const adapted = adaptNode(original, { rules, counts, depth: 0 });
    const fits = counts.optional <= (rules.maxOptional ?? Infinity) && counts.unions <= (rules.maxUnions ?? Infinity);
    return fits && adapted.type === 'object' && !adapted.anyOf ? { schema: adapted, original } : undefined;
  } catch (error) {
    if (error instanceof Inexpressible) return undefined;
    throw error;
  }
}

function inlineReferences(root: JsonObject): JsonObject {
  let nodes = 0;
  const visit = (node: Json, open: string[]): JsonObject => {
    if (!isObject(node) || ++nodes > MAX_NODES) throw new Inexpressible();
    const { $ref, ...rest } = node;
    if (typeof $ref === 'string') {
      if (open.includes($ref)) throw new Inexpressible();
      return visit({ ...resolveReference(root, $ref), ...rest }, [...open, $ref]);
    }
    const inner = (child: Json): JsonObject => visit(child, open);
    if (isObject(rest.properties)) rest.properties = mapValues(rest.properties, inner);
    if (rest.items !== undefined) rest.items = inner(rest.items);
    if (Array.isArray(rest.anyOf)) rest.anyOf = rest.anyOf.map(inner);
    if (Array.isArray(rest.oneOf)) rest.oneOf = rest.oneOf.map(inner);
    return rest;
  };
  return visit(root, []);
}

function resolveReference(root: JsonObject, reference: string): JsonObject {
  const [base, ...path] = reference.split('/');
  let node: Json | undefined = base === '#' ? root : undefined;
  for (const step of path) {
    const name = step.replaceAll('~1', '/').replaceAll('~0', '~');
    node = isObject(node) && Object.hasOwn(node, name) ? node[name] : undefined;
  }
  if (!isObject(node)) throw new Inexpressible();
  return node;
}

interface AdaptContext {
  rules: SchemaRules;
  counts: { optional: number; unions: number };
  depth: number;
}

function adaptNode(node: JsonObject, context: AdaptContext): JsonObject {
  const branches = listBranches(node);
  const types = inferTypes(node);
  const shapeless = branches.length === 0 && types.length === 0;
  const mixed = branches.length > 0 && (node.properties !== undefined || node.items !== undefined);
  if (shapeless || mixed || NO_EQUIVALENT.some((keyword) => keyword in node)) throw new Inexpressible();

  const adapted = keepOrDescribe(node, context.rules);
  if (branches.length > 0 || types.length > 1) context.counts.unions++;
  if (branches.length > 0) return { ...adapted, anyOf: branches.map((branch) => adaptNode(branch, context)) };

  adapted.type = types.length > 1 ? types : (types[0] ?? null);
  if (types.includes('object')) Object.assign(adapted, adaptObject(node, context));
  if (types.includes('array')) adapted.items = adaptNode(isObject(node.items) ? node.items : {}, context);
  return adapted;
}

function adaptObject(node: JsonObject, context: AdaptContext): JsonObject {
  const { rules, counts, depth } = context;
  const declared = isObject(node.properties) ? node.properties : undefined;
  const isRecord = node.additionalProperties === undefined ? !declared : node.additionalProperties !== false;
  const names = Object.keys(declared ?? {});
  const tooDeep = depth >= (rules.maxDepth ?? Infinity);
  if (isRecord || tooDeep || (rules.openApi && depth > 0 && names.length === 0)) throw new Inexpressible();

  const required = names.filter((name) => isRequired(node, name));
  counts.optional += names.length - required.length;
  const properties = mapValues(declared ?? {}, (property, name) => {
    const adapted = adaptNode(isObject(property) ? property : {}, { ...context, depth: depth + 1 });
    const needsNull = rules.allRequired && !isRequired(node, name) && !allowsNull(adapted);
    return needsNull ? { anyOf: [adapted, { type: 'null' }] } : adapted;
  });
  return { properties, required: rules.allRequired ? names : required, additionalProperties: false };
}

function keepOrDescribe(node: JsonObject, rules: SchemaRules): JsonObject {
  const kept: JsonObject = {};
  const described: string[] = [];
  for (const [keyword, value] of Object.entries(node)) {
    if (STRUCTURAL_KEYWORDS.includes(keyword) || NOT_FOR_MODELS.includes(keyword) || isSafeIntegerBound(value))
      continue;
    if (!accepts(rules, keyword, value)) described.push(`${keyword}: ${JSON.stringify(value)}`);
    else if (keyword === 'const') kept.enum = [value];
    else kept[keyword] = value;
  }
  const description = [node.description, described.length > 0 && `(${described.join('; ')})`].filter(Boolean).join(' ');
  return description ? { ...kept, description } : kept;
}

/** Zod gives every integer these bounds, which tell a model nothing. */
function isSafeIntegerBound(value: Json): boolean {
  return value === Number.MAX_SAFE_INTEGER || value === Number.MIN_SAFE_INTEGER;
}

function accepts(rules: SchemaRules, keyword: string, value: Json): boolean {
  if (keyword === 'format') return rules.formats.includes(String(value));
  if (keyword !== 'enum' && keyword !== 'const') return rules.keywords.includes(keyword);
  const choices = keyword === 'enum' && Array.isArray(value) ? value : [value];
  return choices.every((choice) =>
    rules.openApi ? typeof choice === 'string' : choice === null || typeof choice !== 'object',
  );
}

export function listBranches(node: JsonObject): JsonObject[] {
  const branches = node.anyOf ?? node.oneOf;
  return Array.isArray(branches) ? branches.filter(isObject) : [];
}

export function listChoices(node: JsonObject): Json[] | undefined {
  if (node.const !== undefined) return [node.const];
  return Array.isArray(node.enum) ? node.enum : undefined;
}

function inferTypes(node: JsonObject): string[] {
  if (node.type !== undefined) return [node.type].flat().map(String);
  if (node.properties) return ['object'];
  if (node.items) return ['array'];
  return [...new Set(listChoices(node)?.map((choice) => (choice === null ? 'null' : typeof choice)))];
}

export function isRequired(node: JsonObject, name: string): boolean {
  return Array.isArray(node.required) && node.required.includes(name);
}

export function allowsNull(node: JsonObject): boolean {
  if (listBranches(node).some(allowsNull)) return true;
  return inferTypes(node).includes('null') && (listChoices(node)?.includes(null) ?? true);
}

function mapValues(object: JsonObject, change: (value: Json, name: string) => Json): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value, name)]));
}
