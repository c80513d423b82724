import pLimit from 'p-limit';
import { getErrorMessage } from '../boundary/errors.ts';
import type { Ref } from '../boundary/json.ts';
import type { Journal } from '../journal/journal.ts';
import { digest } from '../journal/refs.ts';
import type { Env } from '../models/model.ts';
import type { WebResult } from '../sources/web/search-engines.ts';
import type { SourceSetup } from './source-library.ts';

const MAX_CONCURRENT_SEARCHES = 4;

/** A run's web searches. Each query is made once, however many agents ask, and a resumed run sees the same results. */
export class WebSearches {
  readonly #journal: Journal;
  readonly #setup: SourceSetup;
  readonly #env: Env;
  readonly #searches = new Map<string, Promise<WebResult[]>>();
  readonly #limit = pLimit(MAX_CONCURRENT_SEARCHES);
  readonly #warnings = new Set<string>();

  constructor(journal: Journal, setup: SourceSetup, env: Env) {
    this.#journal = journal;
    this.#setup = setup;
    this.#env = env;
  }

  search(written: string, signal: AbortSignal): Promise<WebResult[]> {
    const query = written.trim().replace(/\s+/g, ' ');
    const key = digest(`web search ${query.toLowerCase()}`);
    const search = this.#searches.get(key) ?? this.#limit(() => this.#searchOnce(query, key, signal));
    this.#searches.set(key, search);
    return search;
  }

  async #searchOnce(query: string, key: string, signal: AbortSignal): Promise<WebResult[]> {
    const [earlier] = await this.#journal.findInThisRun(key);
    if (earlier?.event.type === 'web.searched') return this.#journal.get(earlier.event.results as Ref<WebResult[]>);

    const { allowHosts, web } = this.#setup;
    const env = this.#env;
    try {
      const engine = (await import('../sources/web/search-engines.ts')).chooseSearchEngine(env);
      const { searchWeb } = await import('../sources/web/search.ts');
      const results = this.#journal.put(await searchWeb(engine, query, { signal, reach: { allowHosts }, web, env }));
      this.#journal.record({ type: 'web.searched', engine: engine.name, query, results }, { key });
      return await this.#journal.get(results);
    } catch (error) {
      // A failure is not remembered: the next agent that asks tries again.
      this.#searches.delete(key);
      if (signal.aborted) throw new Error('The search was cancelled.');
      this.#warnOnce(getErrorMessage(error));
      throw error;
    }
  }

  /** Only the user can mend a key or an address, so the user is told as well as the model. */
  #warnOnce(message: string): void {
    if (!this.#warnings.has(message)) this.#journal.emit({ type: 'warning', message });
    this.#warnings.add(message);
  }
}
