import type { Source } from '../boundary/claim.ts';
import type { Scope } from '../boundary/scope.ts';
import { interleave } from './interleave.ts';
import type { ItemDirectory } from './item-directory.ts';
import type { Hit } from './ranker.ts';
import { type CachedSearchOptions, rankWithCache } from './ranking-cache.ts';
import { runInTurns } from './turns.ts';

export interface SharedSearchOptions extends CachedSearchOptions {
  /** The items of the agent that asks. */
  scope?: Scope;
  /** Only these sources are searched. */
  within?: ReadonlySet<Source>;
}

/** How many of the best matches are looked through for those that name an item, or that name no other. */
const CANDIDATES = 200;
/** The names of more items than this would drown the question. */
const MAX_NAMED_ITEMS = 3;

/** The sources that all items share, sorted by the items that they are about. */
export class SharedIndex {
  readonly #sources: Source[];
  readonly #items: ItemDirectory;
  readonly #about = new Map<string, Source[]>();
  readonly #mentioning = new Map<string, Source[]>();
  /** The sources that are about no item in particular. */
  readonly #general: Source[] = [];

  private constructor(sources: Source[], items: ItemDirectory) {
    this.#sources = sources;
    this.#items = items;
  }

  static async create(sources: Source[], items: ItemDirectory): Promise<SharedIndex> {
    const shared = new SharedIndex(sources, items);
    await runInTurns(shared.#addAll());
    return shared;
  }

  listAbout(scope: Scope): Source[] {
    return this.#collect(this.#about, scope);
  }

  /**
   * Returns the best `top` passages of the documents about the scope's items. Among them come a few from documents about
   * items that the query names, a few that name the scope's items elsewhere, and a few from general documents. Other
   * items' documents are searched in full only if the scope has none of its own.
   */
  async search(query: string, options: SharedSearchOptions): Promise<Hit[]> {
    const { top, scope = [], within } = options;
    const rank = (words: string, sources: Source[], count: number): Promise<Hit[]> =>
      this.#rank(words, sources, { ...options, top: count });
    const { focus, others } = this.#chooseFocus(query, scope);
    if (focus.length === 0 && others.length === 0) return rank(query, this.#sources, top);
    const few = Math.ceil(top / 3);

    // In its own documents the item's name is no search word, since it would favour the passages that repeat it.
    const own = new Set(this.listAbout(focus).filter((source) => within?.has(source) ?? true));
    const isDeclared = (source: Source): boolean => this.#items.findSubjects(source).evidence === 'declared';
    const declared = await rank(query, [...own].filter(isDeclared), top);
    const likely = await rank(
      query,
      [...own].filter((source) => !isDeclared(source)),
      declared.length > 0 ? few : top,
    );
    const open = top - declared.length - likely.length;
    const share = Math.max(few, open);

    const names = focus.length > MAX_NAMED_ITEMS ? [] : focus.flatMap((item) => this.#items.names.listSpellings(item));
    const withNames = [...names, query].join(' ');
    const mentioning = new Set(this.#collect(this.#mentioning, focus));
    const listMentions = ({ source, passage }: Hit): string[] | undefined =>
      this.#items.findSubjects(source).mentions.get(passage);
    const namesFocus = (hit: Hit): boolean => listMentions(hit)?.some((item) => focus.includes(item)) ?? false;
    const elsewhere = [...mentioning].filter((source) => !own.has(source) && (open > 0 || !isDeclared(source)));
    const mentioned = (await rank(withNames, elsewhere, CANDIDATES)).filter(namesFocus).slice(0, share);
    // Of a survey that has a part for this item, the parts for other items are left out.
    const general = (await rank(own.size > 0 ? query : withNames, this.#general, CANDIDATES))
      .filter((hit) => !mentioning.has(hit.source) || !listMentions(hit))
      .slice(0, share);

    const hits = interleave([declared, likely, await rank(query, this.listAbout(others), share), mentioned, general]);
    if (own.size > 0 || hits.length >= top) return hits;
    return interleave([[...hits, ...(await rank(withNames, this.#sources, top))]]).slice(0, top);
  }

  #rank(query: string, sources: Source[], { within, ...options }: SharedSearchOptions): Promise<Hit[]> {
    return rankWithCache(within ? sources.filter((source) => within.has(source)) : sources, query, options);
  }

  *#addAll(): Generator<void> {
    for (const source of this.#sources) {
      const { about, named } = this.#items.findSubjects(source);
      for (const item of about) append(this.#about, item, source);
      if (about.length === 0) this.#general.push(source);
      // No passage of a general document that names only one item is another's, so it is searched as a whole.
      if (about.length > 0 || named.size > 1) for (const item of named) append(this.#mentioning, item, source);
      yield;
    }
  }

  /** An agent with several items searches for those of them that its query names, or else for all. */
  #chooseFocus(query: string, scope: Scope): { focus: Scope; others: Scope } {
    const items = new Set(scope.map((item) => this.#items.findItem(item) ?? item));
    const named = [...new Set(this.#items.names.findInText(query).map(({ item }) => item))];
    const inScope = named.filter((item) => items.has(item));
    return { focus: inScope.length > 0 ? inScope : [...items], others: named.filter((item) => !items.has(item)) };
  }

  #collect(byItem: Map<string, Source[]>, scope: Scope): Source[] {
    return [...new Set(scope.flatMap((item) => byItem.get(this.#items.findItem(item) ?? item) ?? []))];
  }
}

function append(byItem: Map<string, Source[]>, item: string, source: Source): void {
  const sources = byItem.get(item) ?? [];
  sources.push(source);
  byItem.set(item, sources);
}
