import { onGridKey } from './grid.ts';
import { findSelectedRow } from './show.ts';

const STEP_BY_KEY: Record<string, number> = { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 };

/** Handles keyboard shortcuts. A control declares its shortcut in its `data-key` attribute. */
export function onKey(event: KeyboardEvent): void {
  const { key, target } = event;
  if (onGridKey(event)) return;
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof HTMLElement)) return;
  if (key === 'Escape' && document.querySelector(':popover-open')) return;
  if (target.matches('input:not([type=checkbox]), select')) {
    if (key === 'ArrowDown' && target.matches('[type=search]')) moveFocus(event, target, 1);
    return;
  }
  const step = STEP_BY_KEY[key];
  // The arrow keys move between rows only while a row has the focus. Elsewhere they scroll as usual.
  if (step && (key.length === 1 || target.matches('#main [data-row]'))) {
    moveFocus(event, target, step);
    return;
  }
  const control = document.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches('input')) control.focus();
  else control.click();
}

function moveFocus(event: KeyboardEvent, from: HTMLElement, step: number): void {
  event.preventDefault();
  const rows = [...document.querySelectorAll<HTMLElement>('#main [data-row]')];
  const at = rows.indexOf(from.matches('#main [data-row]') ? from : (findSelectedRow() ?? from));
  const next = rows[at < 0 ? 0 : at + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: 'nearest' });
}
