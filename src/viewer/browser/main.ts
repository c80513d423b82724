import { CELL, findGrid, findOpenCell } from './cells.ts';
import { focusCell, onGridScroll, submitDecision } from './grid.ts';
import { onKey } from './keys.ts';
import {
  findCursor,
  isInView,
  keepTabsInView,
  moveCursor,
  type Place,
  recallPlace,
  recallUrl,
  restorePlace,
  scrollToElement,
} from './place.ts';
import { onBeforePrint } from './print.ts';
import { revealEvidence, scrollToMarks } from './reveal.ts';
import { findSelectedRow, getRegion, getShownUrl, isOffline, markSelected, refresh, visit } from './show.ts';

const POLL_MS = 700;

/** Asks again for the view that the reader wanted while the viewer did not answer. */
let retry: (() => Promise<void>) | undefined;

/** Goes to a view. If the reader `isReturning` to it, it opens as they left it. */
async function navigate(url: string, historyMethod?: 'pushState', isReturning = false): Promise<void> {
  const [left, cell] = [getShownUrl(), findOpenCell()];
  retry = undefined;
  if (!(await visit(url, historyMethod))) {
    if (isOffline()) retry = () => navigate(url, historyMethod, isReturning);
    return;
  }
  const earlier = isReturning ? recallPlace(getShownUrl()) : undefined;
  restorePlace(earlier ?? (location.pathname === left.pathname ? recallPlace(left) : undefined));
  syncWithUrl(earlier);
  // When its panel closes, a cell keeps the focus.
  if (!document.activeElement?.matches(`${CELL}, #panel, #toolbar a`) && cell?.isConnected) focusCell(cell);
}

/** Updates the filter inputs, the panel and the focus to match the current URL. */
function syncWithUrl(earlier?: Place): void {
  const query = new URLSearchParams(location.search);
  for (const input of document.querySelectorAll<HTMLInputElement>('[role=search] :is(input, select)')) {
    if (input.type === 'checkbox') input.checked = query.has(input.name);
    else input.value = query.get(input.name) ?? '';
  }
  markSelected();
  const [panel, selected] = [getRegion('panel'), findSelectedRow()];
  if (selected && selected.getAttribute('href') !== findCursor()?.getAttribute('href')) moveCursor(selected);
  revealEvidence();
  if (earlier) panel.scrollTo(0, earlier.panelTop);
  (panel.hasChildNodes() ? panel : findCursor())?.focus({ preventScroll: true });
  focusCell(findOpenCell());
  const opener = selected && !earlier ? findCursor() : undefined;
  if (opener && !isInView(opener)) scrollToElement(opener, innerHeight / 2);
}

function onClick(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest('a') : null;
  const isPlain = !event.ctrlKey && !event.metaKey && !event.shiftKey && !event.altKey;
  if (!link || !isPlain || link.target || link.hasAttribute('download')) return;
  event.preventDefault();
  if (link.hash) return void document.getElementById(link.hash.slice(1))?.scrollIntoView();
  if (link.matches('#grid [role=columnheader], .statuses a')) findGrid()?.scrollTo({ top: 0 });
  moveCursor(link);
  const isOtherTab = link.matches('.tabs > a') && link.pathname !== location.pathname;
  const last = isOtherTab && !link.hasAttribute('data-shares-query') ? recallUrl(link.pathname) : undefined;
  void navigate(last ?? link.href, 'pushState', isOtherTab);
}

function onForm(event: Event): void {
  const form = event.target instanceof Element ? event.target.closest('form') : null;
  if (!form) return;
  event.preventDefault();
  if (form.method === 'post') {
    if (event instanceof SubmitEvent) submitDecision(form, event.submitter);
    return;
  }
  findGrid()?.scrollTo({ top: 0 });
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) if (value) query.set(name, String(value));
  const opensMatch = event.type === 'submit' && query.has('find');
  void applyFilter(`${location.pathname}${query.size > 0 ? `?${query}` : ''}`, opensMatch);
}

async function applyFilter(url: string, opensMatch: boolean): Promise<void> {
  retry = undefined;
  if (!(await visit(url, 'replaceState'))) {
    if (isOffline()) retry = () => applyFilter(url, opensMatch);
    return;
  }
  const main = getRegion('main');
  const match = main.dataset.match || main.querySelector('[data-row], [role=gridcell]')?.getAttribute('href');
  if (opensMatch && match) await navigate(match, 'pushState');
}

/** A page that is slow to render is polled less often, so that watching a run does not slow the run down. */
async function poll(): Promise<void> {
  const started = performance.now();
  try {
    if (!document.hidden) await (retry ?? refresh)();
  } finally {
    setTimeout(poll, Math.max(POLL_MS, 3 * (performance.now() - started)));
  }
}

addEventListener('click', onClick);
addEventListener('focusin', ({ target }) => moveCursor(target));
addEventListener('input', onForm);
addEventListener('submit', onForm);
addEventListener('change', ({ target }) => {
  if (target instanceof Element && target.matches('.zoom > input')) scrollToMarks(getRegion('panel'));
});
addEventListener('keydown', onKey);
addEventListener('scroll', onGridScroll, { capture: true, passive: true });
addEventListener('beforeprint', onBeforePrint);
addEventListener('popstate', () => navigate(location.href, undefined, true));
// The browser restores the scroll position after a reload, and this script does so between its own views.
addEventListener('pageshow', () => setTimeout(() => Object.assign(history, { scrollRestoration: 'manual' })));
addEventListener('pagehide', () => Object.assign(history, { scrollRestoration: 'auto' }));
keepTabsInView(getRegion('top'));
syncWithUrl();
setTimeout(poll, POLL_MS);
