import { hexDigest } from '../journal/refs.ts';
import { type Content, type Html, html, LOGO, renderDocument } from '../report/html/markup.ts';

/** A page is three lists of parts. The browser replaces only the parts that have changed. */
export interface Page {
  title: string;
  /** The class of its main region. */
  kind: string;
  style?: string;
  top?: Html[];
  main: Html[];
  panel?: Panel;
  /** Stays the same for as long as the page does. Absent where that cannot be told. */
  version?: string;
}

export interface Panel {
  title: string;
  /** The address of the page without it. */
  closed: string;
  parts: Html[];
}

const HEAD = html`<link rel="stylesheet" href="/assets/viewer.css">
<script type="module" src="/assets/main.js"></script>`;

const SHORTCUTS: [keys: string[], does: string][] = [
  [['j', 'k'], 'Next and previous row or figure'],
  [['Enter'], 'Open it'],
  [['Esc'], 'Close the panel'],
  [['1', '2', '3'], 'Tree, timeline, report'],
  [['/'], 'Find a boundary'],
  [['r'], 'All runs'],
  [['?'], 'These keys'],
];

const TOP_BAR = html`<div class="bar">
  <a class="brand" href="/" data-key="r">${LOGO}brieftree</a>
  <button type="button" popovertarget="keys" data-key="?">Keys <kbd>?</kbd></button>
  <dl id="keys" popover>${SHORTCUTS.map(
    ([keys, does]) => html`<div><dt>${keys.map((key) => html`<kbd>${key}</kbd>`)}</dt><dd>${does}</dd></div>`,
  )}</dl>
</div>`;

/** `held` names the parts that the browser already has. They are sent empty. */
export function renderPage({ title, kind, style, top = [], main, panel, version }: Page, held: Set<string>): string {
  const seen = new Map<string, number>();
  const partOf = (part: Html): Html => {
    const hash = hexDigest(String(part), 10);
    seen.set(hash, (seen.get(hash) ?? 0) + 1);
    const name = `${hash}${seen.get(hash)}`;
    return html`<div data-part="${name}">${!held.has(name) && part}</div>`;
  };
  const beside: Content = panel && [renderPanelHeader(panel), ...panel.parts].map(partOf);
  return renderDocument({
    title: [panel?.title, title, 'brieftree'].filter(Boolean).join(' · '),
    head: HEAD,
    body: html`<header id="top">${[TOP_BAR, ...top].map(partOf)}</header>
<main id="main" class="${kind}" style="${style}" data-version="${version}">${main.map(partOf)}</main>
<aside id="panel" class="panel" tabindex="-1" aria-label="Details">${beside}</aside>
<p id="offline" role="status" hidden>The viewer does not answer. Start it again with <code>brieftree view</code>.</p>`,
  });
}

function renderPanelHeader({ title, closed }: Panel): Html {
  return html`<header><h3>${title}</h3><a class="close" href="${closed}" data-key="Escape" aria-label="Close"></a></header>`;
}

export function renderEmptyState(title: string, advice: Content): Html {
  return html`<div class="empty"><h2>${title}</h2><p>${advice}</p></div>`;
}

/** "25 Dec 2026, 21:04", in the time zone of this machine. */
export const DATE_TIME_FORMAT = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'short' });
