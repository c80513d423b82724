import { isObject, type Json, type JsonObject } from '../../boundary/json.ts';
import { allowsNull, isRequired, listBranches, listChoices } from '../requests/schema.ts';

/**
 * Maps JSON that was written for an adapted schema back to the original schema. A null that stood for a missing
 * property is removed, and an enum value gets its declared letter case. Other faults are left for the contract to find.
 */
export function restoreJson(text: string, original: JsonObject): string {
  const value = parseJson(text);
  if (value === undefined) return text;
  const restored = JSON.stringify(restoreValue(value, original));
  return restored === JSON.stringify(value) ? text : restored;
}

export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A model that only read the schema in its prompt often puts its JSON in a Markdown fence. */
export function stripCodeFence(text: string): string {
  const reply = text.trim();
  const opening = /^```(json)?/i.exec(reply);
  return opening && reply.endsWith('```') ? reply.slice(opening[0].length, -3).trim() : reply;
}

function restoreValue(value: Json, schema: JsonObject): Json {
  const shapes = flattenUnion(schema);
  if (typeof value === 'string') return restoreChoice(value, shapes);
  if (Array.isArray(value)) {
    const items = { anyOf: shapes.map((shape) => shape.items).filter(isObject) };
    return value.map((item) => restoreValue(item, items));
  }
  if (!isObject(value)) return value;

  const fitting = shapes.filter((candidate) => matchesBranch(value, candidate));
  const size = Object.keys(value).length;
  const exact = fitting.find((candidate) => Object.keys(candidate.properties ?? {}).length === size);
  const shape = shapes.length === 1 ? shapes[0] : (exact ?? fitting[0]);
  if (!shape) return value;
  const entries = Object.entries(value).flatMap(([name, inner]): [string, Json][] => {
    const property = findPropertySchema(shape, name);
    if (!property) return [[name, inner]];
    const standsForMissing = inner === null && !isRequired(shape, name) && !allowsNull(property);
    return standsForMissing ? [] : [[name, restoreValue(inner, property)]];
  });
  return Object.fromEntries(entries);
}

function flattenUnion(schema: JsonObject): JsonObject[] {
  const branches = listBranches(schema);
  return branches.length > 0 ? branches.flatMap(flattenUnion) : [schema];
}

function restoreChoice(value: string, shapes: JsonObject[]): string {
  const takesAnyText = shapes.some((shape) => !listChoices(shape) && [shape.type].flat().includes('string'));
  if (takesAnyText) return value;
  const choices = new Set(shapes.flatMap((shape) => listChoices(shape) ?? []));
  const [match, rival] = [...choices].filter((choice) => isSameChoice(choice, value));
  return typeof match === 'string' && rival === undefined ? match : value;
}

function isSameChoice(choice: Json, value: Json): boolean {
  if (typeof choice !== 'string' || typeof value !== 'string') return choice === value;
  return choice.toLowerCase() === value.toLowerCase();
}

/** Whether a branch of a union has all these properties, and allows the values that tell branches apart. */
function matchesBranch(value: JsonObject, shape: JsonObject): boolean {
  return Object.entries(value).every(([name, inner]) => {
    const property = findPropertySchema(shape, name);
    return (
      property && (inner === null || (listChoices(property)?.some((choice) => isSameChoice(choice, inner)) ?? true))
    );
  });
}

function findPropertySchema({ properties }: JsonObject, name: string): JsonObject | undefined {
  const property = isObject(properties) && Object.hasOwn(properties, name) ? properties[name] : undefined;
  return isObject(property) ? property : undefined;
}
