import { resolve } from 'node:path';
import picomatch from 'picomatch';
import { globSync } from 'tinyglobby';
import { fillTemplate, type PlaceholderValues, type Template } from './placeholders.ts';

const GLOB_SYNTAX = /[*?[{]/;
/** Stands for a value while the rest of a pattern is read as a glob. */
const VALUE_MARKER = '\uE000';

export function isGlob(template: Template): boolean {
  return template.some((part) => typeof part === 'string' && GLOB_SYNTAX.test(part));
}

/**
 * The files that a glob matches, for each set of values. A value is never glob syntax. A folder is listed once however
 * many items look in it, and an item is tried only against the files whose names hold its value.
 */
export function expandGlob(template: Template, each: PlaceholderValues[], baseDir: string): string[][] {
  const { folder, rest } = splitAtGlob(template);
  const pattern = rest
    .map((part) => (typeof part === 'string' ? part.replace(/[()!|]/g, '\\$&') : VALUE_MARKER))
    .join('');
  const holes = rest.filter((part) => typeof part !== 'string');

  const searches = new Map<string, { from: string; wide: string; items: ItemMatches[] }>();
  const items = each.map((values): ItemMatches => {
    const item = { values: holes.map((hole) => fillTemplate([hole], values).normalize()), files: [] };
    const from = fillTemplate(folder, values);
    const wide = substitute(pattern, item.values.map(toWildcard));
    const search = searches.get(`${from}\0${wide}`) ?? { from, wide, items: [] };
    searches.set(`${from}\0${wide}`, search);
    search.items.push(item);
    return item;
  });

  // The fast path would put a backslash before each hole.
  const exact = picomatch.makeRe(pattern.normalize(), { fastpaths: false }).source;
  for (const { from, wide, items } of searches.values()) {
    const files = globSync(wide, { cwd: resolve(baseDir, from), expandDirectories: false }).sort();
    const candidates = holes.length > 0 ? indexFilesByValue(files, items) : () => files;
    for (const item of items) {
      const matcher = holes.length > 0 ? new RegExp(substitute(exact, item.values.map(escapeRegExp))) : undefined;
      item.files = candidates(item)
        .filter((file) => matcher?.test(file.normalize()) ?? true)
        .map((file) => from + file);
    }
  }
  return items.map(({ files }) => files);
}

interface ItemMatches {
  values: string[];
  files: string[];
}

/** The folders before the first segment with glob syntax, and the rest. */
function splitAtGlob(template: Template): { folder: Template; rest: Template } {
  const parts = template.flatMap((part): Template => (typeof part === 'string' ? part.split(/(\/)/) : [part]));
  const start =
    parts.lastIndexOf(
      '/',
      parts.findIndex((part) => isGlob([part])),
    ) + 1;
  return { folder: parts.slice(0, start), rest: parts.slice(start) };
}

function substitute(pattern: string, values: string[]): string {
  let next = 0;
  return pattern.replaceAll(VALUE_MARKER, () => values[next++ % values.length] ?? '');
}

function toWildcard(value: string): string {
  return value.replace(/[^/]+/g, (segment) => (segment.startsWith('.') ? '.*' : '*'));
}

function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Returns a function that gives the files whose paths hold the rarest of an item's values. */
function indexFilesByValue(files: string[], items: ItemMatches[]): (item: ItemMatches) => string[] {
  const byValue = new Map(items.flatMap(({ values }) => values.map((value): [string, string[]] => [value, []])));
  const lengths = new Set([...byValue.keys()].map((value) => value.length));
  for (const file of files) {
    const path = file.normalize();
    for (const length of lengths) {
      for (let start = 0; start + length <= path.length; start++) {
        const found = byValue.get(path.slice(start, start + length));
        if (found && found.at(-1) !== file) found.push(file);
      }
    }
  }
  return ({ values }) => values.map((value) => byValue.get(value) ?? []).sort((a, b) => a.length - b.length)[0] ?? [];
}
