import { posix, resolve } from 'node:path';
import type { SourceSpec } from '../boundary/claim.ts';
import type { Setup } from '../runtime/setup.ts';
import { quote } from '../text/suggestions.ts';
import { dateOf } from './dates.ts';
import { type Report, within } from './faults.ts';
import { statOf } from './files.ts';
import { isGlob, matchEach } from './globs.ts';
import { type Job, type JobSource, listOf } from './job.ts';
import { fill, namesIn, type Template, templateOf, type Values } from './placeholders.ts';
import type { Entry } from './scope.ts';

export interface SourceOptions {
  /** The items that will run. */
  items: Entry[];
  /** The item that a key names. Undefined if it will not run, or is unknown, which is reported. */
  itemAt(key: string, report: Report): Entry | undefined;
  placeholders: string[];
  baseDir: string;
  report: Report;
  warn(message: string): void;
}

interface Pattern {
  path?: Template;
  url?: Template;
  date?: Template;
}

const HAS_SCHEME = /^[a-z][a-z\d+.-]+:\/\//i;

/** Fills in placeholders and expands globs and folders. No source is read. */
export function sourcesOf(written: Job['sources'], options: SourceOptions): Setup['sources'] {
  const all: SourceSpec[] = [];
  const byItem = new Map(options.items.map((item): [Entry, SourceSpec[]] => [item, []]));

  const add = (sources: JobSource[], owner: Entry | undefined, report: Report): void => {
    for (const [index, source] of sources.entries()) {
      const here = { ...options, report: within(report, index) };
      const pattern = patternOf(source, here);
      if (!pattern) continue;
      const isShared = !owner && Object.values(pattern).flatMap(namesIn).length === 0;
      const owners = owner ? [owner] : isShared ? [EVERYONE] : options.items;
      for (const [item, specs] of expand(pattern, owners, here)) {
        for (const spec of specs) (byItem.get(item) ?? all).push(spec);
      }
    }
  };

  if (written === undefined || typeof written === 'string' || Array.isArray(written)) {
    add(listOf<JobSource>(written), undefined, options.report);
  } else {
    for (const [key, sources] of Object.entries(written)) {
      const owner = options.itemAt(key, options.report);
      if (owner) add(listOf(sources), owner, within(options.report, key));
    }
  }

  const without = [...byItem].filter(([, specs]) => specs.length === 0).map(([item]) => item);
  if (written && all.length === 0 && without.length > 0) options.warn(`There are no sources for ${some(without)}.`);
  const shared = distinct(all);
  const own = [...byItem].filter(([, specs]) => specs.length > 0);
  return { all: shared, byItem: own.map(([{ name }, specs]) => [name, distinct(specs)]) };
}

const EVERYONE: Entry = { name: '', values: () => undefined };

/** A file that is listed twice is read once, with the origin that either entry gives it. */
function distinct(specs: SourceSpec[]): SourceSpec[] {
  const byName = new Map<string | undefined, SourceSpec>();
  for (const spec of specs) byName.set(spec.path ?? spec.url, { ...byName.get(spec.path ?? spec.url), ...spec });
  return [...byName.values()];
}

function patternOf(source: JobSource, { placeholders, report }: SourceOptions): Pattern | undefined {
  const fields = typeof source === 'string' ? { path: source } : source;
  let isValid = fields.path !== undefined || fields.url !== undefined;
  if (!isValid) report([], 'names no source. Give it a `path`, a `url` or both.');
  const pattern: Pattern = {};
  for (const key of ['path', 'url', 'date'] as const) {
    const value = fields[key];
    if (value === undefined) continue;
    const text = typeof value === 'string' ? value.trim() : String(value.toJSON());
    pattern[key] = templateOf(text, placeholders, (message) => {
      isValid = false;
      report([], message);
    });
  }
  return isValid ? pattern : undefined;
}

