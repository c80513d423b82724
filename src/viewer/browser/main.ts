import { onKey } from './keys.ts';
import { findSelectedRow, getRegion, markSelected, refresh, visit } from './show.ts';

const POLL_MS = 700;

let shownPath = location.pathname;

async function navigate(url: string, historyMethod?: 'pushState'): Promise<void> {
  const opener = document.activeElement?.matches('#main [data-row]') ? document.activeElement : findSelectedRow();
  if (!(await visit(url, historyMethod))) return;
  if (location.pathname !== shownPath) scrollTo(0, 0);
  syncWithUrl(opener);
}

/** Updates the filter inputs, the scroll position and the focus to match the current URL. */
function syncWithUrl(opener: Element | null): void {
  shownPath = location.pathname;
  const query = new URLSearchParams(location.search);
  for (const input of document.querySelectorAll('input')) {
    if (input.type === 'checkbox') input.checked = query.has(input.name);
    else input.value = query.get(input.name) ?? '';
  }
  const panel = getRegion('panel');
  const row =
    opener instanceof HTMLElement && opener.isConnected && (opener.ariaCurrent || !findSelectedRow())
      ? opener
      : findSelectedRow();
  panel.scrollTo(0, 0);
  (panel.hasChildNodes() ? panel : row)?.focus({ preventScroll: true });
  // Opening or closing the panel reflows the page.
  const { top = 0, bottom = 0 } = row?.getBoundingClientRect() ?? {};
  if (top < 0 || bottom > innerHeight) row?.scrollIntoView({ block: 'center' });
}

function onClick(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest('a') : null;
  const isPlain = !event.ctrlKey && !event.metaKey && !event.shiftKey && !event.altKey;
  if (!link || !isPlain || link.target || link.hasAttribute('download')) return;
  event.preventDefault();
  void navigate(link.href, 'pushState');
}

function onForm(event: Event): void {
  event.preventDefault();
  const form = event.target instanceof Element ? event.target.closest('form') : null;
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form ?? undefined)) if (value) query.set(name, String(value));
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
addEventListener('popstate', () => navigate(location.href));
markSelected();
syncWithUrl(null);
setTimeout(poll, POLL_MS);
