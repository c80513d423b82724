// The reader's place is the link that they last used and what is in view. A scroll offset would not hold it: a panel
// reflows the page, and a long block has only an estimated height until it is seen.

import { findGrid } from './cells.ts';

/** One figure can stand in several sentences, so its address alone does not identify a link. */
interface LinkId {
  href: string;
  nth: number;
}

export interface Place {
  cursor?: LinkId;
  /** What is held still: the cursor's link if it is in view, and otherwise the first block that is. */
  anchor?: { target: LinkId | number; top: number };
  panelTop: number;
  grid: { top?: number; left?: number };
}

/** Where the reader was in each view that they have left, by its URL. */
const places = new Map<string, Place>();
/** The URL at which each page was last shown, by its path. */
const lastUrls = new Map<string, string>();
let cursor: LinkId | undefined;

export function findCursor(): HTMLElement | undefined {
  return cursor && findLink(cursor);
}

export function moveCursor(target: EventTarget | null): void {
  const link = target instanceof Element ? target.closest<HTMLElement>('#main a[href]') : null;
  const href = link?.getAttribute('href');
  // The grid keeps track of its own cell.
  if (link && href) cursor = link.closest('#sheet') ? undefined : { href, nth: listLinks(href).indexOf(link) };
}

export function rememberPlace({ href, pathname }: URL): void {
  const panelTop = document.getElementById('panel')?.scrollTop ?? 0;
  const grid = { top: findGrid()?.scrollTop, left: findGrid()?.scrollLeft };
  places.set(href, { cursor, anchor: chooseAnchor(), panelTop, grid });
  lastUrls.set(pathname, href);
}

export function recallPlace({ href }: URL): Place | undefined {
  return places.get(href);
}

export function recallUrl(pathname: string): string | undefined {
  return lastUrls.get(pathname);
}

function chooseAnchor(): Place['anchor'] {
  const link = findCursor();
  if (cursor && link && isInView(link)) return { target: cursor, top: measureTop(link) };
  const blocks = listBlocks();
  const block = scrollY > 0 ? blocks.find(isInView) : undefined;
  return block && { target: blocks.indexOf(block), top: measureTop(block) };
}

/** Without a place, the reader starts at the top. */
export function restorePlace(place: Place | undefined): void {
  cursor = place?.cursor;
  const { target, top = 0 } = place?.anchor ?? {};
  const element = typeof target === 'number' ? listBlocks()[target] : target && findLink(target);
  if (element) scrollToElement(element, top);
  else if (target === undefined) scrollTo(0, 0);
  if (place) findGrid()?.scrollTo(place.grid);
}

/** Scrolls until the element is `top` pixels below the top of the window. */
export function scrollToElement(element: Element, top: number): void {
  // The blocks nearby are laid out first. Left to the browser, they would change their height after the scroll.
  const blocks = listBlocks();
  const at = blocks.findIndex((block) => block.contains(element));
  for (const block of blocks.slice(Math.max(0, at - 2), at + 2)) {
    if (block.matches('.long')) block.style.contentVisibility = 'visible';
  }
  scrollBy(0, measureTop(element) - top);
}

export function isInView(element: Element): boolean {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** Lets the header scroll away up to its tabs, so that the reader need not leave their place to reach them. */
export function keepTabsInView(header: HTMLElement): void {
  new ResizeObserver(() => {
    document.documentElement.style.setProperty('--header-height', `${header.offsetHeight}px`);
  }).observe(header);
}

function findLink({ href, nth }: LinkId): HTMLElement | undefined {
  const links = listLinks(href);
  return links[nth] ?? links[0];
}

function listLinks(href: string): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>(`#main a[href="${CSS.escape(href)}"]`)];
}

function listBlocks(): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>('#main > [data-part] > *, #main > :not([data-part])')];
}

function measureTop(element: Element): number {
  return element.getBoundingClientRect().top;
}
