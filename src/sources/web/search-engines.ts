import { z } from 'zod';
import { BrieftreeError } from '../../boundary/errors.ts';
import { readVariable } from '../../models/env.ts';
import type { Env } from '../../models/model.ts';
import type { ApiRequest } from './download.ts';

/** A page that a search engine found. Its words are the engine's, and are never cited. */
export interface WebResult {
  url: string;
  title: string;
  snippet: string;
  date?: string;
}

/** A search engine with its address and key. */
export interface SearchEngine {
  name: string;
  buildRequest(query: string): ApiRequest & { url: string };
  /** Reads the engine's JSON reply. */
  Reply: z.ZodType<WebResult[]>;
}

interface EngineKind {
  /** Setting one of these chooses the engine. */
  variables: string[];
  create(value: string, env: Env): SearchEngine;
}

/** More are asked for than are shown, because constraints may remove some. */
const RESULT_COUNT = 20;

const text = z.string().catch('');
const date = z.string().optional().catch(undefined);
const page = { url: text, title: text };

const BRAVE: EngineKind = {
  variables: ['BRAVE_API_KEY', 'BRAVE_SEARCH_API_KEY'],
  create(key, env) {
    const base = readAddress(env, 'BRAVE_BASE_URL', 'https://api.search.brave.com');
    const results = z.array(z.object({ ...page, description: text, page_age: date }));
    return {
      name: 'Brave',
      buildRequest: (q) => ({
        url: `${base}/res/v1/web/search?${new URLSearchParams({ q, count: `${RESULT_COUNT}`, text_decorations: 'false' })}`,
        headers: { 'x-subscription-token': key },
        advice: 'Check BRAVE_API_KEY and its plan.',
      }),
      // A reply has no `web` when nothing was found.
      Reply: z.object({ type: z.literal('search'), web: z.object({ results }).optional() }).transform(({ web }) =>
        (web?.results ?? []).map(({ description, page_age, ...found }) => ({
          ...found,
          snippet: description,
          date: page_age,
        })),
      ),
    };
  },
};

const TAVILY: EngineKind = {
  variables: ['TAVILY_API_KEY'],
  create(key, env) {
    const base = readAddress(env, 'TAVILY_BASE_URL', 'https://api.tavily.com');
    const results = z.array(z.object({ ...page, content: text, published_date: date }));
    return {
      name: 'Tavily',
      buildRequest: (query) => ({
        url: `${base}/search`,
        headers: { authorization: `Bearer ${key}` },
        json: { query, max_results: RESULT_COUNT },
        advice: 'Check TAVILY_API_KEY and its plan.',
      }),
      Reply: z.object({ results }).transform((reply) =>
        reply.results.map(({ content, published_date, ...found }) => ({
          ...found,
          snippet: content,
          date: published_date,
        })),
      ),
    };
  },
};

const SEARXNG: EngineKind = {
  variables: ['SEARXNG_URL'],
  create(_address, env) {
    const base = readAddress(env, 'SEARXNG_URL', '').replace(/\/search$/, '');
    const results = z.array(z.object({ ...page, content: text, publishedDate: date }));
    return {
      name: 'SearXNG',
      buildRequest: (q) => ({
        url: `${base}/search?${new URLSearchParams({ q, format: 'json' })}`,
        headers: {},
        advice: "Check SEARXNG_URL, and that `search.formats` in the server's settings.yml lists json.",
      }),
      Reply: z.object({ results }).transform((reply) =>
        reply.results.map(({ content, publishedDate, ...found }) => ({
          ...found,
          snippet: content,
          date: publishedDate,
        })),
      ),
    };
  },
};

/** Returns the first engine whose key or address is set. It throws if there is none. */
export function chooseSearchEngine(env: Env): SearchEngine {
  for (const { variables, create } of [BRAVE, TAVILY, SEARXNG]) {
    const value = readVariable(env, ...variables);
    if (!value) continue;
    if (!/[^ -~]/.test(value)) return create(value, env);
    throw new BrieftreeError('bad-usage', `${variables[0]} holds a character that it cannot have. Copy it again.`);
  }
  const fix = 'Set BRAVE_API_KEY, TAVILY_API_KEY or SEARXNG_URL.';
  throw new BrieftreeError('bad-usage', `The tool web_search needs a search engine. ${fix}`);
}

function readAddress(env: Env, variable: string, usual: string): string {
  const address = readVariable(env, variable) ?? usual;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) {
    return url.origin + url.pathname.replace(/\/$/, '');
  }
  const rule = 'must be an http:// or https:// address with no password in it, such as http://127.0.0.1:8888';
  throw new BrieftreeError('bad-usage', `${variable} ${rule}.`);
}
