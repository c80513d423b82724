import { type Json, type JsonObject, parseLoosely } from '../boundary/json.ts';

// These read the arguments of a call as models write them. Each adds what it cannot read to `faults`.

/** Models trained on OpenHands add these to every call. */
const IGNORED_ARGUMENTS = ['summary', 'security_risk', 'kind'];

export function checkArgumentNames(args: JsonObject, known: string[]): string[] {
  return Object.keys(args)
    .filter((name) => !isAbsent(args[name]) && !known.includes(name) && !IGNORED_ARGUMENTS.includes(name))
    .map((name) => `${name}: is not an argument, and you cannot set limits or tools. Use only ${known.join(', ')}.`);
}

export function readFlag(raw: Json | undefined, field: string, faults: string[]): boolean {
  const word = String(raw ?? false).toLowerCase();
  if (word !== 'true' && word !== 'false') faults.push(`${field}: must be true or false.`);
  return word === 'true';
}

/** Reads one string. A blank one counts as left out. */
export function readText(raw: Json | undefined, field: string, faults: string[]): string | undefined {
  if (typeof raw === 'string') return raw.trim() === '' ? undefined : raw;
  if (!isAbsent(raw)) faults.push(`${field}: must be one string.`);
  return undefined;
}

export function readStrings(raw: Json | undefined, field: string, faults: string[]): string[] {
  const value = parseIfJson(raw);
  if (value === undefined || value === null) return [];
  const list = Array.isArray(value) ? value : [value];
  if (list.some((entry) => typeof entry !== 'string' && typeof entry !== 'number' && entry !== null)) {
    faults.push(`${field}: must be a list of strings.`);
  }
  return list.map((entry) => String(entry ?? ''));
}

/** A list or a map often arrives as a string of JSON. */
export function parseIfJson(value: Json | undefined): Json | undefined {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  const parsed = parseLoosely(value);
  return 'value' in parsed ? parsed.value : value;
}

/** Strict providers make a model fill in every argument, so an empty one means that it was left out. */
export function isAbsent(value: Json | undefined): boolean {
  return value === undefined || value === null || (typeof value === 'object' && Object.keys(value).length === 0);
}
