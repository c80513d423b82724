import { posix, resolve } from 'node:path';
import type { SourceSpec } from '../boundary/claim.ts';
import type { Setup } from '../runtime/setup.ts';
import { quote } from '../text/suggestions.ts';
import { parseJobDate } from './dates.ts';
import { prefixFaults, type ReportFault } from './faults.ts';
import { tryStat } from './files.ts';
import { expandGlob, isGlob } from './globs.ts';
import { type Job, type JobSource, toArray } from './job.ts';
import {
  fillTemplate,
  listPlaceholders,
  type PlaceholderValues,
  parseTemplate,
  type Template,
} from './placeholders.ts';
import type { ScopeEntry } from './scope.ts';

export interface SourceOptions {
  /** The items that will run. */
  items: ScopeEntry[];
  /**
   * Finds the item that a key names. Returns undefined if the item will not run, or reports the key if it is unknown.
   */
  findItem(key: string, report: ReportFault): ScopeEntry | undefined;
  placeholders: string[];
  baseDir: string;
  report: ReportFault;
  warn(message: string): void;
}

interface SourcePattern {
  path?: Template;
  url?: Template;
  date?: Template;
}

const HAS_SCHEME = /^[a-z][a-z\d+.-]+:\/\//i;

/** Fills in placeholders and expands globs and folders. No source is read. */
export function resolveSources(written: Job['sources'], options: SourceOptions): Setup['sources'] {
  const all: SourceSpec[] = [];
  const byItem = new Map(options.items.map((item): [ScopeEntry, SourceSpec[]] => [item, []]));

  const add = (sources: JobSource[], owner: ScopeEntry | undefined, report: ReportFault): void => {
    for (const [index, source] of sources.entries()) {
      const here = { ...options, report: prefixFaults(report, index) };
      const pattern = parseSourcePattern(source, here);
      if (!pattern) continue;
      const isShared = !owner && Object.values(pattern).flatMap(listPlaceholders).length === 0;
      const owners = owner ? [owner] : isShared ? [ALL_ITEMS] : options.items;
      for (const [item, specs] of expandPattern(pattern, owners, here)) {
        for (const spec of specs) (byItem.get(item) ?? all).push(spec);
      }
    }
  };

  if (written === undefined || typeof written === 'string' || Array.isArray(written)) {
    add(toArray<JobSource>(written), undefined, options.report);
  } else {
    for (const [key, sources] of Object.entries(written)) {
      const owner = options.findItem(key, options.report);
      if (owner) add(toArray(sources), owner, prefixFaults(options.report, key));
    }
  }

  const without = [...byItem].filter(([, specs]) => specs.length === 0).map(([item]) => item);
  if (written && all.length === 0 && without.length > 0)
    options.warn(`There are no sources for ${formatItemNames(without)}.`);
  const shared = mergeDuplicates(all);
  const own = [...byItem].filter(([, specs]) => specs.length > 0);
  return { all: shared, byItem: own.map(([{ name }, specs]) => [name, mergeDuplicates(specs)]) };
}

const ALL_ITEMS: ScopeEntry = { name: '', values: () => undefined };

/** A file that is listed twice is read once, with the origin that either entry gives it. */
function mergeDuplicates(specs: SourceSpec[]): SourceSpec[] {
  const byName = new Map<string | undefined, SourceSpec>();
  for (const spec of specs) byName.set(spec.path ?? spec.url, { ...byName.get(spec.path ?? spec.url), ...spec });
  return [...byName.values()];
}

function parseSourcePattern(source: JobSource, { placeholders, report }: SourceOptions): SourcePattern | undefined {
  const fields = typeof source === 'string' ? { path: source } : source;
  let isValid = fields.path !== undefined || fields.url !== undefined;
  if (!isValid) report([], 'names no source. Give it a `path`, a `url` or both.');
  const pattern: SourcePattern = {};
  for (const key of ['path', 'url', 'date'] as const) {
    const value = fields[key];
    if (value === undefined) continue;
    const text = typeof value === 'string' ? value.trim() : String(value.toJSON());
    pattern[key] = parseTemplate(text, placeholders, (message) => {
      isValid = false;
      report([], message);
    });
  }
  return isValid ? pattern : undefined;
}

