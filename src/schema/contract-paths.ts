import type { JsonObject } from '../boundary/json.ts';
import { splitPath } from '../boundary/json-path.ts';
import { getProperties, isStringSchema, listAlternatives } from './keywords.ts';

/** Returns a fault unless `covers` leads to strings in this closed schema. */
export function checkCoversPath(schema: JsonObject, covers: string): string | undefined {
  const forms = resolvePath(schema, covers);
  if (typeof forms === 'string') return forms;
  if (forms.some(isStringSchema)) return undefined;
  return `must lead to the names of items, which are strings. ${suggestNextSegment(covers, forms)}`;
}

/** Returns a fault unless `claims` leads to claim objects in this closed schema. */
export function checkClaimsPath(schema: JsonObject, claims: string): string | undefined {
  const forms = resolvePath(schema, claims);
  if (typeof forms === 'string') return forms;
  const needed = ['statement', 'source_url'];
  if (forms.some((form) => needed.every((name) => name in getProperties(form)))) return undefined;
  const fix = forms.some(({ items }) => items) ? suggestNextSegment(claims, forms) : 'Add them to `returns`.';
  return `must lead to objects with the fields "statement" and "source_url". ${fix}`;
}

function resolvePath(schema: JsonObject, path: string): JsonObject[] | string {
  let forms = [schema];
  let at = '';
  for (const segment of splitPath(path)) {
    const next = forms.flatMap((form) => {
      const [holder, key] = segment === '[]' ? [form, 'items'] : [getProperties(form), segment];
      return Object.hasOwn(holder, key) ? [holder[key] ?? true] : [];
    });
    const here = segment === '[]' || at === '' ? `${at}${segment}` : `${at}.${segment}`;
    if (next.length === 0) return `\`returns\` has no ${here}. ${suggestNextSegment(at, forms)}`;
    [forms, at] = [listAlternatives(next, schema), here];
  }
  return forms;
}

function suggestNextSegment(at: string, forms: JsonObject[]): string {
  if (forms.some(({ items }) => items)) return `${at} is a list: write ${at}[].`;
  const fields = forms.flatMap((form) => Object.keys(getProperties(form)));
  return fields.length > 0
    ? `The fields ${at ? `of ${at}` : 'at its top'} are ${fields.join(', ')}.`
    : 'Check the path.';
}
