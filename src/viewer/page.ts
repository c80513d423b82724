import { hexDigest } from '../journal/refs.ts';
import { type Content, type Html, html, LOGO, renderDocument } from '../report/html/markup.ts';

/** A page is three lists of parts. The browser replaces only the parts that have changed. */
export interface Page {
  title: string;
  /** The CSS class of the main region. */
  kind: string;
  style?: string;
  top?: Html[];
  main: Part[];
  panel?: Panel;
  /** The link that Enter opens from the search box. Default: the first row's. */
  match?: string;
  /**
   * A string that changes whenever the page does. It is absent if the page can change without a new journal row, or is
   * not about a run.
   */
  version?: string;
}

export interface Panel {
  title: string;
  /** The URL of the same page with the panel closed. */
  closed: string;
  parts: Part[];
}

/** An element that stays in place, with its scroll position, while its own parts are replaced. */
export interface Region {
  id: string;
  attributes?: Html;
  parts: Part[];
}

export type Part = Html | Region;

const HEAD = html`<link rel="stylesheet" href="/assets/viewer.css">
<script type="module" src="/assets/main.js"></script>`;

const SHORTCUTS: [keys: string[], action: string][] = [
  [['←', '↑', '↓', '→'], 'Move in the grid'],
  [['n', 'p'], 'Next and previous cell to review'],
  [['c', 'e'], 'Confirm the cell, or enter a correction'],
  [['b'], 'The bar charts below the grid'],
  [['j', 'k'], 'Next and previous row or figure'],
  [['Enter'], 'Open it'],
  [['Esc'], 'Close the panel'],
  [['g', '1', '2', '3', '4'], 'Grid, tree, timeline, report, costs'],
  [['/'], 'Find an item; Enter opens it'],
  [['r'], 'All runs'],
  [['?'], 'These keys'],
];

const TOP_BAR = html`<div class="bar">
  <a class="brand" href="/" data-key="r">${LOGO}brieftree</a>
  <button type="button" popovertarget="keys" data-key="?">Keys <kbd>?</kbd></button>
  <dl id="keys" popover>${SHORTCUTS.map(
    ([keys, action]) => html`<div><dt>${keys.map((key) => html`<kbd>${key}</kbd>`)}</dt><dd>${action}</dd></div>`,
  )}</dl>
</div>`;

/** Renders a whole page. The parts named in `held` are sent empty, because the browser already has them. */
export function renderPage(page: Page, held: Set<string>): string {
  const { title, kind, style, top = [], main, panel, match, version } = page;
  const seen = new Map<string, number>();
  const renderPart = (part: Part): Html => {
    if ('parts' in part) return html`<div id="${part.id}" ${part.attributes}>${part.parts.map(renderPart)}</div>`;
    const hash = hexDigest(String(part), 10);
    seen.set(hash, (seen.get(hash) ?? 0) + 1);
    const name = `${hash}${seen.get(hash)}`;
    return html`<div data-part="${name}">${!held.has(name) && part}</div>`;
  };
  const panelParts: Content = panel && [renderPanelHeader(panel), ...panel.parts].map(renderPart);
  return renderDocument({
    title: [panel?.title, title, 'brieftree'].filter(Boolean).join(' · '),
    head: HEAD,
    body: html`<header id="top">${[TOP_BAR, ...top].map(renderPart)}</header>
<main id="main" class="${kind}" style="${style}" data-version="${version}" data-match="${match}">${main.map(renderPart)}</main>
<aside id="panel" class="panel" tabindex="-1" aria-label="Details">${panelParts}</aside>
<p id="offline" role="status" hidden>The viewer does not answer. Start it again with <code>brieftree view</code>.</p>`,
  });
}

function renderPanelHeader({ title, closed }: Panel): Html {
  return html`<header><h3>${title}</h3><a class="close" href="${closed}" data-key="Escape" aria-label="Close"></a></header>`;
}

export function renderEmptyState(title: string, advice: Content): Html {
  return html`<div class="empty"><h2>${title}</h2><p>${advice}</p></div>`;
}

/** Formats a time as "25 Dec 2026, 21:04", in the time zone of this machine. */
export const DATE_TIME_FORMAT = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'short' });