/** Expands one entry of `sources` for each item that it applies to. */
function expandPattern(
  pattern: SourcePattern,
  items: ScopeEntry[],
  options: SourceOptions,
): [ScopeEntry, SourceSpec[]][] {
  const where = pattern.path ?? pattern.url ?? [];
  // A blank cell would make `{ticker}*.html` match every item's files.
  const filled = items.filter(({ values }) => isFilled(where, values));
  const isUrl = ({ values }: ScopeEntry): boolean => !pattern.path || HAS_SCHEME.test(fillTemplate(where, values));
  const pages = filled.filter(isUrl).map((item): [ScopeEntry, SourceSpec[]] => {
    return [item, [resolveOrigin({ ...pattern, url: where }, item, options.report)]];
  });
  const onDisk = filled.filter((item) => !isUrl(item));
  const files = findFiles(where, onDisk, options).map(([item, paths]): [ScopeEntry, SourceSpec[]] => {
    const origin = resolveOrigin(pattern, item, options.report);
    return [item, paths.map((path) => ({ path: posix.normalize(path), ...origin }))];
  });
  return [...pages, ...files];
}

function isFilled(template: Template, values: PlaceholderValues): boolean {
  return listPlaceholders(template).every((name) => values(name));
}

function resolveOrigin(
  { url, date }: SourcePattern,
  { name: item, values }: ScopeEntry,
  report: ReportFault,
): SourceSpec {
  const origin: SourceSpec = {};
  if (url && isFilled(url, values)) {
    origin.url = fillTemplate(url, (name) => encodeUrlValue(values(name) ?? ''));
    if (!/^https?:\/\//i.test(origin.url) || !URL.canParse(origin.url)) {
      report([], `${quote(origin.url)} is not a web address. Write it as https://host/page.`);
    }
  }
  if (date && isFilled(date, values)) {
    const whose = listPlaceholders(date).length > 0 ? `for ${quote(item)}, ` : '';
    origin.date = parseJobDate(fillTemplate(date, values), (message) => report(['date'], whose + message));
  }
  return origin;
}

/**
 * Escapes a value so that `C#` or `AT&T` stays one part of a URL. A whole URL, a host and port, or a path still works.
 */
function encodeUrlValue(value: string): string {
  return HAS_SCHEME.test(value) ? value : value.replace(/[^/:\p{Cs}]+/gu, encodeURIComponent);
}

function findFiles(template: Template, items: ScopeEntry[], options: SourceOptions): [ScopeEntry, string[]][] {
  const { baseDir, report, warn } = options;
  const fillPath = ({ values }: ScopeEntry): string => fillTemplate(template, values);
  const found = new Map<ScopeEntry, string[]>();
  const folders: ScopeEntry[] = [];
  const absent: ScopeEntry[] = [];
  for (const item of items) {
    // A file may really be named `report [final].pdf`.
    const stats = tryStat(resolve(baseDir, fillPath(item)));
    if (!stats) absent.push(item);
    else if (stats.isDirectory()) folders.push(item);
    else found.set(item, [fillPath(item)]);
  }

  const search = (
    glob: Template,
    owners: ScopeEntry[],
    getValues: (item: ScopeEntry) => PlaceholderValues,
    problem: string,
  ): void => {
    if (owners.length === 0) return;
    const matches = expandGlob(glob, owners.map(getValues), baseDir);
    for (const [index, item] of owners.entries()) {
      found.set(item, matches[index] ?? []);
      if (!matches[index]?.length) report([], `${quote(fillPath(item))} ${problem}. ${formatPathAdvice(baseDir)}`);
    }
  };
  search([{ name: 'folder' }, '/**/*'], folders, (item) => () => fillPath(item), 'is a folder with no files');

  const [first] = absent;
  if (isGlob(template)) search(template, absent, ({ values }) => values, 'matches no file');
  else if (first && absent.length === items.length) {
    const others = items.length > 1 ? ', nor does the file of any other item' : '';
    report([], `${quote(fillPath(first))} does not exist${others}. ${formatPathAdvice(baseDir)}`);
  } else if (first) {
    warn(
      `A source is missing for ${formatItemNames(absent)} (${quote(fillPath(first))}), and will be reported as unresolved.`,
    );
    for (const item of absent) found.set(item, [fillPath(item)]);
  }
  return [...found];
}

function formatPathAdvice(baseDir: string): string {
  return `Check the path, which starts from ${baseDir}, or add the file.`;
}

function formatItemNames(items: ScopeEntry[]): string {
  const names = items.slice(0, 3).map(({ name }) => quote(name));
  return names.join(', ') + (items.length > 3 ? ` and ${items.length - 3} more` : '');
}