/** One entry of `sources`, for each of the items that it applies to. */
function expand(pattern: Pattern, items: Entry[], options: SourceOptions): [Entry, SourceSpec[]][] {
  const where = pattern.path ?? pattern.url ?? [];
  // A blank cell would make `{ticker}*.html` match every item's files.
  const filled = items.filter(({ values }) => isFilled(where, values));
  const isUrl = ({ values }: Entry): boolean => !pattern.path || HAS_SCHEME.test(fill(where, values));
  const pages = filled.filter(isUrl).map((item): [Entry, SourceSpec[]] => {
    return [item, [originOf({ ...pattern, url: where }, item, options.report)]];
  });
  const onDisk = filled.filter((item) => !isUrl(item));
  const files = filesOf(where, onDisk, options).map(([item, paths]): [Entry, SourceSpec[]] => {
    const origin = originOf(pattern, item, options.report);
    return [item, paths.map((path) => ({ path: posix.normalize(path), ...origin }))];
  });
  return [...pages, ...files];
}

function isFilled(template: Template, values: Values): boolean {
  return namesIn(template).every((name) => values(name));
}

function originOf({ url, date }: Pattern, { name: item, values }: Entry, report: Report): SourceSpec {
  const origin: SourceSpec = {};
  if (url && isFilled(url, values)) {
    origin.url = fill(url, (name) => inUrl(values(name) ?? ''));
    if (!/^https?:\/\//i.test(origin.url) || !URL.canParse(origin.url)) {
      report([], `${quote(origin.url)} is not a web address. Write it as https://host/page.`);
    }
  }
  if (date && isFilled(date, values)) {
    const whose = namesIn(date).length > 0 ? `for ${quote(item)}, ` : '';
    origin.date = dateOf(fill(date, values), (message) => report(['date'], whose + message));
  }
  return origin;
}

/** `C#` and `AT&T` stay one part of the address. A value may also be a whole URL, a host and port, or a path. */
function inUrl(value: string): string {
  return HAS_SCHEME.test(value) ? value : value.replace(/[^/:\p{Cs}]+/gu, encodeURIComponent);
}

function filesOf(template: Template, items: Entry[], options: SourceOptions): [Entry, string[]][] {
  const { baseDir, report, warn } = options;
  const pathOf = ({ values }: Entry): string => fill(template, values);
  const found = new Map<Entry, string[]>();
  const folders: Entry[] = [];
  const absent: Entry[] = [];
  for (const item of items) {
    // A file may really be named `report [final].pdf`.
    const stats = statOf(resolve(baseDir, pathOf(item)));
    if (!stats) absent.push(item);
    else if (stats.isDirectory()) folders.push(item);
    else found.set(item, [pathOf(item)]);
  }

  const search = (glob: Template, owners: Entry[], valuesOf: (item: Entry) => Values, problem: string): void => {
    if (owners.length === 0) return;
    const matches = matchEach(glob, owners.map(valuesOf), baseDir);
    for (const [index, item] of owners.entries()) {
      found.set(item, matches[index] ?? []);
      if (!matches[index]?.length) report([], `${quote(pathOf(item))} ${problem}. ${lookedIn(baseDir)}`);
    }
  };
  search([{ name: 'folder' }, '/**/*'], folders, (item) => () => pathOf(item), 'is a folder with no files');

  const [first] = absent;
  if (isGlob(template)) search(template, absent, ({ values }) => values, 'matches no file');
  else if (first && absent.length === items.length) {
    const others = items.length > 1 ? ', nor does the file of any other item' : '';
    report([], `${quote(pathOf(first))} does not exist${others}. ${lookedIn(baseDir)}`);
  } else if (first) {
    warn(`A source is missing for ${some(absent)} (${quote(pathOf(first))}), and will be reported as unresolved.`);
    for (const item of absent) found.set(item, [pathOf(item)]);
  }
  return [...found];
}

function lookedIn(baseDir: string): string {
  return `Check the path, which starts from ${baseDir}, or add the file.`;
}

function some(items: Entry[]): string {
  const names = items.slice(0, 3).map(({ name }) => quote(name));
  return names.join(', ') + (items.length > 3 ? ` and ${items.length - 3} more` : '');
}
