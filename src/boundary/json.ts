/** Any value that JSON can hold. */
export type Json = null | boolean | number | string | Json[] | JsonObject;
/** A JSON object. */
export type JsonObject = { [key: string]: Json };

/** The hash under which the journal stores a value. `T` is the type of that value, and exists only at compile time. */
export type Ref<T = unknown> = string & { readonly refersTo?: T };

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function asObject(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

/** JSON with sorted keys, so that equal values give equal text. */
export function toCanonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, inner: unknown) =>
    isObject(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner,
  );
}

/** Reads JSON as models write it: perhaps inside a code fence, perhaps with raw line breaks in its strings. */
export function parseLoosely(text: string): { value: Json } | { error: string } {
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    try {
      return { value: JSON.parse(escapeControlCharacters(text.trim().replace(/^```\w*|```$/g, ''))) };
    } catch {
      return { error: (error as SyntaxError).message };
    }
  }
}

function escapeControlCharacters(text: string): string {
  let inString = false;
  return text.replace(/\\.|["\n\r\t]/gs, (token) => {
    if (token === '"') inString = !inString;
    return inString && token.trim() === '' ? JSON.stringify(token).slice(1, -1) : token;
  });
}
