import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { Ajv, ErrorObject, Options } from 'ajv';
import { BrieftreeError, getErrorMessage } from '../boundary/errors.ts';
import { isObject, type Json, type JsonObject, toCanonicalJson } from '../boundary/json.ts';
import { formatPath, type Path, type SchemaFault } from './close.ts';

/** Returns the faults of a value, in words that its author can act on. An empty list means that the value is valid. */
export type Validate = (value: Json) => string[];

const MAX_FAULTS = 20;
const MAX_SHOWN = 80;
const MAX_COMPILED = 500;

const byIdentity = new WeakMap<JsonObject, Promise<Validate>>();
const byContent = new Map<string, Promise<Validate>>();
/** One checker is kept for each dialect, since a meta-schema takes tens of milliseconds to compile. */
const metaCheckers = new Map<unknown, Ajv>();

/** Compiles a schema, or reuses a cached validator. The promise rejects if the schema itself is not valid. */
export function compileSchema(schema: JsonObject): Promise<Validate> {
  const known = byIdentity.get(schema);
  if (known) return known;
  const key = toCanonicalJson(schema);
  const compiled = byContent.get(key) ?? compile(schema);
  if (byContent.size >= MAX_COMPILED) byContent.clear();
  byContent.set(key, compiled);
  byIdentity.set(schema, compiled);
  return compiled;
}

async function compile({ $schema, $async: _, ...schema }: JsonObject): Promise<Validate> {
  const [Dialect, formats] = await Promise.all([loadDialect($schema), import('ajv-formats')]);
  // Each schema gets its own Ajv instance, since an instance refuses an `$id` that it has already seen.
  const ajv = new Dialect({ ...OPTIONS, meta: false, validateSchema: false });
  formats.default.default(ajv);
  const isUri = formats.default.default.get('uri');
  ajv.addFormat('uri', (text) => !ACTIVE_SCHEME.test(text) && typeof isUri === 'function' && isUri(text));
  const validate = ajv.compile(schema);
  return (value) => (validate(value) ? [] : truncateFaults(describeErrors(validate.errors ?? [], value)));
}

const OPTIONS: Options = { allErrors: true, verbose: true, strict: false, logger: false, ownProperties: true };

/** Schemes that run code or carry content, rather than name a document. */
const ACTIVE_SCHEME = /^(?:javascript|vbscript|livescript|data|blob|about|view-source|jar):/i;

async function loadDialect(uri: Json | undefined): Promise<new (options: Options) => Ajv> {
  const name = String(uri ?? '2020-12');
  if (name.includes('2020-12')) return (await import('ajv/dist/2020.js')).Ajv2020;
  if (name.includes('2019-09')) return (await import('ajv/dist/2019.js')).Ajv2019;
  if (/draft-0[67]/.test(name)) return (await import('ajv')).Ajv;
  throw new BrieftreeError('bad-job', `"$schema" is "${name}". Use draft-07, 2019-09 or 2020-12, or leave it out.`);
}

/** Finds where a user's schema breaks the rules of JSON Schema itself. */
export async function checkAgainstMetaSchema({ $schema, ...schema }: JsonObject): Promise<SchemaFault[]> {
  const Dialect = await loadDialect($schema);
  const ajv = metaCheckers.get(Dialect) ?? new Dialect(OPTIONS);
  metaCheckers.set(Dialect, ajv);
  if (ajv.validateSchema(schema)) return [];
  const first = new Map((ajv.errors ?? []).toReversed().map((error) => [error.instancePath, error]));
  return [...first.values()].toReversed().map((error) => describeError(error, schema));
}

function describeErrors(errors: ErrorObject[], value: Json): string[] {
  const unions = new Set(errors.filter(isUnion).map((error) => error.instancePath));
  const isBranchType = (error: ErrorObject): boolean => error.keyword === 'type' && unions.has(error.instancePath);
  // In a union, only the branches of the value's own type say what is wrong. The others add noise.
  const entered = new Set(errors.filter((e) => !isUnion(e) && !isBranchType(e)).flatMap(listEnclosingPointers));
  const types = new Map<string, string[]>();
  for (const { instancePath, params } of errors.filter(isBranchType)) {
    types.set(instancePath, (types.get(instancePath) ?? []).concat(params.type));
  }
  const faults = errors.flatMap((error): ErrorObject[] => {
    if (error.keyword === 'if' || isBranchType(error)) return [];
    if (!isUnion(error)) return [error];
    const type = types.get(error.instancePath) ?? [];
    if (!entered.has(error.instancePath))
      return type.length ? [{ ...error, keyword: 'type', params: { type } }] : [error];
    return Array.isArray(error.schema) && error.schema.length - type.length > 1 ? [error] : [];
  });
  return [
    ...new Set(
      faults.map((error) => describeError(error, value)).map(({ path, message }) => formatFault(path, message)),
    ),
  ];
}

function isUnion(error: ErrorObject): boolean {
  return error.keyword === 'anyOf' || error.keyword === 'oneOf';
}

function listEnclosingPointers({ instancePath }: ErrorObject): string[] {
  return instancePath.split('/').map((_, i, parts) => parts.slice(0, i + 1).join('/'));
}

const FORMATS = new Map([
  ['date', 'a date (YYYY-MM-DD)'],
  ['date-time', 'a date and time (YYYY-MM-DDThh:mm:ssZ)'],
  ['uri', 'the URL of a document (https://…)'],
  ['email', 'an email address'],
]);

