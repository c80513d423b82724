import { CELL, findGrid, findOpenCell } from './cells.ts';
import { fillGaps, focusCell, submitDecision } from './grid.ts';
import { onKey } from './keys.ts';
import { revealEvidence } from './reveal.ts';
import { findSelectedRow, getRegion, markSelected, refresh, visit } from './show.ts';

const POLL_MS = 700;

let shownPath = location.pathname;

async function navigate(url: string, historyMethod?: 'pushState'): Promise<void> {
  const opener = document.activeElement?.matches('#main [data-row]') ? document.activeElement : findSelectedRow();
  const cell = findOpenCell();
  if (!(await visit(url, historyMethod))) return;
  if (location.pathname !== shownPath) scrollTo(0, 0);
  syncWithUrl(opener);
  // When its panel closes, a cell keeps the focus.
  if (!document.activeElement?.matches(`${CELL}, #panel, #toolbar a`) && cell?.isConnected) focusCell(cell);
}

/** Updates the filter inputs, the scroll position and the focus to match the current URL. */
function syncWithUrl(opener: Element | null): void {
  shownPath = location.pathname;
  const query = new URLSearchParams(location.search);
  for (const input of document.querySelectorAll<HTMLInputElement>('[role=search] :is(input, select)')) {
    if (input.type === 'checkbox') input.checked = query.has(input.name);
    else input.value = query.get(input.name) ?? '';
  }
  const panel = getRegion('panel');
  const row =
    opener instanceof HTMLElement && opener.isConnected && (opener.ariaCurrent || !findSelectedRow())
      ? opener
      : findSelectedRow();
  revealEvidence();
  (panel.hasChildNodes() ? panel : row)?.focus({ preventScroll: true });
  focusCell(findOpenCell());
  // Opening or closing the panel reflows the page.
  const { top = 0, bottom = 0 } = row?.getBoundingClientRect() ?? {};
  if (top < 0 || bottom > innerHeight) row?.scrollIntoView({ block: 'center' });
}

function onClick(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest('a') : null;
  const isPlain = !event.ctrlKey && !event.metaKey && !event.shiftKey && !event.altKey;
  if (!link || !isPlain || link.target || link.hasAttribute('download')) return;
  event.preventDefault();
  if (link.matches('#grid [role=columnheader], .statuses a')) findGrid()?.scrollTo({ top: 0 });
  void navigate(link.href, 'pushState');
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
  void visit(`${location.pathname}${query.size > 0 ? `?${query}` : ''}`, 'replaceState');
}

/** A page that is slow to render is polled less often, so that watching a run does not slow the run down. */
async function poll(): Promise<void> {
  const started = performance.now();
  if (!document.hidden) await refresh();
  setTimeout(poll, Math.max(POLL_MS, 3 * (performance.now() - started)));
}

addEventListener('click', onClick);
addEventListener('input', onForm);
addEventListener('submit', onForm);
addEventListener('keydown', onKey);
addEventListener('scroll', fillGaps, { capture: true, passive: true });
addEventListener('popstate', () => navigate(location.href));
markSelected();
syncWithUrl(null);
setTimeout(poll, POLL_MS);
