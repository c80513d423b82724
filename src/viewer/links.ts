import type { ClaimControlRenderer } from '../report/html/citations.ts';
import { html } from '../report/html/markup.ts';

// A page's URL holds all of its state, so that any view can be shared.

export type Tab = 'grid' | 'tree' | 'timeline' | 'report' | 'costs';
export type Query = Record<string, string | undefined>;

export function formatQuery(query: Query): string {
  const given = Object.entries(query).flatMap(([key, value]): [string, string][] => (value ? [[key, value]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : '';
}

export function formatRunUrl(runId: string, tab: Tab = 'tree', query: Query = {}): string {
  return `/runs/${encodeURIComponent(runId)}/${tab}${formatQuery(query)}`;
}

/** Returns a renderer of links that open a claim's evidence beside the page with this query. */
export function createClaimLinkRenderer(query: Query = {}): ClaimControlRenderer {
  return (claim, kind, content) =>
    kind === 'figure'
      ? html`<a class="figure" href="${formatQuery({ ...query, claim })}" data-row>${content}</a>`
      : html`<a class="${kind}" href="${formatQuery({ ...query, claim })}">${content}</a>`;
}
