import { resolve } from 'node:path';
import picomatch from 'picomatch';
import { fillTemplate, type PlaceholderValues, type Template } from './placeholders.ts';
import { globSync } from './tinyglobby.cjs';

const GLOB_SYNTAX = /[*?[{]/;
/** This character marks a placeholder's position while the rest of a pattern is compiled as a glob. */
const VALUE_MARKER = '\uE000';

export function isGlob(template: Template): boolean {
  return template.some((part) => typeof part === 'string' && GLOB_SYNTAX.test(part));
}

/**
 * Finds the files that a glob matches for each set of values. A value is never read as glob syntax. Items that search
 * the same folder share one listing, and each is tested only against the paths that contain its value.
 */
export function expandGlob(template: Template, valueSets: PlaceholderValues[], baseDir: string): string[][] {
  const { folder, rest } = splitAtGlob(template);
  const pattern = rest
    .map((part) => (typeof part === 'string' ? part.replace(/[()!|]/g, '\\$&') : VALUE_MARKER))
    .join('');
  const placeholders = rest.filter((part) => typeof part !== 'string');

  const searches = new Map<string, { from: string; broadGlob: string; items: ItemMatches[] }>();
  const items = valueSets.map((values): ItemMatches => {
    const item = {
      values: placeholders.map((placeholder) => fillTemplate([placeholder], values).normalize()),
      files: [],
    };
    const from = fillTemplate(folder, values);
    const broadGlob = substitute(pattern, item.values.map(toWildcard));
    const search = searches.get(`${from}\0${broadGlob}`) ?? { from, broadGlob, items: [] };
    searches.set(`${from}\0${broadGlob}`, search);
    search.items.push(item);
    return item;
  });

  // Picomatch's fast path would put a backslash before each marker.
  const exact = picomatch.makeRe(pattern.normalize(), { fastpaths: false }).source;
  for (const { from, broadGlob, items } of searches.values()) {
    const files = globSync(broadGlob, { cwd: resolve(baseDir, from), expandDirectories: false }).sort();
    const candidates = placeholders.length > 0 ? indexFilesByValue(files, items) : () => files;
    for (const item of items) {
      const matcher =
        placeholders.length > 0 ? new RegExp(substitute(exact, item.values.map(escapeRegExp))) : undefined;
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

/** Splits a template before its first path segment that has glob syntax. */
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

/** Returns a function that lists the files whose paths contain the rarest of an item's values. */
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
