import { isObject, type Json, type JsonObject } from '../../boundary/json.ts';
import type { ErrorReport } from './error-report.ts';

/** A field of a request. In its path, `*` stands for every item of a list. */
export interface Field {
  path: string[];
  value: Json;
}

/** Removes a field, or renames it if `to` is set. */
export interface FieldEdit {
  path: string[];
  to?: string;
  /** Set if the provider refused this value, and may take another. */
  onlyValue?: Json;
}

const BOUND = /^(max_?(completion_|output_?|new_)?tokens|num_predict)$/i;
/** Without these a request would mean something else. Ollama's three keep it from dropping messages in silence. */
const REQUIRED =
  /^(model|messages|input|prompt|contents|system|systemInstruction|instructions|tools|toolConfig|type|anthropic_version|num_ctx|truncate|shift|headers|abortSignal)$/;
/** An output format is never just cut out, since its schema must then go in the prompt. */
const FORMAT = /^(response_?(format|(json)?schema|mimetype)|(output_)?format)$/i;
/** These only group other fields. */
const GROUP = /^(generationConfig|inferenceConfig|options|providerOptions|text|output_config)$/;
const LIST_FIELDS = [
  'messages.*.reasoning_content',
  'messages.*.reasoning_details',
  'messages.*.tool_calls.*.extra_content',
  'messages.*.content.*.cache_control',
  'system.*.cache_control',
  'tools.*.strict',
  'tools.*.eager_input_streaming',
].map((path) => path.split('.'));

export function isBound({ path }: Field): boolean {
  return BOUND.test(path.at(-1) ?? '') && !path.includes('reasoning');
}

/** The fields that a request can do without, and its bound on the reply. */
export function listFields(request: JsonObject): Field[] {
  const inLists = LIST_FIELDS.filter((path) => hasPath(request, path)).map((path) => ({ path, value: null }));
  return [...listSettings(request, []), ...inLists];
}

function listSettings(object: JsonObject, parent: string[]): Field[] {
  return Object.entries(object).flatMap(([name, value]) => {
    if (value === undefined || REQUIRED.test(name) || FORMAT.test(name)) return [];
    const path = [...parent, name];
    const inner = isObject(value) ? listSettings(value, path) : [];
    const isGroup = GROUP.test(name) || parent.at(-1) === 'providerOptions';
    return isGroup ? inner : [{ path, value }, ...inner];
  });
}

function hasPath(value: Json | undefined, [name, ...rest]: string[]): boolean {
  if (name === undefined) return value !== undefined;
  if (name === '*') return Array.isArray(value) && value.some((item) => hasPath(item, rest));
  return isObject(value) && hasPath(value[name], rest);
}

/** The field that an error is about: the one that it gives as its parameter, or quotes, or else mentions first. */
export function findNamedField(fields: Field[], { params, message }: ErrorReport): Field | undefined {
  const quoted = message.match(/(?<=['"`])[\w.[\]]+(?=['"`])/g) ?? [];
  // A field after these words is the provider's advice, or a list of what it takes.
  const complaint = message.split(/\b(?:supported|allowed|valid) (?:parameters|fields)\b|expected one of/i)[0] ?? '';
  for (const text of [params.join(' '), quoted.filter((name) => complaint.includes(name)).join(' '), complaint]) {
    const named = fields
      .map((field) => ({ field, at: text.search(namePattern(field)), size: field.path.join('.').length }))
      .filter(({ at }) => at !== -1);
    const [first] = named
      .filter(({ field }) => !named.some((other) => isInside(other.field.path, field.path)))
      .sort((a, b) => a.at - b.at || b.size - a.size);
    if (first) return first.field;
  }
  // Providers have many names for this setting, and their errors often use none of them.
  const aboutReasoning = /\b(thinking|reasoning)\b/i.test(complaint);
  return fields.find(({ path }) => aboutReasoning && /^(think|reasoning)/.test(path.at(-1) ?? ''));
}

export function isInside(path: string[], parent: string[]): boolean {
  return path.length > parent.length && parent.every((name, index) => path[index] === name);
}

/** Matches a field's name in any of its spellings: `top_p`, `topP` or `top p`. */
function namePattern({ path }: Field): RegExp {
  const words = (path.at(-1) ?? '').split(/[\W_]+|(?<=[a-z])(?=[A-Z])/);
  return new RegExp(`(?<![\\w-])${words.join('[_ -]?')}(?![\\w-])`, 'i');
}

/** Returns a copy of `request` with the edits made in order. */
export function editFields<T>(request: T, edits: FieldEdit[]): T {
  return edits.reduce((edited, edit) => editField(edited, edit.path, edit) as T, request);
}

function editField(value: unknown, [name = '', ...rest]: string[], edit: FieldEdit): unknown {
  if (name === '*' && Array.isArray(value)) return value.map((item) => editField(item, rest, edit));
  if (!isObject(value) || value[name] === undefined) return value;
  const { [name]: inner, ...others } = value;
  if (rest.length > 0) {
    const edited = editField(inner, rest, edit);
    return isObject(edited) && Object.keys(edited).length === 0 ? others : { ...value, [name]: edited };
  }
  if (edit.onlyValue !== undefined && edit.onlyValue !== inner) return value;
  return edit.to ? { ...others, [edit.to]: inner } : others;
}