function describeError(error: ErrorObject, root: Json): SchemaFault {
  const { keyword, params, parentSchema } = error;
  const path = parsePointer(error.instancePath, root);
  const got = (rule: string): SchemaFault => ({
    path,
    message: `${rule}, got ${describeValue(error.data)}`,
  });
  switch (keyword) {
    case 'required':
      return { path: [...path, params.missingProperty], message: 'is missing' };
    case 'additionalProperties':
    case 'unevaluatedProperties': {
      const fields = Object.keys(parentSchema?.properties ?? {}).join(', ');
      const message = `is not allowed${fields && ` (the fields here are ${fields})`}`;
      return { path: [...path, params.additionalProperty ?? params.unevaluatedProperty], message };
    }
    case 'type':
      return got(`must be ${[...new Set<string>([params.type].flat())].map(withArticle).join(' or ')}`);
    case 'enum':
      return got(`must be one of ${params.allowedValues.slice(0, MAX_FAULTS).map(describeValue).join(', ')}`);
    case 'const':
      return got(`must be ${describeValue(params.allowedValue)}`);
    case 'format':
      return got(`must be ${FORMATS.get(params.format) ?? `in the format "${params.format}"`}`);
    case 'anyOf':
    case 'oneOf':
      return { path, message: `must match ${params.passingSchemas ? 'only ' : ''}one of its allowed forms` };
    default:
      return got((error.message ?? 'is not valid').replace('NOT', 'not'));
  }
}

function withArticle(type: string): string {
  return type === 'null' ? type : `${/^[aeiou]/.test(type) ? 'an' : 'a'} ${type}`;
}

/** Converts a JSON Pointer to a path. It needs the value to tell whether `/0` is an index or a key. */
function parsePointer(pointer: string, root: Json): Path {
  let value: Json | undefined = root;
  return pointer
    .split('/')
    .slice(1)
    .map((part) => {
      const key = part.replaceAll('~1', '/').replaceAll('~0', '~');
      const parent: Json | undefined = value;
      value = Array.isArray(parent) ? parent[Number(key)] : isObject(parent) ? parent[key] : undefined;
      return Array.isArray(parent) ? Number(key) : key;
    });
}

function describeValue(value: unknown): string {
  if (Array.isArray(value)) return `an array of ${value.length}`;
  if (isObject(value)) return 'an object';
  return JSON.stringify(
    typeof value === 'string' && value.length > MAX_SHOWN ? `${value.slice(0, MAX_SHOWN)}…` : value,
  );
}

function formatFault(path: readonly PropertyKey[], message: string): string {
  return `${formatPath(path) || 'the value'}: ${message}`;
}

function truncateFaults(faults: string[]): string[] {
  const more = faults.length - MAX_FAULTS;
  return more > 0 ? [...faults.slice(0, MAX_FAULTS), `and ${more} more`] : faults;
}

export function isStandardSchema(schema: unknown): schema is StandardSchemaV1 {
  if ((typeof schema !== 'object' && typeof schema !== 'function') || schema === null) return false;
  return '~standard' in schema;
}

/**
 * Returns the JSON Schema of a schema's input. It omits refinements and transforms, which `runStandardValidator`
 * applies.
 */
export function toJsonSchema(schema: JsonObject | StandardSchemaV1): JsonObject {
  if (!isStandardSchema(schema)) return schema;
  const { vendor, jsonSchema }: StandardSchemaV1.Props & Partial<StandardJSONSchemaV1.Props> = schema['~standard'];
  if (!jsonSchema) {
    const fix = 'Use a library with Standard JSON Schema, such as Zod, or give a JSON Schema.';
    throw new BrieftreeError('bad-job', `This ${vendor} schema cannot describe itself to a model. ${fix}`);
  }
  try {
    return JSON.parse(JSON.stringify(jsonSchema.input({ target: 'draft-2020-12' })));
  } catch (cause) {
    const message = `This ${vendor} schema has no JSON form: ${getErrorMessage(cause)}. Use only types that JSON has.`;
    throw new BrieftreeError('bad-job', message, { cause });
  }
}

/** Whether this is a schema of Zod 3, or of a Zod 4 that cannot yet give its own JSON Schema. */
export function isOlderZodSchema(schema: unknown): schema is StandardSchemaV1 {
  return isStandardSchema(schema) && schema['~standard'].vendor === 'zod' && !('jsonSchema' in schema['~standard']);
}

/** Does what `toJsonSchema` does, and for an older Zod first loads the AI SDK's converter. */
export async function loadJsonSchema(schema: JsonObject | StandardSchemaV1): Promise<JsonObject> {
  if (!isOlderZodSchema(schema)) return toJsonSchema(schema);
  const { asSchema } = await import('@ai-sdk/provider-utils');
  return JSON.parse(JSON.stringify(await asSchema(schema as never).jsonSchema));
}

/** Runs the user's own validator. If the validator throws, the value is refused. */
export async function runStandardValidator(
  schema: StandardSchemaV1,
  value: unknown,
): Promise<{ value: unknown } | { faults: string[] }> {
  try {
    const result = await schema['~standard'].validate(value);
    if (!result.issues) return { value: result.value };
    const faults = result.issues.map(({ path = [], message }) =>
      formatFault(
        path.map((part) => (typeof part === 'object' ? part.key : part)),
        message,
      ),
    );
    return { faults: truncateFaults(faults) };
  } catch (error) {
    return { faults: [formatFault([], getErrorMessage(error))] };
  }
}
