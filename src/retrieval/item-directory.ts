import { unescape as decodePercents } from 'node:querystring';
import type { Source, SourceSpec } from '../boundary/claim.ts';
import { createItemFinder, type Scope } from '../boundary/scope.ts';
import { type Aliases, ItemNames } from '../text/item-names.ts';
import { findItemsInPath, findSubjects, type Subjects } from './subjects.ts';

/** The part of a run's setup that names its items. */
export interface ItemSetup {
  tree: { scope: Scope };
  /** The items that `--only` leaves out. A shared source may still be about one of them. */
  otherItems?: Scope;
  aliases?: Aliases;
}

/** Knows the names of a job's items, and which items each source is about. */
export class ItemDirectory {
  /** Gives the job's own spelling of an item. */
  readonly findItem: (name: string) => string | undefined;
  /** The folder that all shared sources are in. Its name, such as acme-rivals/, says nothing of any one of them. */
  readonly #sharedFolder: string;
  readonly #items: Scope;
  #names: ItemNames | undefined;
  readonly #aliases: Map<string, string[]>;
  readonly #subjects = new WeakMap<Source, Subjects>();

  constructor({ tree, otherItems = [], aliases }: ItemSetup, shared: SourceSpec[]) {
    this.#items = [...tree.scope, ...otherItems];
    this.findItem = createItemFinder(this.#items);
    this.#aliases = new Map(aliases);
    this.#sharedFolder = findCommonFolder(shared.map(getPath));
  }

  get names(): ItemNames {
    this.#names ??= new ItemNames(this.#items, [...this.#aliases]);
    return this.#names;
  }

  /** Lists the items that a text names, each once. */
  listNamedIn(text: string): string[] {
    return [...new Set(this.names.findInText(text).map(({ item }) => item))];
  }

  listAliases(item: string): string[] {
    return this.#aliases.get(this.findItem(item) ?? item) ?? [];
  }

  findSubjects(source: Source): Subjects {
    const subjects = this.#subjects.get(source) ?? findSubjects(source, this.#getOwnPath(source), this.names);
    this.#subjects.set(source, subjects);
    return subjects;
  }

  /** Finds the items that a source is named after, which is known even if it cannot be read. */
  findItemsInPath(spec: SourceSpec): string[] {
    return findItemsInPath(this.#getOwnPath(spec), this.names);
  }

  #getOwnPath(spec: SourceSpec): string {
    const path = getPath(spec);
    return path.startsWith(this.#sharedFolder) ? path.slice(this.#sharedFolder.length) : path;
  }
}

function getPath({ path, url = '' }: SourceSpec): string {
  return path?.replaceAll('\\', '/') ?? decodePercents(url.replace(/^\w+:\/\/|[?#].*/g, ''));
}

function findCommonFolder(paths: string[]): string {
  let folder = paths[0]?.replace(/[^/]*$/, '') ?? '';
  for (const path of paths) while (!path.startsWith(folder)) folder = folder.replace(/[^/]*\/$/, '');
  return folder;
}
