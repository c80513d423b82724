// The server renders every page. This file fetches a page and replaces only the parts that differ, so that the scroll
// position, the focus and expanded sections survive a click or a live update.

import { findFirstRow, findSameCell, markOpenCell } from './cells.ts';
import { findCursor, rememberPlace } from './place.ts';

const REGIONS = ['top', 'main', 'panel'];
/** The list of held parts is capped, because a request's headers may not be longer than 16 kB. */
const MAX_HELD_PARTS = 900;
/** A request that hangs, as through a dead tunnel, would otherwise stop every update. */
const TIMEOUT_MS = 60_000;

let pendingRequest: AbortController | undefined;
/** After Back, the address has changed before the page has. */
let shownUrl = new URL(location.href);

export function getShownUrl(): URL {
  return shownUrl;
}

export function getRegion(id: string, page: Document = document): HTMLElement {
  return page.getElementById(id) as HTMLElement;
}

export function isOffline(): boolean {
  return !getRegion('offline').hidden;
}

/** Updates the current page, unless a request is already in flight. */
export async function refresh(): Promise<void> {
  if (pendingRequest) return;
  const page = await fetchPage(location.href, { 'Held-Version': getRegion('main').dataset.version ?? '' });
  // A link that is replaced while it is pressed would lose its click.
  if (!page || document.querySelector('a:active')) return;
  // The browser does not lay out a block that is out of view. Each new block is given the height of the one that it
  // replaces, so that the page does not jump.
  const heights = findLongBlocks().map((block) => block.getBoundingClientRect().height);
  patchPage(page.content);
  for (const [i, block] of findLongBlocks().slice(0, heights.length).entries()) {
    block.style.containIntrinsicHeight = `auto ${heights[i]}px`;
  }
}

function findLongBlocks(): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>('#main .long')];
}

/** Shows the page at `url`. Returns false if the request failed or a later one replaced it. */
export async function visit(url: string, historyMethod?: 'pushState' | 'replaceState'): Promise<boolean> {
  const page = await fetchPage(url, {});
  if (!page) return false;
  rememberPlace(shownUrl);
  shownUrl = new URL(page.url);
  if (historyMethod) history[page.url === location.href ? 'replaceState' : historyMethod](null, '', page.url);
  for (const details of document.querySelectorAll('details')) details.open = false;
  patchPage(page.content);
  return true;
}

async function fetchPage(
  url: string,
  headers: Record<string, string>,
): Promise<{ url: string; content: Document } | undefined> {
  pendingRequest?.abort();
  const request = new AbortController();
  pendingRequest = request;
  const held = [...indexParts(document).keys()].slice(0, MAX_HELD_PARTS).join(' ');
  const signal = AbortSignal.any([request.signal, AbortSignal.timeout(TIMEOUT_MS)]);
  try {
    const response = await fetch(url, {
      headers: { ...headers, 'Held-Parts': held, 'First-Row': String(findFirstRow()) },
      signal,
    });
    const text = await response.text();
    getRegion('offline').hidden = true;
    if (response.status === 204 || request.signal.aborted) return undefined;
    return { url: response.url, content: new DOMParser().parseFromString(text, 'text/html') };
  } catch {
    if (!request.signal.aborted) getRegion('offline').hidden = false;
    return undefined;
  } finally {
    if (pendingRequest === request) pendingRequest = undefined;
  }
}

function indexParts(root: ParentNode): Map<string, Element> {
  const parts = root.querySelectorAll<HTMLElement>('[data-part]');
  return new Map([...parts].map((part) => [part.dataset.part ?? '', part]));
}

function patchPage(page: Document): void {
  const held = indexParts(document);
  const focused = document.activeElement;
  const expanded = [...document.querySelectorAll('details[open]')].map(({ id }) => id);
  document.title = page.title;
  for (const id of REGIONS) patchRegion(getRegion(id, page), held);
  for (const id of expanded) document.getElementById(id)?.setAttribute('open', '');
  if (focused && !focused.isConnected)
    (findSameCell(focused) ?? findReplacement(focused))?.focus({ preventScroll: true });
  markSelected();
}

/** Gives the page's element of the same id the attributes and parts of `fresh`. A child that is no part is a region. */
function patchRegion(fresh: Element, held: Map<string, Element>): Element {
  const region = document.getElementById(fresh.id) ?? fresh;
  for (const { name, value } of fresh.attributes)
    if (region.getAttribute(name) !== value) region.setAttribute(name, value);
  const children = [...fresh.children].map((child) => {
    const name = child.getAttribute('data-part');
    return name ? (held.get(name) ?? child) : patchRegion(child, held);
  });
  reconcileChildren(region, children);
  return region;
}

/**
 * Makes `parts` the children of `parent`. A part that is already in place is not moved, because moving it would lose
 * its focus.
 */
function reconcileChildren(parent: Element, parts: Element[]): void {
  const wanted = new Set(parts);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  for (const [i, part] of parts.entries()) {
    if (parent.children[i] !== part) parent.insertBefore(part, parent.children[i] ?? null);
  }
}

function findReplacement(gone: Element): HTMLElement | null {
  if (gone.matches('[data-row][href]') && findCursor()) return findCursor() ?? null;
  const [name = '', value] =
    ['id', 'href'].map((name) => [name, gone.getAttribute(name)] as const).find(([, value]) => value) ?? [];
  const row = gone.hasAttribute('data-row') ? '[data-row]' : '';
  return value ? document.querySelector(`${row}[${name}="${CSS.escape(value)}"]`) : null;
}

export function findSelectedRow(): HTMLElement | null {
  return document.querySelector('#main [data-row][aria-current]');
}

/**
 * Marks the row whose panel is open. The browser does this instead of the server, so that a click changes only the
 * panel.
 */
export function markSelected(): void {
  markOpenCell();
  const query = new URLSearchParams(location.search);
  if (query.has('boundary')) query.delete('claim');
  for (const row of document.querySelectorAll('[data-row][aria-current]')) row.removeAttribute('aria-current');
  const rows = [...document.querySelectorAll(`#main [data-row][href="${CSS.escape(`?${query}`)}"]`)];
  const cursor = findCursor();
  (rows.find((row) => row === cursor) ?? rows[0])?.setAttribute('aria-current', 'true');
}
