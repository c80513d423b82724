import type { JsonObject } from '../boundary/json.ts';
import { segmentsOf } from '../boundary/paths.ts';
import { fieldsOf, formsOf, isText } from './parts.ts';

/** Why `covers` does not lead to names in this closed schema, if it does not. */
export function coversFault(schema: JsonObject, covers: string): string | undefined {
  const forms = formsAt(schema, covers);
  if (typeof forms === 'string') return forms;
  if (forms.some(isText)) return undefined;
  return `must lead to the names of items, which are strings. ${nextStep(covers, forms)}`;
}

/** Why `claims` does not lead to claims in this closed schema, if it does not. */
export function claimsFault(schema: JsonObject, claims: string): string | undefined {
  const forms = formsAt(schema, claims);
  if (typeof forms === 'string') return forms;
  const needed = ['statement', 'source_url'];
  if (forms.some((form) => needed.every((name) => name in fieldsOf(form)))) return undefined;
  const fix = forms.some(({ items }) => items) ? nextStep(claims, forms) : 'Add them to `returns`.';
  return `must lead to objects with the fields "statement" and "source_url". ${fix}`;
}

function formsAt(schema: JsonObject, path: string): JsonObject[] | string {
  let forms = [schema];
  let at = '';
  for (const segment of segmentsOf(path)) {
    const next = forms.flatMap((form) => {
      const [holder, key] = segment === '[]' ? [form, 'items'] : [fieldsOf(form), segment];
      return Object.hasOwn(holder, key) ? [holder[key] ?? true] : [];
    });
    const here = segment === '[]' || at === '' ? `${at}${segment}` : `${at}.${segment}`;
    if (next.length === 0) return `\`returns\` has no ${here}. ${nextStep(at, forms)}`;
    [forms, at] = [formsOf(next, schema), here];
  }
  return forms;
}

function nextStep(at: string, forms: JsonObject[]): string {
  if (forms.some(({ items }) => items)) return `${at} is a list: write ${at}[].`;
  const fields = forms.flatMap((form) => Object.keys(fieldsOf(form)));
  return fields.length > 0
    ? `The fields ${at ? `of ${at}` : 'at its top'} are ${fields.join(', ')}.`
    : 'Check the path.';
}
